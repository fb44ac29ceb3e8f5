//! Our own certificate, for a server that asks for one.

use rustls::crypto::CryptoProvider;
use rustls::sign::{CertifiedKey, SingleCertAndKey};

use super::{BadSetting, fields, p521, pem};

/// A client certificate and its key, as PEM text.
#[derive(Clone, PartialEq)]
pub struct Identity {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

impl Identity {
    pub(super) fn load(&self, provider: &CryptoProvider) -> Result<SingleCertAndKey, BadSetting> {
        let chain = pem::certificates(&self.certificate);
        let own = chain.first().ok_or(BadSetting::NoClientCertificate)?;
        let key = pem::private_key(&self.key).ok_or(BadSetting::ClientKey)?;
        let key = p521::signing_key(key.secret_der())
            .or_else(|| provider.key_provider.load_private_key(key).ok())
            .ok_or(BadSetting::ClientKey)?;
        // Any other complaint about the certificate is the server's to make.
        if let Some((own, public)) = fields::public_key(own).zip(key.public_key())
            && own != public
        {
            return Err(BadSetting::KeyMismatch);
        }
        Ok(CertifiedKey::new(chain, key).into())
    }
}
