//! What an upgrade acts on. It is kept of thousands of bundles at once, which share most of it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::bundle::{Body, Contents, Footprint};
use super::catalog::{self, Api};
use super::crd::Crd;
use super::csv::{Csv, INSTALL_MODES};
use super::field::Located;
use super::target::Olm;

/// The default is that of a bundle of which nothing is known.
#[derive(Default, Clone)]
pub struct Outline {
    /// That of its ClusterServiceVersion.
    pub name: String,
    pub csv_file: PathBuf,
    /// Whether all its manifests were read. Otherwise what seems to be missing may be there.
    pub is_complete: bool,
    /// Those that it supports, if they are known.
    pub install_modes: Option<Vec<&'static str>>,
    pub install_modes_line: Option<usize>,
    /// The ServiceAccounts that it gives permissions to, sorted.
    pub accounts: Vec<String>,
    /// What a catalog says that it provides, sorted. `None` where its manifests tell.
    pub apis: Option<Vec<Api>>,
    /// Each Deployment's name, and its selector as kubectl prints it.
    pub selectors: Vec<(String, Located<String>)>,
    /// The names of the CRDs that its conversion webhooks serve, sorted.
    pub converted_crds: Vec<String>,
    /// Those that the target's OLM installs, sorted by name.
    pub crds: Vec<(PathBuf, Rc<Crd>)>,
    /// The other objects that it installs, and the CRDs that were exported from a cluster. They are
    /// sorted by [`Footprint::id`].
    pub objects: Vec<(PathBuf, Rc<Footprint>)>,
}

impl Outline {
    /// `shown` gives a file's path as a report shows it.
    pub fn new(
        contents: &Contents,
        olm: Olm,
        is_complete: bool,
        shown: &dyn Fn(&Path) -> PathBuf,
    ) -> Self {
        let mut outline = match contents.csv() {
            Some((file, csv)) => Self { is_complete, ..Self::of_csv(csv, shown(&file.path)) },
            None => Self::default(),
        };
        for (file, object) in contents.installed_by(olm) {
            let footprint = &object.footprint;
            if let Body::Crd(crd) = &object.body {
                outline.crds.push((shown(&file.path), Rc::clone(crd)));
                if footprint.uid.is_none() && footprint.resource_version.is_none() {
                    continue;
                }
            }
            outline.objects.push((shown(&file.path), Rc::clone(footprint)));
        }
        outline.crds.sort_by(|(_, first), (_, second)| first.name.cmp(&second.name));
        outline.objects.sort_unstable_by(|(_, first), (_, second)| first.id().cmp(&second.id()));
        outline.crds.shrink_to_fit();
        outline.objects.shrink_to_fit();
        outline
    }

    pub fn of_csv(csv: &Csv, csv_file: PathBuf) -> Self {
        let mut selectors = Vec::with_capacity(csv.deployments.len());
        for deployment in &csv.deployments {
            let Located { value, place } = &deployment.selector;
            let selector = Located { value: value.to_string(), place: place.clone() };
            selectors.push((deployment.name.clone(), selector));
        }
        let mut converted_crds = Vec::new();
        for webhook in &csv.webhooks {
            converted_crds.extend_from_slice(&webhook.converted_crds);
        }
        converted_crds.sort();
        Self {
            name: csv.name.clone(),
            csv_file,
            install_modes: Some(known_modes(&csv.install_modes)),
            install_modes_line: Some(csv.install_modes_line),
            converted_crds,
            accounts: csv.accounts.clone(),
            selectors,
            ..Self::default()
        }
    }

    /// As much as a catalog's properties tell of a bundle whose manifests are only in its image.
    pub fn from_properties(bundle: &catalog::Bundle, shown: &dyn Fn(&Path) -> PathBuf) -> Self {
        let mut apis = bundle.apis.clone();
        apis.sort();
        Self {
            name: bundle.name.clone(),
            csv_file: shown(&bundle.origin.file),
            install_modes: bundle.install_modes.as_deref().map(known_modes),
            install_modes_line: bundle.origin.line,
            apis: Some(apis),
            ..Self::default()
        }
    }

    pub fn crd(&self, name: &str) -> Option<&Rc<Crd>> {
        let found = self.crds.binary_search_by(|(_, crd)| crd.name.as_str().cmp(name));
        found.ok().map(|index| &self.crds[index].1)
    }

    /// Takes a CRD as a cluster has it, in place of any of that name.
    pub fn set_crd(&mut self, crd: Rc<Crd>) {
        match self.crds.binary_search_by(|(_, own)| own.name.cmp(&crd.name)) {
            Ok(index) => self.crds[index].1 = crd,
            Err(index) => self.crds.insert(index, (PathBuf::new(), crd)),
        }
    }

    /// Takes an object as a cluster has it, in place of its counterpart.
    pub fn set_object(&mut self, object: Footprint) {
        match self.objects.binary_search_by(|(_, own)| own.id().cmp(&object.id())) {
            Ok(index) => self.objects[index].1 = object.into(),
            Err(index) => self.objects.insert(index, (PathBuf::new(), object.into())),
        }
    }

    /// The object that is the same one in a cluster as `other`.
    pub fn counterpart(&self, other: &Footprint) -> Option<&Footprint> {
        let found = self.objects.binary_search_by(|(_, own)| own.id().cmp(&other.id()));
        found.ok().map(|index| &*self.objects[index].1)
    }
}

fn known_modes(supported: &[String]) -> Vec<&'static str> {
    INSTALL_MODES.into_iter().filter(|mode| supported.iter().any(|own| own == mode)).collect()
}
