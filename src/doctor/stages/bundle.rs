//! The bundle is unpacked, or should be, and no plan comes. Only OLM's log would tell why.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use super::namespace::Namespace;
use super::stalled;
use super::unpack::{Unpack, packages_in};
use super::verdicts::Verdicts;
use crate::cluster::objects::Id;
use crate::cluster::within;
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Progress, Stage};
use crate::doctor::fix::{choice, in_registry, remark};
use crate::doctor::install::Install;
use crate::olm::unpacker::CATALOG_OPERATOR;
use crate::report::codes::doctor as codes;

/// OLM looks at a Job every 5 seconds.
const TIME_TO_PLAN: Duration = Duration::from_secs(15);
/// As long again for each of many namespaces, on a busy cluster.
const LONGEST_TIME_TO_PLAN: Duration = Duration::from_secs(120);
/// Of those that may be a dependency's.
const MOST_OTHER_BUNDLES: usize = 3;

#[derive(Clone, Copy)]
struct Bundle<'s> {
    namespace: &'s str,
    configmap: &'s str,
    image: Option<&'s str>,
    package: Option<&'s str>,
    job: Option<&'s str>,
    since: Option<SystemTime>,
}

/// The bundles that are in their ConfigMaps.
pub struct Stored<'s> {
    /// The newest, by namespace and by each package that it may be of.
    by_package: BTreeMap<(&'s str, &'s str), Bundle<'s>>,
    /// The newest that no plan names, by namespace.
    unplanned: BTreeMap<&'s str, Vec<Bundle<'s>>>,
    /// When the newest ConfigMap of each catalog was made that nothing has filled.
    unfilled: BTreeMap<Id, Option<SystemTime>>,
}

impl<'s> Stored<'s> {
    pub fn all(context: &Context<'s>, unpacks: &[Unpack<'s>]) -> Self {
        let snapshot = context.snapshot;
        let (mut bundles, mut unfilled) = (BTreeMap::new(), BTreeMap::new());
        for it in snapshot.configmaps.values() {
            let (namespace, configmap) = (it.id.namespace.as_str(), it.id.name.as_str());
            let (image, package) = (it.bundle_image.as_deref(), it.package.as_deref());
            if package.is_some() {
                bundles.insert(
                    (namespace, configmap),
                    Bundle { namespace, configmap, image, package, job: None, since: it.created },
                );
            } else if let Some(catalog) = &it.catalog {
                let newest = unfilled.entry(Id::new(namespace, catalog)).or_default();
                *newest = it.created.max(*newest);
            }
        }
        for it in
            unpacks.iter().filter(|it| it.progress == Progress::Complete && it.job().is_some())
        {
            let (namespace, configmap, job) = (it.namespace, it.name, Some(it.job_name()));
            let since = it.job().and_then(|job| job.completed).or(it.since());
            let (image, package) = (it.bundle_image(), it.owners.package);
            bundles.insert(
                (namespace, configmap),
                Bundle { namespace, configmap, image, package, job, since },
            );
        }
        let mut bundles: Vec<_> = bundles.into_values().collect();
        bundles.sort_by_key(|it| std::cmp::Reverse(it.since));
        let lookups = snapshot.plans.values().flat_map(|plan| &plan.lookups);
        let planned = BTreeSet::from_iter(lookups.map(|it| it.bundle_image.as_str()));
        let mut stored = Self { by_package: BTreeMap::new(), unplanned: BTreeMap::new(), unfilled };
        for bundle in bundles {
            let guessed =
                bundle.image.filter(|_| bundle.package.is_none()).into_iter().flat_map(packages_in);
            for package in bundle.package.into_iter().chain(guessed) {
                stored.by_package.entry((bundle.namespace, package)).or_insert(bundle);
            }
            let others = stored.unplanned.entry(bundle.namespace).or_default();
            if others.len() < MOST_OTHER_BUNDLES
                && bundle.image.is_some_and(|it| !planned.contains(it))
            {
                others.push(bundle);
            }
        }
        stored
    }

    pub fn judge(&self, namespace: &Namespace<'s>, verdicts: &mut Verdicts<'s>) {
        if namespace.installs.iter().any(|it| verdicts.under_way.contains_key(it.id())) {
            return;
        }
        let plans = within(&namespace.context.snapshot.plans, namespace.name, "");
        let planned = BTreeSet::from_iter(
            plans.flat_map(|it| &it.lookups).map(|it| it.bundle_image.as_str()),
        );
        let mut found = Vec::new();
        for install in namespace.installs {
            let subscription = install.subscription;
            let was_resolved = install.stage == Some(Stage::Resolution)
                && subscription.has_status
                && subscription.condition("ResolutionFailed").is_none();
            if verdicts.place_of(install.id()).is_some()
                || !(install.may_wait_for_bundle() || was_resolved)
            {
                continue;
            }
            if self.upgrade_failed(install) {
                verdicts.under_way.insert(install.id(), Stage::Unpack);
                found.push(stalled::without_job(namespace, &[install]));
            } else if let [first, ..] = self.candidates(install, &planned)[..] {
                verdicts.under_way.insert(install.id(), Stage::Bundle);
                found.extend(finding(
                    namespace,
                    install,
                    first,
                    self.candidates(install, &planned),
                    verdicts,
                ));
            }
        }
        // They wait for one plan, so one cause holds up them all.
        verdicts.extend(found.into_iter().min_by_key(|it| it.facts.flaws.is_empty()));
    }

    /// The Job may have expired. The ConfigMap that it did not fill is still there.
    fn upgrade_failed(&self, install: &Install) -> bool {
        let unfilled = self.unfilled.get(&install.subscription.catalog).copied().flatten();
        install.subscription.unpack_failure().is_some()
            && install.csv.is_some_and(|csv| install.is_installed() && unfilled > csv.created)
    }

    /// Its own bundle, and those that were unpacked since it asked, which may be its dependencies.
    fn candidates(&self, install: &Install, planned: &BTreeSet<&str>) -> Vec<Bundle<'s>> {
        let subscription = install.subscription;
        let namespace = subscription.catalog.namespace.as_str();
        let own = self.by_package.get(&(namespace, subscription.package.as_str())).copied().filter(
            |it| {
                install.csv.is_none_or(|csv| {
                    it.since > csv.created && it.image.is_some_and(|it| !planned.contains(it))
                })
            },
        );
        let others =
            self.unplanned.get(namespace).into_iter().flatten().copied().filter(|it| {
                install.stage == Some(Stage::Unpack) && it.since >= subscription.created
            });
        own.into_iter().chain(others).collect()
    }
}

