//! Certificates and keys in PEM text.

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::base::text;

const BEGIN: &str = "-----BEGIN CERTIFICATE-----";

/// As in Go, a block that is damaged or cut short is passed over, and those after it count.
pub fn certificates(pem: &[u8]) -> Vec<CertificateDer<'static>> {
    // A bundle's comments may name authorities in any encoding.
    let pem = text::decode(pem).unwrap_or_else(|_| String::from_utf8_lossy(pem));
    let blocks = pem.split(BEGIN).skip(1).map(|rest| format!("{BEGIN}{rest}"));
    blocks.filter_map(|block| CertificateDer::from_pem_slice(block.as_bytes()).ok()).collect()
}

pub fn private_key(pem: &[u8]) -> Option<PrivateKeyDer<'static>> {
    PrivateKeyDer::from_pem_slice(text::decode(pem).ok()?.as_bytes()).ok()
}
