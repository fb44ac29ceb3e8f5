//! Judges the upgrade between two bundles that the user named, whether or not an edge joins them.

use std::rc::Rc;

use super::judge::Judge;
use super::rules::bundle::size::Size;
use super::rules::upgrade::{self, Upgrade};
use super::{Checker, Report};
use crate::base::failure::Failure;
use crate::image::source::Opened;
use crate::olm::outline::Outline;
use crate::olm::stored_versions::StoredVersions;

/// What is left of a bundle once it has been checked.
pub(super) struct Examined {
    pub size: Option<Size>,
    pub outline: Rc<Outline>,
    pub judge: Judge,
}

impl Checker {
    /// The old bundle comes first.
    pub fn pair(mut self, [old, new]: [(&str, &Opened); 2]) -> Result<Report, Failure> {
        let (new_name, _) = new;
        let old = self.examine(old)?.outline;
        if old.is_complete {
            self.findings.clear();
        }
        let Examined { outline: new, judge, .. } = self.examine(new)?;
        let upgrade = Upgrade {
            old: &old,
            new: &new,
            stored: &StoredVersions::new(&old),
            knows_history: false,
            olm: judge.olm,
            releases: judge.releases,
        };
        let held = upgrade::check(&upgrade).into_iter().filter_map(|finding| judge.grade(finding));
        self.findings.extend(held.map(|finding| finding.in_bundle(new_name)));
        Ok(self.into_report(None))
    }

    fn examine(&mut self, (name, source): (&str, &Opened)) -> Result<Examined, Failure> {
        Ok(self.check_bundle(name, source)?)
    }
}
