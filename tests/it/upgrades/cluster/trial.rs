//! One case on a live OLM: its catalogs, cpb's predictions, and whether they come true.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Deref;

use serde_json::{Value, json};

use super::Upgrader;
use super::recording::{self, Recording};
use crate::doctor::olm::api::{items, text};
use crate::doctor::olm::install::Install;
use crate::doctor::olm::package::Package;
use crate::support::{EACH_SECOND, Run, Sandbox, cluster, eventually};

/// It also stands for the install that has the name of the case.
pub struct Trial<'t, O> {
    install: &'t Install<'t, O>,
    /// The entries of each, by its name.
    catalogs: RefCell<BTreeMap<String, Vec<Value>>>,
    needs_cluster: Cell<bool>,
    report: RefCell<Value>,
    recordings: RefCell<Vec<Recording>>,
}

impl<'t, O> Deref for Trial<'t, O> {
    type Target = Install<'t, O>;

    fn deref(&self) -> &Self::Target {
        self.install
    }
}

impl<'t, O: Upgrader> Trial<'t, O> {
    /// Only a case that passes is recorded.
    pub fn run(install: &'t Install<'t, O>, case: fn(&Trial<O>)) {
        let (catalogs, needs_cluster, report, recordings) = Default::default();
        let trial = Self { install, catalogs, needs_cluster, report, recordings };
        case(&trial);
        O::clean_up(install);
        recording::keep(install, &trial.recordings.borrow());
    }

    /// Gives cpb these packages, with their bundles as they are now, in place of a catalog.
    pub fn propose(&self, catalog: &str, packages: &[Package]) {
        self.catalogs.borrow_mut().insert(catalog.to_owned(), self.render(packages));
    }

    /// Gives OLM what was proposed.
    pub fn switch(&self, catalog: &str) {
        O::serve(self, catalog, &self.catalogs.borrow()[catalog]);
    }

    /// Gives these packages to both.
    pub fn offer_in(&self, catalog: &str, packages: &[Package]) {
        self.propose(catalog, packages);
        self.switch(catalog);
    }

    /// For a verdict that kubectl's output cannot give. What `--save` wrote is recorded instead.
    pub fn needs_cluster(&self) {
        self.needs_cluster.set(true);
    }

    /// Asks about its namespace. The cluster, its saved dump and its objects have to agree.
    #[track_caller]
    pub fn predict(&self, flags: &str) -> Value {
        let mut recording = Recording::new(format!("-n {} --unpacker cpb {flags}", self.namespace));
        for (name, entries) in self.catalogs.borrow().iter() {
            let entries =
                entries.iter().map(|entry| recording::with_manifests(self.install, entry));
            recording.catalogs.insert(name.clone(), entries.collect());
        }
        let sandbox = Sandbox::new();
        let mut live = recording.command(&sandbox, "-o json --save saved");
        live.env("SSL_CERT_FILE", cluster::file("ca.crt"));
        let report = live.env("KUBECONFIG", cluster::file("kubeconfig")).run().json();
        let line = format!("cpb upgrades {} -o json --from saved", recording.flags);
        let saved = recording::offline(&sandbox, &line).run().json();
        assert_eq!(saved["installs"], report["installs"], "the saved dump: {saved:#}");

        if self.needs_cluster.get() {
            let dump: Value = serde_json::from_str(&sandbox.read("saved")).unwrap();
            recording.objects = items(&dump, "/items").to_vec();
            // Those of other cases are in no namespace, and so in every dump.
            recording.objects.retain(|object| {
                object["kind"] != "ClusterCatalog" || object["metadata"]["name"] == self.name
            });
        } else {
            recording.take_objects(self.install);
        }
        recording.predicted = recording::verdicts(&report);
        eprintln!("{}:\n{}", self.name, recording.replay());
        self.recordings.borrow_mut().push(recording);
        self.report.replace(report.clone());
        report
    }

    /// That of the last prediction.
    #[track_caller]
    pub fn line_of(&self, install: &Install<O>) -> Value {
        let report = self.report.borrow();
        let line = items(&report, "/installs").iter().find(|line| line["operator"] == install.name);
        line.unwrap_or_else(|| panic!("no {} in {report:#}", install.name)).clone()
    }

    /// The last prediction has this state, path and codes for the install, and no other code.
    #[track_caller]
    pub fn expects(&self, install: &Install<O>, state: &str, path: &[u8], codes: &[&str]) {
        let line = self.line_of(install);
        let path = Vec::from_iter(path.iter().map(|version| format!("{version}.0.0")));
        let found = json!([line["state"], line["path"], line["codes"]]);
        assert_eq!(found, json!([state, path, codes]), "{:#}", self.report.borrow()["findings"]);
    }

    /// The last prediction has these words.
    #[track_caller]
    pub fn says(&self, words: &str) {
        let report = self.report.borrow();
        assert!(report.to_string().contains(words), "no {words:?} in {report:#}");
    }

    /// OLM takes the install along the predicted path, if there is one, and no further.
    #[track_caller]
    pub fn comes_true(&self, install: &Install<O>) {
        let line = self.line_of(install);
        assert_ne!(line["state"], "would fail");
        let path = items(&line, "/path");
        let last = text(path.last().unwrap_or(&line["running"]), "");
        let version = last.trim_end_matches(".0.0").parse().unwrap();
        eventually(EACH_SECOND, || O::has_installed(install, version));
        if path.is_empty() || line["head"] != last {
            O::await_rest(install);
            eventually(EACH_SECOND, || O::has_installed(install, version));
        }
        if let Some(picked) = O::picked(install) {
            assert_eq!(json!(after_running(&picked, &line)), line["path"]);
        }
        self.note(install, format!("rests at {last}"));
    }

    /// OLM picks the predicted version, if there is one, and complains in these words.
    #[track_caller]
    pub fn fails_with(&self, install: &Install<O>, words: &str) {
        eventually(EACH_SECOND, || {
            let complaints = O::complaints(install);
            if complaints.contains(words) { Ok(()) } else { Err(complaints) }
        });
        let line = self.line_of(install);
        if let Some(picked) = O::picked(install) {
            assert_eq!(json!(after_running(&picked, &line).first()), line["next"]);
        }
        self.note(install, format!("says: {words}"));
    }

    /// Adds what OLM has done to the last recording.
    pub fn note(&self, install: &Install<O>, outcome: String) {
        let mut recordings = self.recordings.borrow_mut();
        recordings.last_mut().unwrap().outcomes.push(format!("{} {outcome}", install.name));
    }
}

fn after_running<'p>(picked: &'p [String], line: &Value) -> &'p [String] {
    let running = picked.iter().position(|version| *version == line["running"]);
    &picked[running.map_or(0, |place| place + 1)..]
}
