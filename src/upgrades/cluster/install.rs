//! What is installed, and what OLM has already begun to do about it.

use super::survey::Options;
use crate::cluster::objects::{
    CsvApi, Extension, Id, InstallPlan, InstalledCsv, Subscription, version_in,
};
use crate::cluster::{Choice, Kind, Snapshot};
use crate::doctor::{PACKAGE_SERVER, STUCK_AFTER, Standing, Subscribed, Unsubscribed};
use crate::olm::catalog::{Api, Bundle, Origin, Requirement};
use crate::olm::target::Olm;
use crate::olm::version;

pub struct Install<'s> {
    pub id: &'s Id,
    pub owner: Owner<'s>,
    pub package: &'s str,
    /// These two are of the version that runs.
    pub running: Option<Bundle>,
    pub csv: Option<&'s InstalledCsv>,
    /// The version that a plan has, or that is taking over.
    pub planned: Option<Bundle>,
    /// Whether the ClusterServiceVersions of both versions exist.
    pub is_taking_over: bool,
    /// That plan, until it is complete.
    pub plan: Option<InstallPlan>,
    /// The bundles that the plan adds for it, each with its package and its catalog.
    pub dependencies: Vec<(String, Id, Bundle)>,
    pub trouble: Option<Trouble>,
}

