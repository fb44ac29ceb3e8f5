//! `cpb fit`: a copy of a bundle that stock OLM's Go tools can store.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use super::size_table::{self, Row};
use super::{console, source};
use crate::bundle::Vacancy;
use crate::configmap::DATA_LIMIT;
use crate::copy;
use crate::failure::{Exit, Failure};
use crate::pack::stock::{self, Entry};
use crate::text::counted;

#[derive(clap::Args)]
pub struct Args {
    /// The bundle: a directory, a tar or an image. It is never changed
    source: OsString,
    /// A new or empty directory for the copy
    #[arg(value_name = "DEST")]
    destination: PathBuf,
    /// Re-encode every file that gains, not only as many as it takes
    #[arg(long)]
    all: bool,
    /// The limit on the sum of the stored values
    #[arg(short = 'l', long = "datalimit", value_name = "BYTES", default_value_t = DATA_LIMIT)]
    limit: u64,
    #[command(flatten)]
    registry: source::Args,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let vacancy = Vacancy::at(&args.destination)?;
    let opened = args.registry.open(&args.source)?;
    let bundle = opened.bundle()?;
    if opened.is_on_host && copy::holds(bundle.root(), &args.destination) {
        let cause = format!("the destination {} is inside the source", args.destination.display());
        return Err(Failure::new(Exit::Usage, cause, "name a directory outside it"));
    }

    let safe_bytes = stock::safe_bytes(args.limit);
    let mut estimate = stock::estimate(&bundle)?;
    estimate.shrink_to(if args.all { 0 } else { safe_bytes })?;
    estimate.ensure_it_fits(args.limit)?;
    let reencoded = estimate
        .entries
        .iter()
        .filter_map(|entry| Some((&*entry.file.path, entry.reencoded.as_deref()?)));
    let reencoded: BTreeMap<_, _> = reencoded.collect();
    vacancy.fill(&bundle, &reencoded)?;

    size_table::render(estimate.entries.iter().map(row).collect(), args.limit)
        .lines()
        .for_each(console::say);
    let (destination, files) = (args.destination.display(), counted(reencoded.len(), "file"));
    console::say(format_args!(
        "Wrote {destination} with {files} re-encoded; sizes are estimates for stock OLM"
    ));
    if estimate.stored_bytes() > safe_bytes {
        console::warn("the copy is so near the limit that stock OLM may still refuse it");
    }
    Ok(())
}

fn row(entry: &Entry) -> Row {
    let remark = if entry.reencoded.is_some() { " (re-encoded)" } else { "" };
    Row {
        raw: entry.file.bytes,
        unfitted: entry.unfitted_bytes,
        stored: entry.stored_bytes,
        label: format!("{}{remark}", entry.file.name().display()),
    }
}
