//! Turns a trouble into a finding, with lines for people and fields for programs.

use std::fmt::Display;
use std::time::{Duration, SystemTime};

use serde_json::{Value as Json, json};

use super::kubectl::Kubectl;
use super::objects::{JobState, Subscription};
use super::retry;
use super::snapshot::Snapshot;
use super::table::distinct;
use super::trouble::{Evidence, Trouble};
use super::unpack::{Progress, Unpack};
use crate::clock;
use crate::finding::{Code, Finding};
use crate::text::{counted, listed};

/// Of each list, for people. Programs get all.
const SHOWN: usize = 5;

/// Builds a finding in which every field is present, so that programs need not ask.
pub struct Draft(Finding);

impl Draft {
    pub fn new(code: Code, message: impl Display, fix: Vec<String>) -> Self {
        let mut draft = Self(Finding { fix, ..code.finding(message, "") });
        for list in ["jobs", "subscriptions", "pods", "nodes"] {
            draft.field(list, json!([]));
        }
        for single in ["container", "image", "evidence", "networkPolicies"] {
            draft.field(single, Json::Null);
        }
        draft
    }

    pub fn subscriptions<'s>(&mut self, waiting: impl IntoIterator<Item = &'s Subscription>) {
        let names: Vec<_> = waiting.into_iter().map(|it| it.id.to_string()).collect();
        let names = distinct(names.iter().map(String::as_str));
        if !names.is_empty() {
            self.line("waiting", format_args!("Subscription {}", listed(&names, SHOWN)));
        }
        self.field("subscriptions", names.into());
    }

    pub fn container(&mut self, name: Option<&str>, image: Option<&str>) {
        if let Some(name) = name {
            self.line("container", format_args!("{name}{}", in_brackets(image)));
        }
        self.field("container", name.into());
        self.field("image", image.into());
    }

    pub fn pods(&mut self, pods: Vec<String>) {
        if !pods.is_empty() {
            self.line("pod", listed(&pods, 1));
        }
        self.field("pods", pods.into());
    }

    pub fn nodes(&mut self, names: &[&str], snapshot: &Snapshot) {
        for name in names.iter().take(SHOWN) {
            self.line("node", format_args!("{name}{}", in_brackets(snapshot.node(name))));
        }
        self.more(names.len(), "node");
        let describe = |&name| {
            let node = snapshot.node(name);
            json!({
                "name": name,
                "architecture": node.and_then(|node| node.architecture.as_deref()),
                "kernel": node.and_then(|node| node.kernel.as_deref()),
                "runtime": node.and_then(|node| node.runtime.as_deref()),
            })
        };
        self.field("nodes", names.iter().map(describe).collect());
    }

    pub fn evidence(&mut self, Evidence { source, object, text }: &Evidence) {
        self.line("evidence", format_args!("{source} of {object}:"));
        self.line("", text);
        self.field("evidence", json!({"source": source, "object": object, "text": text}));
    }

    pub fn finish(self) -> Finding {
        self.0
    }

    fn unpacks(&mut self, unpacks: &[&Unpack]) {
        for unpack in unpacks.iter().take(SHOWN) {
            let install = &unpack.install;
            match (install.package, install.csv) {
                (Some(package), csv) => {
                    self.line("operator", format_args!("{package}{}", in_brackets(csv)))
                }
                (None, csv) => self.line("operator", csv.unwrap_or("unknown")),
            }
            self.line("bundle", unpack.bundle_image().unwrap_or("unknown"));
            self.line(
                "job",
                format_args!("{}/{}, {}", unpack.namespace, unpack.job_name(), history(unpack)),
            );
        }
        self.more(unpacks.len(), "Job");
        self.field("jobs", unpacks.iter().map(|unpack| job_fields(unpack)).collect());
    }

    fn more(&mut self, count: usize, noun: &str) {
        if count > SHOWN {
            let more = counted(count - SHOWN, &format!("more {noun}"));
            self.line("", format_args!("and {more}, which -o json lists"));
        }
    }

    fn line(&mut self, label: &str, text: impl Display) {
        let colon = if label.is_empty() { "" } else { ":" };
        self.0.details.push(format!("{:11}{text}", format!("{label}{colon}")));
    }

    fn field(&mut self, name: &str, value: Json) {
        self.0.fields.insert(name.to_owned(), value);
    }
}

