//! Gets a bundle from its catalog's embedded objects, the cluster's ConfigMap, or else its image.

use std::rc::Rc;

use super::survey::Survey;
use crate::base::failure::{Exit, Failure};
use crate::check::{Assessed, Checker, Cluster, Options};
use crate::cluster::objects::Id;
use crate::image::oci::Digest;
use crate::image::source::{Opened, Source};
use crate::olm::configmap::StoredBundle;
use crate::olm::resolver::Candidate;
use crate::olm::target::{Target, Unpacker};
use crate::report::codes::{Code, check as codes};

/// These keep a bundle out of a catalog, whose properties then count in place of its metadata.
const SETTLED_BY_CATALOG: [Code; 4] =
    [codes::OPM_REFUSES, codes::LOOSE_VERSION, codes::INVALID_DEPENDENCY, codes::V1_DEPENDENCY];

pub struct Fetched {
    pub opened: Opened,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Embedded,
    /// The catalog embeds its ClusterServiceVersion, and the rest could not be had.
    CsvAlone,
    ConfigMap,
    Image,
}

/// Empty if its catalog has none, or cannot be read.
pub fn embedded(survey: &Survey, candidate: Candidate) -> Vec<Vec<u8>> {
    let contents = candidate.catalog.and_then(|number| survey.catalogs.read(number).ok());
    let manifests = contents.map(|own| own.manifests(candidate.package, &candidate.bundle.name));
    manifests.and_then(Result::ok).unwrap_or_default()
}

pub fn fetch(survey: &Survey, candidate: Candidate) -> Result<Fetched, Failure> {
    let manifests = embedded(survey, candidate);
    let listed =
        survey.catalogs.package_of(candidate).and_then(|own| own.bundle(&candidate.bundle.name));
    let mut images =
        Vec::from_iter([candidate.bundle].into_iter().chain(listed).map(|own| &*own.image));
    images.retain(|image| !image.is_empty());
    images.dedup();
    // A plan that names another image was made from another catalog.
    if manifests.len() > 1 && images.len() < 2 || !manifests.is_empty() && images.is_empty() {
        return Ok(from_manifests(manifests, Origin::Embedded));
    }
    let namespace =
        candidate.catalog.map_or("", |number| &survey.catalogs.all[number].id.namespace);
    for image in images.iter().filter(|_| !namespace.is_empty()) {
        let configmap = survey.details.configmap(&Id::new(namespace, &configmap_name(image)));
        if let Some(Ok(opened)) = configmap.as_ref().map(Opened::from_configmap) {
            return Ok(Fetched { opened, origin: Origin::ConfigMap });
        }
    }
    if manifests.len() > 1 {
        return Ok(from_manifests(manifests, Origin::Embedded));
    }
    let fix = "give a catalog that has it, with --catalog";
    let mut failure =
        Failure::new(Exit::BadInput, "no catalog has it, and no plan names its image", fix);
    for image in images {
        match Source::open_image(image, &survey.options.registry) {
            Ok(opened) => return Ok(Fetched { opened, origin: Origin::Image }),
            Err(error) => failure = error,
        }
    }
    if manifests.is_empty() {
        Err(failure)
    } else {
        Ok(from_manifests(manifests, Origin::CsvAlone))
    }
}

fn from_manifests(manifests: Vec<Vec<u8>>, origin: Origin) -> Fetched {
    let names = (0..).map(|index: usize| format!("{index:04}.json"));
    Fetched {
        opened: Opened::from_embedded(StoredBundle::from_manifests(names.zip(manifests))),
        origin,
    }
}

/// OLM cuts the digest of the image's name to the length of a label.
fn configmap_name(image: &str) -> String {
    Digest::sha256(image.as_bytes()).to_string().chars().skip("sha256:".len()).take(63).collect()
}

impl Fetched {
    /// By `check`'s rules, as far as they bear on a bundle that a catalog offers.
    pub fn assess(
        &self,
        candidate: Candidate,
        mut target: Target,
        cluster: Option<Cluster>,
    ) -> Result<Assessed, Failure> {
        if self.origin == Origin::ConfigMap {
            // It has been unpacked, by whichever programs.
            target.unpacker = Unpacker::Cpb;
        }
        let mut checker = Checker::new(Options { cluster, ..Options::offline(target) });
        let mut assessed = checker.assess(&candidate.bundle.name, &self.opened)?;
        assessed.findings.retain(|finding| !SETTLED_BY_CATALOG.contains(&finding.code));
        if self.opened.is_embedded {
            for finding in &mut assessed.findings {
                (finding.file, finding.line) = (None, None);
            }
            // With no API, it has no CRD that could be missing.
            if candidate.bundle.apis.is_empty() && !assessed.outline.name.is_empty() {
                Rc::make_mut(&mut assessed.outline).is_complete = true;
            }
        }
        Ok(assessed)
    }
}
