//! What every rule has at hand: the snapshot, and what follows from it without judgement.

use std::time::{Duration, SystemTime};

use super::adoption::Adoption;
use super::fix::{Command, Step, choice};
use super::install::{Extended, Install, Subscribed, Unsubscribed};
use super::olm::Olm;
use super::unpack::{self, Unpack, UnpackedBundles};
use crate::cluster::objects::{Id, InstallPlan, Offer};
use crate::cluster::{Coverage, Snapshot};
use crate::olm::unpacker::CATALOG_OPERATOR;

pub struct Context<'s> {
    pub cluster: &'s Snapshot,
    pub coverage: &'s Coverage,
    /// Every Subscription that was seen, chosen or not, in the order of their names.
    pub installs: Vec<Subscribed<'s>>,
    pub extensions: Vec<Extended<'s>>,
    pub unsubscribed: Vec<Unsubscribed<'s>>,
    /// Those that are in the chosen namespace, or are waited on by a chosen Subscription.
    pub unpacks: Vec<Unpack<'s>>,
    pub bundles: UnpackedBundles<'s>,
    pub adoption: Adoption,
    pub olm: Olm<'s>,
}

impl<'s> Context<'s> {
    pub fn new(cluster: &'s Snapshot) -> Self {
        let (olm, installs) = (Olm::new(cluster), Subscribed::all(cluster));
        let unpacks = unpack::chosen(cluster, &installs);
        Self {
            cluster,
            coverage: &cluster.coverage,
            extensions: Extended::all(cluster),
            unsubscribed: Unsubscribed::all(cluster, &installs),
            installs,
            bundles: UnpackedBundles::new(cluster, &unpacks),
            unpacks,
            adoption: Adoption::new(cluster, olm.catalog_operator()),
            olm,
        }
    }

    pub fn install(&self, subscription: &Id) -> Option<&Subscribed<'s>> {
        self.installs.get(self.installs.binary_search_by_key(&subscription, Subscribed::id).ok()?)
    }

    pub fn installs_in(&self, namespace: &str) -> &[Subscribed<'s>] {
        let start = self.installs.partition_point(|own| own.id().namespace.as_str() < namespace);
        let end = self.installs.partition_point(|own| own.id().namespace.as_str() <= namespace);
        &self.installs[start..end]
    }

    pub fn unsubscribed(&self, csv: &Id) -> Option<&Unsubscribed<'s>> {
        let place = self.unsubscribed.binary_search_by_key(&csv, |install| &install.csv.id);
        self.unsubscribed.get(place.ok()?)
    }

    pub fn chosen_installs(&self) -> impl Iterator<Item = &Subscribed<'s>> {
        self.installs.iter().filter(|install| self.coverage.choice.has_subscription(install.id()))
    }

    /// With the neighbours of those that were chosen by name, which may hold them up.
    pub fn installs_of_chosen_namespaces(&self) -> impl Iterator<Item = &Subscribed<'s>> {
        let choice = &self.coverage.choice;
        self.installs.iter().filter(|install| choice.has_namespace(&install.id().namespace))
    }

    pub fn chosen_extensions(&self) -> impl Iterator<Item = &Extended<'s>> {
        let choice = &self.coverage.choice;
        self.extensions.iter().filter(|install| choice.has_extension(&install.extension.id))
    }

    pub fn chosen_unsubscribed(&self) -> impl Iterator<Item = &Unsubscribed<'s>> {
        let choice = &self.coverage.choice;
        let installs = self.unsubscribed.iter();
        installs.filter(|own| !choice.has_names() && choice.has_namespace(&own.csv.id.namespace))
    }

    pub fn all_chosen(&'s self) -> impl Iterator<Item = Install<'s>> {
        let subscribed = self.chosen_installs().map(Install::Subscription);
        let extensions = self.chosen_extensions().map(Install::Extension);
        subscribed.chain(extensions).chain(self.chosen_unsubscribed().map(Install::Csv))
    }

    /// The name of the CSV that one of a plan's would upgrade.
    pub fn replaced_by<'p>(&self, plan: &'p InstallPlan, csv: &str) -> Option<&'p str>
    where
        's: 'p,
    {
        let mut installs = self.installs_in(&plan.id.namespace).iter();
        let own = installs.find(|install| install.subscription.target() == Some(csv));
        let installed = own.and_then(|install| install.subscription.installed_csv.as_deref());
        // The bundle's own `replaces` may name a version that was never installed.
        let exists =
            |name: &&str| !self.cluster.csvs().get(&Id::new(&plan.id.namespace, name)).is_absent();
        let planned = plan.bundle(csv).and_then(|bundle| bundle.replaces.as_deref());
        match own {
            Some(_) => installed.filter(|&name| name != csv).filter(exists),
            None => planned.filter(exists),
        }
    }

    /// What the package server says of a package in each catalog that a namespace can see.
    pub fn offers(&self, namespace: &str, package: &str, catalog: &Id) -> &'s [Offer] {
        let find = |namespace| self.cluster.packages().get(&Id::new(namespace, package)).found();
        // A list of all namespaces has each in that of its catalog.
        let listed = || if self.coverage.is_live() { None } else { find(&catalog.namespace) };
        find(namespace).or_else(listed).map_or(&[], |package| &package.offers)
    }

    /// What its catalog has of its package.
    pub fn offer(&self, install: &Subscribed) -> Option<&'s Offer> {
        let (subscription, namespace) = (install.subscription, &install.id().namespace);
        let offers = self.offers(namespace, &subscription.package, &subscription.catalog);
        offers.iter().find(|offer| offer.is_from(&subscription.catalog))
    }

    pub fn catalog_operator_logs(&self, catalog_namespace: &str) -> Step {
        let Id { namespace, name } = self.olm.deployment(CATALOG_OPERATOR, catalog_namespace);
        choice::run(Command::kubectl(&namespace, &format!("logs deployment/{name} --tail=100")))
    }

    pub fn has_lasted(&self, since: Option<SystemTime>, span: Duration) -> bool {
        self.coverage.min_age(since) >= span
    }

    /// For a state in which a healthy install spends so little time that no dump would catch it.
    pub fn may_have_lasted(&self, since: Option<SystemTime>, span: Duration) -> bool {
        self.coverage.max_age(since) >= span
    }
}
