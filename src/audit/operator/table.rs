//! An operator's images by platforms.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Operator, UsedImage};
use crate::audit::Wanted;
use crate::audit::images::{Images, NamedImage, State, Variant};
use crate::audit::platform::arch_of;
use crate::audit::subject::Run;
use crate::base::text::listed;

#[derive(Serialize)]
pub struct Table {
    name: String,
    source: String,
    claimed: Vec<String>,
    /// The columns: those that are required, and then any other that an image has.
    platforms: Vec<String>,
    /// The columns that every image has, with no error found.
    pub complete: Vec<String>,
    images: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    image: String,
    digest: Option<String>,
    platforms: Map<String, Value>,
}

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Cell {
    Exempt,
    Ok,
    Listed,
    Unread,
    Fails,
    Missing,
}

impl Table {
    /// Takes `images` once they have been examined.
    pub fn new(operator: &Operator, images: &Images) -> Self {
        let Operator { source, claims, images: used_images } = operator;
        let mut columns = claims.required();
        if claims.asked.is_empty() {
            let counted = used_images.iter().filter(|used| !used.is_exempt);
            let listed = counted.filter_map(|used| images.get(&used.name));
            for arch in listed.flat_map(NamedImage::platforms).filter_map(arch_of) {
                if columns.iter().all(|column| column.arch != arch) {
                    columns.push(Wanted::new(arch));
                }
            }
        }
        let title = |column: &Wanted| column.platform().to_string();
        let is_complete = |column: &&Wanted| {
            let worst = used_images.iter().map(|used| used.cell(images, column)).max();
            matches!(worst, Some(Cell::Ok | Cell::Listed))
        };
        let row = |used: &UsedImage| {
            let cell = |column| (title(column), json!(used.cell(images, column)));
            let digest = images.get(&used.name).and_then(NamedImage::digest);
            Row { image: used.name.clone(), digest, platforms: columns.iter().map(cell).collect() }
        };
        Self {
            name: claims.operator.clone(),
            source: source.clone(),
            claimed: claims.arches().into_iter().map(|arch| title(&Wanted::new(arch))).collect(),
            platforms: columns.iter().map(title).collect(),
            complete: columns.iter().filter(is_complete).map(title).collect(),
            images: used_images.iter().map(row).collect(),
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let [claimed, complete] = [&self.claimed, &self.complete].map(|platforms| {
            let names = listed(platforms.iter().map(|platform| short(platform)), 12);
            if platforms.is_empty() { "none".into() } else { names }
        });
        let mut lines = vec![
            format!("{} ({}) claims {claimed}; complete for {complete}", self.name, self.source),
            self.line(short, "image"),
        ];
        for Row { image, platforms, .. } in &self.images {
            let cell = |column| platforms.get(column).and_then(Value::as_str).unwrap_or_default();
            lines.push(self.line(cell, image));
        }
        lines.push(String::new());
        lines
    }

    /// The image comes last, as a name with a digest is wider than a terminal.
    fn line<'t>(&'t self, cell: impl Fn(&'t str) -> &'t str, image: &str) -> String {
        let mut line = String::from("  ");
        for column in &self.platforms {
            let width = short(column).len().max("missing".len());
            line += &format!("{:width$}  ", cell(column));
        }
        line + image
    }
}

fn short(platform: &str) -> &str {
    platform.trim_start_matches("linux/")
}

impl UsedImage {
    fn cell(&self, images: &Images, column: &Wanted) -> Cell {
        let Some(image) = images.get(&self.name) else { return Cell::Unread };
        if self.is_exempt {
            return Cell::Exempt;
        }
        let variants = image.variants.iter().filter(|variant| column.matches(&variant.platform));
        let cells = variants.flat_map(|variant| self.runs.iter().map(|run| outcome(variant, run)));
        cells.max().unwrap_or(Cell::Missing)
    }
}

fn outcome(variant: &Variant, run: &Run) -> Cell {
    match &variant.state {
        State::Unreadable => Cell::Unread,
        _ if variant.is_mislabelled => Cell::Fails,
        State::Examined(failing) if failing.contains(&run.container) => Cell::Fails,
        // Another operator may have had it examined, for another command.
        State::Examined(_) if variant.has_run(&run.container) => Cell::Ok,
        _ => Cell::Listed,
    }
}
