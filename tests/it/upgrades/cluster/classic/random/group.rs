//! A few packages that depend on each other, and on no other group.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::doctor::olm::package::{Package, csv_name};
use crate::upgrades::cluster::recording::object_property;

/// With their priorities, whose order is not that of their names.
pub const CATALOGS: [(&str, i8); 3] = [("amber", -5), ("hub", 0), ("zinc", 5)];
/// The first is the default, and its name is neither the lowest nor the highest.
const CHANNELS: [&str; 3] = ["stable", "alpha", "tech"];
const KINDS: [&str; 3] = ["Cog", "Gear", "Lever"];
const MEMBERS: [&str; 5] = ["a", "b", "c", "d", "e"];
const NEWEST: u8 = 5;

pub struct Group {
    pub name: String,
    pub namespace: String,
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: String,
    pub installed: Option<u8>,
    /// Its catalog, and its channel if it has one.
    pub subscription: Option<(&'static str, Option<&'static str>)>,
    /// By the name of their catalog.
    packages: BTreeMap<&'static str, Package>,
    /// By version.
    apis: BTreeMap<u8, &'static str>,
    requirements: Vec<(u8, Requirement)>,
}

#[derive(Clone, Copy)]
enum Requirement {
    Api(&'static str),
    /// The place of a member, and its lowest and highest version that will do.
    Package(usize, u8, u8),
}

impl Group {
    /// With this one a namespace has a plan even if all others stay.
    pub fn control(namespace: &str) -> Self {
        let name = format!("{namespace}-control");
        let member = Member {
            installed: Some(1),
            subscription: Some(("hub", Some("stable"))),
            packages: BTreeMap::from([("hub", Package::new(&name))]),
            apis: BTreeMap::new(),
            requirements: Vec::new(),
            name: name.clone(),
        };
        Self { name, namespace: namespace.to_owned(), members: vec![member] }
    }

    pub fn generate(namespace: &str, number: usize, rng: &mut Rng) -> Self {
        let (name, namespace) = (format!("{namespace}-g{number}"), namespace.to_owned());
        let installed = rng.usize(2..=3);
        let mut group = Self { name, namespace, members: Vec::new() };
        for (place, suffix) in MEMBERS.iter().enumerate() {
            let mut member = Member::generate(format!("{}-{suffix}", group.name), place, rng);
            if place >= installed {
                (member.installed, member.subscription) = (None, None);
            } else if place > 0 && rng.u8(..8) == 0 {
                member.subscription = None;
            }
            if member.running_api().is_some_and(|kind| group.provides(kind)) {
                member.apis.remove(&member.installed.unwrap());
            }
            group.members.push(member);
        }
        for place in 0..installed {
            group.make_sound(place);
        }
        group
    }

    fn provides(&self, kind: &str) -> bool {
        self.members.iter().any(|member| member.running_api() == Some(kind))
    }

    /// What runs has what it requires, for a group with no solution would stop all others. A lone
    /// CSV only pins: otherwise it is chance whether the upgrade is in this plan or in a later one.
    fn make_sound(&mut self, place: usize) {
        let member = &self.members[place];
        let mut kept = member.requirements.clone();
        kept.retain(|&(version, requirement)| match requirement {
            _ if member.installed != Some(version) => true,
            Requirement::Api(kind) => member.subscription.is_some() && self.provides(kind),
            Requirement::Package(other, lowest, highest) => {
                self.members[other].installed.is_some_and(|own| (lowest..=highest).contains(&own))
                    && (member.subscription.is_some() || lowest == highest)
            }
        });
        self.members[place].requirements = kept;
    }

