//! The `ci.yaml` beside a package's bundles, which tells the pipelines of OperatorHub and of
//! OpenShift's catalogs where the edges come from.

use std::path::Path;

use crate::base::tree::read_file;
use crate::base::{limits, text, yaml};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UpdateGraph {
    /// From what the bundles declare.
    Replaces,
    /// From the order of their versions.
    Semver,
    /// From catalog templates, whatever the bundles declare.
    FileBased,
}

impl UpdateGraph {
    /// `None` if no such file says.
    pub fn beside(bundle: &Path) -> Option<Self> {
        let content = read_file(&bundle.join("../ci.yaml"), limits::MAX_SETTINGS_BYTES).ok()?;
        let document = yaml::read(&text::decode(&content).ok()?).ok()?;
        let settings = document.root();
        if settings.get("fbc").get("enabled").as_bool() == Some(true) {
            return Some(Self::FileBased);
        }
        match settings.get("updateGraph").as_str()? {
            "replaces-mode" => Some(Self::Replaces),
            mode => mode.starts_with("semver").then_some(Self::Semver),
        }
    }
}
