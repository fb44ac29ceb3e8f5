//! Which program wrote a folder or an archive, as the names in it show.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Where must-gather keeps objects. Beside them lie metrics and audit logs by the gigabyte.
const GATHERED: [&str; 2] = ["cluster-scoped-resources", "namespaces"];
/// An Insights archive has those two as well, and most of its objects beside them.
const INSIGHTS_FOLDERS: [&str; 2] = ["config", "insights-operator"];
const INSIGHTS_REPORT: &str = "insights-operator/gathers.json";
/// Side by side in its `config`.
const INSIGHTS_CONFIG: [&str; 2] = ["clusteroperator", "id"];

#[derive(Default)]
pub struct Layout {
    /// The paths that end in one of the names above.
    landmarks: BTreeSet<PathBuf>,
}

impl Layout {
    /// An archive need not list its directories, so each one on the way counts. Returns the bytes
    /// that this keeps.
    pub fn note(&mut self, path: &Path) -> usize {
        let names = GATHERED.iter().chain(&INSIGHTS_CONFIG).chain([&INSIGHTS_REPORT]);
        let mut bytes = 0;
        for step in path.ancestors() {
            if names.clone().any(|name| step.ends_with(name)) && self.landmarks.insert(step.into())
            {
                bytes += step.as_os_str().len();
            }
        }
        bytes
    }

    /// Whether a file lies in a part of a must-gather that holds no objects.
    pub fn is_aside(&self, file: &Path) -> bool {
        let mut folders = file.ancestors().skip(1);
        folders.any(|folder| is_beside_gathered(folder, |path| self.landmarks.contains(path)))
    }

    pub fn is_insights(&self) -> bool {
        self.landmarks.iter().filter(|path| !self.is_aside(path)).any(|path| {
            let is_beside = |name: &&str| self.landmarks.contains(&path.with_file_name(name));
            path.ends_with(INSIGHTS_REPORT) || INSIGHTS_CONFIG.iter().all(is_beside)
        })
    }
}

pub fn is_beside_gathered(folder: &Path, exists: impl Fn(&Path) -> bool) -> bool {
    let Some(name) = folder.file_name() else { return false };
    GATHERED.iter().chain(&INSIGHTS_FOLDERS).all(|kept| name != *kept)
        && GATHERED.iter().all(|gathered| exists(&folder.with_file_name(gathered)))
}
