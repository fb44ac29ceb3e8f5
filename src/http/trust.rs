//! Decides whether a server's certificate is to be trusted.

use std::env;
use std::path::PathBuf;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::Error;
use crate::tree::read_file;
use crate::{limits, text};

/// Where distributions keep their certificate authorities.
const SYSTEM_BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

#[derive(Clone, Default)]
pub enum Trust {
    #[default]
    System,
    /// Only the authorities in this PEM text.
    Only(Vec<u8>),
    /// The system's authorities, and those in this PEM text.
    Also(Vec<u8>),
    Anyone,
}

pub fn certificates(pem: &[u8]) -> Vec<CertificateDer<'static>> {
    let pem = text::decode(pem).unwrap_or_else(|_| String::from_utf8_lossy(pem));
    CertificateDer::pem_slice_iter(pem.as_bytes()).map_while(Result::ok).collect()
}

fn system_certificates() -> Vec<CertificateDer<'static>> {
    let chosen = env::var_os("SSL_CERT_FILE").map(PathBuf::from);
    let mut bundles = chosen.into_iter().chain(SYSTEM_BUNDLES.map(PathBuf::from));
    let pem = bundles.find_map(|path| read_file(&path, limits::SETTINGS_BYTES).ok());
    certificates(&pem.unwrap_or_default())
}

#[derive(Debug)]
pub struct Verifier {
    /// `None` trusts anyone.
    roots: Option<RootCertStore>,
    trusted: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub fn new(trust: &Trust, algorithms: WebPkiSupportedAlgorithms) -> Result<Self, Error> {
        let mut trusted = match trust {
            Trust::Anyone => {
                return Ok(Self { roots: None, trusted: Vec::new(), algorithms });
            }
            Trust::System => system_certificates(),
            Trust::Only(pem) | Trust::Also(pem) => certificates(pem),
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        if roots.is_empty() && !matches!(trust, Trust::System) {
            return Err(Error::Setting(
                "the certificate authority holds no PEM certificate".to_owned(),
            ));
        }
        if matches!(trust, Trust::Also(_)) {
            let system = system_certificates();
            roots.add_parsable_certificates(system.iter().cloned());
            trusted.extend(system);
        }
        Ok(Self { roots: Some(roots), trusted, algorithms })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(leaf)?;
            let all = self.algorithms.all;
            match verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all)
            {
                // Like Go, accept a certificate that is itself trusted, though it is marked as an
                // authority's or its issuer is not given. Its dates are checked before either.
                Err(rustls::Error::InvalidCertificate(
                    CertificateError::Other(_) | CertificateError::UnknownIssuer,
                )) if self.trusted.contains(leaf) => {}
                verified => verified?,
            }
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
