//! The command line of `cpb [DEST]`.

use std::path::{Path, PathBuf};

use super::{console, mistyped};
use crate::base::failure::Failure;
use crate::base::text::counted;
use crate::job::pull;
use crate::olm::bundle::Bundle;

#[derive(clap::Args)]
#[group(id = "pull")]
pub struct Args {
    /// Where to copy the bundle
    #[arg(value_name = "DEST", default_value = "./bundle")]
    pub destination: PathBuf,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    mistyped::refuse_as_destination(args.destination.as_os_str())?;
    say_copied(&pull::run(&args.destination)?, &args.destination);
    Ok(())
}

pub fn say_copied(bundle: &Bundle, destination: &Path) {
    let name = match bundle.annotations.package() {
        "" => "a bundle with no package name".to_owned(),
        package => format!("the bundle of {package}"),
    };
    console::say(format_args!("Found {name} in {}", bundle.root.display()));
    console::say(format_args!(
        "Copied {} ({} bytes) and annotations.yaml to {}",
        counted(bundle.files.len(), "manifest"),
        bundle.total_bytes(),
        destination.display()
    ));
}
