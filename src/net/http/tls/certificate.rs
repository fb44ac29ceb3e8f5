//! The parts of an X.509 certificate that Go's `crypto/x509` decides by (RFC 5280, section 4).

use super::der::{BIT_STRING, BOOLEAN, Element, INTEGER, OCTET_STRING, OID};
use super::names::{Constraints, Name};
use super::signature::PublicKey;

const VERSION: u8 = 0xA0;
const EXTENSIONS: u8 = 0xA3;
const REQUIRE_EXPLICIT_POLICY: u8 = 0x80;
const KEY_CERT_SIGN: u8 = 0x04;
/// 1.3.6.1.5.5.7.3.1 and 2.5.29.37.0
const SERVER_USAGES: [&[u8]; 2] = [b"\x2B\x06\x01\x05\x05\x07\x03\x01", b"\x55\x1D\x25\x00"];
/// 2.5.29, below which the standard extensions are numbered.
const STANDARD: &[u8] = b"\x55\x1D";

#[derive(Default)]
pub struct Certificate<'d> {
    pub der: &'d [u8],
    /// The bytes that `signature` is for.
    pub signed: &'d [u8],
    pub signature: &'d [u8],
    pub signature_algorithm: &'d [u8],
    pub issuer: &'d [u8],
    pub subject: &'d [u8],
    pub key: PublicKey<'d>,
    pub not_before: String,
    pub not_after: String,
    /// Versions before 3 have no extensions, so they cannot say that they are an authority's.
    pub is_old_version: bool,
    pub is_authority: bool,
    /// How many more authorities may stand between it and a server.
    pub most_intermediates: Option<usize>,
    /// Its key usage leaves out certificates.
    pub may_not_sign: bool,
    /// Its extended key usage leaves out servers.
    pub may_not_serve: bool,
    pub names: Vec<Name<'d>>,
    pub constraints: Constraints<'d>,
    pub policies: Policies<'d>,
    pub has_unknown_critical_extension: bool,
}

#[derive(Default)]
pub struct Policies<'d> {
    pub ids: Vec<&'d [u8]>,
    /// A chain with this many certificates below this one has to keep to one policy.
    pub required_from: Option<usize>,
    pub are_mapped: bool,
    pub inhibits_any: bool,
}

impl<'d> Certificate<'d> {
    pub fn parse(der: &'d [u8]) -> Option<Self> {
        let [signed, algorithm, signature] = Element::parse(der)?.sequence()?[..] else {
            return None;
        };
        let fields = signed.sequence()?;
        let (version, fields) = match &fields[..] {
            [first, rest @ ..] if first.tag == VERSION => {
                (Element::parse(first.content)?.count()?.checked_add(1)?, rest)
            }
            all => (1, all),
        };
        let [serial, signed_algorithm, issuer, validity, subject, key, optional @ ..] = fields
        else {
            return None;
        };
        let [not_before, not_after] = validity.sequence()?[..] else { return None };
        let is_negative = *serial.content_of(INTEGER)?.first()? >= 0x80;
        if version > 3 || is_negative || signed_algorithm.whole != algorithm.whole {
            return None;
        }
        let mut certificate = Self {
            der,
            signed: signed.whole,
            signature: signature.bits()?,
            signature_algorithm: algorithm.content,
            issuer: issuer.whole,
            subject: subject.whole,
            key: PublicKey::parse(*key)?,
            not_before: not_before.time()?,
            not_after: not_after.time()?,
            is_old_version: version < 3,
            ..Self::default()
        };
        if let Some(list) = optional.iter().find(|field| version == 3 && field.tag == EXTENSIONS) {
            certificate.read_extensions(Element::parse(list.content)?)?;
        }
        Some(certificate)
    }

    fn read_extensions(&mut self, list: Element<'d>) -> Option<()> {
        let mut ids = Vec::new();
        for extension in list.sequence()? {
            let (id, is_critical, value) = match extension.sequence()?[..] {
                [id, value] => (id, false, value),
                [id, critical, value] => (id, critical.boolean()?, value),
                _ => return None,
            };
            let (id, value) = (id.content_of(OID)?, value.content_of(OCTET_STRING)?);
            let is_known = match id.strip_prefix(STANDARD) {
                Some(&[number]) => self.read_extension(number, value)?,
                _ => false,
            };
            self.has_unknown_critical_extension |= is_critical && !is_known;
            if ids.contains(&id) {
                return None;
            }
            ids.push(id);
        }
        Some(())
    }

    /// Returns whether it was understood.
    fn read_extension(&mut self, number: u8, value: &'d [u8]) -> Option<bool> {
        let items = || Element::parse(value)?.sequence();
        match number {
            // Key usage.
            15 => {
                let bits = Element::parse(value)?.content_of(BIT_STRING)?.get(1..)?;
                let is_set = bits.iter().any(|&byte| byte != 0);
                self.may_not_sign = is_set && bits[0] & KEY_CERT_SIGN == 0;
            }
            // Subject alternative names.
            17 => {
                self.names = items()?.into_iter().filter_map(Name::of).collect();
                return Some(!self.names.is_empty());
            }
            // Basic constraints.
            19 => {
                for item in items()? {
                    match item.tag {
                        BOOLEAN => self.is_authority = item.boolean()?,
                        INTEGER => self.most_intermediates = Some(item.count()?),
                        _ => return None,
                    }
                }
            }
            // Name constraints.
            30 => {
                self.constraints = Constraints::parse(&items()?)?;
                return Some(!self.constraints.has_unknown_kind);
            }
            // Certificate policies.
            32 => {
                let id = |policy: Element<'d>| policy.sequence()?.first()?.content_of(OID);
                self.policies.ids = items()?.into_iter().map(id).collect::<Option<_>>()?;
            }
            // Policy mappings.
            33 => self.policies.are_mapped = true,
            // Policy constraints.
            36 => {
                if let Some(skip) = items()?.iter().find(|it| it.tag == REQUIRE_EXPLICIT_POLICY) {
                    self.policies.required_from = Some(skip.count()?);
                }
            }
            // Extended key usage.
            37 => {
                let usages = items()?;
                let serves = usages.iter().any(|usage| SERVER_USAGES.contains(&usage.content));
                self.may_not_serve = !usages.is_empty() && !serves;
            }
            // Inhibit anyPolicy.
            54 => self.policies.inhibits_any = true,
            // Where its revocation lists are, which Go never fetches.
            31 => {}
            _ => return Some(false),
        }
        Some(true)
    }
}

#[cfg(test)]
mod tests {
    use super::super::pem;
    use super::*;

    /// Public authorities use encodings that no test would think of.
    #[test]
    fn the_systems_authorities_are_read_and_no_damage_to_them_panics() {
        let bundles = super::super::trust::system_bundles();
        let roots: Vec<_> = bundles.iter().flat_map(|bundle| pem::certificates(bundle)).collect();
        let is_usable =
            |der: &[u8]| Certificate::parse(der).is_some_and(|it| it.key.ensure_usable().is_ok());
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
