//! Starts TLS sessions. rustls speaks the protocol, and webpki verifies chains of certificates.

mod explain;
mod fields;
mod identity;
mod p521;
mod pem;
mod signature;
mod trust;
mod untrusted;
mod verifier;

use std::sync::Arc;

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection};

pub use identity::Identity;
pub use trust::Trust;
pub use untrusted::Untrusted;

use verifier::Verifier;

#[derive(Clone, Default)]
pub struct Tls {
    pub trust: Trust,
    pub identity: Option<Identity>,
    /// The name to expect in the server's certificate, in place of the URL's host.
    pub server_name: Option<String>,
}

/// Why no session can be started with what we were given.
#[derive(Debug, thiserror::Error)]
pub enum BadSetting {
    #[error("the certificate authority holds no PEM certificate")]
    NoAuthority,
    #[error("the client certificate is not in PEM form")]
    NoClientCertificate,
    #[error(
        "the client key is no unencrypted key in PEM form of a kind that cpb signs with: RSA of 2048 to 4096 bits, P-256, P-384, P-521 or Ed25519"
    )]
    ClientKey,
    #[error("the client key does not belong to the client certificate")]
    KeyMismatch,
    #[error("{0:?} is no valid TLS server name")]
    ServerName(String),
    #[error("TLS cannot start: {0}")]
    Library(#[from] rustls::Error),
}

pub struct Configured {
    config: Arc<ClientConfig>,
    server_name: Option<String>,
}

impl Tls {
    pub(super) fn configure(&self) -> Result<Configured, BadSetting> {
        // Not aws-lc, which has post-quantum key exchange but aborts when `getrandom` is refused.
        #[allow(deprecated)]
        let mut provider = rustls::crypto::ring::default_provider();
        provider.kx_groups.push(&p521::Group);
        let of_ring = provider.signature_verification_algorithms.all;
        let algorithms = [of_ring, &signature::BEYOND_RING].concat();
        let verifier = Verifier { trusted: self.trust.certificates()?, algorithms };
        let identity = self.identity.as_ref().map(|own| own.load(&provider)).transpose()?;
        let builder = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let config = match identity {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(identity)),
            None => builder.with_no_client_auth(),
        };
        Ok(Configured { config: Arc::new(config), server_name: self.server_name.clone() })
    }
}

impl Configured {
    pub fn to_server(&self, host: &str) -> Result<ClientConnection, BadSetting> {
        self.to_host(self.server_name.as_deref().unwrap_or(host))
    }

    pub fn to_host(&self, host: &str) -> Result<ClientConnection, BadSetting> {
        let name = ServerName::try_from(host.to_owned())
            .map_err(|_| BadSetting::ServerName(host.to_owned()))?;
        Ok(ClientConnection::new(self.config.clone(), name)?)
    }
}
