//! What an upgrade acts on. It is kept of thousands of bundles at once, which share most of it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::bundle::{Body, BundleObject, Contents};
use super::catalog::{self, Api};
use super::crd::Crd;
use super::field::Located;
use super::target::Olm;

/// The default is that of a bundle of which nothing is known.
#[derive(Default)]
pub struct Outline {
    /// That of its ClusterServiceVersion.
    pub name: String,
    pub csv_file: PathBuf,
    /// Whether all its manifests were read. Otherwise what seems to be missing may be there.
    pub is_complete: bool,
    /// Those that it supports, if they are known.
    #[allow(dead_code)]
    pub install_modes: Option<Vec<String>>,
    /// What a catalog says that it provides, sorted. `None` where its manifests tell.
    #[allow(dead_code)]
    pub apis: Option<Vec<Api>>,
    /// Each Deployment's name, and its selector as kubectl prints it.
    pub selectors: Vec<(String, Located<String>)>,
    /// Those that the target's OLM installs, sorted by name.
    pub crds: Vec<(PathBuf, Rc<Crd>)>,
    /// The same of other kinds.
    pub objects: Vec<(PathBuf, Rc<BundleObject>)>,
}

impl Outline {
    /// `shown` gives a file's path as a report shows it.
    pub fn new(
        contents: &Contents,
        olm: Olm,
        is_complete: bool,
        shown: &dyn Fn(&Path) -> PathBuf,
    ) -> Self {
        let mut outline = Self::default();
        if let Some((file, csv)) = contents.csv() {
            outline.name.clone_from(&csv.name);
            outline.csv_file = shown(&file.path);
            outline.is_complete = is_complete;
            outline.install_modes = Some(csv.install_modes.clone());
            for deployment in &csv.deployments {
                let Located { value, place } = &deployment.selector;
                let selector = Located { value: value.to_string(), place: place.clone() };
                outline.selectors.push((deployment.name.clone(), selector));
            }
        }
        for (file, object) in contents.installed_by(olm) {
            match &object.body {
                Body::Crd(crd) => outline.crds.push((shown(&file.path), Rc::clone(crd))),
                Body::Other => {}
                _ => outline.objects.push((shown(&file.path), Rc::clone(object))),
            }
        }
        outline.crds.sort_by(|(_, first), (_, second)| first.name.cmp(&second.name));
        outline
    }

    /// As much as a catalog's properties tell of a bundle whose manifests are only in its image.
    #[allow(dead_code)]
    pub fn from_properties(bundle: &catalog::Bundle, shown: &dyn Fn(&Path) -> PathBuf) -> Self {
        let mut apis = bundle.apis.clone();
        apis.sort();
        Self {
            name: bundle.name.clone(),
            csv_file: shown(&bundle.origin.file),
            install_modes: bundle.install_modes.clone(),
            apis: Some(apis),
            ..Self::default()
        }
    }

    pub fn crd(&self, name: &str) -> Option<&Rc<Crd>> {
        let found = self.crds.binary_search_by(|(_, crd)| crd.name.as_str().cmp(name));
        found.ok().map(|index| &self.crds[index].1)
    }
}
