//! What the binary says of a channel.

use serde_json::Value;

use super::channel::{Channel, to_file};
use crate::doctor::olm::api::{items, text};
use crate::support::Sandbox;

pub const PACKAGE: &str = "lantern";

pub struct Report(Value);

/// `cpb check` of the channel's catalog.
pub fn check(channel: &Channel, olm: &str) -> Report {
    let sandbox = Sandbox::new();
    sandbox.write("new/catalog.json", to_file(&channel.blobs(PACKAGE)));
    Report(sandbox.run(&format!("cpb check --olm {olm} -o json new")).json())
}

/// `cpb upgrades` to the channel's catalog, from one that has every version that may be running.
pub fn upgrades(channel: &Channel, running: &[&str], olm: &str) -> Report {
    let sandbox = Sandbox::new();
    sandbox.write("old/catalog.json", to_file(&Channel::chain(running).blobs(PACKAGE)));
    sandbox.write("new/catalog.json", to_file(&channel.blobs(PACKAGE)));
    Report(sandbox.run(&format!("cpb upgrades --olm {olm} -o json old new")).json())
}

impl Report {
    pub fn finding(&self, code: &str) -> Option<&Value> {
        items(&self.0, "/findings").iter().find(|finding| finding["code"] == code)
    }

    pub fn head(&self) -> &str {
        text(&self.0, "/packages/0/channels/0/head")
    }

    /// Those of the old catalog.
    pub fn versions(&self) -> &[Value] {
        items(&self.0, "/packages/0/channels/0/versions")
    }

    pub fn next(&self, name: &str) -> Option<&str> {
        let version = self.versions().iter().find(|version| version["name"] == name);
        version.unwrap_or_else(|| panic!("no {name} in {}", self.0))["next"].as_str()
    }
}
