//! Where an image really is: the mirrors, rewritten prefixes and bans of `registries.conf`.

mod file;
mod table;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Error, places};
use crate::base::file_error::{Action, OnPath};
use crate::base::limits;
use crate::base::tree::read_file;
use crate::image::oci::Reference;
use crate::image::oci::reference::Version;
use file::{File, Rule, Serves};

#[derive(Default)]
pub struct Config {
    /// By prefix, each with the file that has it.
    rules: BTreeMap<String, (Rule, PathBuf)>,
    /// Where to look for credentials, if not in the auth files alone.
    pub credential_helpers: Vec<String>,
}

/// One place to ask for an image.
pub struct Location {
    pub reference: Reference,
    /// It may have any certificate, or no TLS at all.
    pub is_insecure: bool,
}

impl Config {
    pub fn load() -> Result<Self, Error> {
        let mut config = Self::default();
        for path in places::registries_files()? {
            let bytes = read_file(&path, limits::SETTINGS_BYTES).on(Action::Read, &path)?;
            let file = File::parse(&bytes)
                .map_err(|problem| Error::Config { file: path.clone(), problem })?;
            // For one prefix, the first rule of the last file counts.
            let rules = file.rules.into_iter().rev();
            config.rules.extend(rules.map(|rule| (rule.prefix.clone(), (rule, path.clone()))));
            config.credential_helpers =
                file.credential_helpers.unwrap_or(config.credential_helpers);
        }
        Ok(config)
    }

    /// In the order of asking: the mirrors, and then the registry itself.
    pub fn locations(&self, reference: &Reference) -> Result<Vec<Location>, Error> {
        let Some((rule, file, matched)) = self.rule_for(reference) else {
            return Ok(vec![Location { reference: reference.clone(), is_insecure: false }]);
        };
        let is_by_digest = matches!(reference.version, Version::Digest(_));
        let mirrors = rule.mirrors.iter().filter(|it| match it.serves {
            Serves::All => true,
            Serves::DigestOnly => is_by_digest,
            Serves::TagOnly => !is_by_digest,
        });
        let name = reference.to_string();
        let moved_to = |(location, is_insecure): (&str, bool)| {
            let moved = match location {
                "" => name.clone(),
                _ => format!("{location}{}", &name[matched..]),
            };
            // A location that names no host must not become a path on Docker Hub.
            let is_whole = |it: &Reference| it.to_string().eq_ignore_ascii_case(&moved);
            let reference = moved.parse().ok().filter(is_whole).ok_or_else(|| Error::Config {
                file: file.clone(),
                problem: format!(
                    "it turns the name into {moved}, which is no full name of an image"
                ),
            })?;
            Ok(Location { reference, is_insecure })
        };
        let mirrors = mirrors.map(|mirror| (mirror.location.as_str(), mirror.insecure));
        mirrors.chain([(rule.location.as_str(), rule.insecure)]).map(moved_to).collect()
    }

    /// It is the place that is asked that counts, so a blocked registry's mirrors still serve.
    pub fn ensure_allowed(&self, reference: &Reference) -> Result<(), Error> {
        match self.rule_for(reference) {
            Some((rule, file, _)) if rule.blocked => {
                Err(Error::Blocked { prefix: rule.prefix.clone(), file: file.clone() })
            }
            _ => Ok(()),
        }
    }

    /// The one with the longest prefix, and how many bytes of the name that stands for.
    fn rule_for(&self, reference: &Reference) -> Option<(&Rule, &PathBuf, usize)> {
        let name = format!("{}/{}", reference.registry, reference.repository);
        let rules = self.rules.values();
        let matching =
            rules.filter_map(|(rule, file)| Some((rule, file, matched(&rule.prefix, &name)?)));
        matching.max_by_key(|(rule, ..)| (rule.prefix.len(), Reverse(&rule.prefix)))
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
