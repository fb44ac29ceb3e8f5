//! The ConfigMap that `extract` writes, and the way to it.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::source_image;
use crate::base::failure::Failure;
use crate::net::kube::{self, Client, RestConfig, Retry};
use crate::olm::last_failure::LastFailure;

const NOTE_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Target {
    pub namespace: String,
    pub name: String,
    /// With none, the pod's service account signs in.
    pub kubeconfigs: Vec<PathBuf>,
}

impl Target {
    pub(super) fn client(&self) -> Result<Client, kube::Error> {
        Client::new(match self.kubeconfigs.as_slice() {
            [] => RestConfig::in_cluster()?,
            files => RestConfig::from_kubeconfig(files, None)?,
        })
    }

    /// Leaves a failure of the bundle on the ConfigMap, where `doctor` finds it once the Job is gone.
    pub(super) fn noting_failure<T>(
        &self,
        result: Result<T, impl Into<Failure>>,
    ) -> Result<T, Failure> {
        // The same words go to standard error, so nothing is said if this fails too.
        result.map_err(Into::into).inspect_err(|failure| drop(self.note(failure)))
    }

    fn note(&self, failure: &Failure) -> Result<(), kube::Error> {
        let record = LastFailure {
            exit_code: failure.exit as i64,
            message: failure.summary(),
            bundle_image: source_image(),
            time: Some(SystemTime::now()),
        };
        let once = Retry::never(NOTE_TIMEOUT);
        self.client()?.update_configmap(&self.namespace, &self.name, &once, |configmap| {
            record.apply_to(configmap)
        })
    }
}
