//! What an upgrade acts on. It is kept of thousands of bundles at once, which share most of it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::bundle::Contents;
use super::catalog;
use super::crd::Crd;
use super::field::Located;

#[derive(Default)]
pub struct Outline {
    /// That of its ClusterServiceVersion.
    pub name: String,
    pub csv_file: PathBuf,
    /// Each Deployment's name, and its selector as kubectl prints it.
    pub selectors: Vec<(String, Located<String>)>,
    /// Sorted by name.
    pub crds: Vec<(PathBuf, Rc<Crd>)>,
}

impl Outline {
    /// `shown` gives a file's path as a report shows it.
    pub fn new(contents: &Contents, shown: &dyn Fn(&Path) -> PathBuf) -> Self {
        let mut outline = Self::default();
        if let Some((file, csv)) = contents.csv() {
            outline.name.clone_from(&csv.name);
            outline.csv_file = shown(&file.path);
            for deployment in &csv.deployments {
                let Located { value, place } = &deployment.selector;
                let selector = Located { value: value.to_string(), place: place.clone() };
                outline.selectors.push((deployment.name.clone(), selector));
            }
        }
        for (file, crd) in &contents.crds {
            outline.crds.push((shown(&file.path), Rc::clone(crd)));
        }
        outline.crds.sort_by(|(_, first), (_, second)| first.name.cmp(&second.name));
        outline
    }

    /// As much as a catalog's properties tell of a bundle whose manifests are only in its image.
    #[allow(dead_code)]
    pub fn from_properties(bundle: &catalog::Bundle, shown: &dyn Fn(&Path) -> PathBuf) -> Self {
        Self { name: bundle.name.clone(), csv_file: shown(&bundle.origin.file), ..Self::default() }
    }

    pub fn crd(&self, name: &str) -> Option<&Rc<Crd>> {
        let found = self.crds.binary_search_by(|(_, crd)| crd.name.as_str().cmp(name));
        found.ok().map(|index| &self.crds[index].1)
    }
}
