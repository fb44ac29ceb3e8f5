//! X.509 certificates: PEM, and the fields that webpki neither checks nor shows.

use std::net::IpAddr;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, SubjectPublicKeyInfoDer, UnixTime};
use x509_cert::certificate::{CertificateInner, Raw, TbsCertificateInner, Version};
use x509_cert::der::asn1::{ObjectIdentifier, UintRef};
use x509_cert::der::oid::db::{rfc5280, rfc5912, rfc8410};
use x509_cert::der::{self, Decode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage, SubjectAltName};

use super::untrusted::Problem;
use crate::base::text;

/// Those that may be critical in a trusted certificate. Its policies bind no chain (RFC 5280, 6.1).
const KNOWN_EXTENSIONS: [ObjectIdentifier; 10] = [
    rfc5280::ID_CE_BASIC_CONSTRAINTS,
    rfc5280::ID_CE_CERTIFICATE_POLICIES,
    rfc5280::ID_CE_CRL_DISTRIBUTION_POINTS,
    rfc5280::ID_CE_EXT_KEY_USAGE,
    rfc5280::ID_CE_INHIBIT_ANY_POLICY,
    rfc5280::ID_CE_KEY_USAGE,
    rfc5280::ID_CE_NAME_CONSTRAINTS,
    rfc5280::ID_CE_POLICY_CONSTRAINTS,
    rfc5280::ID_CE_POLICY_MAPPINGS,
    rfc5280::ID_CE_SUBJECT_ALT_NAME,
];
const SERVER_USAGES: [ObjectIdentifier; 2] =
    [rfc5280::ID_KP_SERVER_AUTH, rfc5280::ANY_EXTENDED_KEY_USAGE];
const CURVES: [ObjectIdentifier; 3] =
    [rfc5912::SECP_256_R_1, rfc5912::SECP_384_R_1, rfc5912::SECP_521_R_1];

/// `Raw` takes serial numbers of any length, as webpki does.
pub struct Certificate(CertificateInner<Raw>);

/// As in Go, a block that is damaged or cut short is skipped, and those after it count.
pub fn parse_pem(pem: &[u8]) -> Vec<CertificateDer<'static>> {
    const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
    // A bundle's comments may name authorities in any encoding.
    let pem = text::decode(pem).unwrap_or_else(|_| String::from_utf8_lossy(pem));
    let blocks = pem.split(BEGIN).skip(1).map(|rest| format!("{BEGIN}{rest}"));
    blocks.filter_map(|block| CertificateDer::from_pem_slice(block.as_bytes()).ok()).collect()
}

/// The key of a certificate of any version, whatever its extensions are.
pub fn public_key(certificate: &CertificateDer) -> Option<SubjectPublicKeyInfoDer<'static>> {
    Some(webpki::spki_for_anchor(&webpki::anchor_from_trusted_cert(certificate).ok()?))
}

impl From<der::Error> for Problem {
    fn from(_: der::Error) -> Self {
        Self::Malformed
    }
}

impl Certificate {
    pub fn parse(certificate: &[u8]) -> Result<Self, Problem> {
        Ok(Self(CertificateInner::from_der(certificate)?))
    }

    /// What holds for any trusted certificate, be it a root or a server's own.
    pub fn validate(&self, now: UnixTime) -> Result<(), Problem> {
        let validity = self.tbs().validity();
        let [not_before, not_after] = [validity.not_before, validity.not_after]
            .map(|time| UnixTime::since_unix_epoch(time.to_unix_duration()));
        if now < not_before {
            return Err(Problem::NotYetValid(not_before));
        }
        if now > not_after {
            return Err(Problem::Expired(not_after));
        }
        if let Some((_, ExtendedKeyUsage(usages))) = self.tbs().get_extension()?
            && !usages.iter().any(|usage| SERVER_USAGES.contains(usage))
        {
            return Err(Problem::MayNotServe);
        }
        for extension in self.tbs().extensions().into_iter().flatten() {
            if extension.critical && !KNOWN_EXTENSIONS.contains(&extension.extn_id) {
                return Err(Problem::UnknownExtension);
            }
        }
        Ok(())
    }

