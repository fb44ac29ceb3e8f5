//! The text of what `doctor` examined, and of its findings' facts.

use std::fmt::Display;
use std::time::Duration;

use serde::Serialize;

use super::{Adoption, Facts, InstallLine, JobFacts, NodeFacts, Progress, Stage, Summary, Way};
use crate::base::clock;
use crate::base::text::{counted, listed};
use crate::cluster::Kind;
use crate::report::Describe;

/// Of each list, for people. Programs get all.
const SHOWN: usize = 5;
/// A folder may hold any number of broken files.
const UNSEEN_SHOWN: usize = 20;
/// One long name does not push every line to the right.
const WIDEST_COLUMN: usize = 60;

#[derive(Default)]
struct Lines(Vec<String>);

impl Lines {
    fn add(&mut self, label: &str, text: impl Display) {
        let colon = if label.is_empty() { "" } else { ":" };
        self.0.push(format!("{:11}{text}", format!("{label}{colon}")));
    }

    /// Each on a line of its own, with the label on the first.
    fn add_all(&mut self, label: &str, texts: impl IntoIterator<Item = impl Display>) {
        let labels = [label].into_iter().chain(std::iter::repeat(""));
        labels.zip(texts).for_each(|(label, text)| self.add(label, text));
    }

    fn add_rest(&mut self, count: usize, noun: &str) {
        if count > SHOWN {
            let more = counted(count - SHOWN, &format!("more {noun}"));
            self.add("", format_args!("and {more}, which -o json lists"));
        }
    }
}

