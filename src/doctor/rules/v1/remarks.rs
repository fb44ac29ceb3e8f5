//! An extension is installed, and yet its admin should know something of it.

use std::collections::BTreeMap;

use super::selection::{self, Lack, MAX_SHOWN, Selection};
use super::{EXTENSION, global, orphan};
use crate::base::text::listed;
use crate::cluster::objects::{Id, Reason};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{CSV, SUBSCRIPTION, choice, comment};
use crate::doctor::install::{Extended, Standing};
use crate::doctor::rule::{Outcome, Precedence, Rule, Scope};
use crate::report::codes::doctor as codes;

pub const ON_INSTALLED: Rule = Rule {
    scope: Scope::Cluster(evaluate),
    precedence: Precedence::ExtensionRemark,
    yields_to: &[],
};

const FOLLOW_NOTICE: &str =
    "Do as the evidence says: ask for another version or channel, or move to another operator:";
const UPGRADE_OPERATOR: &str = "Upgrade the operator first, perhaps through another channel or \
    range of versions. Patch releases of the cluster are not held back:";
const END_CLASSIC: &str = "Unless each watches namespaces of its own, keep one. To keep the \
    extension, end the classic install, which leaves CRDs and custom resources in place:";
const END_EXTENSION: &str = "To end an extension, orphan its objects, and then delete its \
    Deployment by hand:";

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut findings = installed_twice(context);
    for install in context.chosen_extensions().filter(|own| own.extension.deletion.is_none()) {
        for rule in [deprecated, without_catalog, cluster_upgrade] {
            if let Some(mut finding) = rule(context, install) {
                finding.facts.extensions.insert(install.name().to_owned());
                findings.push(finding);
            }
        }
    }
    findings.into_iter().map(|finding| Outcome::Remark(finding.into())).collect()
}

fn deprecated(_: &Context, install: &Extended) -> Option<Finding> {
    let (extension, name) = (install.extension, install.name());
    let (mut parts, mut notices) = (Vec::new(), Vec::new());
    for (kind, notice) in &extension.deprecations {
        parts.push(match *kind {
            "PackageDeprecated" => "the package",
            "BundleDeprecated" => "the installed version",
            // With none named, it follows all.
            _ if extension.channels.len() == 1 => "the channel",
            _ => "one of the channels",
        });
        notices.push(notice.as_str());
    }
    if parts.is_empty() {
        return None;
    }
    let parts = parts.join(" and ");
    let message = format!("the catalog has deprecated {parts} of the ClusterExtension {name}");
    let fix = [comment(FOLLOW_NOTICE), choice::edit(EXTENSION, &global(name))];
    let reason = Reason { code: String::new(), message: notices.join("; ") };
    let finding = Finding::new(codes::DEPRECATED, Stage::Catalog, message, fix);
    Some(finding.quoting("ClusterExtension", name, &reason))
}

/// OLM then keeps the installed bundle, and reports success.
fn without_catalog(context: &Context, install: &Extended) -> Option<Finding> {
    let extension = install.extension;
    if !matches!(install.standing, Standing::Installed | Standing::Unseen(_)) {
        return None;
    }
    let Lack { code, why, fix } = match Selection::new(context, extension) {
        Some(selection) => selection.lack()?,
        None if extension.lacks_catalog_data => Lack {
            code: codes::CATALOG_MISSING,
            why: "OLM finds no ClusterCatalog that it selects".to_owned(),
            fix: selection::create_catalog(extension),
        },
        None => return None,
    };
    let message = format!("the ClusterExtension {} gets no update: {why}", install.name());
    Some(Finding::new(code, Stage::Catalog, message, fix).only_warning_if(true))
}

