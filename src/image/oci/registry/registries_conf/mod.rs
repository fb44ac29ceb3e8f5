//! The mirrors, rewritten prefixes and blocked registries of containers-registries.conf(5).

mod table;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Error, paths};
use crate::base::text;
use crate::image::oci::Reference;
use crate::image::oci::reference::TagOrDigest;
use crate::net::settings;
use table::{Table, TomlError};

#[derive(Default)]
pub struct RegistriesConf {
    /// By prefix.
    entries: BTreeMap<String, RegistryEntry>,
    /// Where to look for credentials, if not in the auth files alone.
    pub credential_helpers: Vec<String>,
}

/// One place to ask for an image.
pub struct PullSource {
    pub reference: Reference,
    /// It may have any certificate, or no TLS at all.
    pub is_insecure: bool,
}

impl RegistriesConf {
    pub fn load() -> Result<Self, Error> {
        let mut config = Self::default();
        for path in paths::registries_files()? {
            let bytes = settings::read(&path)?;
            let invalid = |problem| Error::Config { file: path.clone(), problem };
            let text = text::decode(&bytes).map_err(|error| invalid(error.to_string()))?;
            config.merge(&text, &path).map_err(|TomlError { offset, problem }| {
                let line = 1 + text.get(..offset).unwrap_or_default().matches('\n').count();
                invalid(format!("line {line}: {problem}"))
            })?;
        }
        Ok(config)
    }

    fn merge(&mut self, text: &str, file: &Path) -> Result<(), TomlError> {
        let values = table::parse(text)?;
        let top = Table::top(&values);
        let mut entries = match top.table("registries")? {
            Some(lists) => version_1_entries(lists, file)?,
            None => Vec::new(),
        };
        for registry in top.tables("registry")? {
            entries.push(RegistryEntry::read(registry, file)?);
        }
        // For one prefix, the first entry of the last file counts.
        self.entries.extend(entries.into_iter().rev().map(|entry| (entry.prefix.clone(), entry)));
        if top.has("credential-helpers") {
            let helpers = top.strings("credential-helpers")?;
            self.credential_helpers = helpers.into_iter().map(str::to_owned).collect();
        }
        Ok(())
    }

    /// In the order of asking: the mirrors, and then the registry itself.
    pub fn pull_sources(&self, reference: &Reference) -> Result<Vec<PullSource>, Error> {
        let Some((entry, matched)) = self.entry_for(reference) else {
            return Ok(vec![PullSource { reference: reference.clone(), is_insecure: false }]);
        };
        let name = reference.to_string();
        let source = |location: &str, is_insecure| {
            let moved = match location {
                "" => name.clone(),
                _ => format!("{location}{}", &name[matched..]),
            };
            // A location that names no host must not become a path on Docker Hub.
            if let Ok(reference) = moved.parse::<Reference>()
                && reference.to_string().eq_ignore_ascii_case(&moved)
            {
                return Ok(PullSource { reference, is_insecure });
            }
            let problem =
                format!("it turns the name into {moved}, which is not a fully qualified reference");
            Err(Error::Config { file: entry.file.clone(), problem })
        };
        let is_by_digest = matches!(reference.version, TagOrDigest::Digest(_));
        let skipped = if is_by_digest { PullFrom::TagOnly } else { PullFrom::DigestOnly };
        let mirrors = entry.mirrors.iter().filter(|mirror| mirror.pull_from != skipped);
        let mirrors = mirrors.map(|mirror| source(&mirror.location, mirror.insecure));
        mirrors.chain([source(&entry.location, entry.insecure)]).collect()
    }

    /// The pull source is what counts, so a blocked registry's mirrors still serve.
    pub fn ensure_allowed(&self, reference: &Reference) -> Result<(), Error> {
        match self.entry_for(reference) {
            Some((entry, _)) if entry.blocked => {
                Err(Error::Blocked { prefix: entry.prefix.clone(), file: entry.file.clone() })
            }
            _ => Ok(()),
        }
    }

    /// The one with the longest prefix, and how many bytes of the name that stands for.
    fn entry_for(&self, reference: &Reference) -> Option<(&RegistryEntry, usize)> {
        let name = format!("{}/{}", reference.registry, reference.repository);
        let entries = self.entries.values();
        let matching = entries.filter_map(|entry| Some((entry, matched(&entry.prefix, &name)?)));
        matching.max_by_key(|(entry, _)| (entry.prefix.len(), Reverse(&entry.prefix)))
    }
}