impl Describe for Facts {
    fn lines(&self) -> Vec<String> {
        let mut lines = Lines::default();
        for job in self.jobs.iter().take(SHOWN) {
            match (&job.operator, &job.csv) {
                (Some(package), csv) => {
                    lines.add("operator", format_args!("{package}{}", in_brackets(csv.as_ref())))
                }
                (None, csv) => lines.add("operator", csv.as_deref().unwrap_or("unknown")),
            }
            lines.add("bundle", job.bundle_image.as_deref().unwrap_or("unknown"));
            lines.add("job", format_args!("{}/{}, {}", job.namespace, job.name, history(job)));
        }
        lines.add_rest(self.jobs.len(), "Job");
        for (label, ids) in [("waiting", &self.subscriptions), ("held up", &self.held_up)] {
            lines.add_all(
                label,
                ids.first().map(|_| format!("Subscription {}", listed(ids, SHOWN))),
            );
        }
        lines.add_all("csv", &self.csv);
        lines.add_all(
            "replaces",
            self.replaces.as_ref().map(|id| format!("{id}, which has to stay until then")),
        );
        lines.add_all("pod", self.pods.first().map(|_| listed(&self.pods, 1)));
        lines.add_all(
            "container",
            self.container
                .as_ref()
                .map(|name| format!("{name}{}", in_brackets(self.image.as_ref()))),
        );
        self.nodes.iter().take(SHOWN).for_each(|it| lines.add("node", node(it)));
        lines.add_rest(self.nodes.len(), "node");
        lines.add_all(
            "policies",
            self.network_policies.as_ref().map(|names| match names[..] {
                [] => "none that was seen selects the pod".to_owned(),
                _ => names.join(", "),
            }),
        );
        if let Some(evidence) = &self.evidence {
            lines.add_all(
                "evidence",
                [&format!("{} of {}:", evidence.source, evidence.object), &evidence.text],
            );
        }
        lines.add_all("log", &self.log);
        let flaws = self.flaws.iter().take(SHOWN);
        lines.add_all(
            "check",
            flaws.map(|it| format!("{}: {}{}", it.code, it.message, in_brackets(it.file.as_ref()))),
        );
        lines.add_rest(self.flaws.len(), "flaw");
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
    let when = job
        .age_seconds
        .map(|age| format!("{joint}{} ago", clock::roughly(Duration::from_secs(age))));
    let absent = if job.seen { "" } else { "; the Job itself was not seen" };
    format!("{verb}{}{}{absent}", when.unwrap_or_default(), in_brackets(job.reason.as_ref()))
}

/// "worker-1 (arm64, kernel 5.15.0, runtime containerd://1.6.6)"
fn node(node: &NodeFacts) -> String {
    let facts = [("", &node.architecture), ("kernel ", &node.kernel), ("runtime ", &node.runtime)];
    let known: Vec<_> = facts
        .iter()
        .filter_map(|(label, fact)| Some(format!("{label}{}", fact.as_ref()?)))
        .collect();
    format!("{}{}", node.name, in_brackets(known.first().map(|_| known.join(", "))))
}

impl Describe for Summary {
    fn lines(&self) -> Vec<String> {
        let mut lines = table(self.installs());
        lines.extend(self.unseen.iter().take(UNSEEN_SHOWN).map(|it| format!("Not seen: {it}")));
        if self.unseen.len() > UNSEEN_SHOWN {
            lines.push(format!(
                "Not seen: {} more, which -o json lists",
                self.unseen.len() - UNSEEN_SHOWN
            ));
        }
        let mut states: Vec<_> = self.jobs.iter().map(|job| job.state).collect();
        states.sort_unstable();
        let tally: Vec<_> = states
            .chunk_by(Progress::eq)
            .map(|it| format!("{} {}", it.len(), name(it[0])))
            .collect();
        let seen = |kind, noun| counted(self.examined[&kind], noun);
        lines.push(format!(
            "Examined {}{}{}, from {}, {}, {} and {} of {}",
            counted(self.jobs.len(), "unpack Job"),
            in_brackets(tally.first().map(|_| tally.join(", "))),
            self.namespace
                .as_ref()
                .map_or_else(String::new, |name| format!(" for namespace {name}")),
            seen(Kind::Pod, "pod"),
            seen(Kind::Event, "event"),
            seen(Kind::Subscription, "Subscription"),
            seen(Kind::ClusterServiceVersion, "CSV"),
            self.source,
        ));
        lines.push(adoption(&self.cpb));
        lines
    }
}

/// Those that need attention come last, nearest to the prompt.
fn table<'a>(installs: impl Iterator<Item = &'a InstallLine>) -> Vec<String> {
    let mut installs: Vec<_> = installs.collect();
    installs.sort_by_key(|it| it.state);
    let row = |it: &&InstallLine| {
        let version = it.version.as_deref().unwrap_or("-");
        [
            format!("{}/{}", it.namespace, it.name),
            it.operator.clone(),
            version.to_owned(),
            it.standing(),
        ]
    };
    let heading =
        installs.first().map(|_| ["INSTALL", "OPERATOR", "VERSION", "STATE"].map(str::to_owned));
    let rows: Vec<_> = heading.into_iter().chain(installs.iter().map(row)).collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let [first, second, third] = [0, 1, 2].map(|column| widest(column).min(WIDEST_COLUMN));
    let mut lines: Vec<_> = rows
        .iter()
        .map(|[install, operator, version, state]| {
            format!("{install:first$}  {operator:second$}  {version:third$}  {state}")
        })
        .collect();
    lines.extend(rows.first().map(|_| String::new()));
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
            Stage::Bundle => ": unpacked, no plan",
            Stage::Plan => ": plan",
            Stage::Csv => ": CSV",
            Stage::Pods => ": pods",
            Stage::OlmV1 => ": OLM v1",
        });
        format!("{}{stage}{}", name(self.state), in_brackets(self.code.map(|code| code.name)))
    }
}

fn adoption(cpb: &Adoption) -> String {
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
    let mut line = format!("cpb is in use, by {way}{}", in_brackets(cpb.image.as_ref()));
    if cpb.pods > 0 {
        line += &format!("; {} of {} had it", cpb.pods_with_cpb, counted(cpb.pods, "unpack pod"));
    }
    if !cpb.opted_out_namespaces.is_empty() {
        line += &format!("; opted out: {}", listed(&cpb.opted_out_namespaces, SHOWN));
    }
    line
}

/// As in the JSON.
fn name(state: impl Serialize) -> String {
    serde_json::json!(state).as_str().unwrap_or_default().to_owned()
}

fn in_brackets(text: Option<impl Display>) -> String {
    text.map_or_else(String::new, |text| format!(" ({text})"))
}
