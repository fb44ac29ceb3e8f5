//! The command line of `cpb fit`.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::source;
use crate::base::failure::{Exit, Failure};
use crate::base::files;
use crate::base::text::counted;
use crate::cli::console;
use crate::fit;
use crate::image::source::Source;
use crate::job::extract::pack::stock::{self, Entry, Estimate};
use crate::olm::configmap::DATA_LIMIT;
use crate::report::size_table::{self, Row};

const EXAMPLES: &str = "\
Examples:
  cpb fit ./bundle ./fitted
  cpb fit --in-place ./bundle
  cpb fit --all docker://registry.example/my-bundle:v1 ./fitted";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The bundle: a directory, a tar or an image
    source: OsString,
    /// A new or empty directory for the copy
    #[arg(value_name = "DEST", required_unless_present = "in_place")]
    destination: Option<PathBuf>,
    /// Rewrite the files of a directory instead of copying it; they lose comments and layout
    #[arg(long, conflicts_with = "destination")]
    in_place: bool,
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
    let options = fit::Options { all: args.all, limit: args.limit };
    match &args.destination {
        Some(destination) => into_copy(&args, destination, &options),
        None => in_place(&args, &options),
    }
}

fn into_copy(args: &Args, destination: &Path, options: &fit::Options) -> Result<(), Failure> {
    fit::refuse_occupied(destination)?;
    let opened = args.registry.open(&args.source)?;
    let bundle = opened.bundle()?;
    if opened.is_on_host && files::holds(bundle.root(), destination) {
        let cause = format!("the destination {} is inside the source", destination.display());
        return Err(Failure::new(
            Exit::Usage,
            cause,
            "name a directory outside it, or pass --in-place",
        ));
    }
    let estimate = fit::into_copy(&bundle, destination, options)?;
    say_sizes(&estimate, format_args!("Wrote {}", destination.display()), args.limit);
    Ok(())
}

fn in_place(args: &Args, options: &fit::Options) -> Result<(), Failure> {
    let source = args.registry.parse(&args.source)?;
    if !matches!(source, Source::Directory(_)) {
        let cause = format!("--in-place rewrites a directory, and {source} is none");
        return Err(Failure::new(Exit::Usage, cause, "name a DEST for the copy instead"));
    }
    let opened = source.open(&args.registry.settings())?;
    let bundle = opened.bundle()?;
    let estimate = fit::in_place(&bundle, options)?;
    say_sizes(&estimate, format_args!("{source} fits,"), args.limit);
    Ok(())
}

fn say_sizes(estimate: &Estimate, outcome: impl Display, limit: u64) {
    size_table::render(estimate.entries.iter().map(row).collect(), limit)
        .lines()
        .for_each(console::say);
    let reencoded = estimate.entries.iter().filter(|entry| entry.is_reencoded);
    let files = counted(reencoded.count(), "file");
    console::say(format_args!(
        "{outcome} with {files} re-encoded; sizes are estimates for stock OLM"
    ));
    if estimate.stored_bytes() > stock::safe_bytes(limit) {
        console::warn("the result is so near the limit that stock OLM may still refuse it");
    }
}

fn row(entry: &Entry) -> Row {
    let remark = if entry.is_reencoded { " (re-encoded)" } else { "" };
    Row {
        raw: entry.file.bytes,
        unfitted: entry.unfitted_bytes,
        stored: entry.stored_bytes,
        label: format!("{}{remark}", entry.file.name().display()),
    }
}