    pub fn properties(&self, member: &Member, version: u8) -> Vec<Value> {
        let property = |kind: &str, value| json!({"type": kind, "value": value});
        let api =
            |kind| json!({"group": format!("{}.io", self.name), "version": "v1", "kind": kind});
        let identity = json!({"packageName": member.name, "version": format!("{version}.0.0")});
        let mut properties = vec![property("olm.package", identity)];
        properties.extend(member.apis.get(&version).map(|&kind| property("olm.gvk", api(kind))));
        for (_, requirement) in member.requirements.iter().filter(|(own, _)| *own == version) {
            properties.push(match *requirement {
                Requirement::Api(kind) => property("olm.gvk.required", api(kind)),
                Requirement::Package(other, lowest, highest) => {
                    let range = format!(">={lowest}.0.0 <={highest}.0.0");
                    let name = &self.members[other].name;
                    let required = json!({"packageName": name, "versionRange": range});
                    property("olm.package.required", required)
                }
            });
        }
        properties
    }

    /// A bundle with embedded objects and no image needs no unpack Job.
    pub fn entries(&self, catalog: &str) -> Vec<Value> {
        let mut entries = Vec::new();
        for member in &self.members {
            let Some(package) = member.packages.get(catalog) else { continue };
            entries.extend(package.entries());
            for version in package.versions() {
                let mut properties = self.properties(member, version);
                properties.push(object_property(&member.csv(version)));
                let mut bundle = package.bundle_entry(version, "", &Value::Null);
                bundle["properties"] = json!(properties);
                entries.push(bundle);
            }
        }
        entries
    }
}

impl Member {
    fn generate(name: String, place: usize, rng: &mut Rng) -> Self {
        let (mut packages, mut subscription) = (BTreeMap::new(), None);
        for _ in 0..rng.usize(1..=3) {
            let (catalog, _) = CATALOGS[rng.usize(..CATALOGS.len())];
            let channels = &CHANNELS[..rng.usize(1..=CHANNELS.len())];
            packages.insert(catalog, package(&name, channels, rng));
            let channel = channels[rng.usize(..channels.len())];
            subscription = Some((catalog, (rng.u8(..6) > 0).then_some(channel)));
        }
        let (mut apis, mut requirements) = (BTreeMap::new(), Vec::new());
        let kind = KINDS[rng.usize(..KINDS.len())];
        let provides = rng.u8(..3) > 0;
        for version in 1..=NEWEST {
            if provides && rng.u8(..4) > 0 {
                apis.insert(version, kind);
            }
            for _ in 0..[0, 0, 1, 1, 2][rng.usize(..5)] {
                requirements.push((version, requirement(place, rng)));
            }
        }
        Self { name, installed: Some(rng.u8(1..=2)), subscription, packages, apis, requirements }
    }

    fn running_api(&self) -> Option<&'static str> {
        self.apis.get(&self.installed?).copied()
    }

    pub fn csv(&self, version: u8) -> Value {
        let (version, name) = (format!("{version}.0.0"), csv_name(&self.name, version));
        let install = json!({"strategy": "deployment"});
        json!({
            "apiVersion": "operators.coreos.com/v1alpha1",
            "kind": "ClusterServiceVersion",
            "metadata": {"name": name},
            "spec": {"displayName": name, "version": version, "install": install},
        })
    }
}

fn package(name: &str, channels: &[&str], rng: &mut Rng) -> Package {
    let mut package = Package::new(name).channel("first", &[]);
    for channel in channels {
        let head = rng.u8(2..=NEWEST);
        let versions = Vec::from_iter((1..=head).filter(|&own| own == head || rng.u8(..4) > 0));
        package = package.channel(channel, &versions);
    }
    for version in 3..=NEWEST {
        let range = format!(">={}.0.0 <{version}.0.0", rng.u8(1..=2));
        package = match rng.u8(..6) {
            0..=2 => package.edges(version, json!({"skipRange": range})),
            3 => package.edges(version, json!({"skips": [csv_name(name, 1)]})),
            _ => package,
        };
    }
    package
}

fn requirement(place: usize, rng: &mut Rng) -> Requirement {
    let other = (place + rng.usize(1..MEMBERS.len())) % MEMBERS.len();
    let version = rng.u8(1..NEWEST);
    match rng.u8(..8) {
        0..=2 => Requirement::Api(KINDS[rng.usize(..KINDS.len())]),
        3..=4 => Requirement::Package(other, version, NEWEST),
        5..=6 => Requirement::Package(other, 1, version),
        _ => Requirement::Package(other, version, version),
    }
}