    /// Whether it has the right to sign, with so many intermediates between it and the server.
    pub fn validate_as_issuer(&self, intermediates: usize) -> Result<(), Problem> {
        // Older versions have no extensions with which to say so. webpki takes them as roots only.
        if self.tbs().version() != Version::V3 {
            return Ok(());
        }
        if let Some((_, usage)) = self.tbs().get_extension::<KeyUsage>()?
            && !usage.key_cert_sign()
        {
            return Err(Problem::MayNotSign);
        }
        let Some((_, BasicConstraints { ca: true, path_len_constraint })) =
            self.tbs().get_extension()?
        else {
            return Err(Problem::MayNotSign);
        };
        if path_len_constraint.is_some_and(|max| intermediates > max.into()) {
            return Err(Problem::ChainTooLong);
        }
        Ok(())
    }

    /// Why no signature by its key can be checked, if that is so.
    pub fn unsupported_key(&self) -> Option<Problem> {
        let key = self.tbs().subject_public_key_info();
        if key.algorithm.oid == rfc5912::RSA_ENCRYPTION {
            let numbers = Vec::<UintRef>::from_der(key.subject_public_key.raw_bytes()).ok()?;
            let modulus = numbers.first()?.as_bytes();
            let bits = modulus.len() * 8 - modulus.first()?.leading_zeros() as usize;
            return if matches!(bits, 2048..=8192) { None } else { Some(Problem::RsaSize(bits)) };
        }
        let curve = key.algorithm.parameters.as_ref().and_then(|curve| curve.decode_as().ok());
        let is_known = key.algorithm.oid == rfc8410::ID_ED_25519
            || curve.is_some_and(|curve| CURVES.contains(&curve));
        if is_known { None } else { Some(Problem::UnknownKeyKind) }
    }

    /// By the names alone, and so good for a message only.
    pub fn is_named_as_issuer_of(&self, other: &Self) -> bool {
        self.tbs().subject() == other.tbs().issuer()
    }

    /// Its DNS names and IP addresses.
    pub fn hosts(&self) -> Vec<String> {
        let Ok(Some((_, SubjectAltName(names)))) = self.tbs().get_extension() else {
            return Vec::new();
        };
        let host = |name: &GeneralName| match name {
            GeneralName::DnsName(name) => Some(name.as_str().to_owned()),
            GeneralName::IpAddress(address) => Some(ip_address(address.as_bytes())?.to_string()),
            _ => None,
        };
        names.iter().filter_map(host).collect()
    }

    fn tbs(&self) -> &TbsCertificateInner<Raw> {
        self.0.tbs_certificate()
    }
}

fn ip_address(bytes: &[u8]) -> Option<IpAddr> {
    match <[u8; 4]>::try_from(bytes) {
        Ok(v4) => Some(v4.into()),
        Err(_) => <[u8; 16]>::try_from(bytes).ok().map(IpAddr::from),
    }
}

#[cfg(test)]
mod tests {
    use super::super::trust;
    use super::*;

    /// Public authorities use encodings that no test would think of.
    #[test]
    fn the_systems_authorities_are_read_and_no_damage_to_them_panics() {
        let bundles = trust::system_bundles();
        let roots = parse_pem(bundles.first().expect("the system has authorities"));
        let is_usable = |der: &[u8]| {
            Certificate::parse(der).is_ok_and(|parsed| {
                drop((parsed.hosts(), parsed.validate(UnixTime::now())));
                parsed.unsupported_key().is_none() && parsed.validate_as_issuer(0).is_ok()
            })
        };
        // A machine may have added one that Go refuses too.
        assert!(roots.iter().filter(|der| is_usable(der)).count() > roots.len() * 9 / 10);
        let mut random = fastrand::Rng::with_seed(1);
        for der in roots {
            for _ in 0..20 {
                let mut damaged = der.to_vec();
                damaged[random.usize(..der.len())] = random.u8(..);
                is_usable(&damaged);
            }
        }
    }
}
