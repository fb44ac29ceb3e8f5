//! Whether the cluster has the APIs and the objects that the operator needs.

use serde_json::Value as Json;

use super::Cluster;
use crate::base::failure::{Exit, Failure};
use crate::check::findings::{Finding, Findings, brief};
use crate::net::kube::{self, List, Resource};
use crate::olm::apis;
use crate::olm::csv::Required;
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::target::{Target, Targets, WebhookProvider, table};
use crate::report::codes::{Code, check as codes};

/// The code and the fix for an absent API: one that OLM cannot install, and one that it may.
const NATIVE: (Code, &str) = (codes::MISSING_API, "install what serves it, or remove the entry");
const REQUIRED: (Code, &str) = (
    codes::REQUIRED_API_ABSENT,
    "install its operator first, or have it in a catalog that OLM can resolve from",
);

impl Cluster {
    pub fn serves(&self, api_version: &str, kind: &str) -> Result<bool, Failure> {
        Ok(self.resource(api_version, kind)?.is_some())
    }

    pub(super) fn absent_apis(&self, spec: &Field, findings: &mut Findings) -> Result<(), Failure> {
        let crds = "customresourcedefinitions.required";
        let own = Required::owned(spec);
        for list in ["nativeAPIs", crds, "apiservicedefinitions.required"] {
            for api in spec.get(list).items() {
                let required =
                    if list == crds { Required::crd(&api) } else { Required::native(&api) };
                let Required { api_version, kind } = &required;
                if own.contains(&required) || self.serves(api_version, kind)? {
                    continue;
                }
                let (code, fix) = if list == "nativeAPIs" { NATIVE } else { REQUIRED };
                let message = format!(
                    "the operator requires {api_version} {kind}, which this cluster does not serve"
                );
                findings
                    .push_with(code, Targets::CLASSIC, || api.place().finding(code, message, fix));
            }
        }
        Ok(())
    }

    pub(super) fn absent_cert_manager(
        &self,
        target: &Target,
        spec: &Field,
    ) -> Result<Option<Finding>, Failure> {
        let webhooks = spec.get("webhookdefinitions");
        let gates = target.gates.unwrap_or(table::default_gates(self.release()?, None));
        if webhooks.is_empty()
            || gates.webhook_provider != Some(WebhookProvider::CertManager)
            || self.serves("cert-manager.io/v1", "Certificate")?
        {
            return Ok(None);
        }
        let message = "OLM v1 gets the certificates of the operator's webhooks from cert-manager, \
                       which this cluster lacks";
        Ok(Some(webhooks.place().finding(
            codes::MISSING_API,
            message,
            "install cert-manager first",
        )))
    }

    /// In the namespace, for a kind that has one. No Secret's data is fetched.
    pub fn has(&self, kind: &str, name: &str) -> Result<bool, Failure> {
        if self.is_read_only && kind != "ServiceAccount" {
            return Ok(false);
        }
        let api_version = apis::current_version(kind).unwrap_or_default();
        let api = &format!("{}/{api_version}", if api_version == "v1" { "api" } else { "apis" });
        let resource = self.resource(api_version, kind)?;
        let Some(resource) = resource.filter(|_| NameForm::Subdomain.allows(name)) else {
            return Ok(false);
        };
        let fields = &format!("metadata.name={name}");
        let list = List {
            api,
            resource: &resource.plural,
            fields,
            metadata_only: true,
            ..List::default()
        };
        let namespace = resource.is_namespaced.then_some(self.namespace.as_str());
        let mut is_found = false;
        let listed = self.client.list(&list, namespace, &self.retry, &mut |_| is_found = true);
        listed.map_err(|error| {
            let cause = format!("cannot tell whether the {kind} {name} exists: {error}");
            Failure::new(Exit::Api, cause, error.fix())
        })?;
        Ok(is_found)
    }

    /// In all namespaces.
    pub(super) fn deployments_named(&self, name: &str) -> Result<Vec<Json>, kube::Error> {
        let fields = &format!("metadata.name={name}");
        let list = List { api: "apis/apps/v1", resource: "deployments", fields, ..List::default() };
        let mut deployments = Vec::new();
        self.client.list(&list, None, &self.retry, &mut |found| deployments.push(found.clone()))?;
        Ok(deployments)
    }

    pub fn resource(&self, api_version: &str, kind: &str) -> Result<Option<Resource>, Failure> {
        let mut resources = self.resources.borrow_mut();
        if !resources.contains_key(api_version) {
            let served = self.client.resources(api_version, &self.retry);
            let served = served.map_err(|error| api_is_down(api_version, kind, error))?;
            resources.insert(api_version.to_owned(), served);
        }
        Ok(resources[api_version].iter().find(|resource| resource.kind == kind).cloned())
    }
}

/// Where an aggregated API's own server is down, the API server says no more than 503.
fn api_is_down(api_version: &str, kind: &str, error: kube::Error) -> Failure {
    let fix = match (error.last().status(), api_version.split_once('/')) {
        (Some(503), Some((group, version))) => format!(
            "restore its server: `kubectl describe apiservice {version}.{group}` tells why \
             it is down"
        ),
        _ => error.fix().to_owned(),
    };
    let api = format!("{} {}", brief(api_version), brief(kind));
    Failure::new(Exit::Api, format_args!("cannot tell whether {api} is served: {error}"), fix)
}
