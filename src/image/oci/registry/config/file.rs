//! One `registries.conf`, as containers-registries.conf(5) describes it.

use super::table::{self, Invalid, Table};
use crate::base::text;

pub struct File {
    pub rules: Vec<Rule>,
    pub credential_helpers: Option<Vec<String>>,
}

/// For the images whose name starts with `prefix`.
pub struct Rule {
    /// A host, a path in one, or `*.DOMAIN`.
    pub prefix: String,
    /// Stands in for the prefix. Only a wildcard may leave it empty, to keep the name as it is.
    pub location: String,
    pub insecure: bool,
    pub blocked: bool,
    pub mirrors: Vec<Mirror>,
}

pub struct Mirror {
    pub location: String,
    pub insecure: bool,
    pub serves: Serves,
}

pub enum Serves {
    All,
    DigestOnly,
    TagOnly,
}

impl File {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = text::decode(bytes).map_err(|error| error.to_string())?;
        let file = table::parse(&text).and_then(|top| Self::read(Table::top(&top)));
        file.map_err(|Invalid { offset, problem }| {
            let before = text.get(..offset).unwrap_or_default();
            format!("line {}: {problem}", 1 + before.matches('\n').count())
        })
    }

    fn read(top: Table) -> Result<Self, Invalid> {
        let mut rules = top.table("registries")?.map_or(Ok(Vec::new()), version_1_rules)?;
        for registry in top.tables("registry")? {
            rules.push(Rule::read(registry)?);
        }
        let helpers = top.texts("credential-helpers")?.into_iter().map(str::to_owned).collect();
        Ok(Self { rules, credential_helpers: top.has("credential-helpers").then_some(helpers) })
    }
}

impl Rule {
    fn read(registry: Table) -> Result<Self, Invalid> {
        let location = name(registry, "location")?;
        let prefix = Some(name(registry, "prefix")?).filter(|prefix| !prefix.is_empty());
        let prefix = prefix.unwrap_or_else(|| location.clone());
        let is_wildcard = prefix.starts_with("*.");
        if is_wildcard && prefix.contains(['/', '@', ':']) {
            return Err(registry.invalid("this registry has a wildcard with a port or a path"));
        }
        if !is_wildcard && location.is_empty() {
            return Err(registry.invalid("this registry has no location"));
        }
        let by_digest_only = registry.flag("mirror-by-digest-only")?;
        let mirrors = registry.tables("mirror")?.into_iter();
        Ok(Self {
            prefix,
            location,
            insecure: registry.flag("insecure")?,
            blocked: registry.flag("blocked")?,
            mirrors: mirrors
                .map(|it| Mirror::read(it, by_digest_only))
                .collect::<Result<_, _>>()?,
        })
    }
}

impl Mirror {
    fn read(mirror: Table, by_digest_only: bool) -> Result<Self, Invalid> {
        let location = name(mirror, "location")?;
        if location.is_empty() {
            return Err(mirror.invalid("this mirror has no location"));
        }
        let serves = match (mirror.text("pull-from-mirror")?, by_digest_only) {
            ("" | "all", false) => Serves::All,
            ("", true) | ("digest-only", false) => Serves::DigestOnly,
            ("tag-only", false) => Serves::TagOnly,
            (_, true) => {
                return Err(mirror.invalid("pull-from-mirror cannot go with mirror-by-digest-only"));
            }
            _ => {
                return Err(
                    mirror.invalid("pull-from-mirror has to be all, digest-only or tag-only")
                );
            }
        };
        Ok(Self { location, insecure: mirror.flag("insecure")?, serves })
    }
}

fn name(table: Table, key: &str) -> Result<String, Invalid> {
    let name = table.text(key)?;
    if name.contains("://") {
        return Err(table.invalid(&format!("its {key} has a scheme; for plain HTTP, set insecure")));
    }
    Ok(name.trim_end_matches('/').to_owned())
}

/// The older form of the file has lists of hosts.
fn version_1_rules(lists: Table) -> Result<Vec<Rule>, Invalid> {
    let hosts = |key| lists.table(key)?.map_or(Ok(Vec::new()), |list| list.texts("registries"));
    let (insecure, blocked) = (hosts("insecure")?, hosts("block")?);
    let rule = |host: &&str| Rule {
        prefix: host.to_string(),
        location: host.to_string(),
        insecure: insecure.contains(host),
        blocked: blocked.contains(host),
        mirrors: Vec::new(),
    };
    Ok(insecure.iter().chain(&blocked).map(rule).collect())
}