/// How many bytes of `name` the prefix stands for. As for skopeo, a host takes in all its ports.
fn matched(prefix: &str, name: &str) -> Option<usize> {
    let prefix = prefix.to_ascii_lowercase();
    if let Some(domain) = prefix.strip_prefix('*').filter(|domain| domain.starts_with('.')) {
        let host = name.split([':', '/']).next()?;
        return host.ends_with(domain).then_some(host.len());
    }
    let rest = name.strip_prefix(&prefix)?;
    (rest.is_empty() || rest.starts_with([':', '/'])).then_some(prefix.len())
}

/// For the images whose name starts with `prefix`.
struct RegistryEntry {
    /// A host, a path in one, or `*.DOMAIN`.
    prefix: String,
    /// Stands in for the prefix. Only a wildcard may leave it empty, to keep the name as it is.
    location: String,
    insecure: bool,
    blocked: bool,
    mirrors: Vec<Mirror>,
    file: PathBuf,
}

struct Mirror {
    location: String,
    insecure: bool,
    pull_from: PullFrom,
}

#[derive(PartialEq)]
enum PullFrom {
    All,
    DigestOnly,
    TagOnly,
}

impl RegistryEntry {
    fn read(registry: Table, file: &Path) -> Result<Self, TomlError> {
        let location = name(registry, "location")?;
        let prefix = name(registry, "prefix")?;
        let prefix = if prefix.is_empty() { location.clone() } else { prefix };
        let is_wildcard = prefix.starts_with("*.");
        if is_wildcard && prefix.contains(['/', '@', ':']) {
            return Err(registry.invalid("this registry has a wildcard with a port or a path"));
        }
        if !is_wildcard && location.is_empty() {
            return Err(registry.invalid("this registry has no location"));
        }
        let by_digest_only = registry.boolean("mirror-by-digest-only")?;
        let tables = registry.tables("mirror")?.into_iter();
        let (insecure, blocked) = (registry.boolean("insecure")?, registry.boolean("blocked")?);
        let mirrors = tables.map(|mirror| Mirror::read(mirror, by_digest_only));
        let mirrors = mirrors.collect::<Result<_, _>>()?;
        Ok(Self { prefix, location, insecure, blocked, mirrors, file: file.to_owned() })
    }
}

impl Mirror {
    fn read(mirror: Table, by_digest_only: bool) -> Result<Self, TomlError> {
        let location = name(mirror, "location")?;
        if location.is_empty() {
            return Err(mirror.invalid("this mirror has no location"));
        }
        let pull_from = match (mirror.string("pull-from-mirror")?, by_digest_only) {
            ("" | "all", false) => PullFrom::All,
            ("", true) | ("digest-only", false) => PullFrom::DigestOnly,
            ("tag-only", false) => PullFrom::TagOnly,
            (_, true) => {
                return Err(mirror.invalid("pull-from-mirror cannot go with mirror-by-digest-only"));
            }
            _ => {
                let problem = "pull-from-mirror has to be all, digest-only or tag-only";
                return Err(mirror.invalid(problem));
            }
        };
        Ok(Self { location, insecure: mirror.boolean("insecure")?, pull_from })
    }
}

fn name(table: Table, key: &str) -> Result<String, TomlError> {
    let name = table.string(key)?;
    if name.contains("://") {
        return Err(table.invalid(&format!("its {key} has a scheme; for plain HTTP, set insecure")));
    }
    Ok(name.trim_end_matches('/').to_owned())
}

/// The older form of the file has lists of hosts.
fn version_1_entries(lists: Table, file: &Path) -> Result<Vec<RegistryEntry>, TomlError> {
    let hosts = |key| lists.table(key)?.map_or(Ok(Vec::new()), |list| list.strings("registries"));
    let (insecure, blocked) = (hosts("insecure")?, hosts("block")?);
    let entry = |host: &&str| RegistryEntry {
        prefix: host.to_string(),
        location: host.to_string(),
        insecure: insecure.contains(host),
        blocked: blocked.contains(host),
        mirrors: Vec::new(),
        file: file.to_owned(),
    };
    Ok(insecure.iter().chain(&blocked).map(entry).collect())
}
