//! `extract`: the Job's last step, which stores the bundle in its ConfigMap.

pub mod pack;
pub mod real_opm;

use std::env;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::base::failure::Failure;
use crate::base::file_error::{Action, OnPath};
use crate::base::tree::Host;
use crate::net::http::Endpoint;
use crate::net::kube::{self, Client, RestConfig, Retry};
use crate::olm::bundle::Bundle;
use crate::olm::last_failure::LastFailure;
use pack::Packed;

/// For the one attempt to record a failure.
const RECORD_TIMEOUT: Duration = Duration::from_secs(2);

/// The ConfigMap to write.
pub struct Destination {
    pub namespace: String,
    pub name: String,
    /// With none, the pod's service account is used.
    pub kubeconfigs: Vec<PathBuf>,
}

/// Progress, for the log. A packed bundle may still be above the limit.
pub enum Event<'e> {
    Packed(&'e Packed<'e>),
    Connecting(Endpoint),
    Stored { keys: usize, bytes: u64 },
}

pub fn run(
    directory: &Path,
    options: pack::Options,
    destination: &Destination,
    retry: &Retry,
    report: impl Fn(Event),
) -> Result<(), Failure> {
    let record = |failure: Failure| {
        // The failure is also printed, so a second one here is not worth a message.
        let _ = destination.record_failure(&failure);
        failure
    };
    let bundle = open(directory).map_err(record)?;
    let packed = pack::pack(&bundle, options).map_err(|error| record(error.into()))?;
    report(Event::Packed(&packed));
    packed.ensure_it_fits().map_err(record)?;

    let (keys, bytes) = (packed.entries.len(), packed.stored_bytes());
    let client = destination.client()?;
    report(Event::Connecting(client.server()));
    let payload = packed.into_payload(source_image());
    let stored = client.store(&destination.namespace, &destination.name, retry, &payload);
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

impl Destination {
    fn client(&self) -> Result<Client, kube::Error> {
        Client::new(match self.kubeconfigs.as_slice() {
            [] => RestConfig::in_cluster()?,
            files => RestConfig::from_kubeconfig(files, None)?,
        })
    }

    /// Leaves a failure on the ConfigMap, where `doctor` finds it once the Job is gone.
    fn record_failure(&self, failure: &Failure) -> Result<(), kube::Error> {
        let record = LastFailure {
            exit_code: failure.exit as i64,
            message: failure.summary(),
            bundle_image: source_image(),
            time: Some(SystemTime::now()),
        };
        let once = Retry::never(RECORD_TIMEOUT);
        self.client()?.update_configmap(&self.namespace, &self.name, &once, |configmap| {
            record.apply_to(configmap)
        })
    }
}
