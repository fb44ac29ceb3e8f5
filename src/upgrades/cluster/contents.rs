//! A catalog that has been read: its packages, and the manifests that it embeds.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::describe;
use crate::base::text::listed;
use crate::image::source::Opened;
use crate::image::spool::Spool;
use crate::olm::catalog::{self, Catalog, Embedded};

pub struct Contents {
    /// As a report names it.
    pub source: String,
    pub catalog: Catalog,
    /// By the names of a package and a bundle: a place in `objects`.
    embedded: BTreeMap<String, usize>,
    objects: Vec<Vec<Range<u64>>>,
    /// Which of them are needed is known only once all packages are.
    spool: Spool,
}

impl Contents {
    /// With no `root`, it looks for the catalog of an image or a tar.
    pub fn read(source: &str, opened: &Opened, root: Option<&Path>) -> Result<Self, Failure> {
        let root = root.map_or_else(|| only_root(source, opened), |root| Ok(root.to_owned()))?;
        let (mut embedded, mut all, spool) = (BTreeMap::new(), Vec::new(), Spool::default());
        let mut failure = None;
        let mut keep = |Embedded { package, bundle, objects }: Embedded| match objects
            .iter()
            .map(|(content, _)| spool.append(content))
            .collect()
        {
            Ok(ranges) => {
                embedded.insert(format!("{package} {}", bundle.name), all.len());
                all.push(ranges);
            }
            Err(error) => failure = Some(no_room(source, &error)),
        };
        let catalog = catalog::read(&*opened.tree, &root, &mut keep)?;
        failure.map_or(Ok(()), Err)?;
        // What seems to be missing from it may be in the rest.
        if let Some(flaw) =
            catalog.flaws.iter().find(|flaw| flaw.hides_blobs || catalog.packages.is_empty())
        {
            let cause = format!(
                "{source} cannot be read: {}: {}",
                flaw.origin.file.display(),
                flaw.message
            );
            return Err(Failure::new(Exit::BadInput, cause, &flaw.fix));
        }
        Ok(Self { source: source.to_owned(), catalog, embedded, objects: all, spool })
    }

    pub fn is_several(source: &str, roots: &[PathBuf]) -> Failure {
        let names = listed(roots.iter().map(|root| root.display()), 3);
        let cause = format!("{source} holds more than one catalog");
        Failure::new(Exit::Usage, cause, format_args!("name one of them: {names}"))
    }

    /// Empty if it embeds none of that bundle.
    pub fn manifests(&self, package: &str, bundle: &str) -> io::Result<Vec<Vec<u8>>> {
        let mut manifests = Vec::new();
        let place = self.embedded.get(&format!("{package} {bundle}"));
        for range in place.into_iter().flat_map(|&place| &self.objects[place]) {
            let mut content = vec![0; (range.end - range.start) as usize];
            self.spool.part(range.clone()).read_exact(&mut content)?;
            manifests.push(content);
        }
        Ok(manifests)
    }
}

fn only_root(source: &str, opened: &Opened) -> Result<PathBuf, Failure> {
    match <[_; 1]>::try_from(opened.catalogs(source)?) {
        Ok([root]) => Ok(root),
        Err(roots) if roots.is_empty() => {
            let cause = format!("{source} holds no file-based catalog");
            Err(Failure::new(Exit::BadInput, cause, "name a catalog's folder, file or image"))
        }
        Err(roots) => Err(Contents::is_several(source, &roots)),
    }
}

fn no_room(source: &str, error: &io::Error) -> Failure {
    let cause =
        format!("cannot keep the manifests of {source} in a temporary file: {}", describe(error));
    Failure::new(Exit::Other, cause, "set TMPDIR to a folder that has room for them")
}
