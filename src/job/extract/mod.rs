//! `extract`: the Job's last step, which stores the bundle in its ConfigMap.

pub mod pack;
pub mod real_opm;
mod target;

use std::env;
use std::path::{self, Path};

pub use target::Target;

use crate::base::failure::Failure;
use crate::base::file_error::{Action, OnPath};
use crate::base::tree::Host;
use crate::net::http::Endpoint;
use crate::net::kube::{self, Retry};
use crate::olm::bundle::Bundle;
use pack::Packed;

pub enum Event<'e> {
    /// It may still be above the limit.
    Packed(&'e Packed<'e>),
    Connecting(Endpoint),
    Stored {
        keys: usize,
        bytes: u64,
    },
}

pub fn run(
    directory: &Path,
    options: pack::Options,
    target: &Target,
    retry: &Retry,
    report: impl Fn(Event),
) -> Result<(), Failure> {
    let bundle = target.noting_failure(open(directory))?;
    let packed = target.noting_failure(pack::pack(&bundle, options))?;
    report(Event::Packed(&packed));
    target.noting_failure(packed.ensure_it_fits())?;

    let (keys, bytes) = (packed.entries.len(), packed.stored_bytes());
    let client = target.client()?;
    report(Event::Connecting(client.server()));
    let content = packed.into_content(source_image());
    let stored = client.store(&target.namespace, &target.name, retry, &content);
    stored.map_err(kube::Error::about_configmap)?;
    report(Event::Stored { keys, bytes });
    Ok(())
}

/// The bundle that the step before left in `directory`.
pub fn open(directory: &Path) -> Result<Bundle<'static>, Failure> {
    let root = path::absolute(directory).on(Action::Read, directory)?;
    Ok(Bundle::unpacked(&Host, &root)?)
}

/// The bundle's image, which OLM names to the Job.
pub fn source_image() -> Option<String> {
    env::var("CONTAINER_IMAGE").ok().filter(|image| !image.is_empty())
}
