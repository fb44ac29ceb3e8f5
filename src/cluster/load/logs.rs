//! The log files of a folder or an archive, which are matched to pods once all pods are known.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::limits::MAX_DUMP_KEPT_LOG_BYTES;
use crate::cluster::Snapshot;
use crate::cluster::dump::{self, Error, PackedTail, Rejection, Tail};
use crate::cluster::objects::Id;

/// Where `cluster-info dump` puts the logs of all of a pod's containers, between markers.
const MARKED_LOGS: &str = "logs.txt";

#[derive(Default)]
pub struct Logs {
    files: BTreeMap<PathBuf, Log>,
    kept_bytes: usize,
}

enum Log {
    OnDisk,
    /// From an archive: each tail, with its container where a marker names that.
    Kept(Vec<(Option<String>, PackedTail)>),
    Lost(Error),
}

impl Logs {
    pub fn add_file(&mut self, path: PathBuf) {
        self.files.insert(path, Log::OnDisk);
    }

    pub fn add_stream(&mut self, path: &Path, stream: &mut dyn Read) {
        let log = self.keep_tails(path, stream).map_or_else(Log::Lost, Log::Kept);
        self.files.insert(path.to_owned(), log);
    }

    fn keep_tails(
        &mut self,
        path: &Path,
        stream: &mut dyn Read,
    ) -> Result<Vec<(Option<String>, PackedTail)>, Error> {
        let mut tails = Vec::new();
        let mut keep = |container: Option<String>, tail: Tail| {
            if self.kept_bytes > MAX_DUMP_KEPT_LOG_BYTES {
                return Err(Rejection::TooManyLogs.into());
            }
            let packed = tail.pack()?;
            self.kept_bytes += packed.size() + container.as_ref().map_or(0, String::len);
            tails.push((container, packed));
            Ok(())
        };
        if path.ends_with(MARKED_LOGS) {
            dump::read_sections(stream, |section| keep(Some(section.container), section.tail))?;
        } else {
            keep(None, Tail::of_stream(stream)?)?;
        }
        Ok(tails)
    }

    pub fn retain(&mut self, is_wanted: impl Fn(&Path) -> bool) {
        self.files.retain(|path, _| is_wanted(path));
    }

    /// A log belongs to the failed pod that its path names.
    pub fn add_to(self, snapshot: &mut Snapshot) {
        let mut failed = BTreeMap::<String, Vec<Id>>::new();
        for pod in snapshot.objects.pods.keys() {
            if snapshot.logged_container(pod).is_some() {
                failed.entry(pod.name.clone()).or_default().push(pod.clone());
            }
        }
        // Reversed, so that `current.log` replaces `previous.log`.
        for (path, log) in self.files.into_iter().rev() {
            let text = path.to_string_lossy();
            let words: Vec<_> = text.split(['/', '_', '.']).collect();
            let Some(place) = words.iter().rposition(|&word| failed.contains_key(word)) else {
                continue;
            };
            let namesakes = &failed[words[place]];
            let in_named_namespace = |pod: &&Id| words.contains(&pod.namespace.as_str());
            let pod = namesakes.iter().find(in_named_namespace).unwrap_or(&namesakes[0]);
            let in_path = container_in(&words[place..], pod, snapshot);
            let read = log.read(&path, |marked, tail| {
                snapshot.add_log(pod.clone(), marked.unwrap_or(&in_path), tail.into_text());
            });
            if let Err(error) = read {
                snapshot.coverage.unseen.push(error.describe(&path));
            }
        }
    }
}

impl Log {
    fn read(self, path: &Path, mut visit: impl FnMut(Option<&str>, Tail)) -> Result<(), Error> {
        match self {
            Self::OnDisk if path.ends_with(MARKED_LOGS) => {
                dump::read_sections(&mut File::open(path)?, |section| {
                    visit(Some(&section.container), section.tail);
                    Ok(())
                })?;
            }
            Self::OnDisk => visit(None, Tail::of_file(path)?),
            Self::Kept(tails) => {
                for (container, tail) in tails {
                    visit(container.as_deref(), tail.unpack()?);
                }
            }
            Self::Lost(error) => return Err(error),
        }
        Ok(())
    }
}

/// Unless one of `words` names a container, it is the log of the one that failed.
fn container_in(words: &[&str], pod: &Id, snapshot: &Snapshot) -> String {
    let template = snapshot.objects.pods.get(pod).map(|pod| &pod.template);
    let is_container = |word: &&str| template.is_some_and(|found| found.image_of(word).is_some());
    let named = words.iter().copied().find(is_container);
    named.or(snapshot.logged_container(pod)).unwrap_or_default().to_owned()
}
