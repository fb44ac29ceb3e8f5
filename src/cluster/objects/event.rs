//! An event about a part of an install, in either of the two APIs.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Holder, Id, Reason, is_hashed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum About {
    Job,
    Pod,
    ReplicaSet,
    Namespace,
}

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

/// By what they are about, and then by their own name.
#[derive(Default)]
pub struct Events(BTreeMap<(Id, String), Event>);

impl Holder for Events {
    fn keep(&mut self, id: Id, event: &Json) -> bool {
        let Some(event) = Event::from_json(event) else { return false };
        self.0.insert((event.about.clone(), id.name), event);
        true
    }
}

impl Events {
    pub fn all(&self) -> impl Iterator<Item = &Event> {
        self.0.values()
    }

    /// Those about what has this name, or a name that starts with it.
    pub fn about(&self, prefix: Id) -> impl Iterator<Item = &Event> {
        let events = self.0.range((prefix.clone(), String::new())..).map(|(_, event)| event);
        events.take_while(move |event| event.about.starts_with(&prefix))
    }

    pub fn about_pod(&self, pod: &Id) -> impl Iterator<Item = &Event> {
        self.about(pod.clone()).filter(|event| event.kind == About::Pod && event.about == *pod)
    }
}

impl Event {
    /// `None` where it cannot be about an install.
    fn from_json(event: &Json) -> Option<Self> {
        let about = event.get("involvedObject").or_else(|| event.get("regarding"))?;
        let first = |pointers: &[&str]| pointers.iter().find_map(|pointer| event.optional(pointer));
        let is_warning = event["type"] == "Warning";
        let message = || first(&["/message", "/note"]).unwrap_or_default();
        let is_probe = event["reason"] == "Killing" && message().contains(" probe");
        let kind = match (about.str("/kind"), event.str("/reason")) {
            ("Job", _) => About::Job,
            ("Pod", _) if is_warning || is_probe || is_hashed(about.str("/name")) => About::Pod,
            ("ReplicaSet", "FailedCreate") => About::ReplicaSet,
            ("Namespace", "ResolutionFailed") => About::Namespace,
            _ => return None,
        };
        let counts = ["/series/count", "/count", "/deprecatedCount"].map(|count| event.at(count));
        let container = about.str("/fieldPath").split(['{', '}']).nth(1);
        Some(Self {
            id: Id::from_metadata(event),
            about: match kind {
                About::Namespace => Id::new(about.str("/name"), ""),
                _ => Id { name: about.text("/name"), ..Id::from_metadata(event) },
            },
            about_uid: about.optional("/uid"),
            kind,
            container: container.map(str::to_owned),
            reason: Reason { code: event.text("/reason"), message: message() },
            is_warning,
            node: first(&["/source/host", "/deprecatedSource/host"]),
            count: counts.into_iter().filter_map(Json::as_u64).max().unwrap_or(1),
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
        times.iter().find_map(|pointer| event.time(pointer))
    }

    pub fn is_about_job(&self) -> bool {
        self.kind == About::Job
    }

    pub fn is(&self, reasons: &[&str]) -> bool {
        reasons.contains(&self.reason.code.as_str())
    }
}
