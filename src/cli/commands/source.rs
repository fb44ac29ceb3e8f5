//! The flags and the progress line of the commands that take a SOURCE.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use super::cluster;
use crate::base::failure::{Exit, Failure};
use crate::base::limits::MIB;
use crate::cli::console;
use crate::image::oci::{Cache, Event, Settings};
use crate::image::source::{Opened, Source};
use crate::net::kube::{self, is_valid_name};

const CONFIGMAP: &str = "configmap:";

#[derive(clap::Args)]
#[group(id = "sources")]
pub struct Args {
    #[command(flatten)]
    pub registry: Registry,
    #[command(flatten)]
    pub cluster: cluster::Args,
}

#[derive(clap::Args)]
#[group(id = "registry")]
#[command(next_help_heading = "Registry options")]
pub struct Registry {
    /// Take credentials from this file, not from Docker's and podman's
    #[arg(long, value_name = "FILE")]
    authfile: Option<PathBuf>,
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Use plain HTTP, without TLS
    #[arg(long)]
    plain_http: bool,
    /// How long to wait for a manifest, or for each 256 KiB of a layer
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = cluster::seconds)]
    registry_timeout: Duration,
    #[arg(skip)]
    cache: Rc<Cache>,
}

impl Args {
    pub fn open(&self, source: &OsStr) -> Result<Opened, Failure> {
        self.parse(source)?.open(&self.registry.settings())
    }

    /// As [`Source::parse`], and it fetches a ConfigMap that is in a cluster.
    pub fn parse(&self, source: &OsStr) -> Result<Source, Failure> {
        match source.to_str().and_then(|text| text.strip_prefix(CONFIGMAP)) {
            Some(name) if !Path::new(source).exists() => self.fetch_configmap(name),
            _ => Source::parse(source),
        }
    }

    fn fetch_configmap(&self, full_name: &str) -> Result<Source, Failure> {
        let (namespace, name) = full_name.split_once('/').unwrap_or_default();
        if !is_valid_name(namespace) || !is_valid_name(name) {
            let cause = format!("{CONFIGMAP}{full_name} names no ConfigMap");
            return Err(Failure::new(Exit::Usage, cause, "write configmap:NAMESPACE/NAME"));
        }
        let cluster::Connection { client, retry, .. } = self.cluster.connect()?;
        let fetched = client.fetch_configmap(namespace, name, &retry);
        let object = fetched.map_err(kube::Error::about_configmap)?;
        Ok(Source::ConfigMap { name: format!("{CONFIGMAP}{full_name}"), object })
    }
}

impl Registry {
    pub fn settings(&self) -> Settings {
        Settings {
            auth_file: self.authfile.clone(),
            ca_file: self.ca_file.clone(),
            plain_http: self.plain_http,
            timeout: self.registry_timeout,
            report: show_progress,
            cache: self.cache.clone(),
        }
    }
}

fn show_progress(event: Event) {
    match event {
        Event::Progress { digest, bytes, total } => {
            let mib = |bytes| bytes as f64 / MIB as f64;
            let total = total.map_or_else(String::new, |total| format!(" of {:.1}", mib(total)));
            console::status(&format!("Reading {}: {:.1}{total} MiB", digest.short(), mib(bytes)));
        }
        Event::Done => console::status(""),
        Event::Retry { error, pause } => {
            console::status("");
            console::warn(format_args!("{error}; trying again in {pause:.1?}"));
        }
    }
}
