//! One thing that an upgrade changes, for whoever approves it.

use serde::{Deserialize, Serialize};

/// The text has a line for each topic and action, such as "Fields added: SUBJECT (DETAIL), …".
/// `--save` stores it as it is, so its fields keep their names.
#[derive(Debug, Serialize, Deserialize)]
pub struct Change {
    pub topic: Topic,
    pub action: Action,
    /// Short, as several share a line: `cats.a.io`, `Cat v2` or `Cat v1 spec.size`.
    pub subject: String,
    pub detail: Option<String>,
    /// Of a right that is gained.
    pub risk: Option<Risk>,
    /// The values in full, such as an image's digests, where `detail` has them in short.
    pub old: Vec<String>,
    pub new: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Right,
    Crd,
    /// Of a CRD.
    Version,
    /// Of a CRD's schema.
    Field,
    Image,
    Webhook,
    ApiService,
    Dependency,
    InstallMode,
}

impl Topic {
    /// In the order in which they are shown.
    pub const ALL: [Self; 9] = [
        Self::Right,
        Self::Crd,
        Self::Version,
        Self::Field,
        Self::Image,
        Self::Webhook,
        Self::ApiService,
        Self::Dependency,
        Self::InstallMode,
    ];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Added,
    Changed,
    Removed,
}

/// The gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Risk {
    /// All resources of the core group, or of all groups.
    Everything,
    Escalation,
    Secrets,
    /// A role whose rules are not in the bundle.
    Unseen,
    /// Any other.
    Wildcard,
}

impl Risk {
    pub const ALL: [Self; 5] =
        [Self::Everything, Self::Escalation, Self::Secrets, Self::Unseen, Self::Wildcard];
}

/// A bundle has too many of these to compare.
#[derive(Debug)]
pub struct PastLimit(pub &'static str);

impl Change {
    pub fn new(topic: Topic, action: Action, subject: String) -> Self {
        Self { topic, action, subject, detail: None, risk: None, old: Vec::new(), new: Vec::new() }
    }

    pub fn gains_a_right(&self) -> bool {
        self.topic == Topic::Right && self.action == Action::Added
    }

    pub fn with_detail(self, detail: String) -> Self {
        Self { detail: Some(detail), ..self }
    }
}
