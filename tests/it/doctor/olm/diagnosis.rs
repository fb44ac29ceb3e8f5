//! What `doctor` has to say of an install, and what its fix may do.
//!
//! A fix that changes something has to be pasted. It may write only the install's own objects, the
//! install has to succeed afterwards, and all else has to be as it was.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::api::{items, text};
use super::audit::{self, Write};
use super::census::{Census, Key};
use super::install::Install;
use super::recorded;
use super::suite::{BYSTANDER, Olm};
use crate::support::handmade::digest;
use crate::support::{EACH_SECOND, eventually};

const READING_VERBS: [&str; 7] =
    ["get", "describe", "logs", "events", "wait", "auth", "api-resources"];

/// What is known of a case while it runs.
#[derive(Default)]
pub struct Notes {
    case: &'static str,
    /// Of its namespaces, packages and catalogs, and the bystander's.
    pub names: BTreeSet<String>,
    /// The commands that a fix had uncommented, and that are yet to be pasted.
    unpasted: BTreeSet<String>,
    /// For each fix that was pasted, what has to be unchanged once the install has succeeded.
    pasted: Vec<Census>,
    exceptions: BTreeSet<Key>,
}

impl Notes {
    pub fn new(case: &'static str) -> Self {
        Self {
            case,
            names: BTreeSet::from([case, BYSTANDER].map(str::to_owned)),
            unpasted: BTreeSet::new(),
            pasted: Vec::new(),
            exceptions: BTreeSet::new(),
        }
    }

    pub fn assert_each_fix_was_tested(&self) {
        assert!(self.unpasted.is_empty(), "the case never pasted {:#?}", self.unpasted);
        assert!(self.pasted.is_empty(), "no install was seen to succeed after the last fix");
    }
}

/// The report's line for each Subscription and ClusterExtension.
pub fn lines(report: &Value) -> impl Iterator<Item = &Value> {
    items(report, "/subscriptions").iter().chain(items(report, "/extensions"))
}

/// The lines that change the cluster when a fix is pasted, but for those that only wake OLM.
fn changing_commands(fix: &str) -> impl Iterator<Item = &str> {
    let commands = fix.lines().filter(|line| !line.starts_with('#'));
    commands.filter(|command| command.split("kubectl ").skip(1).any(is_changing))
}

fn is_changing(kubectl_arguments: &str) -> bool {
    let mut words = kubectl_arguments.split_whitespace();
    while let Some(word) = words.next() {
        if word == "-n" {
            words.next();
        } else if !word.starts_with('-') {
            let is_wake = word == "annotate" && kubectl_arguments.contains(" cpb.wake=");
            return !is_wake && !READING_VERBS.contains(&word);
        }
    }
    false
}

