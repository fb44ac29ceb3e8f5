//! Installs one bundle, and follows it until it is clear how it ends.

use std::cell::RefCell;
use std::mem::discriminant;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};
use std::{env, fmt};

use serde_json::{Value, json};

use super::case::Expected;
use super::catalog::Catalog;
use super::stand_ins;
use crate::doctor::olm::api::{Api, items, text};
use crate::doctor::olm::install::Install;
use crate::doctor::olm::suite::Olm;
use crate::support::{Sandbox, files_in};

const PAUSE: Duration = Duration::from_secs(2);
/// How long success, or a failure that was expected, has to last.
const CONFIRMED_AFTER: Duration = Duration::from_secs(2);
/// How long OLM gets to recover from any other failure.
const FINAL_AFTER: Duration = Duration::from_secs(30);
const DEFAULT_PATIENCE_SECONDS: u64 = 300;

/// How an install ends, if it stays as it is.
pub enum Ending {
    Installed,
    Failed(String),
    Unfinished(String),
}

impl Ending {
    #[track_caller]
    pub fn assert_is(&self, Expected { says: words, races, .. }: &Expected) {
        match (self, words) {
            (Self::Installed, words) if words.is_none() || *races => {}
            (Self::Failed(reason), Some(words)) if reason.contains(words) => {}
            (_, None) => panic!("it should install"),
            (_, Some(words)) => panic!("it should fail with {words:?}"),
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let one_line = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
        match self {
            Self::Installed => write!(formatter, "installs"),
            Self::Failed(reason) => write!(formatter, "fails: {:.900}", one_line(reason)),
            Self::Unfinished(state) => {
                write!(formatter, "did not finish: {:.900}", one_line(state))
            }
        }
    }
}

pub trait Installer: Olm {
    /// For `--olm`.
    const NAME: &str;

    fn prepare(_: &Api) {}
    /// Serves the catalog, and asks for its bundle.
    fn begin(install: &Install<Self>, catalog: &Catalog);
    /// Puts these entries in place of the catalog's.
    fn serve(install: &Install<Self>, entries: &[Value]);
    /// At the install of this catalog's bundle.
    fn look(install: &Install<Self>, catalog: &Catalog) -> Ending;
    /// Leaves OLM nothing to retry, which would slow the other installs.
    fn remove(install: &Install<Self>);
}

pub struct Bench<'a, O> {
    olm: &'a O,
    api: &'a Api,
    images: &'a Sandbox,
    patience: Duration,
}

impl<'a, O: Installer> Bench<'a, O> {
    pub fn new(olm: &'a O, api: &'a Api, images: &'a Sandbox) -> Self {
        O::prepare(api);
        let seconds = env::var("CPB_PATIENCE").map(|seconds| seconds.parse().unwrap());
        let patience = Duration::from_secs(seconds.unwrap_or(DEFAULT_PATIENCE_SECONDS));
        Self { olm, api, images, patience }
    }

    /// In a new namespace of this name. A failure that has the `expected` words ends it early.
    pub fn install(
        &self,
        name: &str,
        bundle: &Path,
        catalog: &Catalog,
        expected: Option<&str>,
    ) -> Ending {
        self.install_then(name, bundle, catalog, expected, |_, ending| ending)
    }

    /// As [`Self::install`], with more to do before the install is removed.
    pub fn install_then(
        &self,
        name: &str,
        bundle: &Path,
        catalog: &Catalog,
        expected: Option<&str>,
        more: impl FnOnce(&Install<O>, Ending) -> Ending,
    ) -> Ending {
        let Self { olm, api, images, .. } = *self;
        let (name, namespace, notes) = (name.to_owned(), name.to_owned(), &RefCell::default());
        let install = Install { name, namespace, api, images, olm, notes };
        publish(&install, 1, bundle);
        api.create("Namespace", "", &install.namespace, json!({}));
        O::begin(&install, catalog);
        let ending = more(&install, self.follow(&install, catalog, expected));
        O::remove(&install);
        ending
    }

    pub fn follow(
        &self,
        install: &Install<O>,
        catalog: &Catalog,
        expected: Option<&str>,
    ) -> Ending {
        let has_webhooks = !items(catalog.csv(), "/spec/webhookdefinitions").is_empty();
        let start = Instant::now();
        let (mut last, mut since) = (None, start);
        loop {
            sleep(PAUSE);
            if has_webhooks {
                stand_ins::issue_certificates(self.api, &install.namespace);
                stand_ins::bypass_webhooks(self.api);
            }
            let ending = O::look(install, catalog);
            if last.replace(discriminant(&ending)) != Some(discriminant(&ending)) {
                since = Instant::now();
            }
            let needed = match &ending {
                Ending::Installed => CONFIRMED_AFTER,
                Ending::Failed(reason) if expected.is_some_and(|words| reason.contains(words)) => {
                    CONFIRMED_AFTER
                }
                Ending::Failed(_) => FINAL_AFTER,
                Ending::Unfinished(_) if start.elapsed() > self.patience => return ending,
                Ending::Unfinished(_) => continue,
            };
            if since.elapsed() >= needed {
                return ending;
            }
        }
    }
}

/// Makes the folder `bundle` the image of this version.
pub fn publish<O: Olm>(install: &Install<O>, version: u8, bundle: &Path) {
    for folder in ["manifests", "metadata"] {
        for (file, content) in files_in(&bundle.join(folder)) {
            install.images.write(&format!("{}/{folder}/{file}", install.image(version)), content);
        }
    }
}

/// Whether all pods of the namespace's Deployments are ready.
pub fn look_at_pods<O: Olm>(install: &Install<O>) -> Ending {
    for deployment in install.list("deployments") {
        let name = text(&deployment, "/metadata/name");
        let ready = deployment["status"]["readyReplicas"].as_u64().unwrap_or_default();
        if deployment["spec"]["replicas"] == ready {
            continue;
        }
        for condition in items(&deployment, "/status/conditions") {
            if condition["type"] == "ReplicaFailure" || condition["reason"] == "DeploymentPaused" {
                return Ending::Failed(format!(
                    "Deployment {name}: {}",
                    text(condition, "/message")
                ));
            }
        }
        for pod in install.list("pods") {
            let message = text(&pod, "/status/containerStatuses/0/state/waiting/message");
            if !message.is_empty() {
                return Ending::Failed(format!("Pod {}: {message}", text(&pod, "/metadata/name")));
            }
        }
        return Ending::Unfinished(format!("Deployment {name} is not ready"));
    }
    Ending::Installed
}
