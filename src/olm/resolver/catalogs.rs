//! The catalogs in which a namespace's dependencies are looked for.

use std::cell::Cell;

use super::{Candidate, Obstacle, Offer};
use crate::olm::catalog::{Catalog, Package, Requirement};

pub struct Catalogs<'c> {
    pub visible: Vec<usize>,
    pub read: &'c dyn Fn(usize) -> Option<&'c Catalog>,
    /// Those that are left for all searches of a namespace.
    pub steps: Cell<usize>,
}

impl<'c> Catalogs<'c> {
    pub fn spend(&self, steps: usize) -> Result<(), Obstacle<'c>> {
        self.steps.set(self.steps.get().checked_sub(steps).ok_or(Obstacle::PastLimit)?);
        Ok(())
    }

    pub fn compare(
        &self,
        Candidate { package, bundle, .. }: Candidate,
        requirement: &Requirement,
    ) -> Result<Option<bool>, Obstacle<'c>> {
        self.spend(bundle.cost(requirement))?;
        Ok(bundle.meets(requirement, package))
    }

    /// The bundles of each package that may meet it, default channels first. `None` if the catalog
    /// cannot be read.
    pub fn offered(
        &self,
        number: usize,
        requirement: &Requirement,
    ) -> Result<Option<Vec<Candidate<'c>>>, Obstacle<'c>> {
        let Some(catalog) = (self.read)(number) else { return Ok(None) };
        let (mut preferred, mut rest) = (Vec::new(), Vec::new());
        for package in &catalog.packages {
            if !self.may_meet(number, package, requirement)? {
                continue;
            }
            for Offer { candidate, .. } in Offer::of_classic(number, package, None) {
                if candidate.channel == package.default_channel {
                    preferred.push(candidate);
                } else {
                    rest.push(candidate);
                }
            }
        }
        preferred.append(&mut rest);
        Ok(Some(preferred))
    }

    fn may_meet(
        &self,
        catalog: usize,
        package: &Package,
        requirement: &Requirement,
    ) -> Result<bool, Obstacle<'c>> {
        self.spend(1)?;
        if matches!(requirement, Requirement::Package { name, .. } if *name != package.name) {
            return Ok(false);
        }
        for bundle in &package.bundles {
            if self.compare(Candidate::new(catalog, package, "", bundle), requirement)?
                == Some(true)
            {
                self.spend(package.bundles.len() * package.channels.len())?;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
