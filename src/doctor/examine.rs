//! Reads a cluster in rounds: what a first diagnosis leaves open decides what else is asked for.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value as Json;

use super::context::Context;
use super::fix::Kubectl;
use super::stages::{self, Wanted};
use crate::base::failure::Failure;
use crate::check;
use crate::cluster::objects::{Flaw, Id};
use crate::cluster::{Home, Kind, Reader, Snapshot};
use crate::image::source::Opened;
use crate::net::kube::{Client, Retry};
use crate::report::codes::Severity;

/// Of bundles, and of packages. Each is a request, and a bundle may take a second to check.
const MOST_SINGLE_OBJECTS: usize = 20;

/// Fills `empty`, which holds the user's choice.
pub fn read_cluster(
    empty: Snapshot,
    client: &Client,
    retry: &Retry,
    home: Home,
) -> Result<Snapshot, Failure> {
    let mut reader = Reader::new(client, retry, empty);
    reader.read_installs(home)?;
    let mut wanted = what_is_wanted(&reader.snapshot);
    if wanted.resolver_events {
        reader.read_resolver_events();
    }
    if !wanted.events_in.is_empty() {
        reader.read_trouble(&wanted.events_in, &wanted.pods_in)?;
        wanted = what_is_wanted(&reader.snapshot);
    }
    for package in wanted.packages.iter().take(MOST_SINGLE_OBJECTS) {
        reader.read_one(Kind::PackageManifest, package);
    }
    for configmap in wanted.bundles.into_iter().take(MOST_SINGLE_OBJECTS) {
        reader.read_one(Kind::ConfigMap, &configmap);
        check_bundles(&mut reader.snapshot, [configmap].into());
    }
    reader.read_logs(wanted.logs);
    reader.finish()
}

/// Each path is a file, a folder, or `-` for standard input.
pub fn read_dumps(empty: Snapshot, paths: &[PathBuf]) -> Result<Snapshot, Failure> {
    let mut snapshot = empty.with_dumps(paths)?;
    if !snapshot.bundles.is_empty() {
        let wanted = what_is_wanted(&snapshot).bundles;
        check_bundles(&mut snapshot, wanted);
    }
    Ok(snapshot)
}

fn what_is_wanted(snapshot: &Snapshot) -> Wanted {
    stages::judge(&Context::new(snapshot, &Kubectl::default())).wanted
}

fn check_bundles(snapshot: &mut Snapshot, wanted: BTreeSet<Id>) {
    for (id, configmap) in snapshot.take_bundles().into_iter().filter(|it| wanted.contains(&it.0)) {
        snapshot.flaws.insert(id, flaws_in(&configmap).into_iter().map(Flaw::masked).collect());
    }
}

fn flaws_in(configmap: &Json) -> Vec<Flaw> {
    match Opened::from_configmap(configmap).and_then(|bundle| check::check(&bundle)) {
        Ok(report) => {
            let errors = report.findings.into_iter().filter(|it| it.severity == Severity::Error);
            let flaw = |it: check::Finding| Flaw {
                code: it.code.name.to_owned(),
                message: it.message,
                file: it.file,
            };
            errors.map(flaw).collect()
        }
        Err(failure) => {
            vec![Flaw { code: "unreadable".to_owned(), message: failure.cause, file: None }]
        }
    }
}
