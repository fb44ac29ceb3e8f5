//! Whom we trust, and the questions that rustls asks about a server.

use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};
use std::{env, fs};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, PeerMisbehaved, SignatureScheme};

use super::certificate::Certificate;
use super::chain::Search;
use super::signature::{Algorithms, SCHEMES};
use super::untrusted::{Problem, Role, Untrusted};
use super::{BadSetting, pem};
use crate::base::tree::read_file;
use crate::base::{clock, limits};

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
    /// The system's authorities, and those in these PEM texts.
    Also(Vec<Vec<u8>>),
    Anyone,
}

impl Trust {
    /// Refuses a text that was named as an authority and holds none.
    pub fn ensure_authority(pem: &[u8]) -> Result<(), BadSetting> {
        let has_one = pem::certificates(pem).iter().any(|der| Certificate::parse(der).is_some());
        has_one.then_some(()).ok_or(BadSetting::NoAuthority)
    }
}

pub fn system_bundles() -> Vec<Vec<u8>> {
    let read = |path: PathBuf| read_file(&path, limits::SETTINGS_BYTES).ok();
    let chosen = env::var_os("SSL_CERT_FILE").map(PathBuf::from);
    let bundle = chosen.into_iter().chain(SYSTEM_BUNDLES.map(PathBuf::from)).find_map(read);
    let directories = env::var_os("SSL_CERT_DIR").unwrap_or_default();
    let entries = env::split_paths(&directories).flat_map(fs::read_dir).flatten().flatten();
    bundle.into_iter().chain(entries.filter_map(|entry| read(entry.path()))).collect()
}

#[derive(Debug)]
pub struct Verifier {
    /// `None` trusts anyone.
    roots: Option<Vec<CertificateDer<'static>>>,
    algorithms: Algorithms,
}

impl Verifier {
    pub fn new(trust: &Trust, algorithms: Algorithms) -> Result<Self, BadSetting> {
        let bundles = match trust {
            Trust::Anyone => return Ok(Self { roots: None, algorithms }),
            Trust::System => system_bundles(),
            Trust::Only(pem) => Trust::ensure_authority(pem).map(|()| vec![pem.clone()])?,
            Trust::Also(pems) => [pems.clone(), system_bundles()].concat(),
        };
        let roots = bundles.iter().flat_map(|bundle| pem::certificates(bundle)).collect();
        Ok(Self { roots: Some(roots), algorithms })
    }

    /// Whether the server holds the key of its certificate.
    fn verify_handshake(
        &self,
        message: &[u8],
        certificate: &[u8],
        signed: &DigitallySignedStruct,
        is_tls13: bool,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let key = parse(certificate, Role::Server)?.key;
        key.ensure_usable().map_err(|problem| problem.of(Role::Server))?;
        let (_, algorithm, _) = (SCHEMES.iter())
            .filter(|(_, _, tls13_key)| !is_tls13 || tls13_key.is_some_and(|kind| key.is(kind)))
            .find(|(scheme, ..)| *scheme == signed.scheme)
            .ok_or(PeerMisbehaved::SignedHandshakeWithUnadvertisedSigScheme)?;
        match key.has_signed(message, algorithm, signed.signature(), self.algorithms) {
            Some(true) => Ok(HandshakeSignatureValid::assertion()),
            _ => Err(Problem::NotItsKey.of(Role::Server).into()),
        }
    }
}

fn parse(der: &[u8], role: Role) -> Result<Certificate<'_>, Untrusted> {
    Certificate::parse(der).ok_or(Problem::Malformed.of(role))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let roots: Vec<_> = roots.iter().filter_map(|der| Certificate::parse(der)).collect();
            let intermediates = intermediates.iter().map(|der| parse(der, Role::Intermediate));
            let search = Search {
                roots: &roots,
                intermediates: &intermediates.collect::<Result<Vec<_>, _>>()?,
                now: &clock::timestamp(UNIX_EPOCH + Duration::from_secs(now.as_secs())),
                algorithms: self.algorithms,
            };
            search.verify(&parse(server, Role::Server)?, &name.to_str())?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.verify_handshake(message, certificate, signature, false)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.verify_handshake(message, certificate, signature, true)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        SCHEMES.map(|(scheme, ..)| scheme).into()
    }
}