#[derive(Clone, Copy)]
pub enum Owner<'s> {
    Subscription(&'s Subscription),
    Extension(&'s Extension),
    /// It has neither.
    Csv,
}

pub enum Trouble {
    /// These objects of its namespace were not seen.
    Unseen(Kind),
    Stuck(String),
}

impl<'s> Install<'s> {
    /// Those that are resolved together are next to each other, the Subscriptions first.
    pub fn all(snapshot: &'s Snapshot) -> Vec<Self> {
        let subscribed = Subscribed::all(snapshot);
        let mut installs = Vec::new();
        for namespace in subscribed.chunk_by(|one, next| one.id().namespace == next.id().namespace)
        {
            let first = installs.len();
            installs.extend(namespace.iter().map(|own| Self::subscribed(snapshot, own)));
            add_dependencies(&mut installs[first..]);
        }
        for Unsubscribed { csv, standing } in Unsubscribed::all(snapshot, &subscribed) {
            // It is on its way out, and its successor may have been replaced already.
            if csv.phase == "Deleting" || csv.deletion.is_some() {
                continue;
            }
            let mut install = Self::new(&csv.id, Owner::Csv, csv.package());
            (install.running, install.csv) = (Some(bundle_of(snapshot, csv)), Some(csv));
            if matches!(standing, Standing::Unseen(gap) if gap.kind == Kind::Subscription) {
                install.trouble = Some(Trouble::Unseen(Kind::Subscription));
            }
            let place = installs.partition_point(|own| own.id.namespace <= csv.id.namespace);
            installs.insert(place, install);
        }
        for extension in snapshot.extensions().seen() {
            let mut install =
                Self::new(&extension.id, Owner::Extension(extension), &extension.package);
            if let Some(version) = &extension.version {
                let name = extension.bundle.clone().unwrap_or_default();
                let version = version::parse_tolerantly(version);
                install.running = Some(Bundle::new(name, version, Origin::nowhere()));
            }
            installs.push(install);
        }
        installs
    }

    fn new(id: &'s Id, owner: Owner<'s>, package: &'s str) -> Self {
        let (running, csv, planned, is_taking_over, plan, dependencies, trouble) =
            Default::default();
        Self {
            id,
            owner,
            package,
            running,
            csv,
            planned,
            is_taking_over,
            plan,
            dependencies,
            trouble,
        }
    }

    fn subscribed(snapshot: &'s Snapshot, own: &Subscribed<'s>) -> Self {
        let subscription = own.subscription;
        let mut install =
            Self::new(own.id(), Owner::Subscription(subscription), &subscription.package);
        let plan = own.plan.as_deref().filter(|plan| !plan.is_complete());
        let arriving = own.csv.filter(|csv| own.previous.is_some() && !csv.has_succeeded());
        install.is_taking_over = arriving.is_some();
        install.csv = if arriving.is_some() { own.previous } else { own.csv.or(own.previous) };
        install.running = install.csv.map(|csv| bundle_of(snapshot, csv));
        install.planned = match (own.csv, plan.zip(subscription.target())) {
            (None, Some((plan, name))) => Some(planned_bundle(plan, name)),
            _ => arriving.map(|csv| bundle_of(snapshot, csv)),
        };
        install.plan = plan.filter(|_| install.planned.is_some()).cloned();

        let stuck = |why: String| Some(Trouble::Stuck(why));
        let lacks_csv = subscription.installed_csv.is_some() && install.csv.is_none();
        install.trouble = match (&install.plan, arriving) {
            _ if lacks_csv && snapshot.csvs().gap(&own.id().namespace).is_some() => {
                Some(Trouble::Unseen(Kind::ClusterServiceVersion))
            }
            _ if lacks_csv && plan.is_none() => stuck("its ClusterServiceVersion is gone".into()),
            (Some(plan), _) if plan.has_failed() => {
                stuck(format!("its InstallPlan {} has failed", plan.id.name))
            }
            (_, Some(csv)) if has_stalled(snapshot, csv) => {
                stuck(format!("the ClusterServiceVersion {} is {}", csv.id.name, csv.phase))
            }
            (None, None) if own.csv.is_none() && subscription.plan.is_some() => match &own.standing
            {
                Standing::Unseen(gap) => Some(Trouble::Unseen(gap.kind)),
                _ => stuck("it waits for an InstallPlan that is gone, or has no more to do".into()),
            },
            _ => None,
        };
        install
    }

    pub fn olm(&self) -> Olm {
        if let Owner::Extension(_) = self.owner { Olm::V1 } else { Olm::Classic }
    }

    pub fn kind(&self) -> Kind {
        match self.owner {
            Owner::Subscription(_) => Kind::Subscription,
            Owner::Extension(_) => Kind::ClusterExtension,
            Owner::Csv => Kind::ClusterServiceVersion,
        }
    }

    pub fn is_resolved_with(&self, other: &Self) -> bool {
        [self.olm(), other.olm()] == [Olm::Classic; 2] && self.id.namespace == other.id.namespace
    }

    pub fn is_chosen(&self, choice: &Choice, options: &Options) -> bool {
        let is_named = |name: &String| *name == self.id.name || name == self.package;
        options.name.as_ref().is_none_or(is_named)
            && match self.owner {
                Owner::Subscription(_) => choice.has_subscription(self.id),
                Owner::Extension(_) => choice.has_extension(self.id),
                Owner::Csv if self.id.name == PACKAGE_SERVER => false,
                Owner::Csv => choice.has_namespace(&self.id.namespace) && !choice.has_names(),
            }
    }
}

pub fn has_stalled(snapshot: &Snapshot, csv: &InstalledCsv) -> bool {
    let is_overdue = snapshot.coverage.min_age(csv.unhealthy_since) > STUCK_AFTER;
    csv.phase == "Failed" || !csv.has_succeeded() && is_overdue
}

/// As the resolver sees it, which goes by its spec only where OLM has noted no properties.
fn bundle_of(snapshot: &Snapshot, csv: &InstalledCsv) -> Bundle {
    let mut bundle = Bundle::from_annotation(&csv.id.name, &csv.properties.json);
    if csv.properties.json.is_empty() {
        let api = |CsvApi { group, version, kind, .. }: &CsvApi| Api {
            group: group.clone(),
            version: version.clone(),
            kind: kind.clone(),
        };
        bundle.apis.extend(csv.apis.iter().map(api));
        for required in &csv.required_apis {
            bundle.requirements.push((Requirement::Api(api(required)), Origin::nowhere()));
        }
    }
    let stated = csv.spec.version.as_deref().or(version_in(&csv.id.name));
    bundle.version = stated.and_then(version::parse_tolerantly);
    let mut plans = snapshot.plans().seen_in(&csv.id.namespace);
    if let Some(planned) = plans.find_map(|plan| plan.bundle(&csv.id.name)) {
        bundle.image.clone_from(&planned.image);
    }
    bundle
}

fn planned_bundle(plan: &InstallPlan, name: &str) -> Bundle {
    let lookup = plan.bundle(name);
    let mut bundle = Bundle::from_annotation(name, lookup.map_or("", |own| &own.properties.json));
    bundle.image = lookup.map(|own| own.image.clone()).unwrap_or_default();
    bundle.version = bundle.version.or(version_in(name).and_then(version::parse_tolerantly));
    bundle
}

/// A dependency gets its Subscription only when the plan is carried out.
fn add_dependencies(namespace: &mut [Install]) {
    let mut known = Vec::new();
    for install in &*namespace {
        known.extend(install.running.iter().chain(&install.planned).map(|own| own.name.clone()));
    }
    // First for those that require anything.
    for must_require in [true, false] {
        for install in &mut *namespace {
            let (Some(plan), Some(planned), Owner::Subscription(subscription)) =
                (&install.plan, &install.planned, install.owner)
            else {
                continue;
            };
            for name in &plan.csvs {
                if known.contains(name) || must_require && planned.requirements.is_empty() {
                    continue;
                }
                known.push(name.clone());
                let lookup = plan.bundle(name);
                let package = lookup.and_then(|own| own.properties.package.as_deref());
                let package = package.or(name.split('.').next()).unwrap_or_default().to_owned();
                let catalog = lookup.map_or(&subscription.catalog, |own| &own.catalog).clone();
                install.dependencies.push((package, catalog, planned_bundle(plan, name)));
            }
        }
    }
}
