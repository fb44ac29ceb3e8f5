//! Reads a cluster in rounds: what a first diagnosis leaves open decides what else is asked for.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value as Json;

use super::context::Context;
use super::finding::{Progress, Stage};
use super::fix::Kubectl;
use super::namespace::Namespace;
use super::rules;
use crate::base::failure::Failure;
use crate::check;
use crate::cluster::objects::Id;
use crate::cluster::{CheckFinding, Home, Kind, LiveReader, Snapshot};
use crate::image::source::Opened;
use crate::net::kube::{Client, Retry};
use crate::report::codes::Severity;

/// Of bundles, and of packages. Each is a request, and a bundle may take a second to check.
const MAX_SINGLE_OBJECTS: usize = 20;

/// Fills `empty`, which holds the user's choice.
pub fn read_cluster(
    empty: Snapshot,
    client: &Client,
    retry: &Retry,
    home: Home,
) -> Result<Snapshot, Failure> {
    let mut reader = LiveReader::new(client, retry, empty);
    reader.read_installs(home, &rules::kinds_read())?;
    let mut wanted = Wanted::new(&reader.snapshot);
    if wanted.resolver_events {
        reader.read_resolver_events();
    }
    if !wanted.events_in.is_empty() {
        reader.read_trouble(&wanted.events_in, &wanted.pods_in)?;
        wanted = Wanted::new(&reader.snapshot);
    }
    for package in wanted.packages.iter().take(MAX_SINGLE_OBJECTS) {
        reader.read_one(Kind::PackageManifest, package);
    }
    for configmap in wanted.bundles.into_iter().take(MAX_SINGLE_OBJECTS) {
        reader.read_one(Kind::ConfigMap, &configmap);
        check_bundles(&mut reader.snapshot, &[configmap].into());
    }
    reader.read_logs(wanted.logs);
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
    resolver_events: bool,
    packages: BTreeSet<Id>,
    bundles: BTreeSet<Id>,
    logs: Vec<Id>,
}

impl Wanted {
    fn new(snapshot: &Snapshot) -> Self {
        let kubectl = Kubectl::default();
        let context = &Context::new(snapshot, &kubectl);
        let (objects, blame) = (context.objects, rules::evaluate(context));
        let mut wanted = Self { logs: rules::unexplained_unpack_pods(context), ..Self::default() };

        for namespace in Namespace::chosen(context) {
            if namespace.csvs().any(|csv| !objects.runs(csv) && !csv.is_being_replaced()) {
                wanted.pods_in.insert(namespace.name.to_owned());
            }
            for install in namespace.installs {
                if install.is_at(Stage::Resolution) {
                    wanted.resolver_events |= install.subscription.conditions.is_empty();
                    wanted.packages.insert(namespace.id(&install.subscription.package));
                }
                if blame.on_its_way(install.into()) == Some(Stage::Bundle) {
                    wanted.bundles.extend(rules::bundles_to_check(&namespace, install));
                }
            }
        }

        let mut troubled: BTreeSet<&str> = wanted.pods_in.iter().map(String::as_str).collect();
        for finding in &blame.findings {
            if finding.facts.stage != Stage::Unpack {
                wanted.logs.extend(finding.facts.pods.iter().cloned());
            }
            troubled.extend(finding.facts.catalog.as_ref().map(|id| id.namespace.as_str()));
        }
        let unpacks = context.unpacks.iter().filter(|unpack| unpack.progress != Progress::Complete);
        let catalogs = objects.catalogs.values().filter(|catalog| !catalog.is_ready());
        let pods = objects.pods.values().filter(|pod| !pod.is_ready && !pod.has_ended());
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
