//! Reads a catalog's blobs into its model.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Bundle, Catalog, Channel, Entry, Flaw, FlawKind, Origin, Package};
use crate::base::failure::Failure;
use crate::base::limits;
use crate::base::tree::{self, Tree, unreadable};
use crate::base::yaml::{self, Value};

/// The manifests of one bundle, which the catalog holds. They are not kept.
pub struct Embedded<'b> {
    pub package: &'b str,
    pub bundle: &'b Bundle,
    /// Each with the line of its property, in the file of the bundle.
    pub objects: Vec<(Vec<u8>, usize)>,
}

/// `root` is the catalog's folder, or its only file. An error means that the source failed.
pub fn read(
    tree: &dyn Tree,
    root: &Path,
    on_embedded: &mut dyn FnMut(Embedded),
) -> Result<Catalog, Failure> {
    let (mut packages, mut flaws) = (BTreeMap::new(), Vec::new());
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        let failed = |error| unreadable(&path, &error);
        if tree.entry(&path).map_err(failed)? == tree::Entry::Directory {
            pending.extend(tree.list(&path).map_err(failed)?.iter().map(|name| path.join(name)));
            continue;
        }
        let content = tree.read(&path, limits::MAX_CATALOG_FILE_BYTES).map_err(failed)?;
        let (file, mut rest) = (Rc::<Path>::from(&*path), &content[..]);
        let mut documents = Vec::new();
        while let Some((document, after)) = yaml::parse_json(rest) {
            documents.push(document);
            rest = after;
        }
        if documents.is_empty() {
            documents.extend(yaml::split_tolerantly(rest).map(yaml::parse));
        }
        for document in documents {
            match document {
                Ok(document) => add(&mut packages, document.root(), &file, on_embedded),
                Err(error) => flaws.push(Flaw {
                    kind: FlawKind::Invalid,
                    message: error.message,
                    fix: "correct the YAML at or just above that line".to_owned(),
                    origin: Origin { file: Rc::clone(&file), line: None },
                    package: None,
                    channel: None,
                }),
            }
        }
    }
    let mut packages: Vec<Package> = packages.into_values().collect();
    for package in &mut packages {
        package.channels.sort_by(|first, second| first.name.cmp(&second.name));
        package.bundles.sort_by(|first, second| first.name.cmp(&second.name));
    }
    Ok(Catalog { packages, is_incomplete: !flaws.is_empty(), flaws })
}

fn add(
    packages: &mut BTreeMap<String, Package>,
    blob: Value,
    file: &Rc<Path>,
    on_embedded: &mut dyn FnMut(Embedded),
) {
    let text = |value: Value| value.as_str().unwrap_or_default().to_owned();
    let (schema, name) = (text(blob.get("schema")), text(blob.get("name")));
    let origin = Origin { file: Rc::clone(file), line: None };
    let owner = if schema == "olm.package" { name.clone() } else { text(blob.get("package")) };
    let package = packages.entry(owner.clone()).or_insert_with(|| Package {
        name: owner,
        default_channel: String::new(),
        channels: Vec::new(),
        bundles: Vec::new(),
        origin: origin.clone(),
    });
    match schema.as_str() {
        "olm.package" => package.default_channel = text(blob.get("defaultChannel")),
        "olm.channel" => {
            let entries = blob.get("entries").items().map(|entry| Entry {
                name: text(entry.get("name")),
                replaces: text(entry.get("replaces")),
                skips: entry.get("skips").items().map(text).collect(),
                skip_range: text(entry.get("skipRange")),
                origin: origin.clone(),
            });
            let entries = entries.collect();
            package.channels.push(Channel { name, entries, is_valid: true, origin });
        }
        "olm.bundle" => {
            let (mut bundle, mut objects) = (Bundle::new(name, None, origin), Vec::new());
            bundle.image = text(blob.get("image"));
            for property in blob.get("properties").items() {
                let value = property.get("value");
                match property.get("type").as_str() {
                    Some("olm.package") => bundle.version = text(value.get("version")).parse().ok(),
                    Some("olm.bundle.object") => {
                        let data = BASE64_STANDARD.decode(text(value.get("data")));
                        objects.extend(data.map(|data| (data, property.line())));
                    }
                    _ => {}
                }
            }
            bundle.has_objects = !objects.is_empty();
            if bundle.has_objects {
                on_embedded(Embedded { package: &package.name, bundle: &bundle, objects });
            }
            package.bundles.push(bundle);
        }
        _ => {}
    }
}
