//! What the blobs say of each package, until all files are read.

use std::collections::BTreeMap;

use crate::olm::catalog::{Bundle, Channel, Origin};

/// What keeping a text costs beside its bytes, with its share of the structure that holds it.
const OVERHEAD_BYTES: usize = 128;

#[derive(Default)]
pub struct Drafts {
    pub packages: Named<Draft>,
    pub other_images: Vec<String>,
    pub kept_bytes: usize,
}

pub struct Draft {
    pub name: String,
    /// Its `olm.package`, or without one the first blob that names it.
    pub origin: Origin,
    /// Whether it has an `olm.package`.
    pub is_declared: bool,
    pub default_channel: String,
    pub default_channel_origin: Origin,
    /// Each with whether its entries are those that were meant.
    pub channels: Named<(Channel, bool)>,
    /// Each with its release, which may be empty.
    pub bundles: Named<(Bundle, String)>,
    pub deprecations_origin: Option<Origin>,
    /// Each with its notice.
    pub deprecated: Vec<(Reference, String)>,
    /// The blobs that were left out for an earlier one of the same name, with that one's place.
    pub repeated: Vec<(Reference, Origin)>,
}

/// Names a blob of the same package.
pub struct Reference {
    pub schema: &'static str,
    pub name: String,
    pub origin: Origin,
}

impl Drafts {
    pub fn count(&mut self, text: &str) {
        self.kept_bytes += text.len() + OVERHEAD_BYTES;
    }

    pub fn package(&mut self, name: &str, origin: &Origin) -> &mut Draft {
        let place = self.packages.place(name).unwrap_or_else(|| {
            self.kept_bytes += 2 * name.len() + size_of::<Draft>();
            self.packages.add(name.to_owned(), Draft::new(name, origin))
        });
        &mut self.packages.items[place]
    }
}

impl Draft {
    fn new(name: &str, origin: &Origin) -> Self {
        Self {
            name: name.to_owned(),
            origin: origin.clone(),
            is_declared: false,
            default_channel: String::new(),
            default_channel_origin: origin.clone(),
            channels: Named::default(),
            bundles: Named::default(),
            deprecations_origin: None,
            deprecated: Vec::new(),
            repeated: Vec::new(),
        }
    }
}

/// Items in the order in which they came, which can be found and sorted by name.
pub struct Named<T> {
    pub items: Vec<T>,
    places: BTreeMap<String, usize>,
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self { items: Vec::new(), places: BTreeMap::new() }
    }
}

impl<T> Named<T> {
    pub fn place(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.place(name).map(|place| &self.items[place])
    }

    /// Returns its place. The name has to be new.
    pub fn add(&mut self, name: String, item: T) -> usize {
        self.places.insert(name, self.items.len());
        self.items.push(item);
        self.items.len() - 1
    }

    pub fn into_sorted(self) -> impl Iterator<Item = T> {
        let mut items: Vec<_> = self.items.into_iter().map(Some).collect();
        self.places.into_values().filter_map(move |place| items[place].take())
    }
}

impl Origin {
    /// Completes a sentence about something at `other`.
    pub(super) fn seen_from(&self, other: &Self) -> String {
        let line = self.line.unwrap_or_default();
        if self.file == other.file {
            return format!("on line {line}");
        }
        let shared = other.file.ancestors().find(|above| self.file.starts_with(above));
        let path = shared.and_then(|shared| self.file.strip_prefix(shared).ok());
        format!("on line {line} of {}", path.unwrap_or(&self.file).display())
    }
}
