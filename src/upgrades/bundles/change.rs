//! One thing that an upgrade changes, for whoever approves it.

use serde::Serialize;

/// The text has a line for each topic and action, such as "Fields added: SUBJECT (DETAIL), …".
#[derive(Debug, Serialize)]
pub struct Change {
    pub topic: Topic,
    pub action: Action,
    /// Short, as several share a line: `cats.a.io`, `Cat v2` or `Cat v1 spec.size`.
    pub subject: String,
    pub detail: Option<String>,
}

/// In the order in which they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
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
    Dependency,
    InstallMode,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Added,
    Changed,
    Removed,
}

impl Change {
    pub fn new(topic: Topic, action: Action, subject: String) -> Self {
        Self { topic, action, subject, detail: None }
    }

    pub fn with_detail(self, detail: String) -> Self {
        Self { detail: Some(detail), ..self }
    }
}
