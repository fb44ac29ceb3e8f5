//! The command line of `copy-content`.

use std::path::PathBuf;

use crate::base::failure::Failure;
use crate::job::copy_content;

const EXAMPLES: &str = "\
Examples:
  copy-content --catalog.from=/configs --catalog.to=/volume/catalog
  copy-content --catalog.from=/configs --catalog.to=/volume/catalog \
--cache.from=/tmp/cache --cache.to=/volume/cache";

/// Replace each destination with a copy of its source, with modes and links
#[derive(clap::Parser)]
#[command(name = "copy-content", after_help = EXAMPLES)]
pub struct Args {
    /// The catalog to copy
    #[arg(long = "catalog.from", value_name = "PATH")]
    catalog_from: PathBuf,
    /// Where the catalog goes
    #[arg(long = "catalog.to", value_name = "PATH")]
    catalog_to: PathBuf,
    /// The cache to copy
    #[arg(long = "cache.from", value_name = "PATH", requires = "cache_to")]
    cache_from: Option<PathBuf>,
    /// Where the cache goes
    #[arg(long = "cache.to", value_name = "PATH", requires = "cache_from")]
    cache_to: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let mut trees = vec![(args.catalog_from, args.catalog_to)];
    trees.extend(args.cache_from.zip(args.cache_to));
    copy_content::run(&trees)
}
