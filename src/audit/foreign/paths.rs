//! A bounded list of paths, for a finding.

use std::iter;
use std::path::Path;

use serde::Serialize;

use crate::audit::Finding;
use crate::base::text::listed;

/// Enough for every applet of busybox.
const MAX_PATHS: usize = 500;
const MAX_PATHS_IN_TEXT: usize = 6;

/// The shortest paths of many, as those are the ones that people know: `/bin/cp`.
#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Paths {
    shortest: Vec<String>,
    #[serde(skip)]
    pub count: usize,
}

impl Paths {
    pub fn add(&mut self, path: &Path) {
        self.count += 1;
        let path = path.to_string_lossy().into_owned();
        let position = self.shortest.partition_point(|other| other.len() <= path.len());
        self.shortest.insert(position, path);
        self.shortest.truncate(MAX_PATHS);
    }

    pub fn summary(&self) -> Option<String> {
        // Those that were not kept are only counted.
        let all = self.shortest.iter().map(String::as_str).chain(iter::repeat("")).take(self.count);
        if self.count == 0 { None } else { Some(listed(all, MAX_PATHS_IN_TEXT)) }
    }
}

impl Finding {
    pub(super) fn with_paths(mut self, paths: Paths) -> Self {
        self.facts.paths = Some(paths);
        self
    }
}

pub fn has_step(path: &Path, name: &str) -> bool {
    path.iter().any(|step| step == name)
}