impl<O: Olm> Install<'_, O> {
    fn line<'r>(&self, report: &'r Value) -> Option<&'r Value> {
        lines(report).find(|line| line["name"] == *self.name)
    }

    /// Waits for this to be the only finding in the namespace, and the install's cause.
    #[track_caller]
    pub fn is_stuck_on(&self, code: &str, expected: &str) -> Value {
        let mut report = self.reports(code, expected);
        let line = self.line(&report).or_else(|| lines(&report).next());
        assert_eq!(line.map(|line| text(line, "/code")), Some(code), "{report:#}");
        report["findings"][0].take()
    }

    /// Waits for this to be the only finding in the namespace, whatever the install's state, and
    /// checks that a saved dump gives the same. Returns the whole report.
    #[track_caller]
    pub fn reports(&self, code: &str, expected: &str) -> Value {
        let case = self.notes.borrow().case;
        let file = format!("{case}.json");
        let flags = format!("-o json --save {}", self.images.path(&file).display());
        let report = eventually(Duration::from_secs(4), || {
            let outcome = self.doctor(&flags);
            let report = outcome.json();
            match items(&report, "/findings") {
                [finding] if finding["code"] == code && finding.to_string().contains(expected) => {
                    Ok(report)
                }
                _ => Err(format!("no {code} with {expected:?} in {}", outcome.stdout)),
            }
        });
        let finding = &report["findings"][0];
        let saved = self.images.run(&format!("cpb doctor -o json --from {file}")).json();
        for field in ["code", "message", "fix", "evidence", "flaws", "subscriptions"] {
            assert_eq!(saved["findings"][0][field], finding[field], "{field} of {case}");
        }
        let scratch = self.images.path("").display().to_string();
        recorded::keep(O::release(), code, case, &self.images.read(&file).replace(&scratch, "/"));
        let commands = changing_commands(text(finding, "/fix")).map(str::to_owned);
        self.notes.borrow_mut().unpasted.extend(commands);
        report
    }

    /// Expects no finding at any moment until this version is installed. Returns whether it was
    /// seen in progress.
    pub fn stays_healthy_until(&self, version: u8) -> bool {
        let (version, mut was_under_way) = (format!("{version}.0.0"), false);
        eventually(Duration::from_millis(300), || {
            let outcome = self.doctor("-o json --strict");
            assert_eq!(outcome.json()["findings"], json!([]));
            let report = outcome.succeeds().json();
            let line = self.line(&report).unwrap();
            was_under_way |= line["state"] == "in progress";
            let is_done = line["state"] == "installed" && line["version"] == version;
            if is_done { Ok(()) } else { Err(line.to_string()) }
        });
        was_under_way
    }

    /// Lets a fix change an object that is not the install's own. An object of the whole cluster
    /// has an empty `namespace`.
    pub fn may_change(&self, resource: &str, namespace: &str, name: &str) {
        self.notes.borrow_mut().exceptions.insert(Key::new(resource, namespace, name));
    }

    /// Pastes the whole fix. The case makes its own changes before that, and `succeeds` after it.
    #[track_caller]
    pub fn apply_fix(&self, finding: &Value) {
        let fix = text(finding, "/fix");
        let foreign = self.paste(fix);
        assert!(foreign.is_empty(), "the fix wrote what is not its install's: {foreign:#?}\n{fix}");
    }

    /// Returns the objects that the script wrote and should not have.
    pub fn paste(&self, script: &str) -> Vec<Key> {
        let mut notes = self.notes.borrow_mut();
        let mut census = Census::take(self.api, &notes.names);
        let writes = audit::paste(script);
        let is_foreign = |write: &Write| {
            !notes.exceptions.contains(&write.key) && !self.may_write(write, &census)
        };
        let foreign = writes.into_iter().filter(is_foreign).map(|write| write.key).collect();
        census.retain(|key, object| !notes.exceptions.contains(key) && !self.owns(key, object));
        notes.pasted.push(census);
        for command in changing_commands(script) {
            notes.unpasted.remove(command);
        }
        foreign
    }

    fn may_write(&self, write: &Write, before: &Census) -> bool {
        let is_here = write.key.namespace == self.namespace;
        match before.get(&write.key) {
            Some(object) => self.owns(&write.key, object) || (is_here && write.is_wake),
            None => is_here && write.key.resource == "operatorgroups",
        }
    }

    /// Whether OLM keeps the object for this install. A CRD holds its users' data.
    fn owns(&self, key: &Key, object: &Value) -> bool {
        let is_own_csv = |name: &str| name.starts_with(&format!("{}.v", self.name));
        let label = |name: &str| object["metadata"]["labels"][name].as_str().unwrap_or_default();
        let is_here = key.namespace == self.namespace;
        match key.resource.as_str() {
            "customresourcedefinitions" => false,
            "clusterextensions" => key.name == self.name,
            "subscriptions" => is_here && key.name == self.name,
            "clusterserviceversions" | "operatorconditions" => is_here && is_own_csv(&key.name),
            "installplans" => {
                let csvs = items(object, "/spec/clusterServiceVersionNames");
                is_here && csvs.iter().filter_map(Value::as_str).any(is_own_csv)
            }
            "jobs" | "configmaps" if self.is_named_after_own_bundle(&key.name) => true,
            _ => {
                (is_own_csv(label("olm.owner")) && label("olm.owner.namespace") == self.namespace)
                    || label("olm.operatorframework.io/owner-name") == self.name
            }
        }
    }

    /// An unpack Job's name starts with the hash of its image's name.
    fn is_named_after_own_bundle(&self, name: &str) -> bool {
        let mut hashes = (1..=9).map(|version| digest(self.image(version).as_bytes()));
        hashes.any(|hash| name.starts_with(&hash.trim_start_matches("sha256:")[..32]))
    }

    /// Waits for OLM to install this version, and checks that no fix has changed anything else.
    #[track_caller]
    pub fn succeeds(&self, version: u8) {
        let changes = self.side_effects_at(version);
        assert!(changes.is_empty(), "a fix changed more than its install: {changes:#?}");
    }

    /// Waits for this version, and returns what else has changed since each fix was pasted.
    #[track_caller]
    pub fn side_effects_at(&self, version: u8) -> Vec<String> {
        eventually(EACH_SECOND, || O::has_installed(self, version));
        let mut notes = self.notes.borrow_mut();
        if notes.pasted.is_empty() {
            return Vec::new();
        }
        let now = Census::take(self.api, &notes.names);
        notes.pasted.drain(..).flat_map(|before| before.changes_in(&now)).collect()
    }

    /// Pastes the fix, and sees this version succeed.
    #[track_caller]
    pub fn is_fixed_by(&self, finding: &Value, version: u8) {
        self.apply_fix(finding);
        self.succeeds(version);
    }
}

#[test]
fn only_commands_that_change_the_cluster_have_to_be_pasted() {
    let harmless = "# Look:\n#   kubectl delete job a\nkubectl -n delete get pods\n\
                    kubectl -n a annotate --overwrite subscriptions a cpb.wake=now";
    assert_eq!(changing_commands(harmless).count(), 0);
    for command in [
        "kubectl --context=c -n get delete job a",
        "kubectl get job a -o json | kubectl replace -f -",
        "kubectl annotate crd a owner=b",
    ] {
        assert_eq!(Vec::from_iter(changing_commands(command)), [command]);
    }
}
