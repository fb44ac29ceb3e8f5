//! Asks an API server what it would say to each object that OLM creates. Nothing is stored.

mod discovery;
mod pod_security;
mod takeover;
mod target;
mod unpacker;

pub use target::gates_of;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value as Json;

use super::findings::{Finding, Findings, brief};
use super::judge::Judge;
use crate::base::failure::{Exit, Failure};
use crate::base::limits;
use crate::cluster::objects::{EXTENSION_LABEL, Fields};
use crate::net::kube::{self, Client, Collection, DryRun, Resource, Retry};
use crate::olm::field::{Field, Place};
use crate::olm::install::{self, Step, text};
use crate::olm::kinds::{BundleKind, CRD, CSV};
use crate::olm::target::{Olm, Target, Targets};
use crate::olm::version::Version;
use crate::report::codes::check as codes;

/// How often an object that others keep changing is read and tried again.
const MAX_ATTEMPTS: usize = 20;
/// In a refusal by validation, and in none by admission.
const INVALID: &str = " is invalid: ";
const DEPLOYMENT: &str = "Deployment";
/// OLM updates what exists, and these kinds have fields that may not change.
const WITH_UPDATE_RULES: [&str; 5] =
    [CRD, DEPLOYMENT, "RoleBinding", "ClusterRoleBinding", "ConfigMap"];

#[derive(Clone)]
pub struct Cluster {
    client: Rc<Client>,
    retry: Retry<'static>,
    namespace: String,
    pub version: Version,
    /// Whether it is asked only what it serves and which ServiceAccounts it has.
    pub(super) is_read_only: bool,
    /// What discovery has answered so far, by `apiVersion`.
    resources: Rc<RefCell<BTreeMap<String, Vec<Resource>>>>,
}

impl Cluster {
    pub fn new(
        client: Rc<Client>,
        retry: Retry<'static>,
        namespace: String,
    ) -> Result<Self, Failure> {
        let (version, resources) = (client.version(&retry)?, Rc::default());
        Ok(Self { client, retry, namespace, version, is_read_only: false, resources })
    }

    /// For a user who may make no dry run, which needs the rights of the real request.
    pub fn read_only_in(&self, namespace: &str) -> Self {
        Self { namespace: namespace.to_owned(), is_read_only: true, ..self.clone() }
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn address(&self) -> String {
        self.client.server().to_string()
    }

    /// It leaves out a refusal for a field that `known` has an error for.
    pub(super) fn dry_run(
        &self,
        target: &Target,
        kind: &BundleKind,
        manifest: &Field,
        known: &[Finding],
    ) -> Result<Vec<Finding>, Failure> {
        let (olm, judge) = (target.olm, Judge::new(target, target.olm, None));
        let errors: Vec<_> = known.iter().filter(|finding| judge.fails(finding)).collect();
        if errors.iter().any(|error| error.code == codes::SAMPLE_RESOURCE) {
            return Ok(Vec::new());
        }
        let mut findings = Findings::new(limits::MAX_FINDINGS_IN_A_FILE);
        let steps = install::steps(olm, kind, manifest, &self.namespace);
        for step in steps.into_iter().filter(|_| !self.is_read_only) {
            // Both OLMs send the rest nearly alike.
            let targets = if step.object["kind"] == CSV { Targets::CLASSIC } else { Targets::ALL };
            let tried = self.try_step(olm, step, manifest)?;
            findings.extend(tried.into_iter().map(|finding| finding.on(targets)));
        }
        match olm {
            _ if kind.name != CSV => {}
            Olm::Classic => self.absent_apis(&manifest.get("spec"), &mut findings)?,
            Olm::V1 => findings.extend(self.absent_cert_manager(target, &manifest.get("spec"))?),
        }
        let is_new = |new: &Finding| !errors.iter().any(|error| is_about_the_same(error, new));
        Ok(findings.into_list().into_iter().filter(is_new).collect())
    }

    fn try_step(&self, olm: Olm, step: Step, manifest: &Field) -> Result<Vec<Finding>, Failure> {
        let Step { object, origin } = step;
        let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
        let Some(resource) = self.resource(api_version, kind)? else {
            // Any other API that is not served is reported for the bundle as a whole.
            return Ok(if kind == CSV { vec![self.no_classic_olm(manifest)?] } else { Vec::new() });
        };
        let namespace = resource.is_namespaced.then_some(self.namespace.as_str());
        let collection = Collection { api_version, plural: &resource.plural, namespace };
        let subject = format!("the {kind} {}", brief(text(&object["metadata"]["name"])));
        let tried = self.create_or_update(olm, &collection, &object);
        let (outcome, current) = tried.map_err(|error| request_failed(&subject, error))?;
        if let Some(current) = &current {
            if olm == Olm::V1 && current.label(EXTENSION_LABEL).is_none() {
                let place = place_of(manifest, &origin, "");
                return Ok(Vec::from_iter(takeover::obstacle(current, &self.namespace, &place)));
            }
            if let Some(finding) = dropped_version(current, manifest) {
                return Ok(vec![finding]);
            }
        }
        let made = if origin.is_empty() { "" } else { " that OLM makes from this" };
        match outcome {
            DryRun::Exists => Ok(Vec::new()),
            DryRun::Outdated => Err(Failure::new(
                Exit::Api,
                format_args!("{subject} was changed {MAX_ATTEMPTS} times while it was being tried"),
                "run again when what keeps changing it has settled",
            )),
            DryRun::Refused(answer) => {
                let message = format!("the cluster refuses the {kind}{made}: {answer}");
                let fix = "resolve the error that the API server reports";
                let place = place_of(manifest, &origin, &answer);
                Ok(vec![place.finding(codes::REFUSED_BY_CLUSTER, message, fix)])
            }
            DryRun::Accepted(warnings) => {
                let place = place_of(manifest, &origin, "");
                let mut findings = Vec::new();
                if kind == DEPLOYMENT {
                    findings.extend(self.pod_security(&object, &warnings, &place)?);
                }
                for warning in warnings.iter().filter(|warning| is_worth_a_note(warning)) {
                    let message = format!("the cluster warns of the {kind}{made}: {warning}");
                    let fix = "address the warning; it does not stop the install";
                    findings.push(place.finding(codes::CLUSTER_WARNING, message, fix));
                }
                Ok(findings)
            }
        }
    }

    /// Also gives the object that it would have replaced.
    fn create_or_update(
        &self,
        olm: Olm,
        collection: &Collection,
        object: &Json,
    ) -> Result<(DryRun, Option<Json>), kube::Error> {
        let Self { client, retry, .. } = self;
        let name = text(&object["metadata"]["name"]);
        let has_update_rules = WITH_UPDATE_RULES.iter().any(|kind| object["kind"] == *kind);
        for _ in 0..MAX_ATTEMPTS {
            match client.dry_run_create(collection, object, retry)? {
                DryRun::Exists if has_update_rules || olm == Olm::V1 => {}
                outcome => return Ok((outcome, None)),
            }
            let Some(current) = client.get_optional(collection, name, retry)? else { continue };
            if !has_update_rules {
                return Ok((DryRun::Exists, Some(current)));
            }
            let mut update = object.clone();
            update["metadata"]["resourceVersion"] = current["metadata"]["resourceVersion"].clone();
            match client.dry_run_update(collection, name, &update, retry)? {
                DryRun::Outdated => {}
                outcome => return Ok((outcome, Some(current))),
            }
        }
        Ok((DryRun::Outdated, None))
    }

    fn no_classic_olm(&self, manifest: &Field) -> Result<Finding, Failure> {
        let (message, fix) = if self.has_olm(Olm::V1)? {
            let message = "this cluster has only OLM v1, which stores no ClusterServiceVersion, so \
                it could not validate that itself";
            (message, "check for that with --olm v1, or use a cluster with classic OLM's CRDs")
        } else {
            let message = "this cluster has no OLM, so it could not validate the \
                ClusterServiceVersion itself";
            (message, "use a cluster with OLM's CRDs for a complete check")
        };
        Ok(manifest.place().finding(codes::NO_OLM, message, fix))
    }
}

/// The server names a list where a rule names its item, or the reverse. A field of an object that
/// OLM has made is known no closer than the part of the manifest that it is made from.
fn is_about_the_same(known: &Finding, new: &Finding) -> bool {
    let [known_field, new_field] =
        [known, new].map(|one| one.facts.field.as_deref().unwrap_or_default());
    let is_within = |inner: &str, outer: &str| {
        !outer.is_empty()
            && inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with(['.', '[']))
    };
    let is_near = is_within(known_field, new_field) || is_within(new_field, known_field);
    known_field == new_field || is_near && new.message.contains(INVALID)
}

