//! Fills a snapshot from saved dumps.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::Snapshot;
use super::coverage::{Choice, Coverage};
use super::dump::{self, Error, Folder, Rejection, Sink};
use super::kinds::Kind;
use super::objects::{Id, Pod};
use crate::base::failure::{Exit, Failure};
use crate::base::limits;
use crate::base::text::listed;

/// Where `cluster-info dump` puts the logs of all of a pod's containers, between markers.
const MARKED_LOGS: &str = "logs.txt";

#[derive(Default)]
struct Loader {
    snapshot: Snapshot,
    kept: usize,
    /// That of each dump that `--save` wrote.
    saved: Vec<Coverage>,
    /// They are matched to pods once all pods are known.
    log_files: Vec<PathBuf>,
}

impl Snapshot {
    pub fn with_dumps(self, paths: &[PathBuf]) -> Result<Self, Failure> {
        let mut loader = Loader { snapshot: self, ..Loader::default() };
        for path in paths {
            loader.load(path)?;
        }
        loader.snapshot.source = listed(paths.iter().map(|path| name_of(path).display()), 3);
        Ok(loader.finish(paths.len()))
    }
}

fn name_of(path: &Path) -> &Path {
    if path == "-" { Path::new("standard input") } else { path }
}

impl Loader {
    fn load(&mut self, path: &Path) -> Result<(), Failure> {
        let fail = |error: Error| error.into_failure(name_of(path));
        let found = if path == "-" {
            dump::read(&mut piped_input()?, self).map_err(fail)?
        } else if path.is_dir() {
            self.read_folder(path).map_err(|(path, error)| error.into_failure(&path))?
        } else {
            self.read_file(path).map_err(fail)?
        };
        if found == 0 { Err(fail(Rejection::NoObjects.into())) } else { Ok(()) }
    }

    fn read_file(&mut self, path: &Path) -> Result<usize, Error> {
        let mut file = File::open(path)?;
        if file.metadata()?.len() > limits::MAX_DUMP_BYTES {
            return Err(Rejection::TooLarge.into());
        }
        dump::read(&mut file, self)
    }

    fn read_folder(&mut self, top: &Path) -> Result<usize, (PathBuf, Error)> {
        let Folder { objects, logs, closed: mut passed_over } = Folder::list(top)?;
        self.log_files.extend(logs);
        let mut found = 0;
        for path in objects {
            match self.read_file(&path) {
                Ok(count) => found += count,
                Err(error) if error.reason.spoils_one_file() => passed_over.push((path, error)),
                Err(error) => return Err((path, error)),
            }
        }
        if found == 0 && !passed_over.is_empty() {
            return Err(passed_over.swap_remove(0));
        }
        for (path, error) in passed_over {
            self.snapshot.coverage.unseen.push(error.describe(&path));
        }
        Ok(found)
    }

    fn finish(mut self, dumps: usize) -> Snapshot {
        self.read_logs();
        let coverage = &mut self.snapshot.coverage;
        if dumps == 1 && self.saved.len() == 1 {
            *coverage = narrowed(self.saved.remove(0), coverage.choice.clone());
        } else {
            self.saved.pop();
            let read = self.saved.iter().map(|saved| saved.read_at).max().flatten();
            coverage.latest = coverage.latest.max(read);
            infer_lists(coverage);
        }
        coverage.mask_credentials();
        self.snapshot
    }

    /// A log belongs to the failed pod that its path names.
    fn read_logs(&mut self) {
        let mut failed = BTreeMap::<String, Vec<Id>>::new();
        for pod in self.snapshot.objects.pods.keys() {
            if self.snapshot.logged_container(pod).is_some() {
                failed.entry(pod.name.clone()).or_default().push(pod.clone());
            }
        }
        // Reversed, so that `current.log` replaces `previous.log`.
        for path in std::mem::take(&mut self.log_files).into_iter().rev() {
            let text = path.to_string_lossy();
            let words: Vec<_> = text.split(['/', '_', '.']).collect();
            let Some(place) = words.iter().rposition(|&word| failed.contains_key(word)) else {
                continue;
            };
            let namesakes = &failed[words[place]];
            let in_named_namespace = |pod: &&Id| words.contains(&pod.namespace.as_str());
            let pod = namesakes.iter().find(in_named_namespace).unwrap_or(&namesakes[0]);
            if let Err(error) = self.read_log(&path, pod, &words[place..]) {
                self.snapshot.coverage.unseen.push(error.describe(&path));
            }
        }
    }

    /// Unless one of `words` names a container, it is the log of the one that failed.
    fn read_log(&mut self, path: &Path, pod: &Id, words: &[&str]) -> Result<(), Error> {
        if path.ends_with(MARKED_LOGS) {
            return self.read_file(path).map(drop);
        }
        let Some(Pod { template, .. }) = self.snapshot.objects.pods.get(pod) else { return Ok(()) };
        let named = words.iter().copied().find(|word| template.image_of(word).is_some());
        if let Some(container) = named.or(self.snapshot.logged_container(pod)).map(str::to_owned) {
            self.snapshot.add_log(pod.clone(), &container, dump::tail_of_file(path)?);
        }
        Ok(())
    }
}

/// The coverage of a saved dump, for the choice that the user makes now.
fn narrowed(mut saved: Coverage, asked: Choice) -> Coverage {
    // What was saved for one namespace is no verdict on another.
    if let Some(name) = &asked.namespace
        && asked.namespace != saved.choice.namespace
        && (saved.choice.namespace.is_some() || !saved.namespaces.contains(name))
    {
        saved.namespaces.remove(name);
        saved.read_at = None;
    }
    saved.choice.namespace = asked.namespace.or(saved.choice.namespace);
    if !asked.subscriptions.is_empty() {
        saved.choice.subscriptions = asked.subscriptions;
    }
    saved
}

/// A dump does not say what was asked for, so a kind counts as listed if it has any object there.
fn infer_lists(coverage: &mut Coverage) {
    let essential = Kind::all().filter(|kind| kind.row().is_essential);
    let (mut present, absent): (Vec<_>, Vec<_>) =
        essential.partition(|&kind| coverage.count(kind) > 0);
    // Who asks for catalogs asks for OperatorGroups too, and a stuck install may well have none.
    if present.contains(&Kind::CatalogSource) {
        present.push(Kind::OperatorGroup);
    }
    for kind in present {
        coverage.listed.insert(kind, [String::new()].into());
    }
    if !absent.is_empty() {
        let names = listed(absent.iter().map(|kind| kind.row().name), absent.len());
        coverage.unseen.push(format!("{names}: none in the dump"));
    }
}

fn piped_input() -> Result<impl Read, Failure> {
    if io::stdin().is_terminal() {
        let cause = "--from - reads a dump from standard input, which is a terminal";
        return Err(Failure::new(Exit::Usage, cause, "pipe `kubectl get` into it, or name a file"));
    }
    Ok(io::stdin().lock())
}

impl Sink for Loader {
    fn object(&mut self, object: &Json) -> Result<(), Rejection> {
        let is_kept = self.snapshot.add_from_dump(object, &mut self.saved);
        self.kept += usize::from(is_kept);
        if self.kept > limits::MAX_DUMP_KEPT_OBJECTS {
            Err(Rejection::TooManyObjects)
        } else {
            Ok(())
        }
    }

    fn log(&mut self, namespace: &str, pod: &str, container: &str, tail: String) {
        self.snapshot.add_log(Id::new(namespace, pod), container, tail);
    }
}
