//! Installs each bundle in or below the folder `CPB_BUNDLES`, and prints how it ended.
//!
//! A catalog has only the one bundle. With `CPB_NO_DEPENDENCIES`, its entry names no dependency,
//! and the CRDs that it requires get stand-ins.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use super::catalog::Catalog;
use super::trial::{Bench, Ending, Installer};
use super::{MAX_AT_ONCE, Verdict, stand_ins};
use crate::doctor::olm::api::{items, text};
use crate::doctor::olm::suite::{side_by_side, with_olm};
use crate::support::cluster::kubectl;
use crate::support::{Run, Sandbox};

struct Bundle {
    path: String,
    namespace: String,
    catalog: Result<Catalog, String>,
    /// Stand-ins for the CRDs that it requires.
    required: Vec<Value>,
    /// `KIND/NAME` of each object of which a cluster has only one.
    global: BTreeSet<String>,
}

pub fn install_all<O: Installer>() {
    let folders = folders().into_iter().enumerate();
    let rounds = rounds(folders.map(|(number, folder)| Bundle::read(number, &folder)));
    assert!(!rounds.is_empty(), "CPB_BUNDLES has no bundle");
    let mut failed = Vec::new();
    with_olm(|olm: &O, api, images| {
        let bench = Bench::new(olm, api, images);
        for round in &rounds {
            let run = |bundle: &Bundle| {
                bundle.clear_away();
                let mut crds = stand_ins::of_add_ons();
                crds.retain(|crd| !bundle.global.contains(&key(crd)));
                stand_ins::create(api, &[crds, bundle.required.clone()].concat());
                let ending = bundle.install(&bench);
                bundle.clear_away();
                bundle.compare::<O>(&ending);
            };
            failed.extend(side_by_side(round, MAX_AT_ONCE, |bundle| &bundle.path, run));
        }
    });
    assert!(failed.is_empty(), "check was not confirmed on {failed:#?}");
}

fn folders() -> Vec<PathBuf> {
    let root = env::var_os("CPB_BUNDLES").expect("CPB_BUNDLES names a folder of bundles");
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.join("metadata/annotations.yaml").exists()).collect()
}

/// Each has bundles that can be installed side by side.
fn rounds(bundles: impl Iterator<Item = Bundle>) -> Vec<Vec<Bundle>> {
    let add_ons = BTreeSet::from_iter(stand_ins::of_add_ons().iter().map(key));
    let fit_together = |first: &Bundle, second: &Bundle| {
        first.global.is_disjoint(&second.global)
            && first.global.is_disjoint(&add_ons)
            && second.global.is_disjoint(&add_ons)
    };
    let mut rounds: Vec<Vec<Bundle>> = Vec::new();
    for bundle in bundles {
        match rounds.iter_mut().find(|round| round.iter().all(|other| fit_together(other, &bundle)))
        {
            Some(round) => round.push(bundle),
            None => rounds.push(vec![bundle]),
        }
    }
    rounds
}

fn key(object: &Value) -> String {
    format!("{}/{}", text(object, "/kind"), text(object, "/metadata/name"))
}

fn is_global(object: &Value) -> bool {
    let kind = text(object, "/kind");
    let kinds = ["CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "PriorityClass"];
    kinds.contains(&kind) || kind.starts_with("Console")
}

impl Bundle {
    fn read(number: usize, folder: &Path) -> Self {
        let folder = std::path::absolute(folder).unwrap();
        let mut catalog = Catalog::render(&folder);
        let (mut required, mut global) = (Vec::new(), BTreeSet::new());
        if let Ok(catalog) = &mut catalog {
            if env::var_os("CPB_NO_DEPENDENCIES").is_some() {
                catalog.leave_out_dependencies();
                for crd in items(catalog.csv(), "/spec/customresourcedefinitions/required") {
                    let [name, version, kind] =
                        ["/name", "/version", "/kind"].map(|field| text(crd, field));
                    required.push(stand_ins::crd(name, version, kind, "Namespaced"));
                }
            }
            let objects = catalog.objects.iter().chain(&required);
            global.extend(objects.filter(|object| is_global(object)).map(key));
            // OLM v1 names a webhook's configuration after it.
            for webhook in items(catalog.csv(), "/spec/webhookdefinitions") {
                let kind =
                    text(webhook, "/type").replace("AdmissionWebhook", "WebhookConfiguration");
                if kind != "ConversionWebhook" {
                    global.insert(format!("{kind}/{}", text(webhook, "/generateName")));
                }
            }
        }
        let (path, namespace) = (folder.display().to_string(), format!("bundle-{number}"));
        Self { path, namespace, catalog, required, global }
    }

    /// Not all at once: kubectl would delete nothing if the cluster lacked one of the kinds.
    fn clear_away(&self) {
        let keys = Vec::from_iter(&self.global);
        for kind in keys.chunk_by(|one, other| one.split('/').next() == other.split('/').next()) {
            kubectl("delete --ignore-not-found --timeout=60s").args(kind).run();
        }
    }

    fn install<O: Installer>(&self, bench: &Bench<O>) -> Ending {
        match &self.catalog {
            Ok(catalog) => bench.install(&self.namespace, self.path.as_ref(), catalog, None),
            Err(refusal) => Ending::Failed(refusal.clone()),
        }
    }

    fn compare<O: Installer>(&self, ending: &Ending) {
        let Verdict { errors, warnings, .. } =
            Verdict::of::<O>(&Sandbox::new(), self.path.as_ref());
        // What a user may create beforehand is only a warning.
        let is_warned = |reason: &str| {
            warnings.contains("missing-reference")
                && (reason.ends_with("not found") || reason.contains("no PriorityClass"))
        };
        let (label, is_wrong) = match ending {
            Ending::Installed if !errors.is_empty() => ("FALSE ERROR", true),
            Ending::Failed(reason) if errors.is_empty() && !is_warned(reason) => ("MISSED", true),
            Ending::Unfinished(_) => ("undecided", false),
            _ => ("agreed", false),
        };
        println!("{label}\t{}\t{errors:?}\t{ending}", self.path);
        assert!(!is_wrong, "check disagrees with OLM");
    }
}
