//! The text of what `doctor` examined, and of its findings' facts.

use std::fmt::Display;
use std::time::Duration;

use serde::Serialize;

use super::adoption::{Adoption, Way};
use super::finding::{Facts, JobFacts, NodeFacts, Progress, Stage};
use super::summary::{InstallLine, Summary};
use crate::base::clock;
use crate::base::text::{counted, listed};
use crate::cluster::Kind;
use crate::report::{Describe, text};

/// Of each list, for people. Programs get all.
const MAX_SHOWN: usize = 5;
/// A folder may hold any number of broken files.
const MAX_UNSEEN_SHOWN: usize = 20;

#[derive(Default)]
struct Lines(Vec<String>);

impl Lines {
    fn add(&mut self, label: &str, text: impl Display) {
        self.0.push(format!("{label:11}{text}"));
    }

    fn add_rest(&mut self, count: usize, noun: &str) {
        if count > MAX_SHOWN {
            let more = counted(count - MAX_SHOWN, &format!("more {noun}"));
            self.add("", format!("and {more}, which -o json lists"));
        }
    }

    fn add_jobs(&mut self, jobs: &[JobFacts]) {
        for job in jobs.iter().take(MAX_SHOWN) {
            match &job.operator {
                Some(package) => self.add("operator:", with_detail(package, job.csv.as_ref())),
                None => self.add("operator:", job.csv.as_deref().unwrap_or("unknown")),
            }
            self.add("bundle:", job.bundle_image.as_deref().unwrap_or("unknown"));
            self.add("job:", format!("{}/{}, {}", job.namespace, job.name, history(job)));
        }
        self.add_rest(jobs.len(), "Job");
    }
}

impl Describe for Facts {
    fn lines(&self) -> Vec<String> {
        let mut lines = Lines::default();
        lines.add_jobs(&self.jobs);
        let own = if self.is_remark { "install:" } else { "waiting:" };
        for (label, ids) in [(own, &self.subscriptions), ("held up:", &self.held_up)] {
            if !ids.is_empty() {
                lines.add(label, format!("Subscription {}", listed(ids, MAX_SHOWN)));
            }
        }
        if !self.extensions.is_empty() {
            lines.add("extension:", listed(&self.extensions, MAX_SHOWN));
        }
        if let Some(csv) = &self.csv {
            lines.add("csv:", csv);
        }
        if let Some(csv) = &self.replaces {
            lines.add("replaces:", format!("{csv}, which has to stay until then"));
        }
        if !self.pods.is_empty() {
            lines.add("pod:", listed(&self.pods, 1));
        }
        if let Some(container) = &self.container {
            lines.add("container:", with_detail(container, self.image.as_ref()));
        }
        for node in self.nodes.iter().take(MAX_SHOWN) {
            lines.add("node:", describe_node(node));
        }
        lines.add_rest(self.nodes.len(), "node");
        match self.network_policies.as_deref() {
            Some([]) => lines.add("policies:", "none that was seen selects the pod"),
            Some(names) => lines.add("policies:", names.join(", ")),
            None => {}
        }
        for sentence in &self.related {
            lines.add("related:", sentence);
        }
        if let Some(evidence) = &self.evidence {
            lines.add("evidence:", format!("{} of {}:", evidence.source, evidence.object));
            lines.add("", &evidence.text);
        }
        for (index, line) in self.log.iter().enumerate() {
            lines.add(if index == 0 { "log:" } else { "" }, line);
        }
        for (index, error) in self.check_findings.iter().take(MAX_SHOWN).enumerate() {
            let text =
                with_detail(format!("{}: {}", error.code, error.message), error.file.as_ref());
            lines.add(if index == 0 { "check:" } else { "" }, text);
        }
        lines.add_rest(self.check_findings.len(), "error");
        lines.0
    }
}

/// "failed 3 days ago (DeadlineExceeded)"
fn history(job: &JobFacts) -> String {
    let (verb, joint) = match job.state {
        Progress::Failed => ("failed", " "),
        Progress::Gone => return "not seen".to_owned(),
        _ => ("not finished", ", started "),
    };
    let ago = |age| format!("{verb}{joint}{} ago", clock::roughly(Duration::from_secs(age)));
    let absent = if job.seen { "" } else { "; the Job itself was not seen" };
    with_detail(job.age_seconds.map_or(verb.to_owned(), ago), job.reason.as_ref()) + absent
}

/// "worker-1 (arm64, kernel 5.15.0, runtime containerd://1.6.6)"
fn describe_node(node: &NodeFacts) -> String {
    let facts = [("", &node.architecture), ("kernel ", &node.kernel), ("runtime ", &node.runtime)];
    let known = facts.iter().filter_map(|(label, fact)| Some(format!("{label}{}", fact.as_ref()?)));
    with_detail(&node.name, joined(known))
}

