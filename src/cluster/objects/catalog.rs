//! A CatalogSource, and a package as OLM's package server shows it.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, FromJson, Id, Reason, install_modes};

pub struct CatalogSource {
    pub id: Id,
    /// Whether somebody else runs its server, so that OLM makes no pod.
    pub has_own_server: bool,
    pub created: Option<SystemTime>,
    /// gRPC's state of the connection, with the address as the message.
    pub connection: Reason,
    pub connected: Option<SystemTime>,
    pub error: Reason,
}

impl FromJson for CatalogSource {
    fn from_json(catalog: &Json) -> Option<Self> {
        let state = catalog.at("/status/connectionState");
        let connection =
            Reason { code: state.text("/lastObservedState"), message: state.text("/address") };
        let has_address = !catalog.str("/spec/address").is_empty();
        Some(Self {
            id: Id::from_metadata(catalog),
            has_own_server: has_address && catalog.str("/spec/image").is_empty(),
            created: catalog.created(),
            connection,
            connected: state.time("/lastConnect"),
            error: Reason::new(&catalog["status"]),
        })
    }
}

impl CatalogSource {
    /// A connection that is not in use goes idle.
    pub fn is_ready(&self) -> bool {
        matches!(self.connection.code.as_str(), "READY" | "IDLE")
    }
}

pub struct PackageManifest {
    pub catalog: String,
    pub channels: Vec<Channel>,
}

pub struct Channel {
    pub name: String,
    /// Those of its newest version.
    pub install_modes: Vec<String>,
}

impl FromJson for PackageManifest {
    fn from_json(manifest: &Json) -> Option<Self> {
        let channels = manifest.list("/status/channels").iter().map(|channel| Channel {
            name: channel.text("/name"),
            install_modes: install_modes(&channel["currentCSVDesc"]),
        });
        Some(Self { catalog: manifest.text("/status/catalogSource"), channels: channels.collect() })
    }
}
