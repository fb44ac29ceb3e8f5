//! Checks a file-based catalog: its blobs, the bundles that it embeds, and each package.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::bundle::Role;
use super::findings::{Finding, Mention, brief};
use super::judge::Judge;
use super::rules::package::{CheckedPackage, Member};
use super::verdict::CatalogVerdict;
use super::{Abort, Checker, Report, Sizes, rules};
use crate::base::failure::{Exit, Failure};
use crate::base::text::most_similar;
use crate::image::source::Opened;
use crate::olm::catalog::{self, Catalog, Embedded, Origin, Package};
use crate::olm::configmap::StoredBundle;
use crate::olm::outline::Outline;
use crate::olm::target::{Release, Target};
use crate::report::codes::check as codes;

/// The packages of a catalog, or of all folders of bundles.
#[derive(Default)]
pub struct CheckedCatalog {
    /// Sorted by name.
    pub packages: Vec<CheckedPackage>,
    pub is_incomplete: bool,
    /// `None` for folders.
    pub(super) places: Option<Places>,
}

/// Where the parts of a catalog are, for its findings.
pub(super) struct Places {
    catalog: String,
    /// By the names that findings give them.
    embedded: HashMap<String, Kept>,
    shown: Box<dyn Fn(&Path) -> PathBuf>,
}

/// What is left of an embedded bundle once it has been checked.
struct Kept {
    outline: Rc<Outline>,
    origin: Origin,
    /// The line of each object.
    lines: Vec<usize>,
}

impl CheckedCatalog {
    pub fn package(&self, name: &str) -> Option<&CheckedPackage> {
        let found = self.packages.binary_search_by(|own| own.package.name.as_str().cmp(name));
        found.ok().map(|index| &self.packages[index])
    }

    /// For a finding that its packages' rules have made.
    pub fn locate(&self, finding: &mut Finding) {
        if let Some(places) = &self.places {
            places.locate(finding);
        }
    }
}

impl Checker {
    /// Tells whether the source has any.
    pub(super) fn check_catalogs(
        &mut self,
        name: &str,
        source: &Opened,
        is_catalog: bool,
    ) -> Result<bool, Abort> {
        let roots = match is_catalog {
            true => vec![source.working_directory.clone()],
            false => source.catalogs(name).map_err(Abort::Source)?,
        };
        for root in &roots {
            match roots.len() {
                1 => self.check_catalog(name, source, root)?,
                _ => self.check_catalog(&format!("{name}:{}", root.display()), source, root)?,
            }
        }
        Ok(!roots.is_empty())
    }

    fn check_catalog(&mut self, name: &str, source: &Opened, root: &Path) -> Result<(), Abort> {
        // An embedded bundle's size is not judged, and measuring its icon is slow.
        self.options.sizes = Sizes::Never;
        let release = self.options.target.release.or_else(|| release_of(name, source, root));
        let target = Target { release, ..self.options.target };
        let first_finding = self.findings.len();
        let (mut embedded, mut abort) = (HashMap::new(), None);
        let mut on_embedded = |bundle: Embedded| {
            if abort.is_none() && self.options.selects(bundle.package) {
                match self.check_embedded(name, bundle, target) {
                    Ok((source, kept)) => drop(embedded.insert(source, kept)),
                    Err(error) => abort = Some(error),
                }
            }
        };
        let catalog =
            catalog::read(&*source.tree, root, &mut on_embedded).map_err(Abort::Source)?;
        abort.map_or(Ok(()), Err)?;

        let mut verdict =
            CatalogVerdict::new(name, &catalog, Judge::new(&target, target.olm, None));
        let mut findings = Vec::new();
        verdict.has_judged_dependencies = rules::catalog::check(&catalog, &target, &mut findings);
        if catalog.packages.is_empty() && catalog.flaws.is_empty() {
            let fix = "render it again, and see that .indexignore does not hide its files";
            findings.push(codes::EMPTY_CATALOG.finding(format_args!("{name} has no package"), fix));
        }
        findings.retain(|finding| self.is_selected(finding));
        let Catalog { mut packages, is_incomplete, .. } = catalog;
        packages.retain(|package| self.options.selects(&package.name));
        let mut checked = CheckedCatalog { packages: Vec::new(), is_incomplete, places: None };
        for package in packages {
            let members = members(name, &package, &embedded, &target);
            let mut package = CheckedPackage::from_catalog(package, members);
            package.mark_unpublished(self.options.published.as_ref());
            findings.extend(package.check(target.olm));
            if self.options.keeps_packages {
                checked.packages.push(package);
            }
        }
        self.findings.append(&mut findings);
        let shown = Box::new(self.shown_in(source));
        checked.places = Some(Places { catalog: name.to_owned(), embedded, shown });
        for finding in &mut self.findings[first_finding..] {
            checked.locate(finding);
        }
        self.catalog_verdicts.push(verdict);
        self.catalogs.extend(self.options.keeps_packages.then_some(checked));
        Ok(())
    }

