//! What a snapshot covers: which part of the cluster, at what time, and with what gaps.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::kinds::Kind;
use super::objects::Id;
use crate::base::clock;
use crate::base::credentials::masked;

/// The installs that the user asked about.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Choice {
    pub namespace: Option<String>,
    pub subscriptions: Vec<String>,
    pub extensions: Vec<String>,
}

impl Choice {
    pub fn has_namespace(&self, name: &str) -> bool {
        self.namespace.as_ref().is_none_or(|chosen| chosen == name)
    }

    /// Whether it names installs, and so leaves out all others.
    pub fn has_names(&self) -> bool {
        !self.subscriptions.is_empty() || !self.extensions.is_empty()
    }

    pub fn has_subscription(&self, id: &Id) -> bool {
        self.has_namespace(&id.namespace)
            && (!self.has_names() || self.subscriptions.contains(&id.name))
    }

    /// `id` has the namespace in which the extension's operator runs.
    pub fn has_extension(&self, id: &Id) -> bool {
        self.has_namespace(&id.namespace)
            && (!self.has_names() || self.extensions.contains(&id.name))
    }
}

/// `--save` stores this as it is, so its fields keep their names.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Coverage {
    pub choice: Choice,
    /// When the cluster was read. A dump that kubectl wrote does not tell.
    pub read_at: Option<SystemTime>,
    /// The latest time that any object mentions.
    pub latest: Option<SystemTime>,
    pub examined: BTreeMap<Kind, usize>,
    /// For each kind, the namespaces of which every object was read. An empty name stands for all.
    pub listed: BTreeMap<Kind, BTreeSet<String>>,
    /// For each kind, the objects that were asked for by name, and do not exist.
    pub absent: BTreeMap<Kind, BTreeSet<String>>,
    /// Whether the Deployments of ClusterExtensions were asked for, which 0.2.0 did not do.
    pub has_extension_deployments: bool,
    /// Whether the server has a kind, and in which API.
    pub served: BTreeMap<Kind, Option<String>>,
    /// Those in which any object was seen.
    pub namespaces: BTreeSet<String>,
    /// What could not be read, and why.
    pub unseen: Vec<String>,
    /// Those of them at which the server failed, which no lack of rights explains.
    pub failures: Vec<String>,
    /// Such as `1.34` or `4.20`, in a dump that `upgrades` saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    /// Set in a saved dump, which may hold only some of the pods that were seen.
    pub unpack_pods: Option<UnpackPods>,
}

/// What the unpack pods show of whether cpb is in use.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct UnpackPods {
    pub count: usize,
    pub with_cpb: usize,
    /// Set if the newest one runs cpb.
    pub newest: Option<CpbPod>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CpbPod {
    pub image: Option<String>,
    pub is_adopted: bool,
}

impl Coverage {
    /// `unseen` and `failures` quote a server, or a dump.
    pub fn mask_credentials(&mut self) {
        for line in self.unseen.iter_mut().chain(&mut self.failures) {
            *line = masked(line).into_owned();
        }
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.examined.get(&kind).copied().unwrap_or_default()
    }

    /// Whether an object that was not seen can be taken not to exist.
    pub fn has_all(&self, kind: Kind, namespace: &str) -> bool {
        let Some(listed) = self.listed.get(&kind) else { return false };
        // A namespace may have been cut out of a dump, so a dump names each one that it has.
        listed.contains(namespace) || (self.is_live() && listed.contains(""))
    }

    /// Records a part of a dump that is lost.
    pub(super) fn add_damage(&mut self, line: String) {
        self.unseen.push(line.clone());
        self.failures.push(line);
    }

    /// Adds the coverage of a saved dump that is read beside others.
    pub(super) fn merge(&mut self, saved: Self) {
        // Of other namespaces, it holds only what bore on the one that it was saved for.
        let covered = match &saved.choice.namespace {
            Some(name) => BTreeSet::from([name.clone()]),
            None => {
                let named = saved.listed.values().flatten().chain(&saved.namespaces);
                named.cloned().collect()
            }
        };
        for &kind in saved.listed.keys() {
            for name in covered.iter().filter(|name| saved.has_all(kind, name)) {
                self.listed.entry(kind).or_default().insert(name.clone());
            }
        }
        for (kind, api) in saved.served {
            if api.is_some() || self.count(kind) == 0 {
                let known = self.served.entry(kind).or_default();
                *known = known.take().or(api);
            }
        }
        for (kind, names) in saved.absent {
            self.absent.entry(kind).or_default().extend(names);
        }
        self.latest = self.latest.max(saved.latest).max(saved.read_at);
        self.release = self.release.take().or(saved.release);
        self.namespaces.extend(saved.namespaces);
        self.unseen.extend(saved.unseen);
        self.failures.extend(saved.failures);
    }

    /// Whether an object that was not seen is known not to exist.
    pub fn proves_absent(&self, kind: Kind, id: &Id) -> bool {
        self.has_all(kind, &id.namespace)
            || self.lacks_api(kind)
            || self.absent.get(&kind).is_some_and(|names| names.contains(&id.to_string()))
    }

    pub fn add_absent(&mut self, kind: Kind, id: &Id) {
        self.absent.entry(kind).or_default().insert(id.to_string());
    }

    /// True also for a dump that `--save` wrote of a live cluster.
    pub fn is_live(&self) -> bool {
        self.read_at.is_some()
    }

    pub fn lacks_api(&self, kind: Kind) -> bool {
        self.served.get(&kind) == Some(&None)
    }

    /// How long ago it was, at the least. Only a dump that somebody wrote or cut has no times, and
    /// nobody does that to a young install.
    pub fn min_age(&self, since: Option<SystemTime>) -> Duration {
        let span = since.zip(self.read_at.or(self.latest));
        span.map_or(Duration::MAX, |(since, now)| clock::between(since, now))
    }

    /// How long ago it was, at the most. Nothing in a stuck install need tick, so a dump may have
    /// been taken long after the latest time in it.
    pub fn max_age(&self, since: Option<SystemTime>) -> Duration {
        let now = self.read_at.unwrap_or_else(SystemTime::now);
        self.min_age(since).max(since.map_or(Duration::MAX, |since| clock::between(since, now)))
    }
}
