//! Fills a snapshot from dumps, and says what they cover.

mod evidence;
mod logs;
mod source;

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Read};
use std::mem;
use std::path::{Path, PathBuf};

use super::Snapshot;
use super::coverage::{Choice, Coverage};
use super::kinds::Kind;
use super::objects::{PodRole, is_hashed};
use crate::base::failure::{Exit, Failure};
use crate::base::text::listed;
use evidence::OLM_KINDS;
use source::Loaded;

const NOTHING_OF_OLM: &str = "holds nothing of OLM: no Subscription, InstallPlan, CSV, \
    OperatorGroup, catalog, ClusterExtension or unpack Job, and none of OLM's own pods";

impl Snapshot {
    pub fn with_dumps(self, paths: &[PathBuf]) -> Result<Self, Failure> {
        let mut loaded = Loaded::new(self);
        for path in paths {
            let read = if path == "-" {
                loaded.read_stream(name_of(path), piped_input()?, 0)
            } else {
                loaded.read_path(path)
            };
            read.map_err(|(path, error)| error.into_failure(&path))?;
        }
        loaded.snapshot.source = listed(paths.iter().map(|path| name_of(path).display()), 3);
        Ok(finish(loaded))
    }

    fn has_anything_of_olm(&self) -> bool {
        let objects = &self.objects;
        OLM_KINDS.into_iter().chain([Kind::Namespace]).any(|kind| self.coverage.count(kind) > 0)
            || !objects.jobs.is_empty()
            || !objects.configmaps.is_empty()
            || objects.deployments.values().any(|own| own.template.olm_component().is_some())
            || objects.events.all().any(|event| is_hashed(&event.about.name))
            || objects.pods.values().any(|pod| pod.role != PodRole::Other)
    }
}

fn finish(loaded: Loaded) -> Snapshot {
    let Loaded { mut snapshot, mut saved, evidence, logs, .. } = loaded;
    logs.add_to(&mut snapshot);
    let is_undamaged = snapshot.coverage.failures.is_empty();
    let shows_olm =
        !saved.is_empty() || evidence.has_empty_answer || snapshot.has_anything_of_olm();
    let coverage = &mut snapshot.coverage;
    if saved.len() == 1 && !evidence.has_lists && is_undamaged {
        let Coverage { choice, unseen, .. } = mem::take(coverage);
        *coverage = narrowed(saved.remove(0), choice);
        coverage.unseen.extend(unseen);
    } else {
        if is_undamaged && !shows_olm {
            coverage.add_damage(format!("{}: {NOTHING_OF_OLM}", snapshot.source));
        }
        evidence.apply_to(coverage);
        for saved in saved {
            coverage.merge(saved);
        }
        note_missing_kinds(coverage);
    }
    for lines in [&mut coverage.unseen, &mut coverage.failures] {
        let mut seen = BTreeSet::new();
        lines.retain(|line| seen.insert(line.clone()));
    }
    coverage.mask_credentials();
    snapshot
}

fn note_missing_kinds(coverage: &mut Coverage) {
    let is_missing =
        |kind: &Kind| coverage.count(*kind) == 0 && !coverage.listed.contains_key(kind);
    let essential = Kind::all().filter(|kind| kind.row().is_essential);
    let missing: Vec<_> = essential.filter(is_missing).map(|kind| kind.row().name).collect();
    if !missing.is_empty() {
        coverage.unseen.push(format!("{}: none in the dump", listed(&missing, missing.len())));
    }
}

/// The coverage of a saved dump, for the choice that the user makes now.
fn narrowed(mut saved: Coverage, asked: Choice) -> Coverage {
    // Up to 0.3.0, what was trimmed from kubectl's output names no namespaces.
    if !saved.is_live() {
        for namespaces in saved.listed.values_mut().filter(|listed| listed.iter().eq([""])) {
            namespaces.extend(saved.namespaces.iter().cloned());
        }
    }
    // What was saved for one namespace is no verdict on another.
    if let Some(name) = &asked.namespace
        && asked.namespace != saved.choice.namespace
        && (saved.choice.namespace.is_some() || !saved.namespaces.contains(name))
    {
        saved.namespaces.remove(name);
        for namespaces in saved.listed.values_mut() {
            namespaces.remove(name);
        }
        saved.read_at = None;
    }
    let namespace = asked.namespace.clone().or(saved.choice.namespace.take());
    saved.choice = Choice { namespace, ..if asked.has_names() { asked } else { saved.choice } };
    saved
}

fn name_of(path: &Path) -> &Path {
    if path == "-" { Path::new("standard input") } else { path }
}

fn piped_input() -> Result<impl Read, Failure> {
    if io::stdin().is_terminal() {
        let cause = "--from - reads a dump from standard input, which is a terminal";
        return Err(Failure::new(Exit::Usage, cause, "pipe `kubectl get` into it, or name a file"));
    }
    Ok(io::stdin().lock())
}
