//! One thing that the cluster says about an attempt.

use crate::base::clock;
use crate::cluster::objects::{Event, Reason};
use crate::olm::last_failure::LastFailure;

/// What the tools print on their way, whether or not they fail.
const NOISE: [&str; 8] = [
    "warning: ",
    "debug: ",
    "skipping ",
    "prevent panic",
    "&{",
    "Usage:",
    "Flags:",
    "Global Flags:",
];

/// Why a kubelet refuses or ends a pod, beside `OutOf` and a resource.
const DISRUPTIONS: [&str; 8] = [
    "Evicted",
    "NodeAffinity",
    "NodeLost",
    "NodeShutdown",
    "Preempting",
    "Shutdown",
    "Terminated",
    "UnexpectedAdmissionError",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Status,
    TerminationMessage,
    Log,
    Event,
    Node,
    Annotation,
}

pub struct Clue<'s> {
    pub origin: Origin,
    pub container: Option<&'s str>,
    pub exit_code: Option<i64>,
    /// Such as `ErrImagePull`.
    pub reason: &'s str,
    pub text: &'s str,
    lower_case: String,
}

impl<'s> Clue<'s> {
    pub fn new(origin: Origin, reason: &'s Reason) -> Self {
        Self::from_text(origin, &reason.code, &reason.message)
    }

    pub fn from_text(origin: Origin, reason: &'s str, text: &'s str) -> Self {
        let lower_case = text.to_lowercase();
        Self { origin, container: None, exit_code: None, reason, text, lower_case }
    }

    pub fn from_event(event: &'s Event) -> Self {
        Self { container: event.container.as_deref(), ..Self::new(Origin::Event, &event.reason) }
    }

    pub fn from_record(failure: &'s LastFailure) -> Self {
        let clue = Self::from_text(Origin::Annotation, "", &failure.message);
        clue.about("extract", Some(failure.exit_code))
    }

    pub fn about(self, container: &'s str, exit_code: Option<i64>) -> Self {
        Self { container: Some(container), exit_code, ..self }
    }

    pub fn with_text(&self, origin: Origin, text: &'s str) -> Self {
        Self { origin, text, lower_case: text.to_lowercase(), ..*self }
    }

    /// A clue for each line of a program's output, from the last.
    pub fn lines(&self, origin: Origin, output: &'s str) -> impl Iterator<Item = Self> {
        let lines = output.lines().rev().map(|line| match line.split_once(' ') {
            Some((first, rest)) if clock::parse(first).is_some() => rest,
            _ => line,
        });
        let is_telling = |line: &&str| {
            line.starts_with(|first: char| !first.is_whitespace())
                && !line.contains(" level=info ")
                && !NOISE.iter().any(|start| line.starts_with(start))
        };
        lines.filter(is_telling).map(move |line| self.with_text(origin, line))
    }

    /// Whether it holds any of these phrases, which are in lower case.
    pub fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.lower_case.contains(phrase))
    }

    pub fn text_after(&self, phrase: &str) -> Option<&'s str> {
        self.text.split_once(phrase).map(|(_, rest)| rest)
    }

    pub fn is(&self, reasons: &[&str]) -> bool {
        reasons.contains(&self.reason)
    }

    pub fn is_disruption(&self) -> bool {
        self.container.is_none()
            && (self.is(&DISRUPTIONS) || self.reason.starts_with("OutOf"))
            && !self.is_about_own_storage()
    }

    /// The kubelet's three ways to say that a pod has passed a limit of its own.
    pub fn is_about_own_storage(&self) -> bool {
        self.is(&["Evicted"])
            && self.mentions(&[
                "usage exceeds the total limit",
                "exceeded its local ephemeral storage limit",
                "usage of emptydir volume",
            ])
    }

    /// Whether a container's program wrote it.
    pub fn is_output(&self) -> bool {
        matches!(self.origin, Origin::TerminationMessage | Origin::Log | Origin::Annotation)
    }

    pub fn is_output_of(&self, container: &str) -> bool {
        self.is_output() && self.container == Some(container)
    }
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::TerminationMessage => "termination message",
            Self::Log => "log",
            Self::Event => "event",
            Self::Node => "node status",
            Self::Annotation => "annotation",
        }
    }
}