pub fn finding(trouble: &Trouble, snapshot: &Snapshot, kubectl: &Kubectl) -> Finding {
    let cause = &trouble.cause;
    let fix = [cause.fix.clone(), retry::steps(trouble, kubectl)].concat();
    let mut draft = Draft::new(cause.code, &cause.message, fix);
    draft.unpacks(&trouble.unpacks);
    draft.subscriptions(
        trouble.unpacks.iter().flat_map(|it| it.install.subscriptions.iter().copied()),
    );
    draft.pods(trouble.pods.iter().cloned().collect());
    draft.container(trouble.container.as_deref(), trouble.image.as_deref());
    draft.nodes(&trouble.nodes.iter().map(String::as_str).collect::<Vec<_>>(), snapshot);
    if let Some(policies) = &cause.policies {
        match listed(policies, policies.len()).as_str() {
            "" => draft.line("policies", "none that was seen selects the pod"),
            names => draft.line("policies", names),
        }
        draft.field("networkPolicies", policies.as_slice().into());
    }
    trouble.evidence.iter().for_each(|evidence| draft.evidence(evidence));
    draft.finish()
}

pub fn job_fields(unpack: &Unpack) -> Json {
    let subscriptions = unpack.install.subscriptions.iter().map(|it| it.id.to_string());
    json!({
        "namespace": unpack.namespace,
        "name": unpack.job_name(),
        "configMap": unpack.name,
        "seen": unpack.job().is_some(),
        "state": state(unpack.progress),
        "reason": reason(unpack),
        "since": since(unpack).map(clock::timestamp),
        "ageSeconds": age(unpack).map(|age| age.as_secs()),
        "bundleImage": unpack.bundle_image(),
        "operator": unpack.install.package,
        "csv": unpack.install.csv,
        "catalog": unpack.install.catalog,
        "subscriptions": subscriptions.collect::<Json>(),
    })
}

pub fn state(progress: Progress) -> &'static str {
    match progress {
        Progress::Unpacked => "complete",
        Progress::Running => "running",
        Progress::Stuck => "stuck",
        Progress::Failed => "failed",
        Progress::Gone => "gone",
    }
}

/// "failed 3 days ago (DeadlineExceeded)"
fn history(unpack: &Unpack) -> String {
    let (verb, joint) = match unpack.progress {
        Progress::Failed => ("failed", " "),
        Progress::Gone => return "not seen".to_owned(),
        _ => ("not finished", ", started "),
    };
    let when = age(unpack).map(|age| format!("{joint}{} ago", clock::roughly(age)));
    let absent = if unpack.job().is_none() { "; the Job itself was not seen" } else { "" };
    format!("{verb}{}{}{absent}", when.unwrap_or_default(), in_brackets(reason(unpack)))
}

fn reason<'a>(unpack: &Unpack<'a>) -> Option<&'a str> {
    let reason = match unpack.job().map(|job| &job.state) {
        Some(JobState::Failed(reason)) => reason,
        None if unpack.progress == Progress::Failed => &unpack.ending()?.reason,
        _ => return None,
    };
    Some(&reason.code)
}

/// When it failed, or else when it started.
fn since(unpack: &Unpack) -> Option<SystemTime> {
    match unpack.job() {
        Some(job) => job.failed.or(job.started),
        None => (unpack.configmap.and_then(|it| it.last_failure.as_ref()?.time))
            .or_else(|| unpack.ending()?.last_seen)
            .or_else(|| unpack.pods.first()?.created),
    }
}

fn age(unpack: &Unpack) -> Option<Duration> {
    Some(clock::between(since(unpack)?, SystemTime::now()))
}

fn in_brackets(text: Option<impl Display>) -> String {
    text.map_or_else(String::new, |text| format!(" ({text})"))
}
