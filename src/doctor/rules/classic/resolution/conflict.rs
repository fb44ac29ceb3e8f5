//! Two bundles cannot be in one namespace: they are of one package, or provide one API.

use super::{Meaning, TIME_TO_NOTICE};
use crate::base::text::listed;
use crate::cluster::Kind;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{SUBSCRIPTION, comment, commented_out};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::rules::classic::resolver_error::{Conflict, Shared};
use crate::report::codes::doctor as codes;

const CHOOSE: &str =
    "Choose which to keep. Remove the other, or install it in a namespace of its own:";
const DELETE_CSV: &str =
    "Delete the CSV. Its operator stops until OLM has reinstalled it; its CRDs and resources stay:";

pub fn meaning<'s>(namespace: &Namespace<'s>, conflict: &Conflict) -> Option<Meaning<'s>> {
    let (kubectl, Conflict { shared, bundles, unreferenced }) = (namespace.kubectl, conflict);
    let mut fix = vec![comment(CHOOSE)];
    if let Some(name) = unreferenced.iter().find(|name| bundles.contains(name)) {
        // Another operator's CSV is not for us to remove.
        if let Some(install) = claimant(namespace.installs, shared, name) {
            return unreferenced_csv(namespace, install, name);
        }
        let describe = kubectl.run_on("describe clusterserviceversion", &namespace.id(name));
        fix.push(commented_out(describe));
    }
    let list = format!("get {SUBSCRIPTION},clusterserviceversions");
    fix.push(kubectl.run_in(namespace.name, &list, &[]));
    let shared = match shared {
        Shared::Package(name) => format!("are versions of the one package {name}"),
        Shared::Api(name) => format!("each provide the API {name}"),
    };
    let message =
        format!("{} cannot be together in {}: they {shared}", listed(bundles, 5), namespace.name);
    let fix = namespace.then_wake(fix);
    Some(Finding::new(codes::PROVIDER_CONFLICT, Stage::Resolution, message, fix).into())
}

/// The install of the operator that a CSV is a version of.
fn claimant<'s>(all: &'s [Subscribed], shared: &Shared, csv: &str) -> Option<&'s Subscribed<'s>> {
    let has_package = |install: &&Subscribed| {
        let package = install.subscription.package.as_str();
        *shared == Shared::Package(package)
            || csv.strip_prefix(package).is_some_and(|version| version.starts_with('.'))
    };
    all.iter().find(|install| succeeds(install, csv)).or(all.iter().find(has_package))
}

fn succeeds(install: &Subscribed, csv: &str) -> bool {
    install.subscription.target() == Some(csv)
        || install.csv.is_some_and(|own| own.replaces() == Some(csv))
}

fn unreferenced_csv<'s>(
    namespace: &Namespace,
    install: &'s Subscribed<'s>,
    name: &str,
) -> Option<Meaning<'s>> {
    let (context, subscription) = (namespace.context, install.subscription);
    let (id, csv) = (namespace.id(name), namespace.csv(name));
    if csv.is_none() && context.coverage.has_all(Kind::ClusterServiceVersion, namespace.name) {
        return Some(Meaning::Outdated(format!("the CSV {id}, which is gone"), None));
    }
    // During an upgrade, OLM says the same of the version that runs. That one must stay.
    let has_plan = install.stage >= Some(Stage::Plan) && install.plan.is_some();
    let is_upgrading = install.csv.is_some()
        || (has_plan && subscription.target().is_some())
        || (csv.is_none() && subscription.installed_csv.is_some());
    if is_upgrading && (!install.is_installed() || succeeds(install, name)) {
        return Some(Meaning::TraceOf(install));
    }
    // A CSV may exist for a moment before its Subscription refers to it.
    if let Some(csv) = csv
        && csv.created > subscription.created
        && !context.has_lasted(csv.created, TIME_TO_NOTICE)
    {
        return None;
    }
    let delete = context.kubectl.run_on("delete clusterserviceversion", &id);
    let fix = namespace.then_wake([comment(DELETE_CSV), delete]);
    let message = format!(
        "the CSV {id} belongs to no Subscription, and OLM will not install a second copy of its \
         package for {}",
        install.id()
    );
    let mut finding = Finding::new(codes::ORPHANED_CSV, Stage::Resolution, message, fix);
    finding.facts.csv = Some(id);
    Some(finding.waited_on_by([install.id()]).into())
}
