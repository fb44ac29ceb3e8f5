//! A CatalogSource, and a package as OLM's package server shows it.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, FromJson, Id, Reason, install_modes};

pub struct CatalogSource {
    pub id: Id,
    /// Whether somebody else runs its server, so that OLM makes no pod.
    pub has_own_server: bool,
    pub image: Option<String>,
    /// Where that has the catalog, if the CatalogSource says so.
    pub folder: Option<String>,
    pub priority: i64,
    pub pull_secrets: Vec<String>,
    /// Its image, if a new one can be pushed under that name and OLM does not poll for it.
    pub unpolled_image: Option<String>,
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
        let is_polled = catalog.has("/spec/updateStrategy/registryPoll");
        let image = catalog.optional("/spec/image");
        Some(Self {
            id: Id::from_metadata(catalog),
            priority: catalog["spec"]["priority"].as_i64().unwrap_or(0),
            pull_secrets: catalog.texts("/spec/secrets"),
            unpolled_image: image.clone().filter(|image| !is_polled && !image.contains('@')),
            image,
            folder: catalog.optional("/spec/grpcPodConfig/extractContent/catalogDir"),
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

/// The PackageManifests of one name: there is one for each catalog that has the package.
pub struct Package {
    pub offers: Vec<Offer>,
}

pub struct Offer {
    pub catalog: Id,
    default_channel: String,
    pub channels: Vec<Channel>,
}

pub struct Channel {
    pub name: String,
    /// The name of its newest CSV.
    pub head: String,
    pub head_version: Option<String>,
    /// Those of its head.
    pub install_modes: Vec<String>,
    /// The names of its CSVs. Old releases list none.
    pub entries: Vec<String>,
}

impl FromJson for Package {
    fn from_json(manifest: &Json) -> Option<Self> {
        let status = &manifest["status"];
        let channels = status.list("/channels").iter().map(|channel| Channel {
            name: channel.text("/name"),
            head: channel.text("/currentCSV"),
            head_version: channel.optional("/currentCSVDesc/version"),
            install_modes: install_modes(&channel["currentCSVDesc"]),
            entries: channel.list("/entries").iter().map(|entry| entry.text("/name")).collect(),
        });
        let (namespace, name) = ("/catalogSourceNamespace", "/catalogSource");
        let offer = Offer {
            catalog: Id { namespace: status.text(namespace), name: status.text(name) },
            default_channel: status.text("/defaultChannel"),
            channels: channels.collect(),
        };
        Some(Self { offers: vec![offer] })
    }

    fn update(&mut self, later: Self) {
        self.offers.retain(|old| later.offers.iter().all(|new| new.catalog != old.catalog));
        self.offers.extend(later.offers);
    }
}

impl Offer {
    /// A dump that an earlier release saved lacks the catalog's namespace.
    pub fn is_from(&self, catalog: &Id) -> bool {
        self.catalog == *catalog || self.catalog == Id::new("", &catalog.name)
    }

    /// The one of this name, or else the default.
    pub fn channel(&self, name: Option<&str>) -> Option<&Channel> {
        let name = name.unwrap_or(&self.default_channel);
        self.channels.iter().find(|channel| channel.name == name)
    }
}
