//! `cpb [DEST]`, with `--from` for a bundle that is elsewhere.

use std::ffi::OsString;
use std::path::PathBuf;

use super::source;
use crate::base::failure::Failure;
use crate::base::text::listed;
use crate::cli::{console, pull};
use crate::job;
use crate::olm::bundle::{Bundle, File};

const MAX_NAMES_SHOWN: usize = 10;

#[derive(clap::Args)]
#[group(id = "copy")]
pub struct Args {
    #[command(flatten)]
    pull: pull::Args,
    /// Take the bundle from a directory, a tar, an image (docker://REF, oci:DIR) or a stored
    /// ConfigMap (a saved file, configmap:NAMESPACE/NAME)
    #[arg(long, value_name = "SOURCE")]
    from: Option<OsString>,
    /// With --from, also copy the rest of metadata/, and tests/
    #[arg(long, requires = "from")]
    whole: bool,
    #[command(flatten)]
    source: source::Args,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let Some(from) = &args.from else {
        return pull::run(&args.pull);
    };
    let destination = &args.pull.destination;
    let opened = args.source.open(from)?;
    let bundle = opened.bundle()?;
    if opened.is_on_host {
        job::pull::refuse_source(&bundle, destination)?;
    }
    let extras = if args.whole { bundle.extras()? } else { Vec::new() };
    job::pull::copy_to(&bundle, &extras, destination)?;
    pull::say_copied(&bundle, destination);
    if !args.whole {
        say_left_behind(&bundle);
    } else if !extras.is_empty() {
        console::say(format_args!("Also copied {}", names_of(&extras)));
    }
    Ok(())
}

fn say_left_behind(bundle: &Bundle) {
    match bundle.extras() {
        Ok(extras) if extras.is_empty() => {}
        Ok(extras) => {
            let names = names_of(&extras);
            console::say(format!("Left behind {names}, as OLM's Job does; --whole keeps them"));
        }
        Err(error) => console::warn(format_args!("left behind what cannot be copied: {error}")),
    }
}

fn names_of(files: &[(PathBuf, File)]) -> String {
    listed(files.iter().map(|(name, _)| name.display()), MAX_NAMES_SHOWN)
}
