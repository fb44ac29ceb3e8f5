//! The installs of one namespace, which OLM resolves, unpacks and plans as one.

use std::collections::BTreeMap;

use super::verdicts::Verdicts;
use crate::cluster::objects::{Id, InstalledCsv, OperatorGroup};
use crate::cluster::within;
use crate::doctor::context::Context;
use crate::doctor::finding::Stage;
use crate::doctor::install::Install;

pub struct Namespace<'s> {
    pub context: &'s Context<'s>,
    pub name: &'s str,
    pub installs: &'s [Install<'s>],
}

impl<'s> Namespace<'s> {
    /// Each that has a Subscription or a CSV.
    pub fn chosen(context: &'s Context) -> Vec<Self> {
        let snapshot = context.snapshot;
        let with_csvs = snapshot.csvs.keys().map(|id| (id.namespace.as_str(), &[][..]));
        let groups =
            context.installs.chunk_by(|one, other| one.id().namespace == other.id().namespace);
        let all = BTreeMap::from_iter(
            with_csvs.chain(groups.map(|it| (it[0].id().namespace.as_str(), it))),
        );
        let chosen =
            all.into_iter().filter(|(name, _)| snapshot.coverage.choice.has_namespace(name));
        chosen.map(|(name, installs)| Self { context, name, installs }).collect()
    }

    pub fn id(&self, name: &str) -> Id {
        Id::new(self.name, name)
    }

    pub fn csvs(&self) -> impl Iterator<Item = &'s InstalledCsv> + use<'s> {
        within(&self.context.snapshot.csvs, self.name, "")
    }

    pub fn csv(&self, name: &str) -> Option<&'s InstalledCsv> {
        self.context.snapshot.csvs.get(&self.id(name))
    }

    pub fn groups(&self) -> Vec<&'s OperatorGroup> {
        within(&self.context.snapshot.groups, self.name, "").collect()
    }

    /// The commands that wake OLM, after a step of the admin's.
    pub fn then_wake(&self) -> Vec<String> {
        self.context.kubectl.then_wake(self.installs.first().map(Install::id))
    }

    /// OLM makes no plan for a namespace while it cannot make one for all that is in it.
    pub fn share_blame(&self, verdicts: &mut Verdicts) {
        let holds_up_all = |install: &Install| {
            let place = verdicts.place_of(install.id())?;
            let stage = verdicts.findings[place].facts.stage;
            (stage < Stage::Plan && (install.is_installed() || install.has_no_plan_yet()))
                .then_some(place)
        };
        let Some(place) = self.installs.iter().find_map(holds_up_all) else { return };
        for install in self.installs.iter().filter(|it| it.has_no_plan_yet()) {
            if verdicts.is_unexplained(install) {
                verdicts.hold_up(install.id(), place);
            }
        }
    }
}
