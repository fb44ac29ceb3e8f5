//! Random packages in three catalogs, and what extensions ask for.

use std::fmt;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::doctor::olm::v1::extension::NAME_LABEL;
use crate::doctor::state::with;
use crate::upgrades::cluster::written::bundle_name;

/// With their priorities.
pub const CATALOGS: [(&str, i32); 3] = [("low", 0), ("twin", 0), ("high", 5)];
const PACKAGES: usize = 40;
const QUESTIONS_EACH: usize = 10;
const CHANNELS: [&str; 2] = ["fast", "slow"];
/// In ascending order.
const VERSIONS: &str = "0.0.1 0.0.2 0.1.0 0.1.3 1.0.0-rc.1 1.0.0 1.0.0+2 1.0.4 1.1.0-beta 1.1.0 \
    1.2.0 1.2.7 2.0.0-rc.1 2.0.0-rc.2 2.0.0 2.1.0";
const OPERATORS: [&str; 16] =
    ["", "=", "!=", "!=", ">", ">", "<", ">=", ">=", "=>", "<=", "=<", "~", "~>", "^", "^"];

pub struct Package {
    pub name: String,
    pub running: &'static str,
    /// For each of `CATALOGS`. Its bundles have no image.
    pub blobs: [Vec<Value>; 3],
    pub questions: Vec<Question>,
}

pub struct Question {
    catalogs: Vec<&'static str>,
    channels: Vec<&'static str>,
    range: Option<String>,
    is_self_certified: bool,
}

pub fn packages(seed: u64) -> Vec<Package> {
    let rng = &mut Rng::with_seed(seed);
    let mut packages = Vec::new();
    for number in 0..PACKAGES {
        let name = format!("p{number}");
        let versions = some(rng, &Vec::from_iter(VERSIONS.split_whitespace()), 45);
        let running = any(rng, &versions[..versions.len().div_ceil(2)]);
        let blobs = CATALOGS.map(|_| blobs(rng, &name, &versions));
        let questions = (0..QUESTIONS_EACH).map(|_| question(rng, &versions)).collect();
        packages.push(Package { name, running, blobs, questions });
    }
    packages
}

fn happens(rng: &mut Rng, percent: u8) -> bool {
    rng.u8(..100) < percent
}

/// Not by `Rng::usize`, whose values depend on the width of a pointer.
fn any<T: Copy>(rng: &mut Rng, list: &[T]) -> T {
    list[rng.u32(..list.len() as u32) as usize]
}

/// At least one.
fn some<T: Copy>(rng: &mut Rng, list: &[T], percent: u8) -> Vec<T> {
    let chosen = Vec::from_iter(list.iter().copied().filter(|_| happens(rng, percent)));
    if chosen.is_empty() { vec![any(rng, list)] } else { chosen }
}

pub fn bundle(package: &str, version: &str) -> Value {
    let identity = json!({"packageName": package, "version": version});
    json!({
        "schema": "olm.bundle",
        "package": package,
        "name": bundle_name(package, version),
        "properties": [{"type": "olm.package", "value": identity}],
    })
}

fn blobs(rng: &mut Rng, package: &str, versions: &[&str]) -> Vec<Value> {
    let name = |version: &str| bundle_name(package, version);
    let mut blobs =
        vec![json!({"schema": "olm.package", "name": package, "defaultChannel": "fast"})];
    let mut listed = Vec::new();
    for channel in CHANNELS {
        let (mut entries, mut previous) = (Vec::new(), any(rng, versions));
        for version in some(rng, versions, 65) {
            let mut entry = json!({"name": name(version)});
            if previous != version && happens(rng, 80) {
                entry["replaces"] = json!(name(previous));
            }
            if happens(rng, 20) {
                entry["skips"] = json!([name(any(rng, versions))]);
            }
            if happens(rng, 30) {
                entry["skipRange"] = json!(format!("<{}", any(rng, &[version, version, "3.0.0"])));
            }
            entries.push(entry);
            listed.push(version);
            previous = version;
        }
        let blob = json!({"schema": "olm.channel", "package": package, "name": channel});
        blobs.push(with(blob, "entries", entries));
    }
    let mut notices = Vec::new();
    for version in versions.iter().filter(|version| listed.contains(version)) {
        blobs.push(bundle(package, version));
        if happens(rng, 20) {
            let reference = json!({"schema": "olm.bundle", "name": name(version)});
            notices.push(json!({"reference": reference, "message": "withdrawn"}));
        }
    }
    blobs.push(json!({"schema": "olm.deprecations", "package": package, "entries": notices}));
    blobs
}

fn question(rng: &mut Rng, versions: &[&str]) -> Question {
    Question {
        catalogs: some(rng, &CATALOGS.map(|(name, _)| name), 45),
        channels: if happens(rng, 40) { Vec::new() } else { some(rng, &CHANNELS, 50) },
        range: happens(rng, 80).then(|| range(rng, versions)),
        is_self_certified: happens(rng, 40),
    }
}

fn range(rng: &mut Rng, versions: &[&str]) -> String {
    let mut range = comparison(rng, versions);
    for _ in 0..2 {
        if happens(rng, 30) {
            range += any(rng, &[" ", ", ", " || ", "||"]);
            range += &comparison(rng, versions);
        }
    }
    range
}

fn comparison(rng: &mut Rng, versions: &[&str]) -> String {
    let version = any(rng, versions);
    let numbers = Vec::from_iter(version.split(['.', '-', '+']));
    let (major, minor) = (numbers[0], numbers[1]);
    let written = match rng.u8(..12) {
        0 => major.to_owned(),
        1 => format!("{major}.x"),
        2 => format!("{major}.{minor}"),
        3 => format!("v{major}.{minor}.X"),
        4 => format!("{major}.{minor}.0-0"),
        5 => format!("{major}.{minor}-0"),
        6 => any(rng, &["x", "0.0.0", "x-0"]).to_owned(),
        _ => version.to_owned(),
    };
    format!("{}{}{written}", any(rng, &OPERATORS), any(rng, &["", "", "", " "]))
}

impl Question {
    /// As `spec.source.catalog`. What it leaves out is null.
    pub fn wanted(&self, package: &str) -> Value {
        let named = json!({"key": NAME_LABEL, "operator": "In", "values": self.catalogs});
        json!({
            "packageName": package,
            "selector": {"matchExpressions": [named]},
            "channels": self.channels,
            "version": self.range,
            "upgradeConstraintPolicy":
                if self.is_self_certified { "SelfCertified" } else { "CatalogProvided" },
        })
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [catalogs, channels] = [&self.catalogs, &self.channels].map(|names| names.join(","));
        write!(f, "{catalogs} [{channels}] '{}'", self.range.as_deref().unwrap_or_default())?;
        f.write_str(if self.is_self_certified { " self-certified" } else { "" })
    }
}
