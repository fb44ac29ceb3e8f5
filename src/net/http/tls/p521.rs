//! What rustls needs of the curve P-521, which ring lacks: a client's key, and a key exchange.

use std::sync::Arc;

use p521::ecdsa::signature::Signer as _;
use p521::elliptic_curve::sec1::ToSec1Point;
use p521::{PublicKey, SecretKey, ecdsa};
use ring::rand::{SecureRandom, SystemRandom};
use rustls::crypto::{ActiveKeyExchange, SharedSecret, SupportedKxGroup};
use rustls::pki_types::{SubjectPublicKeyInfoDer, alg_id};
use rustls::sign::{Signer, SigningKey, public_key_to_spki};
use rustls::{Error, NamedGroup, PeerMisbehaved, SignatureAlgorithm, SignatureScheme};

const SCHEME: SignatureScheme = SignatureScheme::ECDSA_NISTP521_SHA512;

/// In TLS 1.2, OpenSSL shows a P-521 certificate only to a client that offers this group.
#[derive(Debug)]
pub struct Group;

#[derive(Debug, Clone)]
struct KeyPair {
    secret: SecretKey,
    public: Vec<u8>,
}

/// `None` for any other kind of key.
pub fn signing_key(der: &[u8]) -> Option<Arc<dyn SigningKey>> {
    Some(Arc::new(KeyPair::new(SecretKey::from_der(der).ok()?)))
}

impl KeyPair {
    fn new(secret: SecretKey) -> Self {
        Self { public: secret.public_key().to_sec1_point(false).as_bytes().to_vec(), secret }
    }
}

impl SigningKey for KeyPair {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        if offered.contains(&SCHEME) { Some(Box::new(self.clone())) } else { None }
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        Some(public_key_to_spki(&alg_id::ECDSA_P521, &self.public))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ECDSA
    }
}

impl Signer for KeyPair {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let signature: ecdsa::DerSignature = ecdsa::SigningKey::from(&self.secret)
            .try_sign(message)
            .map_err(|_| Error::General("the client key cannot sign".to_owned()))?;
        Ok(signature.as_bytes().to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SCHEME
    }
}

impl SupportedKxGroup for Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let mut bytes = [0; 66];
        SystemRandom::new().fill(&mut bytes).map_err(|_| Error::FailedToGetRandomBytes)?;
        // Of all numbers of 521 bits, about one in 2^260 is no key.
        bytes[0] &= 1;
        let secret = SecretKey::from_slice(&bytes).map_err(|_| Error::FailedToGetRandomBytes)?;
        Ok(Box::new(KeyPair::new(secret)))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

impl ActiveKeyExchange for KeyPair {
    fn complete(self: Box<Self>, peer_key: &[u8]) -> Result<SharedSecret, Error> {
        let peer_key =
            PublicKey::from_sec1_bytes(peer_key).map_err(|_| PeerMisbehaved::InvalidKeyShare)?;
        Ok(self.secret.diffie_hellman(&peer_key).raw_secret_bytes()[..].into())
    }

    fn pub_key(&self) -> &[u8] {
        &self.public
    }

    fn group(&self) -> NamedGroup {
        Group.name()
    }
}
