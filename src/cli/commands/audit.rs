//! The command line of `cpb audit`.

use std::ffi::OsString;

use clap::builder::NonEmptyStringValueParser;

use super::{report, source};
use crate::audit::{self, Allowed, Wanted};
use crate::base::failure::Failure;

const EXAMPLES: &str = "Examples:
  cpb audit quay.io/example/operator:v1 --platform linux/amd64,linux/arm64
  cpb audit ./bundle                  # its images, on each CPU that its labels claim
  cpb audit ./operators --manifests-only --platform linux/s390x";

#[derive(clap::Args)]
#[group(id = "audit")]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An image, a bundle, a tree of bundles, a catalog, or a root file system as a directory or a
    /// tar
    #[arg(required = true, value_name = "SOURCE")]
    names: Vec<OsString>,
    /// Require and examine only this platform; repeatable [default: all of an image, what a
    /// bundle claims, and this machine's for plain files]
    #[arg(long = "platform", value_name = "linux/ARCH", value_delimiter = ',')]
    platforms: Vec<Wanted>,
    /// Follow this program, as a pod's command names it, in place of the image's own; repeatable
    #[arg(long = "entrypoint", value_name = "PATH")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    entrypoints: Vec<String>,
    /// Excuse the foreign files and the missing paths that match, or are below a match; repeatable
    #[arg(long = "allow", value_name = "GLOB")]
    allowed: Vec<Allowed>,
    /// Ask only which platforms the images have, and fetch none of their layers
    #[arg(long, conflicts_with = "entrypoints")]
    manifests_only: bool,
    #[command(flatten)]
    report: report::Args,
    #[command(flatten)]
    source: source::Args,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let Args { names, platforms, entrypoints, allowed, manifests_only, report, source } = args;
    let sources = names.iter().map(|typed| source.parse(typed)).collect();
    let options = audit::Options { platforms, allowed, entrypoints, manifests_only };
    report.deliver(audit::audit(sources, &source.registry.settings(), &options)?)
}
