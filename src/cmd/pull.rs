//! `cpb [DEST]`: the Job's second step, which copies the bundle out of its image.

use std::env;
use std::path::{Path, PathBuf};

use super::console;
use crate::bundle::{self, Bundle};
use crate::copy;
use crate::failure::{Exit, Failure};
use crate::file_error::{Action, OnPath};
use crate::text::counted;
use crate::tree::Host;

#[derive(clap::Args)]
#[group(id = "pull")]
pub struct Args {
    /// Where to copy the bundle
    #[arg(value_name = "DEST", default_value = "./bundle")]
    destination: PathBuf,
    #[cfg(feature = "network")]
    /// Take the bundle from a directory, a tar or an image, such as docker://REF or oci:DIR
    #[arg(long, value_name = "SOURCE")]
    from: Option<std::ffi::OsString>,
    #[cfg(feature = "network")]
    #[command(flatten)]
    registry: super::source::Args,
}

pub fn run(args: Args) -> Result<(), Failure> {
    #[cfg(feature = "network")]
    if let Some(source) = &args.from {
        let opened = args.registry.open(source)?;
        let bundle = opened.bundle()?;
        if opened.is_on_host {
            refuse_source(&bundle, &args.destination)?;
        }
        return copy_out(&bundle, &args.destination);
    }
    let here = env::current_dir().on(Action::Read, Path::new("."))?;
    let bundle = Bundle::open(&Host, &bundle::locate(&Host, &here)?)?;
    refuse_source(&bundle, &args.destination)?;
    copy_out(&bundle, &args.destination)
}

fn copy_out(bundle: &Bundle, destination: &Path) -> Result<(), Failure> {
    bundle::copy_to(bundle, destination)?;

    let name = match bundle.annotations.package() {
        "" => "a bundle with no package name".to_owned(),
        package => format!("the bundle of {package}"),
    };
    console::say(format_args!("Found {name} in {}", bundle.root().display()));
    console::say(format_args!(
        "Copied {} ({} bytes) and annotations.yaml to {}",
        counted(bundle.files.len(), "manifest"),
        bundle.total_bytes(),
        destination.display()
    ));
    Ok(())
}

fn refuse_source(bundle: &Bundle, destination: &Path) -> Result<(), Failure> {
    let manifests = &bundle.manifests_directory;
    let is_source = copy::is_same_place(destination, bundle.root())
        || copy::holds(manifests, destination)
        || copy::holds(&bundle.root().join(bundle::METADATA), destination)
        || copy::is_same(manifests, &destination.join(bundle::MANIFESTS));
    if is_source {
        let cause = format!(
            "the destination {} is the source bundle, or part of it",
            destination.display()
        );
        return Err(Failure::new(Exit::Usage, cause, "name another directory: cpb DEST"));
    }
    Ok(())
}
