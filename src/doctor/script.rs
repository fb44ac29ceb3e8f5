//! Turns the steps of a fix into a script, and alone decides which change stands uncommented.
//!
//! One does only if its every effect is known, and it touches only what OLM owns for the installs
//! of its finding. The changes of a fix depend on each other, so they stand or fall together.

use super::context::Context;
use super::finding::Facts;
use super::fix::{Change, Command, Kubectl, Step};
use super::{overwrite, resolver_error};
use crate::cluster::objects::{Id, InstallPlan, InstalledCsv, Manager, Subscription, version_in};
use crate::olm::version::Version;

/// Why a change is left to the admin.
type Objection = &'static str;

const PARTLY_SEEN: Objection =
    "Not all that the next commands depend on was seen. Check that they still apply.";
const UPGRADES: Objection = "It upgrades an operator that runs, so it is yours to decide.";
const INSTALLS_OTHERS: Objection = "It installs more than one operator, so it is yours to decide.";
const OVERWRITES: Objection = "OLM overwrites any object that has the name of one in the plan, \
    and not all of those are known to be new. So it is yours to decide.";
const OUTDATED_PLAN: Objection = "Its Subscription has been changed since it was made. Check that \
    you still want that version; if not, delete the plan.";
const ORPHANS: Objection =
    "Another version of the operator is there, and would be left with no Subscription.";
const MAY_DOWNGRADE: Objection = "OLM then installs what the Subscription asks for, which may be \
    an older version. Check its channel and its startingCSV first.";
const NOT_OLMS: Objection =
    "It is not known to be OLM's own, for this operator. Check whose it is before you delete it.";
const CONVERTS: Objection = "Its webhook converts custom resources, and some cannot be read until \
    it is installed again.";
const AWAITS_APPROVAL: Objection =
    "The operator then stays down until you approve its new InstallPlan.";
const BUNDLE_UNSEEN: Objection = "The plan needs the ConfigMap of its bundle, which was not seen, \
    and fails without it.";
const PARTLY_INSTALLED: Objection =
    "A CSV of the plan may exist already, and OLM makes no new plan for one that does.";

const EXTENSION_TAKES_DATA: &str = "Careful: unless it is orphaned, to delete an extension deletes \
    every CRD that it has applied, and all their custom resources go too.";
const CRD_TAKES_DATA: &str = "Careful: with a CRD, all its custom resources go too.";

pub fn lines(context: &Context, facts: &Facts, kubectl: &Kubectl) -> Vec<String> {
    let mut installs = facts.subscriptions.iter().filter_map(|id| context.install(id));
    let is_seen = installs.all(|own| !own.is_unseen()) && context.coverage.failures.is_empty();
    let objection = facts.steps.iter().find_map(|step| match step {
        Step::Change(_) if !is_seen => Some(PARTLY_SEEN),
        Step::Change(change) => check(context, facts, change).err(),
        _ => None,
    });
    let (mut lines, mut unsaid) = (Vec::new(), objection);
    for step in &facts.steps {
        match step {
            Step::Comment(text) => lines.push(format!("# {text}")),
            Step::Look(look) => lines.push(look.command().line(kubectl)),
            Step::Choice(command) => {
                lines.extend(loss(command).map(|warning| format!("# {warning}")));
                lines.push(format!("#   {}", command.line(kubectl)));
            }
            Step::Change(change) if objection.is_some() => {
                lines.extend(unsaid.take().map(|text| format!("# {text}")));
                lines.push(format!("#   {}", change.command().line(kubectl)));
            }
            Step::Change(change) => lines.push(change.command().line(kubectl)),
        }
    }
    lines
}

/// Said here, so that no rule can leave it out. No [`Change`] deletes either.
fn loss(command: &Command) -> Option<&'static str> {
    match command.deleted_resource()?.split('.').next()?.trim_end_matches('s') {
        "clusterextension" => Some(EXTENSION_TAKES_DATA),
        "customresourcedefinition" | "crd" => Some(CRD_TAKES_DATA),
        _ => None,
    }
}

fn require(holds: bool, objection: Objection) -> Result<(), Objection> {
    if holds { Ok(()) } else { Err(objection) }
}

