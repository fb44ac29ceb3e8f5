//! A CatalogSource, and a package as OLM's package server shows it.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Id, Reason, install_modes};

#[derive(Debug)]
pub struct CatalogSource {
    pub id: Id,
    /// Set where somebody else runs its server, and OLM makes no pod.
    pub own_address: Option<String>,
    pub created: Option<SystemTime>,
    /// gRPC's word for the connection, with the address as the message.
    pub connection: Reason,
    pub connected: Option<SystemTime>,
    pub error: Reason,
}

impl CatalogSource {
    pub fn of(catalog: &Json) -> Self {
        let state = catalog.at("/status/connectionState");
        Self {
            id: Id::of(catalog),
            own_address: (catalog.optional("/spec/address"))
                .filter(|_| catalog.str("/spec/image").is_empty()),
            created: catalog.time("/metadata/creationTimestamp"),
            connection: Reason {
                code: state.text("/lastObservedState"),
                message: state.text("/address"),
            },
            connected: state.time("/lastConnect"),
            error: Reason::of(&catalog["status"]),
        }
    }

    /// A connection that is not in use goes idle.
    pub fn is_ready(&self) -> bool {
        matches!(self.connection.code.as_str(), "READY" | "IDLE")
    }
}

#[derive(Debug)]
pub struct Package {
    pub catalog: String,
    /// Each with the install modes of its newest version.
    pub channels: Vec<(String, Vec<String>)>,
}

impl Package {
    pub fn of(manifest: &Json) -> Self {
        let channel = |it: &Json| (it.text("/name"), install_modes(&it["currentCSVDesc"]));
        Self {
            catalog: manifest.text("/status/catalogSource"),
            channels: manifest.list("/status/channels").iter().map(channel).collect(),
        }
    }
}
