//! The command line of `cpb upgrades`.

use std::ffi::OsString;

use super::{report, source, target};
use crate::base::failure::Failure;
use crate::upgrades::{self, Side};

const EXAMPLES: &str = "\
Examples:
  cpb upgrades operators/lantern/1.2.0 operators/lantern/1.3.0
  cpb upgrades --olm v1 docker://registry.example/my-bundle:v1 ./bundle
  cpb upgrades catalogs/v4.18 catalogs/v4.19";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The bundle or the catalog that users have
    old: OsString,
    /// The one that they are to get
    new: OsString,
    #[command(flatten)]
    target: target::Args,
    /// List every change
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    report: report::Args,
    #[command(flatten)]
    source: source::Args,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let target = args.target.named()?;
    let (old, new) = (args.open(&args.old)?, args.open(&args.new)?);
    args.report.deliver(upgrades::bundles::compare(&old, &new, target, args.verbose)?)
}

impl Args {
    fn open(&self, name: &OsString) -> Result<Side, Failure> {
        Ok(Side { name: name.to_string_lossy().into_owned(), source: self.source.open(name)? })
    }
}
