//! Starts TLS sessions, with a client certificate where there is one.

use std::sync::Arc;

use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ClientConnection, InconsistentKeys};

use super::Error;
use super::trust::{Trust, Verifier, certificates};
use crate::text;

#[derive(Clone, Default)]
pub struct Tls {
    pub trust: Trust,
    pub identity: Option<Identity>,
    /// The name to expect in the server's certificate, in place of the URL's host.
    pub server_name: Option<String>,
}

/// A client certificate and its key, as PEM text.
#[derive(Clone)]
pub struct Identity {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

pub struct Configured {
    config: Arc<ClientConfig>,
    server_name: Option<String>,
}

impl Tls {
    pub(super) fn configure(&self) -> Result<Configured, Error> {
        // Not aws-lc, which has post-quantum key exchange but aborts when `getrandom` is refused.
        #[allow(deprecated)]
        let provider = Arc::new(crypto::ring::default_provider());
        let verifier = Verifier::new(&self.trust, provider.signature_verification_algorithms)?;
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::Tls(error.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let config = match &self.identity {
            Some(identity) => {
                builder.with_client_cert_resolver(Arc::new(identity.load(&provider)?))
            }
            None => builder.with_no_client_auth(),
        };
        Ok(Configured { config: Arc::new(config), server_name: self.server_name.clone() })
    }
}

impl Configured {
    pub fn to_server(&self, host: &str) -> Result<ClientConnection, Error> {
        self.to_host(self.server_name.as_deref().unwrap_or(host))
    }

    pub fn to_host(&self, host: &str) -> Result<ClientConnection, Error> {
        let name = ServerName::try_from(host.to_owned())
            .map_err(|_| Error::Setting(format!("{host:?} is no valid TLS server name")))?;
        ClientConnection::new(self.config.clone(), name)
            .map_err(|error| Error::Tls(error.to_string()))
    }
}

impl Identity {
    fn load(&self, provider: &CryptoProvider) -> Result<SingleCertAndKey, Error> {
        let unusable = |what: &str| Error::Setting(format!("the client {what}"));
        let chain = certificates(&self.certificate);
        if chain.is_empty() {
            return Err(unusable("certificate is not in PEM form"));
        }
        let key = (text::decode(&self.key).ok())
            .and_then(|pem| PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok())
            .and_then(|key| provider.key_provider.load_private_key(key).ok())
            .ok_or_else(|| {
                unusable("key is no unencrypted RSA, P-256, P-384 or Ed25519 key in PEM form")
            })?;
        let certified = CertifiedKey::new(chain, key);
        // Any other complaint is the server's to make: it accepts the version 1 certificates that
        // `openssl x509 -req` writes, which rustls cannot parse.
        if certified.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
            return Err(unusable("key does not belong to the client certificate"));
        }
        Ok(certified.into())
    }
}
