//! Starts TLS sessions. rustls speaks the protocol, and webpki verifies certificate chains.

mod certificate;
mod explain;
mod p521;
mod signature;
mod trust;
mod untrusted;
mod verifier;

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ClientConnection};

pub use trust::Trust;
pub use untrusted::Untrusted;

use crate::base::text;
use verifier::Verifier;

#[derive(Clone, Default)]
pub struct TlsConfig {
    pub trust: Trust,
    pub identity: Option<Identity>,
    /// The name to expect in the server's certificate, in place of the URL's host.
    pub server_name: Option<String>,
}

/// Why no session can be started with what we were given.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("the certificate authority holds no PEM certificate")]
    NoAuthority,
    #[error("the client certificate is not in PEM form")]
    NoClientCertificate,
    #[error(
        "the client key is not an unencrypted PEM key of a supported type: RSA of 2048 to 4096 \
         bits, P-256, P-384, P-521 or Ed25519"
    )]
    ClientKey,
    #[error("the client key does not belong to the client certificate")]
    KeyMismatch,
    #[error("{0:?} is not a valid TLS server name")]
    ServerName(String),
    #[error("TLS cannot start: {0}")]
    Library(#[from] rustls::Error),
}

pub struct TlsClient {
    config: Arc<ClientConfig>,
    server_name: Option<String>,
}

impl TlsConfig {
    pub(super) fn configure(&self) -> Result<TlsClient, ConfigError> {
        // Not aws-lc, which has post-quantum key exchange but aborts when `getrandom` is refused.
        #[allow(deprecated)]
        let mut provider = rustls::crypto::ring::default_provider();
        provider.kx_groups.push(&p521::Group);
        let from_ring = provider.signature_verification_algorithms.all;
        let algorithms = [from_ring, &signature::EXTRA_ALGORITHMS].concat();
        let verifier = Verifier { trusted: self.trust.certificates()?, algorithms };
        let identity = self.identity.as_ref().map(|pair| pair.load(&provider)).transpose()?;
        let builder = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let config = match identity {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(identity)),
            None => builder.with_no_client_auth(),
        };
        Ok(TlsClient { config: Arc::new(config), server_name: self.server_name.clone() })
    }
}

impl TlsClient {
    pub fn to_server(&self, host: &str) -> Result<ClientConnection, ConfigError> {
        self.to_host(self.server_name.as_deref().unwrap_or(host))
    }

    pub fn to_host(&self, host: &str) -> Result<ClientConnection, ConfigError> {
        let name = ServerName::try_from(host.to_owned())
            .map_err(|_| ConfigError::ServerName(host.to_owned()))?;
        Ok(ClientConnection::new(self.config.clone(), name)?)
    }
}

/// A client certificate and its key, as PEM text.
#[derive(Clone, PartialEq)]
pub struct Identity {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

impl Identity {
    fn load(&self, provider: &CryptoProvider) -> Result<SingleCertAndKey, ConfigError> {
        let chain = certificate::parse_pem(&self.certificate);
        let leaf = chain.first().ok_or(ConfigError::NoClientCertificate)?;
        let pem = text::decode(&self.key).map_err(|_| ConfigError::ClientKey)?;
        let key =
            PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| ConfigError::ClientKey)?;
        let key = p521::signing_key(key.secret_der())
            .or_else(|| provider.key_provider.load_private_key(key).ok())
            .ok_or(ConfigError::ClientKey)?;
        // Any other error in the certificate is for the server to report.
        if let (Some(certified), Some(public)) = (certificate::public_key(leaf), key.public_key())
            && certified != public
        {
            return Err(ConfigError::KeyMismatch);
        }
        Ok(CertifiedKey::new(chain, key).into())
    }
}
