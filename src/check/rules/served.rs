//! On which targets an API is not served.

use crate::check::findings::Finding;
use crate::olm::apis::{self, Provider};
use crate::olm::field::Place;
use crate::olm::target::table::{self, Served};
use crate::olm::target::{OpenShiftVersion, Targets};
use crate::report::codes::check as codes;

pub fn findings(api_version: &str, kind: &str, place: &Place) -> Vec<Finding> {
    match apis::provider(api_version, kind) {
        Provider::Kubernetes(served) => built_in(served, kind, place),
        Provider::OpenShift(served) => {
            let mut findings = vec![add_on(api_version, kind, place).on(Targets::KUBERNETES)];
            if let Some(removed_in) = served.removed_in {
                let release = OpenShiftVersion::with(removed_in);
                let message =
                    format!("OpenShift {release} and later serve no {api_version} {kind}");
                let finding = place.finding(codes::REMOVED_API, message, "migrate it to v1");
                findings.push(finding.on(Targets::OPENSHIFT).on(Targets::since(removed_in)));
            }
            findings
        }
        Provider::AddOn => vec![add_on(api_version, kind, place)],
        Provider::Nobody => vec![never(api_version, kind, place)],
    }
}

pub fn never(api_version: &str, kind: &str, place: &Place) -> Finding {
    let message = format!("no cluster serves {kind} with the apiVersion {api_version:?}");
    let current = apis::current_version(kind).unwrap_or("its GROUP/VERSION");
    place.finding(codes::MISSING_API, message, format!("write {current}"))
}

fn built_in(served: &Served, kind: &str, place: &Place) -> Vec<Finding> {
    let &Served { api_version, since, removed_in, .. } = served;
    let mut findings = Vec::new();
    if since > table::OLDEST {
        let message = format!("{api_version} {kind} came only with Kubernetes {since}");
        let finding = place.finding(codes::MISSING_API, message, "install it on a newer cluster");
        findings.push(finding.on(Targets::before(since)));
    }
    if let Some(removed_in) = removed_in {
        let message = format!("{api_version} {kind} was removed in Kubernetes {removed_in}");
        let fix = match apis::current_version(kind) {
            Some(current) => format!("migrate it to {current}"),
            None => "use what has replaced it".to_owned(),
        };
        findings
            .push(place.finding(codes::REMOVED_API, message, fix).on(Targets::since(removed_in)));
    }
    findings
}

fn add_on(api_version: &str, kind: &str, place: &Place) -> Finding {
    let message =
        format!("the cluster has to serve {api_version} {kind}, which plain Kubernetes lacks");
    let fix =
        format!("install it only where {} is, or let the operator create it", add_on_name(kind));
    place.finding(codes::NEEDS_API, message, fix)
}

pub fn add_on_name(kind: &str) -> &'static str {
    match kind {
        "ServiceMonitor" | "PodMonitor" | "PrometheusRule" => "the Prometheus Operator",
        "VerticalPodAutoscaler" => "the Vertical Pod Autoscaler",
        _ if kind.starts_with("Console") => "OpenShift's console",
        _ => "its add-on",
    }
}
