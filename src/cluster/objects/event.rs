//! An event about a part of an install, in either of the two APIs.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Id, Reason, is_hashed};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum About {
    Job,
    Pod,
    ReplicaSet,
    Namespace,
}

#[derive(Debug)]
pub struct Event {
    pub id: Id,
    pub about: Id,
    pub about_uid: Option<String>,
    pub kind: About,
    pub container: Option<String>,
    pub reason: Reason,
    pub is_warning: bool,
    pub node: Option<String>,
    pub count: u64,
    pub last_seen: Option<SystemTime>,
}

impl Event {
    /// `None` where it cannot be about an install.
    pub fn of(event: &Json) -> Option<Self> {
        let about = event.get("involvedObject").or_else(|| event.get("regarding"))?;
        let first = |pointers: &[&str]| pointers.iter().find_map(|it| event.optional(it));
        let is_warning = event["type"] == "Warning";
        let is_probe = event["reason"] == "Killing"
            && first(&["/message", "/note"]).is_some_and(|it| it.contains(" probe"));
        let kind = match (about.str("/kind"), event.str("/reason")) {
            ("Job", _) => About::Job,
            ("Pod", _) if is_warning || is_probe || is_hashed(about.str("/name")) => About::Pod,
            ("ReplicaSet", "FailedCreate") => About::ReplicaSet,
            ("Namespace", "ResolutionFailed") => About::Namespace,
            _ => return None,
        };
        let counts = ["/series/count", "/count", "/deprecatedCount"];
        let container = about.str("/fieldPath").split(['{', '}']).nth(1);
        Some(Self {
            id: Id::of(event),
            about: match kind {
                About::Namespace => Id::new(about.str("/name"), ""),
                _ => Id { name: about.text("/name"), ..Id::of(event) },
            },
            about_uid: about.optional("/uid"),
            kind,
            container: container.map(str::to_owned),
            reason: Reason {
                code: event.text("/reason"),
                message: first(&["/message", "/note"]).unwrap_or_default(),
            },
            is_warning,
            node: first(&["/source/host", "/deprecatedSource/host"]),
            count: counts.iter().filter_map(|it| event.at(it).as_u64()).max().unwrap_or(1),
            last_seen: Self::time_of(event),
        })
    }

    pub fn time_of(event: &Json) -> Option<SystemTime> {
        let times = [
            "/series/lastObservedTime",
            "/lastTimestamp",
            "/deprecatedLastTimestamp",
            "/eventTime",
            "/metadata/creationTimestamp",
        ];
        times.iter().find_map(|it| event.time(it))
    }

    pub fn is_about_job(&self) -> bool {
        self.kind == About::Job
    }

    pub fn is(&self, reasons: &[&str]) -> bool {
        reasons.contains(&self.reason.code.as_str())
    }
}