fn finding(
    namespace: &Namespace,
    install: &Install,
    own: Bundle,
    all: Vec<Bundle>,
    verdicts: &mut Verdicts,
) -> Option<Finding> {
    let (context, subscription) = (namespace.context, install.subscription);
    let kubectl = context.kubectl;
    let group = namespace.groups().iter().filter_map(|it| it.created).max();
    let since = own.since.max(subscription.asked()).max(group);
    let refusal = subscription.unpack_failure().filter(|it| it.code == "ErrorPreventedUnpacking");
    let told = refusal.or(subscription.plan_write_failure());
    if told.is_none() && !context.may_have_lasted(since, TIME_TO_PLAN) {
        return None;
    }
    let id = |it: &Bundle| Id::new(it.namespace, it.configmap);
    verdicts.wanted.bundles.extend(all.iter().map(id));
    let flawed = all.iter().find_map(|it| {
        Some((*it, context.snapshot.flaws.get(&id(it)).filter(|it| !it.is_empty())?))
    });
    let bundle = flawed.map_or(own, |it| it.0);
    let name = bundle.image.map_or("the bundle".into(), |image| format!("the bundle {image}"));

    let finding = if flawed.is_some() || refusal.is_some() {
        let mut fix = vec![remark(
            "Its author has to mend it, and publish it anew. If the image keeps its name, then make OLM unpack it again:",
        )];
        fix.extend(
            bundle.job.map(|job| choice(kubectl.run_in(bundle.namespace, "delete job", &[job]))),
        );
        fix.push(choice(kubectl.run_on("delete configmap", &id(&bundle))));
        fix.extend(kubectl.wake([install.id()]).into_iter().map(choice));
        let why = flawed.map_or_else(String::new, |(_, flaws)| format!(": {}", flaws[0].message));
        let message = format!("{name} was unpacked, but OLM makes no plan of it{why}");
        let mut finding = Finding::new(codes::BAD_BUNDLE, Stage::Bundle, message, fix);
        finding.facts.flaws = flawed.map(|it| it.1.clone()).unwrap_or_default();
        finding
    } else {
        let is_sure = told.is_some() || context.has_lasted(since, LONGEST_TIME_TO_PLAN);
        if !is_sure
            && (context.snapshot.coverage.read_at.is_some() || !install.may_wait_for_bundle())
        {
            return None;
        }
        let mut fix = vec![
            remark(
                "A bundle with no CSV, or with one that does not decode, ends so. Only this log has the reason:",
            ),
            choice(context.olm_logs(CATALOG_OPERATOR, bundle.namespace)),
        ];
        let check = |image| choice(format!("cpb check {}", in_registry(image)));
        fix.extend(bundle.image.map(check).into_iter().chain(namespace.then_wake()));
        let doubt = if is_sure {
            ""
        } else {
            "; that takes seconds, and the dump does not tell how long it had"
        };
        let message = format!("{name} was unpacked, and OLM has made no InstallPlan of it{doubt}");
        Finding::new(codes::NO_INSTALL_PLAN, Stage::Bundle, message, fix)
            .only_warning_if(!is_sure)
            .may_pass(told.is_none())
    };
    let mut finding = finding.waited_on_by([install.id()]);
    finding.facts.image = bundle.image.map(str::to_owned);
    Some(match told {
        Some(words) => finding.quoting("Subscription", install.id(), words),
        None => finding,
    })
}
