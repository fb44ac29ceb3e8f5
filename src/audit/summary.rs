//! What `audit` adds to a report. These structs are its JSON, and their `lines` its text.

use serde::Serialize;

use super::foreign::{Foreign, Paths};
use super::operator::Table;
use crate::base::text::{counted, listed};
use crate::report::Describe;

#[derive(Default, Serialize)]
pub struct Facts {
    /// Empty where it is about no one platform.
    pub platform: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// The programs that ran before the start failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<String>,
    #[serde(flatten)]
    pub foreign: Option<Foreign>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Paths>,
}

#[derive(Serialize)]
pub struct Summary {
    pub images: Vec<Resolved>,
    pub platforms: Vec<Examined>,
    pub operators: Vec<Table>,
}

/// What an image's name stood for.
#[derive(Serialize)]
pub struct Resolved {
    pub image: String,
    pub digest: Option<String>,
    /// All that it has, examined or not.
    pub platforms: Vec<String>,
    #[serde(skip)]
    pub is_source: bool,
}

/// One file system that was read.
#[derive(Serialize)]
pub struct Examined {
    pub image: String,
    /// That of this platform's manifest.
    pub digest: Option<String>,
    pub platform: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Default, Serialize)]
pub struct Counts {
    pub files: usize,
    /// The ELF files among them, in three kinds.
    pub matching: usize,
    pub foreign: usize,
    pub excused: usize,
}

impl Describe for Facts {
    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let (Some(container), Some(operator)) = (&self.container, &self.operator) {
            lines.push(format!("container: {container} of {operator}"));
        }
        if !self.through.is_empty() {
            lines.push(format!("through: {}", self.through.join(", ")));
        }
        if let Some(Foreign { layer: Some(digest), layer_number, layer_count, .. }) = &self.foreign
        {
            lines.push(format!("layer: {layer_number} of {layer_count}, {digest}"));
        }
        if let Some(paths) = self.paths.as_ref().and_then(Paths::summary) {
            lines.push(format!("paths: {paths}"));
        }
        lines
    }
}

impl Describe for Summary {
    /// The counts of an operator's images would bury its table, and are left to JSON.
    fn lines(&self) -> Vec<String> {
        let mut lines: Vec<_> = self.operators.iter().flat_map(Table::lines).collect();
        for source in self.images.iter().filter(|resolved| resolved.is_source) {
            lines.push(heading(source));
            let platforms = self.platforms.iter().filter(|files| files.image == source.image);
            lines.extend(platforms.map(counts));
        }
        let is_image = |name: &str| self.images.iter().any(|resolved| resolved.image == name);
        let roots: Vec<_> = self.platforms.iter().filter(|files| !is_image(&files.image)).collect();
        let needs_names = !lines.is_empty() || roots.len() > 1;
        for root in roots {
            if needs_names {
                lines.push(root.image.clone());
            }
            lines.push(counts(root));
        }
        lines
    }
}

fn heading(Resolved { image, digest, platforms, .. }: &Resolved) -> String {
    let platforms = listed(platforms, 12);
    match digest {
        Some(digest) if !image.ends_with(digest) => format!("{image} ({digest}) has {platforms}"),
        _ => format!("{image} has {platforms}"),
    }
}

fn counts(Examined { platform, counts, .. }: &Examined) -> String {
    let &Counts { files, matching, foreign, excused } = counts;
    let files = counted(files, "file");
    match matching + foreign + excused {
        0 => format!("{platform}: {files}, none of them ELF"),
        elf => format!(
            "{platform}: {files}, {elf} of them ELF: \
             {matching} matching, {foreign} foreign, {excused} excused"
        ),
    }
}