/// Only OpenShift's ClusterOperator tells: the bundle's properties are in Helm's Secret.
fn cluster_upgrade(context: &Context, install: &Extended) -> Option<Finding> {
    let name = install.name();
    install.extension.version.as_ref()?;
    let olm = context.cluster.cluster_operators().named("olm").found()?;
    let verdict = olm.not_upgradeable.as_ref()?;
    if !verdict.mentions(&[&format!("ClusterExtension \"{name}\""), &format!("extension {name}:")])
    {
        return None;
    }
    let message = format!(
        "the ClusterExtension {name} blocks the next minor upgrade of OpenShift, by the \
         olm.maxOpenShiftVersion of its bundle"
    );
    let fix = [comment(UPGRADE_OPERATOR), choice::edit(EXTENSION, &global(name))];
    let finding = Finding::new(codes::BLOCKS_CLUSTER_UPGRADE, Stage::Bundle, message, fix);
    Some(finding.quoting("ClusterOperator", "olm", verdict))
}

/// The installs of one package.
#[derive(Default)]
struct Twins<'s> {
    extensions: Vec<&'s Id>,
    /// Each CSV, with its Subscription.
    classic: Vec<(Id, Option<&'s Id>)>,
}

/// Neither OLM knows of the other, and both report success.
fn installed_twice(context: &Context) -> Vec<Finding> {
    let mut by_package = BTreeMap::<&str, Twins>::new();
    for Extended { extension, .. } in &context.extensions {
        if extension.version.is_some() && extension.deletion.is_none() {
            by_package.entry(&extension.package).or_default().extensions.push(&extension.id);
        }
    }
    for install in &context.installs {
        let subscription = install.subscription;
        if let Some(twins) = by_package.get_mut(subscription.package.as_str())
            && let Some(name) = &subscription.installed_csv
            && !subscription.misses_csv()
        {
            twins.classic.push((Id::new(&install.id().namespace, name), Some(install.id())));
        }
    }
    for install in context.unsubscribed.iter().filter(|own| own.standing == Standing::Installed) {
        if let Some(twins) = by_package.get_mut(install.csv.package()) {
            twins.classic.push((install.csv.id.clone(), None));
        }
    }
    let choice = &context.coverage.choice;
    by_package.retain(|_, Twins { extensions, classic }| {
        let mut all = extensions.iter().copied().chain(classic.iter().map(|(csv, _)| csv));
        extensions.len() + classic.len() > 1 && all.any(|id| choice.has_namespace(&id.namespace))
    });
    by_package.into_iter().map(|(package, twins)| twins.finding(package)).collect()
}

impl Twins<'_> {
    fn finding(&self, package: &str) -> Finding {
        let (mut installers, mut fix) = (Vec::new(), Vec::new());
        for (csv, subscription) in &self.classic {
            installers.push(match subscription {
                Some(id) => format!("the Subscription {id}"),
                None => format!("the CSV {csv}"),
            });
        }
        for (csv, subscription) in self.classic.iter().take(MAX_SHOWN) {
            fix.extend(subscription.map(|id| choice::delete(SUBSCRIPTION, id)));
            fix.push(choice::delete(CSV, csv));
        }
        let advice = if fix.is_empty() {
            "Unless each watches namespaces of its own, keep one."
        } else {
            END_CLASSIC
        };
        fix.insert(0, comment(advice));
        fix.push(comment(END_EXTENSION));
        for Id { namespace, name } in self.extensions.iter().take(MAX_SHOWN) {
            installers.push(format!("the ClusterExtension {name} in {namespace}"));
            fix.push(orphan(name));
        }
        let message = format!(
            "the package {package} is installed more than once, and its operators may work on the \
             same resources: by {}",
            listed(installers, MAX_SHOWN)
        );
        let mut finding = Finding::new(codes::INSTALLED_TWICE, Stage::OlmV1, message, fix);
        finding.facts.extensions.extend(self.extensions.iter().map(|id| id.name.clone()));
        finding.waited_on_by(self.classic.iter().filter_map(|(_, subscription)| *subscription))
    }
}