/// Pod Security has a finding of its own. OLM drops unknown fields before it sends an object, and
/// Kubernetes 1.34 wrongly warns of the formats of numbers in nearly every CRD.
fn is_worth_a_note(warning: &str) -> bool {
    let noise = [pod_security::WARNING, "unknown field ", "unrecognized format "];
    !noise.iter().any(|start| warning.starts_with(start))
}

fn request_failed(subject: &str, error: kube::Error) -> Failure {
    let fix = match error.status() {
        Some(403) => {
            "sign in as a cluster administrator: a dry run needs the rights of the real request, \
             and OLM has them all"
        }
        Some(404) => "name a namespace that exists, with -n",
        _ => error.fix(),
    };
    Failure::new(Exit::Api, format_args!("cannot try {subject}: {error}"), fix)
}

fn dropped_version(current: &Json, manifest: &Field) -> Option<Finding> {
    let versions = manifest.get("spec.versions");
    let stored = current["status"]["storedVersions"].as_array()?;
    let is_kept = |name: &str| {
        manifest.get("spec.version").text() == name
            || versions.items().any(|version| version.get("name").text() == name)
    };
    let dropped = brief(stored.iter().filter_map(Json::as_str).find(|name| !is_kept(name))?);
    let message = format!(
        "this cluster has stored objects as {dropped}, which the CRD drops, so OLM would refuse it"
    );
    let fix = format_args!(
        "keep {dropped} in spec.versions, or migrate the objects and take it out of \
         status.storedVersions"
    );
    Some(versions.place().finding(codes::DROPS_STORED_VERSION, message, fix))
}

/// The first field that the server names, below the part of the manifest that the object is from.
fn place_of(manifest: &Field, origin: &str, answer: &str) -> Place {
    let (_, errors) = answer.split_once(INVALID).unwrap_or_default();
    let (path, _) = errors.trim_start_matches('[').split_once(": ").unwrap_or_default();
    let is_copied =
        path.starts_with("rules") || path.starts_with("spec.") && origin.contains("deployments");
    let field = match origin {
        "" => path.to_owned(),
        _ if is_copied => format!("{origin}.{path}"),
        _ => origin.to_owned(),
    };
    // The line is that of the last step that the manifest has.
    let steps = field.split(['.', '[', ']']).filter(|step| !step.is_empty());
    let reached = steps.fold(manifest.value, |value, step| match step.parse() {
        Ok(index) => value.items().nth(index).unwrap_or(value),
        Err(_) => value.get(step),
    });
    Place { line: reached.line(), field }
}
