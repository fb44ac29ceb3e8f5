//! What comes of reading a bundle and the cluster's resources. A saved dump has this in place of
//! both, either of which may hold secrets.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::bundles;
use super::forecast::{Facts, Finding, named};
use super::survey::Survey;
use crate::base::failure::Failure;
use crate::check;
use crate::cluster::objects::Fields;
use crate::image::oci::Digest;
use crate::olm::resolver::Candidate;
use crate::report::codes::{Code, Severity, check as check_codes, doctor};
use crate::upgrades::bundles::Change;

/// Among what is not judged, where either bundle of a step could not be read.
pub const GAINED_RIGHTS: &str = "the rights that a version gains";
const NOTE: &str = "Judgement";

#[derive(Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    pub changes: Vec<Change>,
    pub not_judged: Vec<String>,
}

impl Judgement {
    /// With the `bundle`, `question` names all that the answer depends on.
    pub fn of(
        survey: &Survey,
        question: &str,
        bundle: Candidate,
        judge: &dyn Fn() -> Result<Self, Failure>,
    ) -> Self {
        let digest = |bytes: &[u8]| Digest::sha256(bytes).to_string();
        let name =
            digest(format!("{question} {} {}", bundle.bundle.name, bundle.bundle.image).as_bytes());
        let saved = survey.details.note(NOTE, &name);
        let mut manifests = None;
        if saved.is_some() || survey.details.is_saving() {
            let embedded = bundles::embedded(survey, bundle);
            manifests = (!embedded.is_empty()).then(|| digest(&embedded.concat()));
        }
        let is_same =
            |saved: &Json| manifests.is_none() || saved.optional("/manifests") == manifests;
        let judgement =
            saved.filter(is_same).as_ref().and_then(Self::restore).unwrap_or_else(|| {
                (survey.options.show_status)(&format!("Reading {}", named(bundle)));
                let outcome = judge();
                (survey.options.show_status)("");
                outcome.unwrap_or_else(|failure| Self::unread(bundle, failure))
            });
        // Whoever opens the dump may be able to read what could not be read now.
        if !judgement.findings.iter().any(|finding| finding.code == doctor::NOT_SEEN) {
            let Self { findings, changes, not_judged } = &judgement;
            let note = json!({
                "manifests": manifests,
                "findings": findings,
                "changes": changes,
                "notJudged": not_judged,
            });
            survey.details.save_note(NOTE, &name, note);
        }
        judgement
    }

    fn unread(bundle: Candidate, Failure { cause, fix, .. }: Failure) -> Self {
        let message = format!("the bundle of {} could not be judged: {cause}", named(bundle));
        Self { findings: vec![doctor::NOT_SEEN.finding(message, fix)], ..Self::default() }
    }

    fn restore(note: &Json) -> Option<Self> {
        let mut findings = Vec::new();
        for saved in note["findings"].as_array()? {
            let severities = [Severity::Error, Severity::Warning, Severity::Note];
            findings.push(Finding {
                severity: severities.into_iter().find(|own| saved["severity"] == own.name())?,
                code: Code::from_name(saved.str("/code"))?,
                message: saved.text("/message"),
                fix: vec![saved.text("/fix")],
                file: saved.optional("/file"),
                line: saved["line"].as_u64().map(|line| line as usize),
                facts: Facts {
                    bundle: saved.optional("/bundle"),
                    field: saved.optional("/field"),
                    ..Facts::default()
                },
            });
        }
        let changes = Vec::deserialize(&note["changes"]).ok()?;
        Some(Self { findings, changes, not_judged: note.texts("/notJudged") })
    }

    /// Takes a finding of `check`. Its fix is for the bundle's author, unless it `is_for_admin`.
    pub fn adopt(&mut self, finding: check::Finding, is_for_admin: bool) {
        let check::Finding { severity, code, message, fix, file, line, facts } = finding;
        let fix =
            format!("{}{}", if is_for_admin { "" } else { "for its author: " }, fix.join("; "));
        let facts = Facts { bundle: Some(facts.bundle), field: facts.field, ..Facts::default() };
        self.findings.push(Finding { severity, code, message, fix: vec![fix], file, line, facts });
    }

    pub fn leave_out(&mut self, subject: &str) {
        if !self.not_judged.iter().any(|known| known == subject) {
            self.not_judged.push(subject.to_owned());
        }
    }
}

/// Whether it tells of cpb's failure to read something, and not of OLM's.
pub fn is_unread(finding: &Finding) -> bool {
    [doctor::NOT_SEEN, check_codes::UNREADABLE, check_codes::PAST_LIMIT].contains(&finding.code)
}

/// Whether an admin can mend it, by giving the cluster what the bundle needs.
pub fn is_about_the_cluster(code: Code) -> bool {
    [check_codes::MISSING_API, check_codes::V1_WEBHOOKS, check_codes::KUBE_TOO_OLD].contains(&code)
}
