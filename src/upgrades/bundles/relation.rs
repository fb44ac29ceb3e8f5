//! Whether any OLM would go from the one bundle to the other.

use super::profile::Profile;
use crate::check::Finding;
use crate::olm::version;
use crate::report::codes::upgrades as codes;

pub fn finding(old: &Profile, new: &Profile) -> Option<Finding> {
    if let Some((message, fix)) = why_no_upgrade(old, new) {
        return Some(codes::NOT_AN_UPGRADE.finding(message, fix));
    }
    if edge(old, new).is_some() {
        return None;
    }
    let message = format!(
        "{} declares no edge from {}, so OLM makes this upgrade in one step only if a catalog adds \
         one",
        new.csv.name, old.csv.name
    );
    let fix = "if the catalog does not, name the old version in spec.replaces or spec.skips, or \
               compare each step on the way";
    Some(codes::UPGRADE_UNDECLARED.finding(message, fix))
}

fn why_no_upgrade(old: &Profile, new: &Profile) -> Option<(String, &'static str)> {
    let (from, to) = (&old.package, &new.package);
    if from != to && !from.is_empty() && !to.is_empty() {
        let message = format!(
            "the bundles are of different packages, {from} and {to}, and OLM upgrades only within \
             one"
        );
        return Some((message, "name two bundles of one package"));
    }
    if old.csv.name == new.csv.name {
        let message = format!("both bundles are {}, so OLM sees nothing to upgrade", new.csv.name);
        return Some((message, "give the new bundle a higher version, and a name to match"));
    }
    let (from, to) = (old.version()?, new.version()?);
    // A rebuild differs only after the `+`.
    if old.csv.version == new.csv.version {
        let message = format!("both bundles have the same version, {to}");
        return Some((message, "give the new bundle a higher spec.version"));
    }
    let message = format!("this is a downgrade: the new version {to} is lower than {from}");
    to.cmp_precedence(&from).is_lt().then_some((message, "name the old bundle first"))
}

/// The field of `new` that declares it.
pub fn edge(old: &Profile, new: &Profile) -> Option<&'static str> {
    if new.csv.replaces.as_ref().is_some_and(|name| name.value == old.csv.name) {
        return Some("replaces");
    }
    if new.csv.skips.iter().any(|name| name.value == old.csv.name) {
        return Some("skips");
    }
    version::is_within(&new.csv.skip_range, &old.version()?).then_some("skipRange")
}
