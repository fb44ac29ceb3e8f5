//! Asks an API server what it would say to each object that OLM creates. Nothing is stored.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::Finding;
use super::findings::{Findings, Place, brief};
use crate::base::failure::{Exit, Failure};
use crate::base::limits;
use crate::inspect::codes::{Severity, check as codes};
use crate::net::kube::{self, Client, Collection, Outcome, Resource, Retry};
use crate::olm::field::Field;
use crate::olm::kinds::{CRD, CSV, Kind};
use crate::olm::plan::{self, Step};
use crate::olm::release::KubeVersion;
use crate::olm::types::Type;
use crate::olm::version::Version;

pub struct Cluster {
    client: Client,
    retry: Retry<'static>,
    namespace: String,
    pub version: Version,
    /// By `apiVersion`.
    resources: BTreeMap<String, Vec<Resource>>,
}

impl Cluster {
    pub fn new(client: Client, retry: Retry<'static>, namespace: String) -> Result<Self, Failure> {
        let version = client.version(&retry)?;
        Ok(Self { client, retry, namespace, version, resources: BTreeMap::new() })
    }

    pub fn address(&self) -> String {
        self.client.server().to_string()
    }

    pub fn kube_version(&self) -> KubeVersion {
        KubeVersion(self.version.minor.try_into().unwrap_or(u32::MAX))
    }

    pub fn serves(&mut self, api_version: &str, kind: &str) -> Result<bool, Failure> {
        Ok(self.resource(api_version, kind)?.is_some())
    }

    /// It leaves out a refusal for a field that `known` has an error for.
    pub(super) fn judge(
        &mut self,
        kind: &Kind,
        type_: &Type,
        manifest: &Field,
        known: &[Finding],
    ) -> Result<Vec<Finding>, Failure> {
        let mut findings = Findings::new(limits::FINDINGS_IN_A_FILE);
        for step in plan::steps(kind, type_, manifest, &self.namespace) {
            let is_new = |new: &Finding| {
                known
                    .iter()
                    .all(|it| it.severity != Severity::Error || it.facts.field != new.facts.field)
            };
            findings.extend(self.try_step(step, manifest)?.filter(is_new));
        }
        if kind.name == CSV {
            self.requirements(&manifest.get("spec"), &mut findings)?;
        }
        Ok(findings.into_list())
    }

    fn try_step(&mut self, step: Step, manifest: &Field) -> Result<Option<Finding>, Failure> {
        let Step { mut object, origin } = step;
        let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
        let [api_version, kind] = [&object["apiVersion"], &object["kind"]].map(text);
        let name = text(&object["metadata"]["name"]);
        let Some(resource) = self.resource(&api_version, &kind)? else {
            // Any other API that is not served is reported for the bundle as a whole.
            let message =
                "this cluster has no OLM, so it could not judge the ClusterServiceVersion itself";
            let fix = "use a cluster with OLM's CRDs for the whole answer";
            return Ok(
                (kind == CSV).then(|| Place::of(manifest).finding(codes::NO_OLM, message, fix))
            );
        };
        let namespace = resource.is_namespaced.then_some(self.namespace.as_str());
        let collection =
            Collection { api_version: &api_version, plural: &resource.plural, namespace };
        let mut outcome = self.client.try_create(&collection, &object, &self.retry);
        // OLM then updates it, and these two kinds have rules for that.
        if matches!(outcome, Ok(Outcome::Exists)) && matches!(&*kind, CRD | "Deployment") {
            let current = self.client.current(&collection, &name, &self.retry)?;
            if let Some(finding) = dropped_version(&current, manifest) {
                return Ok(Some(finding));
            }
            object["metadata"]["resourceVersion"] = current["metadata"]["resourceVersion"].clone();
            outcome = self.client.try_update(&collection, &name, &object, &self.retry);
        }
        let Outcome::Refused(words) = outcome.map_err(|error| self.no_answer(error))? else {
            return Ok(None);
        };
        let made = if origin.is_empty() { "" } else { " that OLM makes from this" };
        let message = format!("the cluster refuses the {kind}{made}: {words}");
        let fix = "correct what the API server's message names";
        Ok(Some(place_of(manifest, &origin, &words).finding(
            codes::REFUSED_BY_CLUSTER,
            message,
            fix,
        )))
    }

    fn requirements(&mut self, spec: &Field, findings: &mut Findings) -> Result<(), Failure> {
        for list in
            ["nativeAPIs", "customresourcedefinitions.required", "apiservicedefinitions.required"]
        {
            for api in spec.get(list).items() {
                let group = match api.get("name").text().split_once('.') {
                    Some((_, group)) if list.starts_with("custom") => group,
                    _ => api.get("group").text(),
                };
                let api_version = format!("{group}/{}", api.get("version").text());
                let (api_version, kind) =
                    (api_version.trim_start_matches('/'), api.get("kind").text());
                if self.serves(api_version, kind)? {
                    continue;
                }
                let (code, fix) = match list {
                    "nativeAPIs" => {
                        (codes::MISSING_API, "install what serves it, or remove the entry")
                    }
                    _ => (
                        codes::REQUIRED_API_ABSENT,
                        "install its operator first, or have it in a catalog that OLM can resolve from",
                    ),
                };
                let message = format!(
                    "the operator requires {} {}, which this cluster does not serve",
                    brief(api_version),
                    brief(kind)
                );
                findings.add(code, || Place::of(&api).finding(code, message, fix));
            }
        }
        Ok(())
    }

    fn resource(&mut self, api_version: &str, kind: &str) -> Result<Option<Resource>, Failure> {
        if !self.resources.contains_key(api_version) {
            let served = self.client.resources(api_version, &self.retry)?;
            self.resources.insert(api_version.to_owned(), served);
        }
        Ok(self.resources[api_version].iter().find(|resource| resource.kind == kind).cloned())
    }

    fn no_answer(&self, error: kube::Error) -> Failure {
        let fix = match error.status() {
            Some(403) => {
                "sign in as a cluster administrator: a dry run needs the rights of the real request, and OLM has them all"
            }
            Some(404) => "name a namespace that exists, with -n",
            _ => return error.into(),
        };
        Failure::new(Exit::Api, error, fix)
    }
}

fn dropped_version(current: &Json, manifest: &Field) -> Option<Finding> {
    let versions = manifest.get("spec.versions");
    let mut stored =
        current["status"]["storedVersions"].as_array()?.iter().filter_map(Json::as_str);
    let is_kept = |name: &str| {
        manifest.get("spec.version").text() == name
            || versions.items().any(|it| it.get("name").text() == name)
    };
    let dropped = brief(stored.find(|name| !is_kept(name))?);
    let message = format!(
        "this cluster has stored objects as {dropped}, which the CRD drops, so OLM would refuse it"
    );
    let fix = format_args!(
        "keep {dropped} in spec.versions, or migrate the objects and take it out of status.storedVersions"
    );
    Some(Place::of(&versions).finding(codes::DROPS_STORED_VERSION, message, fix))
}

/// The first field that the server names, below the part of the manifest that the object is from.
fn place_of(manifest: &Field, origin: &str, words: &str) -> Place {
    let named = words
        .split_once(" is invalid: ")
        .and_then(|(_, it)| it.trim_start_matches('[').split_once(": "));
    let field = match (origin, named.map_or("", |(path, _)| path)) {
        ("", path) => path.to_owned(),
        (_, path)
            if path.starts_with("rules")
                || path.starts_with("spec.") && origin.contains("deployments") =>
        {
            format!("{origin}.{path}")
        }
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