fn check(context: &Context, facts: &Facts, change: &Change) -> Result<(), Objection> {
    let cluster = context.cluster;
    match change {
        Change::Wake(..) | Change::Untie(_) => Ok(()),
        Change::Rewind(id, previous) => {
            let csvs = cluster.csvs().list(&id.namespace).or(Err(PARTLY_SEEN))?;
            let package = &context.install(id).ok_or(PARTLY_SEEN)?.subscription.package;
            require(previous.is_some() || csvs.iter().all(|csv| csv.package() != package), ORPHANS)
        }
        Change::Approve(id) => approval(context, plan(context, id)?),
        Change::Resume(id) => require(plan(context, id)?.has_failed(), PARTLY_SEEN),
        Change::Repeat(id, _) => {
            let is_stored = |image: &String| {
                cluster
                    .configmaps()
                    .seen()
                    .any(|stored| stored.bundle_image.as_ref() == Some(image))
            };
            let bundles = &plan(context, id)?.bundles;
            require(bundles.iter().all(|bundle| is_stored(&bundle.image)), BUNDLE_UNSEEN)
        }
        Change::DeletePlan(id) => {
            let mut steps = plan(context, id)?.steps.iter();
            let has_made_csv =
                steps.any(|step| step.kind == "ClusterServiceVersion" && step.is_done());
            require(!has_made_csv, PARTLY_INSTALLED)
        }
        Change::DeleteJobs { namespace, names } => {
            let mut jobs = names.iter().map(|name| cluster.jobs().get(&Id::new(namespace, name)));
            require(jobs.all(|job| job.found().is_some_and(|job| job.has_failed())), PARTLY_SEEN)
        }
        // One that holds a bundle may be needed by the plan of another namespace.
        Change::DeleteBundles { namespace, names } => {
            let stored = |name: &str| cluster.configmaps().get(&Id::new(namespace, name)).found();
            let is_empty = |name: &String| stored(name).is_some_and(|own| own.package.is_none());
            require(names.iter().all(is_empty), PARTLY_SEEN)
        }
        Change::DeleteCsv(id) => csv_deletion(context, facts, id),
        Change::DeleteDeployment(id) => {
            let manager =
                cluster.deployments().get(id).found().and_then(|own| own.manager.as_ref());
            let Some(Manager::Csv(owner)) = manager else { return Err(NOT_OLMS) };
            require([&facts.csv, &facts.replaces].contains(&&Some(owner.clone())), NOT_OLMS)
        }
        Change::CreateGroup { namespace, .. } => {
            let groups = cluster.groups().list(namespace);
            require(groups.is_ok_and(|groups| groups.is_empty()), PARTLY_SEEN)
        }
    }
}

fn plan<'s>(context: &Context<'s>, id: &Id) -> Result<&'s InstallPlan, Objection> {
    context.cluster.plans().get(id).found().ok_or(PARTLY_SEEN)
}

fn approval(context: &Context, plan: &InstallPlan) -> Result<(), Objection> {
    for csv in &plan.csvs {
        require(context.replaced_by(plan, csv).is_none(), UPGRADES)?;
    }
    require(plan.csvs.len() == 1, INSTALLS_OTHERS)?;
    for install in context.installs_in(&plan.id.namespace) {
        let Subscription { edited, starting_csv, .. } = install.subscription;
        if install.plan.as_ref().is_some_and(|own| own.id == plan.id) {
            let is_start = starting_csv.as_ref().is_none_or(|name| plan.csvs.contains(name));
            require(is_start && *edited <= plan.created, OUTDATED_PLAN)?;
        }
    }
    require(!plan.steps.is_empty(), PARTLY_SEEN)?;
    require(overwrite::of_plan(context, plan).is_empty(), OVERWRITES)
}

fn csv_deletion(context: &Context, facts: &Facts, id: &Id) -> Result<(), Objection> {
    let csv = context.cluster.csvs().get(id).found().ok_or(PARTLY_SEEN)?;
    let subscriptions = context.cluster.subscriptions().list(&id.namespace).or(Err(PARTLY_SEEN))?;
    require(!csv.has_conversion_webhook, CONVERTS)?;
    require(subscriptions.iter().all(|subscription| !subscription.is_manual), AWAITS_APPROVAL)?;
    // Old releases may have told of it in an event alone.
    let evidence = facts.evidence.as_ref().map_or("", |evidence| &evidence.text);
    require(subscriptions.iter().any(|own| brings_back(own, csv, evidence)), MAY_DOWNGRADE)
}

/// Whether the resolver has said that it would install this version of the operator, or a later.
fn brings_back(subscription: &Subscription, csv: &InstalledCsv, evidence: &str) -> bool {
    let error = subscription.condition("ResolutionFailed").map_or(evidence, |own| &own.message);
    let Some(best) = resolver_error::best_candidate(error, &subscription.id.name) else {
        return false;
    };
    let version = |name| version_in(name)?.parse::<Version>().ok();
    let is_later = version(best).zip(version(&csv.id.name)).is_some_and(|(next, own)| next > own);
    best == csv.id.name || (is_later && subscription.package == csv.package())
}
