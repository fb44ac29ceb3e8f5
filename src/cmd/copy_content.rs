//! `copy-content`: copies a catalog, and its cache, onto a catalog pod's volume.

use std::fs;
use std::path::{Path, PathBuf};

use crate::copy::{self, Copier};
use crate::failure::{Exit, Failure};
use crate::file_error::{Action, OnPath};

/// Replace each destination with a copy of its source, with modes and links
#[derive(clap::Parser)]
#[command(name = "copy-content")]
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
    refuse_overlap(&trees)?;

    // Every source is listed before anything is removed.
    let mut plans = Vec::new();
    for (from, to) in &trees {
        // A link to the catalog would dangle in the container that serves it.
        plans.push(copy::plan(&from.canonicalize().on(Action::Read, from)?, to)?);
    }
    for (_, to) in &trees {
        copy::remove(to)?;
    }
    for ((_, to), items) in trees.iter().zip(plans) {
        if let Some(parent) = to.parent() {
            fs::create_dir_all(parent).on(Action::Write, parent)?;
        }
        Copier::default().copy(&items, |_| {})?;
    }
    Ok(())
}

fn refuse_overlap(trees: &[(PathBuf, PathBuf)]) -> Result<(), Failure> {
    let overlap = |to: &Path, relation: &str, other: &Path| {
        let cause = format!("the destination {} {relation} {}", to.display(), other.display());
        Err(Failure::new(
            Exit::Usage,
            cause,
            "give each copy a directory of its own: it is emptied first",
        ))
    };
    for (_, to) in trees {
        for (from, _) in trees {
            if copy::holds(to, from) {
                return overlap(to, "is, or holds, the source", from);
            }
            if copy::holds(from, to) {
                return overlap(to, "is inside the source", from);
            }
        }
    }
    match trees {
        [(_, catalog), (_, cache)] if copy::is_same_place(catalog, cache) => {
            overlap(cache, "is also the catalog's,", catalog)
        }
        _ => Ok(()),
    }
}
