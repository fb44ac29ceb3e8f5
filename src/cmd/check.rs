//! `cpb check`: will this bundle unpack and install?

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json, json};

use super::report::{self, Report};
use super::{size_table, source};
use crate::check::{self, Checked, Size};
use crate::failure::Failure;
use crate::finding::Finding;
use crate::text::{counted, grouped};

const FILES_SHOWN: usize = 5;
const BAR_CELLS: u64 = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The bundle: a directory, a tar or an image
    source: OsString,
    #[command(flatten)]
    report: report::Args,
    #[command(flatten)]
    registry: source::Args,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let opened = args.registry.open(&args.source)?;
    let (mut findings, size) =
        match opened.bundle().and_then(|bundle| check::check(&bundle, opened.is_image)) {
            Ok(Checked { findings, size }) => (findings, Some(size)),
            Err(broken) => (vec![check::of_broken_bundle(&broken)], None),
        };
    let base =
        if opened.is_on_host { env::current_dir().unwrap_or_default() } else { PathBuf::from("/") };
    findings.iter_mut().for_each(|finding| make_relative(finding, &base));
    let summary = size.as_ref().map_or_else(
        || vec!["The size is unknown until the bundle unpacks.".to_owned()],
        size_lines,
    );
    let fields = Map::from_iter([("size".to_owned(), size.as_ref().map(size_fields).into())]);
    Report { findings, summary, fields }.deliver(&args.report)
}

/// Editors and GitHub look a path up from the working directory.
fn make_relative(finding: &mut Finding, base: &Path) {
    let relative =
        finding.file.as_ref().and_then(|file| Path::new(file).strip_prefix(base).ok()?.to_str());
    if let Some(relative) = relative.filter(|relative| !relative.is_empty()) {
        finding.file = Some(relative.to_owned());
    }
}

fn size_lines(size: &Size) -> Vec<String> {
    let (files, limit) = (counted(size.files.len(), "file"), grouped(size.limit));
    let mut lines = vec![format!("Size of {files}, against the limit of {limit} bytes:")];
    for (label, bytes) in [
        ("raw", size.raw_bytes),
        ("stored by stock OLM", size.stock_bytes),
        ("stored by cpb", size.stored_bytes),
    ] {
        let filled = (bytes * BAR_CELLS).div_ceil(size.limit).min(BAR_CELLS) as usize;
        let bar = format!("{:.<width$}", "#".repeat(filled), width = BAR_CELLS as usize);
        lines.push(format!(
            "  {label:<19} {:>11}  [{bar}]  {}",
            grouped(bytes),
            size_table::headroom(bytes, size.limit)
        ));
    }
    lines.push("Largest files, as stored by stock OLM:".to_owned());
    let largest =
        size.files.iter().take(FILES_SHOWN).map(|file| (file.stock_bytes, file.name.as_str()));
    let icon = (size.icon_bytes > 0)
        .then_some((size.icon_bytes, "(the icon, within the ClusterServiceVersion)"));
    lines.extend(
        largest.chain(icon).map(|(bytes, name)| format!("  {:>9}  {name}", grouped(bytes))),
    );
    lines
}

fn size_fields(size: &Size) -> Json {
    let files = size.files.iter().map(|file| json!({"name": file.name, "raw_bytes": file.raw_bytes, "stock_bytes": file.stock_bytes}));
    json!({
        "limit": size.limit,
        "raw_bytes": size.raw_bytes,
        "stock_bytes": size.stock_bytes,
        "stored_bytes": size.stored_bytes,
        "icon_bytes": size.icon_bytes,
        "files": files.collect::<Json>(),
    })
}
