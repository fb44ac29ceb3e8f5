//! The command line of `cpb fit`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::source;
use crate::base::failure::{Exit, Failure};
use crate::base::files;
use crate::base::text::counted;
use crate::cli::console;
use crate::fit;
use crate::image::source::Source;
use crate::job::extract::pack::stock::{self, Estimate};
use crate::olm::configmap::DATA_LIMIT;
use crate::report::size_table;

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
    /// Re-encode every file that shrinks, not only as many as needed
    #[arg(long)]
    all: bool,
    /// The limit on the sum of the stored values
    #[arg(short = 'l', long = "datalimit", value_name = "BYTES", default_value_t = DATA_LIMIT)]
    limit: u64,
    #[command(flatten)]
    access: source::Args,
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
    let opened = args.access.open(&args.source)?;
    let bundle = opened.bundle()?;
    if opened.is_on_host && files::contains(&bundle.root, destination) {
        let cause = format!("the destination {} is inside the source", destination.display());
        let fix = "name a directory outside it, or pass --in-place";
        return Err(Failure::new(Exit::Usage, cause, fix));
    }
    let estimate = fit::into_copy(&bundle, destination, options)?;
    say_sizes(&estimate, &format!("Wrote {}", destination.display()), args.limit);
    Ok(())
}

fn in_place(args: &Args, options: &fit::Options) -> Result<(), Failure> {
    let source = args.access.parse(&args.source)?;
    if !matches!(source, Source::Directory(_)) {
        let cause = format!("--in-place rewrites a directory, and {source} is not one");
        return Err(Failure::new(Exit::Usage, cause, "name a DEST for the copy instead"));
    }
    let opened = source.open(&args.access.registry.settings())?;
    let bundle = opened.bundle()?;
    let estimate = fit::in_place(&bundle, options)?;
    say_sizes(&estimate, &format!("{source} fits,"), args.limit);
    Ok(())
}

fn say_sizes(estimate: &Estimate, outcome: &str, limit: u64) {
    for line in size_table::for_estimate(estimate, limit).lines() {
        console::say(line);
    }
    let files = counted(estimate.entries.iter().filter(|entry| entry.is_reencoded).count(), "file");
    console::say(format!("{outcome} with {files} re-encoded; sizes are estimates for stock OLM"));
    if estimate.stored_bytes() > stock::safe_bytes(limit) {
        console::warn("the result is so near the limit that stock OLM may still refuse it");
    }
}
