//! Checks signatures: with ring, and with RustCrypto for the kinds of ECDSA that ring lacks.

use p521::ecdsa::signature::hazmat::PrehashVerifier;
use ring::digest::{self, SHA256, SHA384, SHA512};
use rustls::SignatureScheme;
use rustls::pki_types::SignatureVerificationAlgorithm;
use rustls::pki_types::alg_id::{self, ECDSA_P256, ECDSA_P384, ECDSA_P521, RSA_ENCRYPTION};

use super::der::Element;
use super::untrusted::Problem;

/// Those that ring has.
pub type Algorithms = &'static [&'static dyn SignatureVerificationAlgorithm];

/// Each scheme of the handshake as a certificate would name it, and the kind of key with which TLS
/// 1.3 allows it. TLS 1.2 allows any curve with any hash.
pub const SCHEMES: [(SignatureScheme, Id, Option<Id>); 10] = [
    (SignatureScheme::ECDSA_NISTP256_SHA256, alg_id::ECDSA_SHA256, Some(ECDSA_P256)),
    (SignatureScheme::ECDSA_NISTP384_SHA384, alg_id::ECDSA_SHA384, Some(ECDSA_P384)),
    (SignatureScheme::ED25519, alg_id::ED25519, Some(alg_id::ED25519)),
    (SignatureScheme::ECDSA_NISTP521_SHA512, alg_id::ECDSA_SHA512, Some(ECDSA_P521)),
    (SignatureScheme::RSA_PSS_SHA512, alg_id::RSA_PSS_SHA512, Some(RSA_ENCRYPTION)),
    (SignatureScheme::RSA_PSS_SHA384, alg_id::RSA_PSS_SHA384, Some(RSA_ENCRYPTION)),
    (SignatureScheme::RSA_PSS_SHA256, alg_id::RSA_PSS_SHA256, Some(RSA_ENCRYPTION)),
    (SignatureScheme::RSA_PKCS1_SHA512, alg_id::RSA_PKCS1_SHA512, None),
    (SignatureScheme::RSA_PKCS1_SHA384, alg_id::RSA_PKCS1_SHA384, None),
    (SignatureScheme::RSA_PKCS1_SHA256, alg_id::RSA_PKCS1_SHA256, None),
];

type Id = alg_id::AlgorithmIdentifier;

#[derive(Default, PartialEq, Eq)]
pub struct PublicKey<'d> {
    pub algorithm: &'d [u8],
    pub bytes: &'d [u8],
}

impl<'d> PublicKey<'d> {
    pub fn parse(info: Element<'d>) -> Option<Self> {
        let [algorithm, key] = info.sequence()?[..] else { return None };
        Some(Self { algorithm: algorithm.content, bytes: key.bits()? })
    }

    /// Refuses a key that no signature is checked with, so that the message can say why.
    pub fn ensure_usable(&self) -> Result<(), Problem> {
        if self.is(RSA_ENCRYPTION) {
            let bits = self.rsa_bits().ok_or(Problem::Malformed)?;
            return (2048..=8192).contains(&bits).then_some(()).ok_or(Problem::RsaSize(bits));
        }
        let is_known = [ECDSA_P256, ECDSA_P384, ECDSA_P521, alg_id::ED25519].map(|id| self.is(id));
        is_known.contains(&true).then_some(()).ok_or(Problem::UnknownKeyKind)
    }

    /// `None` for an algorithm that is unknown, broken (SHA-1, MD5) or not for this kind of key.
    pub fn has_signed(
        &self,
        message: &[u8],
        algorithm: &[u8],
        signature: &[u8],
        of_ring: Algorithms,
    ) -> Option<bool> {
        let is_it = |it: &&&dyn SignatureVerificationAlgorithm| {
            self.is(it.public_key_alg_id()) && *it.signature_alg_id() == *algorithm
        };
        if let Some(ring) = of_ring.iter().find(is_it) {
            return Some(ring.verify_signature(self.bytes, message, signature).is_ok());
        }
        let hashes = [
            (alg_id::ECDSA_SHA256, &SHA256),
            (alg_id::ECDSA_SHA384, &SHA384),
            (alg_id::ECDSA_SHA512, &SHA512),
        ];
        let (_, hash) = hashes.into_iter().find(|(id, _)| **id == *algorithm)?;
        let hash = digest::digest(hash, message);
        // RustCrypto refuses a hash of under half the curve's size. Zeros before it keep its value.
        let padding = if self.is(ECDSA_P521) { &[0; 64][hash.as_ref().len()..] } else { &[] };
        let hash = [padding, hash.as_ref()].concat();
        macro_rules! verifies_on {
            ($curve:ident) => {
                $curve::ecdsa::VerifyingKey::from_sec1_bytes(self.bytes)
                    .and_then(|key| {
                        key.verify_prehash(&hash, &$curve::ecdsa::Signature::from_der(signature)?)
                    })
                    .is_ok()
            };
        }
        match self.algorithm {
            curve if *curve == *ECDSA_P256 => Some(verifies_on!(p256)),
            curve if *curve == *ECDSA_P384 => Some(verifies_on!(p384)),
            curve if *curve == *ECDSA_P521 => Some(verifies_on!(p521)),
            _ => None,
        }
    }

    pub fn is(&self, kind: Id) -> bool {
        *self.algorithm == *kind
    }

    fn rsa_bits(&self) -> Option<usize> {
        let modulus = Element::parse(self.bytes)?.sequence()?.first()?.content;
        Some(modulus.len() * 8 - modulus.first()?.leading_zeros() as usize)
    }
}

/// Whether some kind of key signs in this way.
pub fn is_known(algorithm: &[u8]) -> bool {
    SCHEMES.iter().any(|(_, id, _)| **id == *algorithm)
}
