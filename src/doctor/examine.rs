//! Reads a cluster in rounds: what a first diagnosis leaves open decides what else is asked for.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value as Json;

use super::context::Context;
use super::finding::{Progress, Stage};
use super::fix::Kubectl;
use super::namespace::Namespace;
use super::{operator, rules, summary};
use crate::base::failure::Failure;
use crate::check;
use crate::cluster::objects::Id;
use crate::cluster::{CheckFinding, Home, Kind, LiveReader, Snapshot};
use crate::image::source::Opened;
use crate::net::kube::{Client, Retry};
use crate::olm::unpacker::CATALOG_OPERATOR;
use crate::report::codes::Severity;

/// Of bundles, and of Deployments. Each is a request, and a bundle may take a second to check.
const MAX_SINGLE_OBJECTS: usize = 20;
/// A namespace leads to a webhook, that to its Service, and that to whoever has made it.
const MAX_ROUNDS: usize = 4;

/// Fills `empty`, which holds the user's choice.
pub fn read_cluster(
    empty: Snapshot,
    client: &Client,
    retry: &Retry,
    home: Home,
) -> Result<Snapshot, Failure> {
    let mut reader = LiveReader::new(client, retry, empty);
    reader.read_installs(home)?;
    let mut wanted = Wanted::new(&reader.snapshot);
    if wanted.resolver_events {
        reader.read_resolver_events();
    }
    for deployment in wanted.deployments.iter().take(MAX_SINGLE_OBJECTS) {
        reader.read_deployment(deployment)?;
    }
    if !wanted.events_in.is_empty() {
        reader.read_trouble(&wanted.events_in, &wanted.pods_in)?;
        wanted = Wanted::new(&reader.snapshot);
    }
    for configmap in wanted.bundles.into_iter().take(MAX_SINGLE_OBJECTS) {
        reader.read_one(Kind::ConfigMap, &configmap);
        check_bundles(&mut reader.snapshot, &[configmap].into());
    }
    reader.read_logs(wanted.logs);
    for _ in 0..MAX_ROUNDS {
        summary::diagnose(&reader.snapshot, &Kubectl::default());
        if !reader.read_requested()? {
            break;
        }
    }
    reader.finish()
}

/// Each path is a file, a folder, or `-` for standard input.
pub fn read_dumps(empty: Snapshot, paths: &[PathBuf]) -> Result<Snapshot, Failure> {
    let mut snapshot = empty.with_dumps(paths)?;
    if !snapshot.bundles.is_empty() {
        let wanted = Wanted::new(&snapshot).bundles;
        check_bundles(&mut snapshot, &wanted);
    }
    Ok(snapshot)
}

/// What would tell more, beyond what shows how far each install has got.
#[derive(Default)]
struct Wanted {
    events_in: BTreeSet<String>,
    pods_in: BTreeSet<String>,
    /// Those that a CSV lacks. Somebody else may have one of that name.
    deployments: BTreeSet<Id>,
    resolver_events: bool,
    bundles: BTreeSet<Id>,
    logs: Vec<Id>,
}

impl Wanted {
    fn new(cluster: &Snapshot) -> Self {
        let context = &Context::new(cluster);
        let blame = rules::evaluate(context);
        let mut wanted = Self { logs: rules::unexplained_unpack_pods(context), ..Self::default() };

        for namespace in Namespace::chosen(context) {
            for csv in namespace.csvs().filter(|csv| !csv.is_being_replaced()) {
                if !csv.has_succeeded() || operator::has_ready_pods(cluster, csv) != Ok(true) {
                    wanted.pods_in.insert(namespace.name.to_owned());
                }
                if csv.failure.is_some() {
                    let ids = csv.selectors().map(|(name, _)| namespace.id(name));
                    wanted
                        .deployments
                        .extend(ids.filter(|id| cluster.deployments().get(id).is_absent()));
                }
            }
            for install in namespace.installs {
                if install.is_at(Stage::Resolution) {
                    wanted.resolver_events |= install.subscription.conditions.is_empty();
                }
                if blame.on_its_way(install.into()) == Some(Stage::Bundle) {
                    wanted.bundles.extend(rules::bundles_to_check(&namespace, install));
                }
            }
        }
        for install in context.chosen_extensions() {
            if install.deployments.iter().any(|own| !operator::is_rolled_out(own)) {
                wanted.pods_in.insert(install.extension.id.namespace.clone());
            }
            wanted.deployments.extend(install.deployment_in_the_way().cloned());
        }

        let mut troubled: BTreeSet<&str> = wanted.pods_in.iter().map(String::as_str).collect();
        for finding in &blame.findings {
            if finding.facts.stage != Stage::Unpack {
                wanted.logs.extend(finding.facts.pods.iter().cloned());
            }
            if let Some(catalog) = &finding.facts.catalog {
                // A policy at either end may keep OLM from its catalog.
                troubled.insert(&catalog.namespace);
                troubled.extend(context.olm.component(CATALOG_OPERATOR).map(|own| own.namespace));
            }
        }
        let unpacks = context.unpacks.iter().filter(|unpack| unpack.progress != Progress::Complete);
        let catalogs = cluster.catalogs().seen().filter(|catalog| !catalog.is_ready());
        let pods = cluster.pods().seen().filter(|pod| !pod.is_ready && !pod.has_ended());
        troubled.extend(unpacks.map(|unpack| unpack.namespace));
        troubled.extend(catalogs.map(|catalog| catalog.id.namespace.as_str()));
        troubled.extend(pods.map(|pod| pod.id.namespace.as_str()));
        wanted.events_in = troubled.into_iter().map(str::to_owned).collect();
        wanted
    }
}

fn check_bundles(snapshot: &mut Snapshot, wanted: &BTreeSet<Id>) {
    for (id, configmap) in snapshot.take_bundles() {
        if wanted.contains(&id) {
            snapshot.add_check_findings(id, errors_in(&configmap));
        }
    }
}

fn errors_in(configmap: &Json) -> Vec<CheckFinding> {
    let checked = Opened::from_configmap(configmap).and_then(|bundle| check::check(&bundle));
    let findings = match checked {
        Ok(report) => report.findings,
        Err(Failure { cause, .. }) => {
            return vec![CheckFinding { code: "unreadable".into(), message: cause, file: None }];
        }
    };
    let mut errors = Vec::new();
    for check::Finding { severity, code, message, file, .. } in findings {
        if severity == Severity::Error {
            errors.push(CheckFinding { code: code.name.to_owned(), message, file });
        }
    }
    errors
}
