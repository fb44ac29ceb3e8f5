//! What all forecasts of one run draw on.

use std::rc::Rc;

use super::catalogs::{Catalogs, StandIn};
use crate::base::failure::Failure;
use crate::check::{self, Cluster};
use crate::cluster::objects::OPERATOR_CONTROLLER;
use crate::cluster::{Details, Snapshot};
use crate::doctor::{self, Kubectl};
use crate::image::oci::Settings;
use crate::net::kube::{Client, Retry};
use crate::olm::target::{KubeVersion, Olm, OpenShiftVersion, Release, Target, Unpacker};

pub struct Options {
    /// Of the one install to report on.
    pub name: Option<String>,
    pub stand_ins: Vec<StandIn>,
    /// These two name where the cluster is to move.
    pub olm: Option<Olm>,
    pub release: Option<Release>,
    /// `None` for the one that the cluster has.
    pub unpacker: Option<Unpacker>,
    pub registry: Settings,
    pub kubectl: Kubectl,
    pub is_verbose: bool,
    pub show_status: fn(&str),
}

#[derive(Clone, Copy)]
pub struct Live<'l> {
    pub client: &'l Rc<Client>,
    pub retry: &'l Retry<'static>,
}

pub struct Survey<'s> {
    pub snapshot: &'s Snapshot,
    pub details: &'s Details<'s>,
    pub catalogs: &'s Catalogs<'s>,
    pub options: &'s Options,
    /// For `check`'s rules. A dump has none.
    pub cluster: Option<Cluster>,
    /// As the cluster is now, with classic OLM and its stock unpack Job.
    pub target: Target,
    /// The one whose catalogs all namespaces see, if the catalog operator was seen.
    pub global_namespace: Option<&'s str>,
}

impl<'s> Survey<'s> {
    pub fn new(
        snapshot: &'s Snapshot,
        details: &'s Details,
        catalogs: &'s Catalogs,
        live: Option<Live>,
        options: &'s Options,
    ) -> Result<Self, Failure> {
        let (mut cluster, mut release) = (None, release_in_dump(snapshot));
        if let Some(Live { client, retry }) = live {
            let connected = Cluster::new(Rc::clone(client), *retry, String::new())?;
            release = Some(connected.release()?);
            cluster = Some(connected);
        }
        let olm = doctor::Olm::new(snapshot);
        let controller = olm.component(OPERATOR_CONTROLLER).and_then(|own| own.template);
        let gates = controller.map(|pod| check::gates_of(pod, release.unwrap_or(Release::DEFAULT)));
        let target = Target { release, gates, ..Target::DEFAULT };
        let global_namespace = olm.global_namespace();
        Ok(Self { snapshot, details, catalogs, options, cluster, target, global_namespace })
    }

    /// Where the cluster is to move. `--kube-version` keeps its platform.
    pub fn wanted_release(&self) -> Option<Release> {
        Some(match (self.options.release?, self.target.release) {
            (Release::Kubernetes(version), Some(Release::OpenShift(_))) => {
                Release::OpenShift(OpenShiftVersion::with(version))
            }
            (named, _) => named,
        })
    }
}

fn release_in_dump(snapshot: &Snapshot) -> Option<Release> {
    let of_cluster = snapshot.cluster_versions().seen().map(|own| &own.version);
    for text in snapshot.coverage.release.iter().chain(of_cluster) {
        let openshift = text.parse().map(Release::OpenShift);
        if let Ok(release) = openshift.or(text.parse().map(Release::Kubernetes)) {
            return Some(release);
        }
    }
    // No kubelet is newer than its API server, and few are older.
    let version = KubeVersion(snapshot.nodes().seen().filter_map(|node| node.minor_version).max()?);
    Some(if snapshot.coverage.namespaces.contains("openshift-marketplace") {
        Release::OpenShift(OpenShiftVersion::with(version))
    } else {
        Release::Kubernetes(version)
    })
}
