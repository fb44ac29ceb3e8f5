//! The install of a ClusterExtension.

use super::Standing;
use crate::cluster::objects::{Deployment, Extension, Id, Manager};
use crate::cluster::{Gap, Kind, Snapshot};
use crate::doctor::extension_error::{self, Fault};
use crate::doctor::finding::Stage;
use crate::doctor::operator;
use crate::olm::version::Version;

/// OLM v1 calls an extension installed once its objects are applied.
pub struct Extended<'s> {
    pub extension: &'s Extension,
    /// What OLM says of its present `spec`.
    pub fault: Option<Fault<'s>>,
    /// Those that are meant to have a pod.
    pub deployments: Vec<&'s Deployment>,
    pub standing: Standing,
}

impl<'s> Extended<'s> {
    pub fn all(cluster: &'s Snapshot) -> Vec<Self> {
        cluster.extensions().seen().map(|extension| Self::new(extension, cluster)).collect()
    }

    fn new(extension: &'s Extension, cluster: &'s Snapshot) -> Self {
        let (Id { namespace, name }, status) = (&extension.id, &extension.status);
        let manager = Some(Manager::Extension(name.clone()));
        let mut deployments = Vec::from_iter(cluster.deployments().seen_in(namespace));
        deployments.retain(|deployment| deployment.manager == manager);
        // Hardly any bundle has none, so only a cluster that was asked for them is believed.
        let has_all_deployments = !deployments.is_empty()
            || (cluster.coverage.has_extension_deployments
                && cluster.deployments().gap(namespace).is_none());
        deployments.retain(|deployment| !deployment.is_idle);
        let are_ready =
            deployments.iter().all(|own| operator::is_rolled_out(own) && !own.is_behind);
        let fault = status.obstacle.as_ref().filter(|_| extension.deletion.is_none());
        let fault = fault.map(Fault::new);
        let standing = match &fault {
            _ if extension.deletion.is_some() => Standing::At(Stage::Deletion),
            Some(fault) => Standing::At(fault.stage()),
            None if !status.is_current => Standing::At(Stage::Resolution),
            None if !are_ready => Standing::At(Stage::Pods),
            None if !has_all_deployments
                && extension.rollout.is_some()
                && let Some(gap) = cluster.deployments().gap(namespace) =>
            {
                Standing::Unseen(gap)
            }
            None if extension.rollout.is_some() || !status.has_result => Standing::At(Stage::Plan),
            // Boxcutter repeats the last success until it has made the next revision.
            None if is_pinned_elsewhere(extension) => Standing::At(Stage::Plan),
            None if has_all_deployments => Standing::Installed,
            None => Standing::Unseen(Gap { kind: Kind::Deployment, namespace: namespace.clone() }),
        };
        Self { extension, fault, deployments, standing }
    }

    pub fn name(&self) -> &'s str {
        &self.extension.id.name
    }

    /// It is somebody else's, and so is read and saved only for this.
    pub fn deployment_in_the_way(&self) -> Option<&Id> {
        match &self.fault {
            Some(Fault::Taken(object)) if object.kind == "Deployment" => Some(&object.id),
            _ => None,
        }
    }

    /// While an earlier pod stands in for a new one, nothing tells of which version that is.
    pub fn running(&self) -> Option<&'s str> {
        let runs = |own: &&Deployment| operator::is_rolled_out(own) && !own.is_behind;
        let is_seen_to_run = self.standing == Standing::Installed
            || (!self.deployments.is_empty() && self.deployments.iter().all(runs));
        self.extension.version.as_deref().filter(|_| is_seen_to_run)
    }

    /// The version that OLM has chosen, or else the one or the range that the `spec` asks for.
    pub fn wanted(&self) -> Option<&'s str> {
        let Extension { status, rollout, range, version, .. } = self.extension;
        let rollout = rollout.as_ref().filter(|_| status.is_current);
        let progress = status.obstacle.as_ref().or(rollout);
        let chosen = progress.and_then(|own| extension_error::resolved_version(&own.message));
        let is_met =
            status.is_current && progress.is_none() && !is_pinned_elsewhere(self.extension);
        let asked = range.as_deref().filter(|_| !is_met);
        chosen.or(asked).or(version.as_deref())
    }
}

/// `None` for a range, which `1.2` is too.
pub fn exact_version(range: &str) -> Option<Version> {
    range.trim().trim_start_matches(['=', ' ', 'v']).parse().ok()
}

fn is_pinned_elsewhere(Extension { range, version, .. }: &Extension) -> bool {
    let [pinned, installed] = [range, version].map(|own| own.as_deref().and_then(exact_version));
    pinned.zip(installed).is_some_and(|(pinned, own)| pinned.cmp_precedence(&own).is_ne())
}
