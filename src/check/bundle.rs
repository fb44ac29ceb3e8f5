//! Checks one bundle, and keeps what the rules of its package need.

use std::rc::Rc;

use super::findings::Findings;
use super::judge::Judge;
use super::rules::bundle::size::Size;
use super::rules::bundle::{Checked, unpacking};
use super::rules::package::{Declared, Member};
use super::verdict::{OnV1, Verdict};
use super::{Abort, Checker};
use crate::base::limits;
use crate::image::source::Opened;
use crate::olm::outline::Outline;
use crate::olm::target::{Olm, Target};
use crate::report::codes::check as codes;

/// How a bundle came to be checked.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// The user named it, and not only a folder above it.
    Named,
    Found,
    /// In a catalog, which may be for a release of its own.
    Embedded(Target),
}

/// What is left of a bundle once it has been checked.
pub(super) struct Examined {
    pub size: Option<Size>,
    pub outline: Rc<Outline>,
    pub judge: Judge,
}

impl Checker {
    pub(super) fn check_bundle(
        &mut self,
        name: &str,
        source: &Opened,
        role: Role,
    ) -> Result<Examined, Abort> {
        let mut findings = Findings::new(limits::MAX_FINDINGS_IN_A_BUNDLE);
        let (bundle, unpacks) = unpacking::survey(source, &mut findings).map_err(Abort::Source)?;
        let mut checked = bundle.as_ref().map(|bundle| Checked::new(source, bundle, &self.options));
        let mut size = None;
        if let Some(checked) = &mut checked {
            size = checked.check(&mut self.cache, &mut findings)?;
        }
        if let Some(failure) = source.tree.failure() {
            return Err(Abort::Source(failure));
        }
        let (shown, mut verdict) = (self.shown_in(source), Verdict::new(name.to_owned()));
        let named = bundle.as_ref().and_then(|bundle| bundle.annotations.openshift_releases());
        let target = match &role {
            Role::Named | Role::Found => &self.options.target,
            Role::Embedded(target) => target,
        };
        let (judge, mut findings) = (Judge::new(target, target.olm, named), findings.into_list());
        if source.is_embedded {
            // `opm` has rendered it already, and validates the blob in its place.
            findings.retain(|own| ![codes::OPM_REFUSES, codes::LOOSE_VERSION].contains(&own.code));
        }
        let mut outline = Rc::default();
        if let Some(checked) = &checked {
            let is_complete = checked.is_complete();
            outline = Rc::new(Outline::new(&checked.contents, target.olm, is_complete, &shown));
            verdict.describe(checked);
        }
        if let (Some(checked), Role::Named | Role::Found) = (&checked, role) {
            let can_be_mended = matches!(role, Role::Named);
            let (outline, source) = (Rc::clone(&outline), name.to_owned());
            let member =
                Member { name: outline.name.clone(), source, outline, judge, can_be_mended };
            self.folders.add(Declared::new(member, checked, &shown));
            if self.options.compares_v1 {
                let on_v1 = Judge::new(&self.options.target, Olm::V1, named);
                verdict.olm_v1 = Some(OnV1::new(on_v1, judge.releases, &findings));
            }
        }
        verdict.judged_for(judge.releases);
        for mut finding in findings.into_iter().filter_map(|finding| judge.grade(finding)) {
            finding.file = finding.file.map(|file| shown(file.as_ref()).display().to_string());
            self.findings.push(finding.in_bundle(name));
        }
        self.verdicts.push(verdict);
        Ok(Examined { size: size.filter(|_| unpacks), outline, judge })
    }
}
