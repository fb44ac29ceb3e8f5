//! Two bundles cannot be in one namespace: they are of one package, or provide one API.

use super::{Outcome, TIME_TO_NOTICE};
use crate::base::text::listed;
use crate::cluster::Kind;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{SUBSCRIPTION, choice, remark};
use crate::doctor::install::Install;
use crate::doctor::stages::complaint::Shared;
use crate::doctor::stages::namespace::Namespace;
use crate::report::codes::doctor as codes;

pub fn judge<'s>(
    namespace: &Namespace<'s>,
    shared: &Shared,
    bundles: &[&str],
    unreferenced: &[&str],
) -> Outcome<'s> {
    let kubectl = namespace.context.kubectl;
    let mut fix = vec![remark(
        "Choose which to keep. Remove the other, or install it in a namespace of its own:",
    )];
    if let Some(name) = unreferenced.iter().find(|name| bundles.contains(name)) {
        if let Some(outcome) = of_unreferenced(namespace, shared, name) {
            return outcome;
        }
        fix.push(choice(kubectl.run_on("describe clusterserviceversion", &namespace.id(name))));
    }
    fix.push(kubectl.run_in(
        namespace.name,
        &format!("get {SUBSCRIPTION},clusterserviceversions"),
        &[],
    ));
    let shared = match shared {
        Shared::Package(name) => format!("are versions of the one package {name}"),
        Shared::Api(name) => format!("each provide the API {name}"),
    };
    let message =
        format!("{} cannot be together in {}: they {shared}", listed(bundles, 5), namespace.name);
    Finding::new(
        codes::PROVIDER_CONFLICT,
        Stage::Resolution,
        message,
        [fix, namespace.then_wake()].concat(),
    )
    .into()
}

/// `None` where the CSV is another operator's, and so not for us to remove.
fn of_unreferenced<'s>(
    namespace: &Namespace<'s>,
    shared: &Shared,
    name: &str,
) -> Option<Outcome<'s>> {
    let (context, id, csv) = (namespace.context, namespace.id(name), namespace.csv(name));
    let is_of_package = |it: &&Install| {
        let package = &it.subscription.package;
        *shared == Shared::Package(package)
            || name.strip_prefix(package.as_str()).is_some_and(|it| it.starts_with('.'))
    };
    let is_successor = |it: &&Install| {
        it.subscription.target() == Some(name)
            || it.csv.is_some_and(|csv| csv.replaces() == Some(name))
    };
    let install = namespace
        .installs
        .iter()
        .find(is_successor)
        .or(namespace.installs.iter().find(is_of_package))?;
    if csv.is_none()
        && context.snapshot.coverage.has_all(Kind::ClusterServiceVersion, namespace.name)
    {
        return Some(Outcome::Outdated(format!("the CSV {id}, which is gone"), None));
    }
    // During an upgrade, OLM says the same of the version that runs. That one must stay.
    let is_upgrading = install.csv.is_some()
        || install.stage.is_some_and(|stage| stage >= Stage::Plan)
            && install.subscription.target().is_some()
            && install.plan.is_some()
        || csv.is_none() && install.subscription.installed_csv.is_some();
    if is_upgrading && (!install.is_installed() || is_successor(&install)) {
        return Some(Outcome::TraceOf(install));
    }
    // A CSV may exist for a moment before its Subscription refers to it.
    if csv.is_some_and(|it| {
        it.created > install.subscription.created && !context.has_lasted(it.created, TIME_TO_NOTICE)
    }) {
        return Some(Outcome::Nothing);
    }
    let mut fix = vec![
        remark(
            "Delete the CSV. Its operator stops until OLM has installed it anew; its CRDs and resources stay:",
        ),
        context.kubectl.run_on("delete clusterserviceversion", &id),
    ];
    fix.extend(namespace.then_wake());
    let message = format!(
        "the CSV {id} belongs to no Subscription, and OLM will not install a second copy of its package for {}",
        install.id()
    );
    let mut finding = Finding::new(codes::ORPHANED_CSV, Stage::Resolution, message, fix)
        .waited_on_by([install.id()]);
    finding.facts.csv = Some(id);
    Some(finding.into())
}
