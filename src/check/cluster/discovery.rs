//! Which APIs the cluster serves, and whether those that the operator requires are among them.

use super::Cluster;
use crate::base::failure::{Exit, Failure};
use crate::check::findings::{Findings, brief};
use crate::net::kube::{self, Resource};
use crate::olm::field::Field;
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
        for list in ["nativeAPIs", crds, "apiservicedefinitions.required"] {
            for api in spec.get(list).items() {
                let group = match api.get("name").text().split_once('.') {
                    Some((_, group)) if list == crds => group,
                    _ => api.get("group").text(),
                };
                let joined = format!("{group}/{}", api.get("version").text());
                let (api_version, kind) = (joined.trim_start_matches('/'), api.get("kind").text());
                if self.serves(api_version, kind)? {
                    continue;
                }
                let (code, fix) = if list == "nativeAPIs" { NATIVE } else { REQUIRED };
                let name = format!("{} {}", brief(api_version), brief(kind));
                let message =
                    format!("the operator requires {name}, which this cluster does not serve");
                findings.push_with(code, || api.place().finding(code, message, fix));
            }
        }
        Ok(())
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
