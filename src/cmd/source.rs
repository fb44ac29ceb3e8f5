//! The flags and the progress line of the commands that take a SOURCE.

use std::ffi::OsStr;
use std::path::PathBuf;

use super::console;
use crate::failure::Failure;
use crate::limits::MIB;
use crate::oci::{Event, Settings};
use crate::source::{Opened, Source};

#[derive(clap::Args)]
#[group(id = "registry")]
#[command(next_help_heading = "Registry options")]
pub struct Args {
    /// Take credentials from this file, not from Docker's and podman's
    #[arg(long, value_name = "FILE")]
    authfile: Option<PathBuf>,
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Speak HTTP without TLS
    #[arg(long)]
    plain_http: bool,
}

impl Args {
    pub fn open(&self, source: &OsStr) -> Result<Opened, Failure> {
        Source::parse(source)?.open(&self.settings())
    }

    pub fn settings(&self) -> Settings {
        let (auth_file, ca_file) = (self.authfile.clone(), self.ca_file.clone());
        Settings { auth_file, ca_file, plain_http: self.plain_http, report }
    }
}

fn report(event: Event) {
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
