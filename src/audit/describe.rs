//! The text of what `audit` examined, and of its findings' facts.

use super::{Counts, Examined, Facts, Resolved, Summary, Table};
use crate::base::text::{counted, listed};
use crate::report::Describe;

impl Describe for Facts {
    fn lines(&self) -> Vec<String> {
        let container = self.container.as_ref().zip(self.operator.as_ref());
        let layer = self.foreign.as_ref().and_then(|foreign| {
            let (number, count) = foreign.layer_number;
            Some(format!("layer: {number} of {count}, {}", foreign.layer.as_ref()?))
        });
        let lines = [
            container.map(|(container, operator)| format!("container: {container} of {operator}")),
            (!self.through.is_empty()).then(|| format!("through: {}", self.through.join(", "))),
            layer,
            self.paths.as_ref().and_then(|paths| Some(format!("paths: {}", paths.summary()?))),
        ];
        lines.into_iter().flatten().collect()
    }
}

impl Describe for Summary {
    /// The counts of an operator's images would bury its table, and are left to JSON.
    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.operators.iter().flat_map(table));
        let of = |name: &str| Vec::from_iter(self.platforms.iter().filter(|it| it.image == name));
        for image in self.images.iter().filter(|image| image.is_source) {
            lines.push(heading(image));
            lines.extend(of(&image.image).into_iter().map(counts));
        }
        let is_plain = |it: &&Examined| self.images.iter().all(|image| image.image != it.image);
        let plain = Vec::from_iter(self.platforms.iter().filter(is_plain));
        let needs_names = !lines.is_empty() || plain.len() > 1;
        for files in plain {
            lines.extend(
                needs_names.then(|| files.image.clone()).into_iter().chain([counts(files)]),
            );
        }
        lines
    }
}

fn heading(Resolved { image, digest, platforms, .. }: &Resolved) -> String {
    let digest = digest.as_ref().filter(|digest| !image.ends_with(*digest));
    let digest = digest.map_or_else(String::new, |digest| format!(" ({digest})"));
    format!("{image}{digest} has {}", listed(platforms, 12))
}

fn counts(Examined { platform, counts, .. }: &Examined) -> String {
    let &Counts { files, matching, foreign, excused } = counts;
    let files = counted(files, "file");
    match matching + foreign + excused {
        0 => format!("{platform}: {files}, none of them ELF"),
        elf => format!(
            "{platform}: {files}, {elf} of them ELF: {matching} matching, {foreign} foreign, {excused} excused"
        ),
    }
}

/// The image comes last, as a name with a digest is wider than a terminal.
fn table(table: &Table) -> Vec<String> {
    let short = |platform: &'_ String| platform.trim_start_matches("linux/").to_owned();
    let names = |all: &[String]| {
        if all.is_empty() { "none".into() } else { listed(all.iter().map(short), 12) }
    };
    let line = |cell: &dyn Fn(&String) -> String, last: &str| {
        let cells =
            table.platforms.iter().map(|it| format!("{:1$}  ", cell(it), short(it).len().max(7)));
        format!("  {}{last}", String::from_iter(cells))
    };
    let Table { name, source, claimed, complete, images, .. } = table;
    let mut lines = vec![
        format!("{name} ({source}) claims {}; complete for {}", names(claimed), names(complete)),
        line(&short, "image"),
    ];
    let rows = images.iter().map(|row| {
        line(
            &|it| row.platforms.get(it).and_then(|cell| cell.as_str()).unwrap_or_default().into(),
            &row.image,
        )
    });
    lines.extend(rows.chain([String::new()]));
    lines
}
