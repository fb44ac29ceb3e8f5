//! `cpb [DEST]`: the Job's second step, which copies the bundle out of its image.

mod output;

use std::env;
use std::path::Path;

pub use output::copy_to;

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::{Action, OnPath};
use crate::base::files;
use crate::base::tree::Host;
use crate::olm::bundle::{self, Bundle};

/// Finds the bundle in the file system that we run in, and returns it once it is copied.
pub fn run(destination: &Path) -> Result<Bundle<'static>, Failure> {
    let here = env::current_dir().on(Action::Read, Path::new("."))?;
    let bundle = Bundle::open(&Host, &bundle::locate(&Host, &here)?)?;
    refuse_source(&bundle, destination)?;
    copy_to(&bundle, &[], destination)?;
    Ok(bundle)
}

/// For a bundle on this machine: a copy must not land on it.
pub fn refuse_source(bundle: &Bundle, destination: &Path) -> Result<(), Failure> {
    let manifests = &bundle.manifests_directory;
    let is_source = files::is_same_place(destination, bundle.root())
        || files::holds(manifests, destination)
        || files::holds(&bundle.root().join(bundle::METADATA), destination)
        || files::is_same(manifests, &destination.join(bundle::MANIFESTS));
    if is_source {
        let cause = format!(
            "the destination {} is the source bundle, or part of it",
            destination.display()
        );
        return Err(Failure::new(Exit::Usage, cause, "name another directory: cpb DEST"));
    }
    Ok(())
}
