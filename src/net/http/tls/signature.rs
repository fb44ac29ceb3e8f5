//! The signature algorithms: ring's, and RustCrypto's for the kinds of ECDSA that ring lacks.

use p521::ecdsa::signature::hazmat::PrehashVerifier;
use ring::digest::{self, SHA256, SHA384, SHA512};
use rustls::SignatureScheme;
use rustls::pki_types::alg_id::{self, ECDSA_P256, ECDSA_P384, ECDSA_P521, RSA_ENCRYPTION};
use rustls::pki_types::{InvalidSignature, SignatureVerificationAlgorithm};

pub type Algorithm = &'static dyn SignatureVerificationAlgorithm;
type Id = alg_id::AlgorithmIdentifier;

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

pub const EXTRA_ALGORITHMS: [Algorithm; 5] = [
    &Ecdsa { curve: Curve::P256, id: alg_id::ECDSA_SHA512, hash: &SHA512 },
    &Ecdsa { curve: Curve::P384, id: alg_id::ECDSA_SHA512, hash: &SHA512 },
    &Ecdsa { curve: Curve::P521, id: alg_id::ECDSA_SHA256, hash: &SHA256 },
    &Ecdsa { curve: Curve::P521, id: alg_id::ECDSA_SHA384, hash: &SHA384 },
    &Ecdsa { curve: Curve::P521, id: alg_id::ECDSA_SHA512, hash: &SHA512 },
];

#[derive(Debug)]
struct Ecdsa {
    curve: Curve,
    id: Id,
    hash: &'static digest::Algorithm,
}

#[derive(Debug)]
enum Curve {
    P256,
    P384,
    P521,
}

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        // RustCrypto refuses a hash of under half the curve's size. Zeros before it keep its value.
        let mut hash = vec![0; SHA512.output_len() - self.hash.output_len()];
        hash.extend(digest::digest(self.hash, message).as_ref());
        macro_rules! verify_on {
            ($curve:ident) => {
                $curve::ecdsa::VerifyingKey::from_sec1_bytes(key).and_then(|key| {
                    key.verify_prehash(&hash, &$curve::ecdsa::Signature::from_der(signature)?)
                })
            };
        }
        let verified = match self.curve {
            Curve::P256 => verify_on!(p256),
            Curve::P384 => verify_on!(p384),
            Curve::P521 => verify_on!(p521),
        };
        verified.map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> Id {
        match self.curve {
            Curve::P256 => ECDSA_P256,
            Curve::P384 => ECDSA_P384,
            Curve::P521 => ECDSA_P521,
        }
    }

    fn signature_alg_id(&self) -> Id {
        self.id
    }
}

/// Whether a server may sign its handshake with `algorithm` when it names `scheme`.
pub fn is_allowed(algorithm: Algorithm, scheme: SignatureScheme, is_tls13: bool) -> bool {
    SCHEMES.iter().any(|(known, id, tls13_key)| {
        *known == scheme
            && *id == algorithm.signature_alg_id()
            && (!is_tls13 || *tls13_key == Some(algorithm.public_key_alg_id()))
    })
}