impl Describe for Summary {
    fn lines(&self) -> Vec<String> {
        let mut lines = table(self.csvs.iter().chain(self.installs()).collect());
        for gap in self.unseen.iter().take(MAX_UNSEEN_SHOWN) {
            lines.push(format!("Not seen: {gap}"));
        }
        if self.unseen.len() > MAX_UNSEEN_SHOWN {
            let more = self.unseen.len() - MAX_UNSEEN_SHOWN;
            lines.push(format!("Not seen: {more} more, which -o json lists"));
        }
        let seen = |kind, noun| counted(self.examined[&kind], noun);
        // OLM v1 has no unpack Job, and so no use for cpb in one.
        let has_classic = !self.jobs.is_empty() || self.examined[&Kind::Subscription] > 0;
        if !has_classic && !self.extensions.is_empty() {
            lines.push(format!(
                "Examined {}, {}, {} and {} of {}",
                seen(Kind::ClusterExtension, "ClusterExtension"),
                seen(Kind::ClusterCatalog, "ClusterCatalog"),
                seen(Kind::Pod, "pod"),
                seen(Kind::Event, "event"),
                self.source,
            ));
            return lines;
        }
        let mut states: Vec<_> = self.jobs.iter().map(|job| job.state).collect();
        states.sort_unstable();
        let alike = states.chunk_by(Progress::eq);
        let tally = joined(alike.map(|jobs| format!("{} {}", jobs.len(), json_name(jobs[0]))));
        let mut jobs = with_detail(counted(self.jobs.len(), "unpack Job"), tally);
        if let Some(namespace) = &self.namespace {
            jobs += &format!(" for namespace {namespace}");
        }
        lines.push(format!(
            "Examined {jobs}, from {}, {}, {} and {} of {}",
            seen(Kind::Pod, "pod"),
            seen(Kind::Event, "event"),
            seen(Kind::Subscription, "Subscription"),
            seen(Kind::ClusterServiceVersion, "CSV"),
            self.source,
        ));
        lines.push(describe_adoption(&self.cpb));
        lines
    }
}

/// Those that need attention come last, nearest to the prompt.
fn table(mut installs: Vec<&InstallLine>) -> Vec<String> {
    if installs.is_empty() {
        return Vec::new();
    }
    installs.sort_by_key(|install| install.state);
    let mut rows = vec![["INSTALL", "OPERATOR", "VERSION", "STATE"].map(str::to_owned).into()];
    for install in installs {
        let name = format!("{}/{}", install.namespace, install.name);
        let mut version = install.version.as_deref().unwrap_or("-").to_owned();
        if let Some(wanted) = install.wanted.as_ref().filter(|&wanted| *wanted != version) {
            version += &format!(" (wants {wanted})");
        }
        rows.push(vec![name, install.operator.clone(), version, install.standing()]);
    }
    let mut lines = text::table(&rows);
    lines.push(String::new());
    lines
}

impl InstallLine {
    /// "stuck: CSV (csv-failed)"
    pub fn standing(&self) -> String {
        let stage = self.stage.map_or("", |stage| match stage {
            Stage::Olm => ": OLM",
            Stage::Catalog => ": catalog",
            Stage::OperatorGroup => ": OperatorGroup",
            Stage::Resolution => ": resolution",
            Stage::Unpack => ": unpack",
            Stage::Bundle if self.is_extension => ": bundle",
            Stage::Plan if self.is_extension => ": apply",
            Stage::Bundle => ": unpacked, no plan",
            Stage::Plan => ": plan",
            Stage::Csv => ": CSV",
            Stage::Pods => ": pods",
            Stage::OlmV1 => ": OLM v1",
            Stage::Deletion => ": deletion",
        });
        let state = json_name(self.state);
        let code = self.code.map(|code| code.name).filter(|&name| name != state);
        with_detail(state + stage, code)
    }
}

fn describe_adoption(cpb: &Adoption) -> String {
    let Some(way) = cpb.way else {
        let state = match cpb.in_use {
            _ if cpb.lacks_binding => "is not in use: the policy cpb-unpack has no binding",
            None => return "Whether cpb is in use could not be seen".to_owned(),
            Some(_) => "is not in use",
        };
        let offer = cpb.suggested.file().map_or("patch the catalog operator".to_owned(), |file| {
            format!("apply {file} with your registry in it")
        });
        return format!("cpb {state}; to adopt it here, {offer}");
    };
    let way = match way {
        Way::Policy | Way::PolicyV1beta1 => "the admission policy cpb-unpack",
        Way::Kyverno => "the Kyverno policy cpb-unpack",
        Way::Patch => "the flags of the catalog operator",
    };
    let mut line = with_detail(format!("cpb is in use, by {way}"), cpb.image.as_ref());
    if cpb.pods > 0 {
        line += &format!("; {} of {} had it", cpb.pods_with_cpb, counted(cpb.pods, "unpack pod"));
    }
    if !cpb.opted_out_namespaces.is_empty() {
        line += &format!("; opted out: {}", listed(&cpb.opted_out_namespaces, MAX_SHOWN));
    }
    line
}

fn json_name(state: impl Serialize) -> String {
    serde_json::json!(state).as_str().unwrap_or_default().to_owned()
}

/// "TEXT (DETAIL)"
fn with_detail(text: impl Display, detail: Option<impl Display>) -> String {
    detail.map_or_else(|| text.to_string(), |detail| format!("{text} ({detail})"))
}

fn joined(parts: impl Iterator<Item = String>) -> Option<String> {
    parts.reduce(|all, next| format!("{all}, {next}"))
}
