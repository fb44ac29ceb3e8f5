//! An operator runs, and yet its admin should know something of it.

use std::time::Duration;

use crate::cluster::objects::{InstalledCsv, Reason};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{comment, look};
use crate::doctor::install::{Standing, Subscribed};
use crate::doctor::namespace::Namespace;
use crate::doctor::olm::PACKAGE_SERVER;
use crate::doctor::rule::{Outcome, Precedence, Rule, Scope};
use crate::report::codes::doctor as codes;

pub const DEPRECATED: Rule = Rule {
    scope: Scope::Subscription(deprecated),
    precedence: Precedence::Deprecated,
    yields_to: &[],
};

pub const NO_SUBSCRIPTION: Rule = Rule {
    scope: Scope::Cluster(no_subscription),
    precedence: Precedence::NoSubscription,
    yields_to: &[],
};

pub const CLUSTER_UPGRADE: Rule = Rule {
    scope: Scope::ObjectsOfNamespace(cluster_upgrade),
    precedence: Precedence::ClusterUpgrade,
    yields_to: &[],
};

/// An uninstall deletes the Subscription first.
const TIME_TO_UNINSTALL: Duration = Duration::from_secs(30);

const FOLLOW_NOTICE: &str = "Do as the evidence says: upgrade, change the channel, or move to \
    another operator. To see the channels:";
const SUBSCRIBE_AGAIN: &str = "OLM adopts no CSV. For updates, subscribe to its package, and then \
    run cpb doctor for the next step. If it is a leftover of an uninstall, delete it.";
const UPGRADE_OPERATOR: &str = "Upgrade the operator first, perhaps through another channel, or \
    remove it. Patch releases of the cluster are not held back. To see the channels:";

fn deprecated<'s>(namespace: &Namespace<'s>, install: &'s Subscribed<'s>) -> Option<Outcome<'s>> {
    let (mut parts, mut notices) = (Vec::new(), Vec::new());
    for (kind, part) in [
        ("PackageDeprecated", "package"),
        ("ChannelDeprecated", "channel"),
        ("BundleDeprecated", "installed version"),
    ] {
        if let Some(reason) = install.subscription.condition(kind) {
            parts.push(part);
            notices.push(reason.message.as_str());
        }
    }
    if parts.is_empty() {
        return None;
    }
    let (id, parts) = (install.id(), parts.join(", the "));
    let message = format!("the catalog has deprecated the {parts} of the Subscription {id}");
    let show = look::describe("packagemanifest", &namespace.id(&install.subscription.package));
    let finding =
        Finding::new(codes::DEPRECATED, Stage::Catalog, message, [comment(FOLLOW_NOTICE), show]);
    let reason = Reason { code: String::new(), message: notices.join("; ") };
    Some(Outcome::Remark(finding.waited_on_by([id]).quoting("Subscription", id, &reason).into()))
}

fn no_subscription<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    for install in context.chosen_unsubscribed() {
        let csv = install.csv;
        let mut neighbours = context.installs_in(&csv.id.namespace).iter();
        if install.standing != Standing::Installed
            || csv.id.name == PACKAGE_SERVER
            || neighbours.any(|other| other.subscription.package == csv.package())
            || !context.may_have_lasted(csv.created, TIME_TO_UNINSTALL)
        {
            continue;
        }
        let message =
            format!("the CSV {} runs with no Subscription, and so gets no update", csv.id);
        let mut finding =
            Finding::new(codes::NO_SUBSCRIPTION, Stage::Csv, message, [comment(SUBSCRIBE_AGAIN)]);
        finding.facts.csv = Some(csv.id.clone());
        outcomes.push(Outcome::Remark(finding.into()));
    }
    outcomes
}

fn cluster_upgrade<'s>(namespace: &Namespace<'s>) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    for csv in namespace.csvs() {
        let Some(max) = &csv.properties.max_openshift_version else { continue };
        if !holds_cluster_back(namespace.context, csv, max) {
            continue;
        }
        let message = format!(
            "the CSV {} blocks the next minor upgrade of OpenShift: its olm.maxOpenShiftVersion is \
             {max}",
            csv.id
        );
        let show = look::describe("packagemanifest", &namespace.id(csv.package()));
        let fix = [comment(UPGRADE_OPERATOR), show];
        let mut finding = Finding::new(codes::BLOCKS_CLUSTER_UPGRADE, Stage::Csv, message, fix);
        finding.facts.csv = Some(csv.id.clone());
        let own = namespace.installs.iter().filter(|own| own.subscription.package == csv.package());
        outcomes.push(Outcome::Remark(finding.waited_on_by(own.map(Subscribed::id)).into()));
    }
    outcomes
}

/// By OLM's own word, or else as OLM works it out.
fn holds_cluster_back(context: &Context, csv: &InstalledCsv, max: &str) -> bool {
    let olm = context.cluster.cluster_operators().named("operator-lifecycle-manager").found();
    let verdict = olm.and_then(|olm| olm.not_upgradeable.as_ref());
    if verdict.is_some_and(|reason| reason.mentions(&[&csv.id.to_string()])) {
        return true;
    }
    let cluster = context.cluster.cluster_versions().named("version").found();
    cluster
        .and_then(|cluster| release(&cluster.version))
        .is_some_and(|own| release(max) <= Some(own))
}

/// The major and the minor version. OpenShift 4.23 and 5.0 are one release.
fn release(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.trim_start_matches('v').split('.').map(str::parse);
    let release = (numbers.next()?.ok()?, numbers.next().unwrap_or(Ok(0)).ok()?);
    Some(if release == (4, 23) { (5, 0) } else { release })
}