    fn check_embedded(
        &mut self,
        catalog: &str,
        Embedded { package, bundle, objects }: Embedded,
        target: Target,
    ) -> Result<(String, Kept), Abort> {
        let name = embedded_name(catalog, package, &bundle.name);
        let lines = objects.iter().map(|&(_, line)| line).collect();
        let file = |((content, _), index)| (format!("{OBJECT}{index:04}.json"), content);
        let manifests = StoredBundle::from_manifests(objects.into_iter().zip(0..).map(file));
        let source = Opened::from_embedded(manifests);
        let outline = self.check_bundle(&name, &source, Role::Embedded(target))?.outline;
        if let Some(verdict) = self.verdicts.last_mut() {
            (verdict.catalog, verdict.package) = (Some(catalog.to_owned()), Some(brief(package)));
        }
        Ok((name, Kept { outline, origin: bundle.origin.clone(), lines }))
    }

    /// One flaw keeps `opm` from serving any package, so those always count.
    fn is_selected(&self, finding: &Finding) -> bool {
        let subject = finding.facts.subject.as_ref();
        let package = subject.and_then(|subject| subject.package.as_deref());
        finding.is_flaw() || package.is_none_or(|package| self.options.selects(package))
    }
}

/// A mistyped name must not pass for a package with no fault.
pub fn ensure_packages_exist(names: &[String], reports: &[&Report]) -> Result<(), Failure> {
    let catalogs = || reports.iter().flat_map(|report| &report.summary.catalogs);
    let known = || catalogs().flat_map(|catalog| &catalog.package_names).map(String::as_str);
    let Some(absent) = names.iter().find(|name| !known().any(|known| known == *name)) else {
        return Ok(());
    };
    let fix = match most_similar(absent, known()) {
        Some(meant) => format!("did you mean {meant}?"),
        None if catalogs().next().is_none() => "name its folder instead of --package".to_owned(),
        None => "check the name after --package".to_owned(),
    };
    Err(Failure::new(Exit::Usage, format_args!("no catalog here has the package {absent}"), fix))
}

/// How the file of an embedded object is named, before its number.
const OBJECT: &str = "object-";

fn embedded_name(catalog: &str, package: &str, bundle: &str) -> String {
    format!("{catalog}#{}/{}", brief(package), brief(bundle))
}

/// By an image's tag, or by the nearest folder that is named after one.
fn release_of(name: &str, source: &Opened, root: &Path) -> Option<Release> {
    let release = if source.is_image {
        catalog::release_in(name.split('@').next()?.rsplit_once(':')?.1)
    } else {
        root.iter().rev().take(4).find_map(|name| catalog::release_in(name.to_str()?))
    };
    release.map(Release::OpenShift)
}

fn members(
    catalog: &str,
    package: &Package,
    embedded: &HashMap<String, Kept>,
    target: &Target,
) -> Vec<Member> {
    let (judge, mut members) = (Judge::new(target, target.olm, None), Vec::new());
    for bundle in &package.bundles {
        let source = embedded_name(catalog, &package.name, &bundle.name);
        let outline = match embedded.get(&source) {
            Some(kept) if kept.outline.is_complete => Rc::clone(&kept.outline),
            _ => Rc::new(Outline::from_properties(bundle, &Path::to_owned)),
        };
        let source = if bundle.has_objects { source } else { catalog.to_owned() };
        members.push(Member {
            name: bundle.name.clone(),
            source,
            outline,
            judge,
            can_be_mended: false,
        });
    }
    members
}

impl Places {
    /// Gives it the file and line in the catalog, in place of those within an embedded object.
    fn locate(&self, Finding { file, line, facts, .. }: &mut Finding) {
        if let Some(Kept { outline, origin, lines }) = self.embedded.get(&facts.bundle) {
            let number = file.as_deref().and_then(|file| file.rsplit_once(OBJECT));
            let index =
                number.and_then(|(_, rest)| rest.strip_suffix(".json")?.parse::<usize>().ok());
            *line = index.and_then(|index| lines.get(index).copied()).or(origin.line);
            *file = Some(origin.file.to_string_lossy().into_owned());
            let name = Some(&outline.name).filter(|name| !name.is_empty());
            facts.mention = Mention::Text(name.unwrap_or(&facts.bundle).clone());
        } else {
            facts.bundle.clone_from(&self.catalog);
        }
        *file = file.take().map(|file| (self.shown)(file.as_ref()).display().to_string());
    }
}
