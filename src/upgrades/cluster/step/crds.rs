//! The CRDs that a step touches, as the cluster has them, and their custom resources.

use crate::base::failure::{Exit, Failure};
use crate::base::text::{counted, listed};
use crate::check;
use crate::cluster::objects::{Id, InstalledCrd};
use crate::cluster::{Definition, Unread};
use crate::olm::crd::Crd;
use crate::olm::crd::validate::Validator;
use crate::olm::outline::Outline;
use crate::olm::shown::brief;
use crate::olm::stored_versions::StoredVersions;
use crate::olm::target::Olm;
use crate::report::codes::{Severity, check as check_codes, upgrades as codes};
use crate::upgrades::bundles::EXISTING_RESOURCES;
use crate::upgrades::cluster::install::{Install, Owner};
use crate::upgrades::cluster::judgement::Judgement;
use crate::upgrades::cluster::survey::Survey;

const RESOURCES_SHOWN: usize = 3;
/// The API server itself refuses a change to these, with or without a preflight.
const GUARDED_FIELDS: [&str; 2] = ["spec.versions", "spec.scope"];

pub struct Crds {
    pub installed: Vec<InstalledCrd>,
}

impl Crds {
    /// Puts those of the cluster into `old`. If that `is_unknown`, it has none of its own.
    pub fn read(
        survey: &Survey,
        install: &Install,
        old: &mut Outline,
        new: &Outline,
        is_unknown: bool,
        judgement: &mut Judgement,
    ) -> Result<Self, Failure> {
        let mut owned = Vec::from_iter(old.crds.iter().map(|(_, crd)| crd.name.clone()));
        if is_unknown {
            owned = names_on_cluster(survey, install).map_err(cannot_compare)?;
        }
        let added = new.crds.iter().map(|(_, crd)| &crd.name).filter(|name| !owned.contains(name));
        let mut all = Vec::new();
        for name in owned.iter().chain(added) {
            let is_needed = is_unknown && owned.contains(name);
            match survey.details.crd(name) {
                Ok(Some(Definition { installed, whole })) => {
                    match whole {
                        Some(crd) => old.set_crd(crd),
                        None if is_needed => {
                            return Err(cannot_compare(Unread("the dump has no schemas".into())));
                        }
                        None => {}
                    }
                    all.push(installed);
                }
                Ok(None) => old.crds.retain(|(_, crd)| crd.name != *name),
                Err(unread) if is_needed => return Err(cannot_compare(unread)),
                Err(_) => judgement.leave_out("the cluster's own CRDs and their stored versions"),
            }
        }
        Ok(Self { installed: all })
    }

    pub fn stored_versions<'o>(&'o self, old: &'o Outline) -> StoredVersions<'o> {
        let mut stored = StoredVersions::new(old);
        stored.seen.extend(self.installed.iter().map(|crd| (&*crd.name, &*crd.stored_versions)));
        stored
    }

    /// Such a finding says what the admin can do.
    pub fn is_about_stored_versions(&self, finding: &check::Finding) -> bool {
        [check_codes::UPGRADE_DROPS_VERSION, codes::CRD_UPGRADE_REFUSED].contains(&finding.code)
            && finding.facts.field.as_deref() == Some("spec.versions")
            && self.installed.iter().any(|crd| finding.message.contains(&crd.name))
    }

    /// Settles those of `findings` that only say what may happen to resources.
    pub fn judge_resources(
        &self,
        survey: &Survey,
        install: &Install,
        [old, new]: [&Outline; 2],
        findings: &mut Vec<check::Finding>,
        judgement: &mut Judgement,
    ) {
        let skips_preflight = matches!(install.owner, Owner::Extension(own) if own.skips_preflight);
        if skips_preflight {
            findings.retain(|own| {
                let is_guarded =
                    GUARDED_FIELDS.contains(&own.facts.field.as_deref().unwrap_or_default());
                is_guarded
                    || ![codes::CRD_UPGRADE_REFUSED, codes::CRD_NOT_COMPARED].contains(&own.code)
            });
        }
        for (_, before) in &old.crds {
            let Some((file, after)) = new.crds.iter().find(|(_, own)| own.name == before.name)
            else {
                count_dropped(survey, before, findings);
                continue;
            };
            // Classic OLM trusts a webhook to mend what does not fit.
            let is_validated = install.olm() == Olm::Classic && !after.has_conversion_webhook;
            if (is_validated || skips_preflight)
                && validate(survey, before, after, is_validated, judgement)
            {
                let file = file.to_string_lossy();
                findings.retain(|own| {
                    own.code != codes::UPGRADE_TIGHTENS_SCHEMA || own.file.as_deref() != Some(&file)
                });
            }
        }
    }
}

