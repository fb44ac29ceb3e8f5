//! Leaves a failure of `extract` on its ConfigMap.

use std::time::{Duration, SystemTime};

use super::console;
use crate::failure::Failure;
use crate::kube::{Access, Client, Retry};
use crate::last_failure::LastFailure;

const TIMEOUT: Duration = Duration::from_secs(2);

/// One quick attempt. The same words go to standard error, so nothing is said if it fails.
pub fn write(
    failure: &Failure,
    bundle_image: Option<String>,
    access: Access,
    namespace: &str,
    name: &str,
) {
    let record = LastFailure {
        exit_code: failure.exit as i64,
        message: console::summary(failure),
        bundle_image,
        time: Some(SystemTime::now()),
    };
    let _ = Client::new(access).and_then(|client| {
        let once = Retry::never(TIMEOUT);
        client.update_configmap(namespace, name, &once, |configmap| record.apply_to(configmap))
    });
}
