//! Whether a file that cannot be read may have held anything that bears on installs.

use std::path::Path;

use super::path::{Gathered, Name, kind_in_name};
use crate::cluster::kinds::Kind;

/// Resources that are often saved beside ours, under these names.
const OTHER_RESOURCES: &str = "clusterrolebindings clusterroles cronjobs daemonsets endpoints \
    endpointslices ingresses persistentvolumeclaims persistentvolumes replicasets \
    replication-controllers replicationcontrollers rolebindings roles routes secrets \
    serviceaccounts statefulsets";
/// The first word of an object, of a list, or of what kubectl prints in their place.
const FIRST_WORDS: [&str; 6] = ["apiVersion", "kind", "items", "metadata", "error", "Error"];

/// `head` is the start of the file, as far as it could be read.
pub fn may_bear_on_installs(path: &Path, head: &[u8]) -> bool {
    if let Some(gathered) = Gathered::at(path) {
        return gathered.kind.is_some();
    }
    if kind_in_name(path).is_some() {
        return true;
    }
    let stem = Name::of(path).stem;
    if OTHER_RESOURCES.split_whitespace().any(|resource| resource == stem) {
        return false;
    }
    let (text, ..) = encoding_rs::UTF_8.decode(head);
    let is_in_word = |character: char| character.is_alphanumeric() || "./".contains(character);
    let words = text.split(|character| !is_in_word(character)).filter(|word| !word.is_empty());
    Head { words: words.collect() }.may_bear_on_installs(&stem)
}

struct Head<'t> {
    words: Vec<&'t str>,
}

impl Head<'_> {
    fn may_bear_on_installs(&self, file_stem: &str) -> bool {
        let is_glued = |word: &&str| word.ends_with("apiVersion") && *word != "apiVersion";
        let kinds_matter = self.values_of("kind").any(|kind| self.may_be_read(kind));
        // An Event names another kind before its own.
        let is_event = self.words.contains(&"involvedObject");
        if kinds_matter || is_event || self.words.iter().any(is_glued) {
            return true;
        }
        let Some(kind) = self.values_of("kind").find(|&kind| kind != "List") else {
            return self.may_start_an_object();
        };
        // kubectl's `List` may go on with any kind, unless the file is named after the first.
        let first_key = self.words.iter().find(|word| ["items", "kind"].contains(word));
        let is_list = first_key == Some(&"items") || self.values_of("kind").next() == Some("List");
        let singular = kind.to_lowercase();
        is_list && self.has_read_api() && !file_stem.starts_with(singular.trim_end_matches('y'))
    }

    fn values_of(&self, key: &str) -> impl Iterator<Item = &str> {
        self.words.windows(2).filter(move |pair| pair[0] == key).map(|pair| pair[1])
    }

    /// The last word may have been cut, and a `Status` is a server's refusal.
    fn may_be_read(&self, kind: &str) -> bool {
        let item = kind.strip_suffix("List").unwrap_or(kind);
        let is_last = self.words.last() == Some(&kind);
        let mut names = Kind::all().map(|kind| kind.row().name).chain(["Status"]);
        let is_start_of = |name: &str| is_last && format!("{name}List").starts_with(kind);
        is_start_of("") || names.any(|name| name == item || is_start_of(name))
    }

    fn may_start_an_object(&self) -> bool {
        if self.words.iter().any(|word| word.ends_with("apiVersion")) {
            return self.has_read_api();
        }
        match self.words[..] {
            [] => true,
            [only] => FIRST_WORDS.iter().any(|word| word.starts_with(only)),
            ["items", ..] => self.words.contains(&"metadata"),
            [first, ..] => FIRST_WORDS.contains(&first),
        }
    }

    /// Whether the first `apiVersion`, which may have been cut, is that of a kind that is read.
    fn has_read_api(&self) -> bool {
        let Some(version) = self.values_of("apiVersion").next() else { return true };
        let group = version.split('/').next().unwrap_or_default();
        let mut groups = Kind::all().filter_map(|kind| kind.row().api.split('/').nth(1));
        groups.any(|read| read.starts_with(group))
    }
}
