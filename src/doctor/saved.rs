//! Fills a snapshot from saved dumps.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::objects::{Id, kind_of};
use super::snapshot::Snapshot;
use super::table::Table;
use crate::dump::{self, Error, Flaw, Folder, Sink};
use crate::failure::{Exit, Failure};
use crate::limits;
use crate::text::listed;

/// Where `cluster-info dump` puts the logs of all of a pod's containers, between markers.
const MARKED_LOGS: &str = "logs.txt";

#[derive(Default)]
struct Loader {
    snapshot: Snapshot,
    kept: usize,
    /// They are matched to pods once all pods are known.
    log_files: Vec<PathBuf>,
}

impl Snapshot {
    /// Each path is a file, a folder, or `-` for standard input.
    pub fn from_dumps(paths: &[PathBuf]) -> Result<Self, Failure> {
        let mut loader = Loader::default();
        for path in paths {
            loader.load(path)?;
        }
        loader.snapshot.source = listed(paths.iter().map(|path| name_of(path).display()), 3);
        Ok(loader.finish())
    }
}

fn name_of(path: &Path) -> &Path {
    if path == "-" { Path::new("standard input") } else { path }
}

impl Loader {
    fn load(&mut self, path: &Path) -> Result<(), Failure> {
        let found = if path == "-" {
            self.read(&mut piped_input()?)
        } else if path.is_dir() {
            Ok(self.read_folder(path).map_err(|(path, error)| error.into_failure(&path))?)
        } else {
            self.read_file(path)
        };
        match found {
            Ok(0) => Err(Error::from(Flaw::NoObjects)),
            found => found.map(drop),
        }
        .map_err(|error| error.into_failure(name_of(path)))
    }

    fn read(&mut self, bytes: &mut dyn Read) -> Result<usize, Error> {
        dump::read(bytes, self)
    }

    fn read_file(&mut self, path: &Path) -> Result<usize, Error> {
        let mut file = File::open(path)?;
        if file.metadata()?.len() > limits::DUMP_BYTES {
            return Err(Flaw::TooLarge.into());
        }
        self.read(&mut file)
    }

    fn read_folder(&mut self, top: &Path) -> Result<usize, (PathBuf, Error)> {
        let Folder { objects, logs, closed: mut passed_over } = Folder::list(top)?;
        self.log_files.extend(logs);
        let mut found = 0;
        for path in objects {
            match self.read_file(&path) {
                Ok(count) => found += count,
                Err(error) if error.flaw.spoils_one_file() => passed_over.push((path, error)),
                Err(error) => return Err((path, error)),
            }
        }
        if found == 0 && !passed_over.is_empty() {
            return Err(passed_over.swap_remove(0));
        }
        self.snapshot.unseen.extend(passed_over.iter().map(|(path, error)| error.describe(path)));
        Ok(found)
    }

    fn finish(mut self) -> Snapshot {
        self.read_logs();
        let mut snapshot = self.snapshot;
        let times = (snapshot.events.values().map(|event| event.last_seen))
            .chain(snapshot.nodes.values().map(|node| node.last_heard))
            .chain(snapshot.jobs.values().map(|job| job.failed));
        snapshot.taken = snapshot.taken.max(times.max().flatten());
        let absent: Vec<_> = snapshot.counts().filter(|it| it.1 == 0).map(|it| it.0).collect();
        if !absent.is_empty() {
            snapshot.unseen.push(format!("{}: none in the dump", absent.join(", ")));
        }
        snapshot
    }

    /// A log belongs to the failed pod that its path names.
    fn read_logs(&mut self) {
        let mut failed = Table::<Vec<_>>::default();
        for pod in self.snapshot.pods.values().map(|pod| &pod.id) {
            if self.snapshot.logged_container(pod).is_some() {
                failed.get_or_default(Id::new("", &pod.name)).push(pod.clone());
            }
        }
        // Reversed, so that `current.log` replaces `previous.log`.
        for path in std::mem::take(&mut self.log_files).into_iter().rev() {
            let text = path.to_string_lossy();
            let words: Vec<_> = text.split(['/', '_', '.']).collect();
            let named =
                |(place, word): (usize, &&str)| Some((place, failed.get(&Id::new("", word))?));
            let Some((place, namesakes)) = words.iter().enumerate().rev().find_map(named) else {
                continue;
            };
            let in_named_namespace = |pod: &&Id| words.contains(&pod.namespace.as_str());
            let pod = namesakes.iter().find(in_named_namespace).unwrap_or(&namesakes[0]);
            if let Err(error) = self.read_log(&path, pod, &words[place..]) {
                self.snapshot.unseen.push(error.describe(&path));
            }
        }
    }

    /// Unless one of `words` names a container, it is the log of the one that failed.
    fn read_log(&mut self, path: &Path, pod: &Id, words: &[&str]) -> Result<(), Error> {
        if path.ends_with(MARKED_LOGS) {
            return self.read_file(path).map(drop);
        }
        let template = self.snapshot.pods.get(pod).map(|pod| &pod.template);
        let named =
            words.iter().copied().find(|word| template.and_then(|it| it.image_of(word)).is_some());
        if let Some(container) = named.or(self.snapshot.logged_container(pod)).map(str::to_owned) {
            self.snapshot.add_log(pod.clone(), &container, dump::tail_of_file(path)?);
        }
        Ok(())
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
    fn object(&mut self, object: &Json) -> Result<(), Flaw> {
        self.kept += usize::from(self.snapshot.add(kind_of(object), object));
        if self.kept > limits::DUMP_KEPT_OBJECTS { Err(Flaw::TooManyObjects) } else { Ok(()) }
    }

    fn log(&mut self, namespace: &str, pod: &str, container: &str, tail: String) {
        self.snapshot.add_log(Id::new(namespace, pod), container, tail);
    }
}
