//! The text of what `check` examined.

use super::{Facts, Size, Summary, Verdict};
use crate::base::text::{counted, listed};
use crate::olm::unpacker::Unpacker;
use crate::report::Describe;
use crate::report::size_table;

const FILES_SHOWN: usize = 5;
const CODES_SHOWN: usize = 5;
const BAR_CELLS: u64 = 20;

impl Describe for Facts {
    fn lines(&self) -> Vec<String> {
        Vec::from_iter(self.is_ambiguous.then(|| format!("in:  {}", self.bundle)))
    }
}

impl Describe for Summary {
    fn lines(&self) -> Vec<String> {
        let mut lines = match (&self.size, self.bundles.len()) {
            (_, 0) => return vec!["None of these files belongs to a bundle.".to_owned()],
            (Some(size), _) => size_lines(size),
            (None, 1) => vec!["The size is unknown until the bundle unpacks.".to_owned()],
            (None, _) => verdict_lines(&self.bundles),
        };
        let job = match self.unpacker {
            Unpacker::Stock => "stock OLM's unpack Job",
            Unpacker::Cpb => "cpb's unpack Job",
        };
        let release = self.kube_version;
        lines.push(match &self.cluster {
            Some(server) => format!(
                "Tried on Kubernetes {release} at {server}, for {job}; nothing was changed."
            ),
            None => format!("Judged offline, for Kubernetes {release} and {job}."),
        });
        lines
    }
}

fn verdict_lines(verdicts: &[Verdict]) -> Vec<String> {
    let line = |verdict: &Verdict| {
        let outcome = if verdict.errors > 0 { "fails " } else { "passes" };
        let codes = listed(verdict.codes.iter().map(|code| code.name), CODES_SHOWN);
        format!("{outcome}  {}: {codes}", verdict.bundle)
    };
    let count = |is_counted: fn(&&Verdict) -> bool| verdicts.iter().filter(is_counted).count();
    let totals = format!(
        "Of {} bundles, {} failed and {} passed, {} of those with a warning.",
        count(|_| true),
        count(|it| it.errors > 0),
        count(|it| it.errors == 0),
        count(|it| it.errors == 0 && it.warnings > 0),
    );
    verdicts.iter().filter(|it| !it.codes.is_empty()).map(line).chain([totals]).collect()
}

fn size_lines(size: &Size) -> Vec<String> {
    let (files, limit) = (counted(size.files.len(), "file"), size.limit);
    let mut lines = vec![format!("Size of {files}, against the limit of {limit} bytes:")];
    for (label, bytes) in [
        ("raw", size.raw_bytes),
        ("stored by stock OLM", size.stock_bytes),
        ("stored by cpb", size.stored_bytes),
    ] {
        let filled = (bytes * BAR_CELLS).div_ceil(size.limit).min(BAR_CELLS) as usize;
        let bar = format!("{:.<width$}", "#".repeat(filled), width = BAR_CELLS as usize);
        lines.push(format!(
            "  {label:<19} {bytes:>9}  [{bar}]  {}",
            size_table::headroom(bytes, size.limit)
        ));
    }
    lines.push("Largest files, as stored by stock OLM:".to_owned());
    let largest =
        size.files.iter().take(FILES_SHOWN).map(|file| (file.stock_bytes, file.name.as_str()));
    let icon = (size.icon_bytes > 0)
        .then_some((size.icon_bytes, "(the icon, within the ClusterServiceVersion)"));
    lines.extend(largest.chain(icon).map(|(bytes, name)| format!("  {bytes:>9}  {name}")));
    lines
}
