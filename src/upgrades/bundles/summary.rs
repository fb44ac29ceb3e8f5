//! The verdict on two bundles and their changes, as JSON and as text.

use serde::Serialize;

use super::change::Change;
use super::profile::Profile;
use super::text;
use crate::base::text::shortened;
use crate::check::Finding;
use crate::olm::names::NameForm;
use crate::olm::target::{KubeVersion, Olm, OpenShiftVersion, Releases, Unpacker};
use crate::report::Describe;
use crate::report::codes::{Code, Severity, check, upgrades};

#[derive(Serialize)]
pub struct Summary {
    pub old: Identity,
    pub new: Identity,
    /// The field of the new bundle that declares the upgrade.
    pub edge: Option<&'static str>,
    pub verdict: Verdict,
    pub olm: Olm,
    /// These two are of the newest release that it was judged for.
    pub kube_version: KubeVersion,
    pub openshift_version: Option<OpenShiftVersion>,
    pub unpacker: Unpacker,
    pub not_judged: Vec<&'static str>,
    pub changes: Vec<Change>,
    #[serde(skip)]
    pub releases: Releases,
    #[serde(skip)]
    pub is_verbose: bool,
}

/// What is not known is `None`.
#[derive(Serialize)]
pub struct Identity {
    /// As the user named it.
    bundle: String,
    pub package: Option<String>,
    /// That of its ClusterServiceVersion.
    name: Option<String>,
    pub version: Option<String>,
}

/// It follows from all findings, so `--ignore` changes the exit code and not the prediction.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Works,
    Risky,
    LosesData,
    Fails,
    NotAnUpgrade,
    Unknown,
}

impl Identity {
    pub fn new(bundle: &str, Profile { package, csv, .. }: &Profile) -> Self {
        let known = |text: &str| {
            (!text.is_empty()).then(|| shortened(text, NameForm::Subdomain.max_bytes()).into())
        };
        Self {
            bundle: bundle.to_owned(),
            package: known(package),
            name: known(&csv.name),
            version: csv.version.as_deref().and_then(known),
        }
    }

    fn shown(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.bundle)
    }
}

impl Verdict {
    pub fn of(findings: &[Finding]) -> Self {
        let has = |code: Code| findings.iter().any(|finding| finding.code == code);
        let mut errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
        if has(check::UNREADABLE) || has(check::PAST_LIMIT) {
            Self::Unknown
        } else if errors.clone().any(|error| error.code != upgrades::UPGRADE_DROPS_CRD) {
            Self::Fails
        } else if errors.next().is_some() {
            Self::LosesData
        } else if has(upgrades::NOT_AN_UPGRADE) {
            Self::NotAnUpgrade
        } else if findings.iter().any(|finding| finding.severity == Severity::Warning) {
            Self::Risky
        } else {
            Self::Works
        }
    }
}

impl Describe for Summary {
    fn lines(&self) -> Vec<String> {
        let (old, new) = (self.old.shown(), self.new.shown());
        if !self.changes.is_empty() {
            let mut lines = vec![format!("From {old} to {new}:")];
            lines.extend(text::lines(&self.changes, true, self.is_verbose));
            return lines;
        }
        if self.verdict == Verdict::Unknown {
            return Vec::new();
        }
        vec![format!(
            "From {old} to {new}, nothing changes in rights, CRDs, images, webhooks, dependencies \
             or install modes."
        )]
    }

    fn last_line(&self, counts: Option<String>) -> Option<String> {
        let olm = if self.olm == Olm::V1 { "OLM v1" } else { "classic OLM" };
        let target = format!("{} with {olm}", self.releases);
        let mut line = match self.verdict {
            Verdict::Works => format!("The upgrade should work on {target}"),
            Verdict::Risky => format!("The upgrade may work on {target}, but see the warnings"),
            Verdict::LosesData => format!("The upgrade would delete data on {target}"),
            Verdict::Fails => format!("The upgrade would fail on {target}"),
            Verdict::NotAnUpgrade => format!("This is no upgrade; it was compared for {target}"),
            Verdict::Unknown => format!("The upgrade could not be judged for {target}"),
        };
        line.extend(counts.map(|counts| format!(": {counts}")));
        if !self.not_judged.is_empty() && self.verdict != Verdict::Unknown {
            line += &format!(". Not judged: {}", self.not_judged.join(", "));
        }
        Some(line + ".")
    }
}
