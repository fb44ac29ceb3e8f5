//! The certificate authorities to trust.

use std::path::Path;
use std::{env, fs};

use rustls::pki_types::CertificateDer;

use super::ConfigError;
use super::certificate::parse_pem;
use crate::net::settings::{self, variable};

/// Where distributions keep their certificate authorities.
const SYSTEM_BUNDLES: [&str; 6] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/pki/tls/cacert.pem",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/cert.pem",
];
/// Go reads these too, so pods are given an authority by mounting it there.
const SYSTEM_DIRECTORIES: &str = "/etc/ssl/certs:/etc/pki/tls/certs";

#[derive(Clone, Default)]
pub enum Trust {
    #[default]
    System,
    /// Only the authorities in this PEM text.
    Only(Vec<u8>),
    /// The system's authorities, and those in these PEM texts.
    Also(Vec<Vec<u8>>),
    Anyone,
}

impl Trust {
    /// Refuses a text that was named as an authority and holds none.
    pub fn validate_ca(pem: &[u8]) -> Result<(), ConfigError> {
        let is_readable = |der: &CertificateDer| webpki::anchor_from_trusted_cert(der).is_ok();
        let has_one = parse_pem(pem).iter().any(is_readable);
        if has_one { Ok(()) } else { Err(ConfigError::NoAuthority) }
    }

    /// `None` for anyone.
    pub(super) fn certificates(&self) -> Result<Option<Vec<CertificateDer<'static>>>, ConfigError> {
        let bundles = match self {
            Self::Anyone => return Ok(None),
            Self::System => system_bundles(),
            Self::Only(pem) => {
                Self::validate_ca(pem)?;
                vec![pem.clone()]
            }
            Self::Also(pems) => [pems.clone(), system_bundles()].concat(),
        };
        Ok(Some(bundles.iter().flat_map(|bundle| parse_pem(bundle)).collect()))
    }
}

pub fn system_bundles() -> Vec<Vec<u8>> {
    let read = |path: &Path| settings::read(path).ok();
    let (bundle, usual_directories) = match variable("SSL_CERT_FILE") {
        Some(file) => (read(file.as_ref()), ""),
        None => (SYSTEM_BUNDLES.iter().map(Path::new).find_map(read), SYSTEM_DIRECTORIES),
    };
    let directories = variable("SSL_CERT_DIR").unwrap_or_else(|| usual_directories.into());
    let entries = env::split_paths(&directories).flat_map(fs::read_dir).flatten().flatten();
    bundle.into_iter().chain(entries.filter_map(|entry| read(&entry.path()))).collect()
}