pub fn names_on_cluster(survey: &Survey, install: &Install) -> Result<Vec<String>, Unread> {
    if let Owner::Extension(_) = install.owner {
        return survey.details.crds_of(&install.id.name);
    }
    let mut names = Vec::new();
    for api in install.csv.iter().flat_map(|csv| &csv.apis) {
        if api.is_crd && !names.contains(&api.name) {
            names.push(api.name.clone());
        }
    }
    Ok(names)
}

fn cannot_compare(Unread(why): Unread) -> Failure {
    let cause = format!("neither the bundle that runs nor its CRDs could be read: {why}");
    Failure::new(Exit::Api, cause, "ask for the right to read CRDs, or add them to the dump")
}

/// Returns whether that settles it: a resource is refused, or all are known to fit.
fn validate(
    survey: &Survey,
    old: &Crd,
    new: &Crd,
    is_fatal: bool,
    judgement: &mut Judgement,
) -> bool {
    let (mut validator, mut refused, mut count, mut has_all) =
        (Validator::default(), Vec::new(), 0, new.is_complete);
    for version in new.versions.iter().filter(|version| version.is_served) {
        let Some(before) = old.version(&version.name).filter(|own| own.is_served) else { continue };
        let listed = survey.details.resources(old, &version.name, &mut |resource| {
            if let Err(rule) = validator.validate(resource, &version.schema, Some(&before.schema)) {
                count += 1;
                if refused.len() < RESOURCES_SHOWN {
                    refused.push(format!("{} ({rule})", Id::from_metadata(resource)));
                }
            }
        });
        if let Err(Unread(why)) = listed {
            has_all = false;
            if is_fatal && why.contains("conversion webhook") {
                let message = format!(
                    "OLM has to list the resources of {}, which fails: {}",
                    new.name,
                    brief(&why)
                );
                judgement.findings.push(
                    codes::UPGRADE_REFUSES_RESOURCES.finding(message, "restore that webhook first"),
                );
                return true;
            }
        }
        if count > 0 {
            break;
        }
    }
    if count > 0 {
        let more = match count - refused.len() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        let (resources, names) =
            (counted(count, "existing resource"), listed(refused, RESOURCES_SHOWN));
        let message = format!("the new schema of {} refuses {resources}: {names}{more}", new.name);
        let finding =
            codes::UPGRADE_REFUSES_RESOURCES.finding(message, "correct each before the upgrade");
        judgement.findings.push(finding.with_severity(if is_fatal {
            Severity::Error
        } else {
            Severity::Warning
        }));
        return true;
    }
    if !has_all {
        judgement.leave_out(EXISTING_RESOURCES);
    } else if validator.has_guessed {
        judgement.leave_out("new formats and some patterns in schemas");
    }
    has_all && !validator.has_guessed
}

/// A CRD with no resources takes no data along.
fn count_dropped(survey: &Survey, crd: &Crd, findings: &mut [check::Finding]) {
    let field = format!("spec.customresourcedefinitions.owned[{}]", crd.name);
    let is_own = |own: &&mut check::Finding| {
        own.code == codes::UPGRADE_DROPS_CRD && own.facts.field.as_ref() == Some(&field)
    };
    let Some(finding) = findings.iter_mut().find(is_own) else { return };
    let Some(version) = crd.versions.iter().find(|version| version.is_served) else { return };
    let mut count = 0;
    if survey.details.resources(crd, &version.name, &mut |_| count += 1).is_ok() {
        finding.message += &format!("; this cluster has {}", counted(count, "such resource"));
        if count == 0 {
            finding.severity = finding.severity.max(Severity::Warning);
        }
    }
}
