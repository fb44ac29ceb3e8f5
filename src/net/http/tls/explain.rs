//! Explains webpki's errors, which do not say which certificate is meant.
//! Nothing here decides whom to trust.

use rustls::pki_types::{CertificateDer, UnixTime};
use webpki::{EndEntityCert, Error, KeyUsage};

use super::certificate::Certificate;
use super::untrusted::{Problem, Role, Untrusted};
use crate::base::text::listed;

pub fn wrong_name(certificate: &[u8], wanted: &str) -> Problem {
    let hosts = match Certificate::parse(certificate) {
        Ok(parsed) => parsed.hosts(),
        Err(problem) => return problem,
    };
    if hosts.is_empty() {
        return Problem::NoNames(wanted.to_owned());
    }
    if let Some((_, domain)) = wanted.split_once('.')
        && !domain.contains('.')
        && hosts.contains(&format!("*.{domain}"))
    {
        return Problem::BroadWildcard(domain.to_owned());
    }
    Problem::WrongName { wanted: wanted.to_owned(), names: listed(&hosts, 8) }
}

pub fn no_chain(
    error: Error,
    server: &EndEntityCert,
    intermediates: &[CertificateDer],
    trusted: &[CertificateDer],
    now: UnixTime,
) -> Untrusted {
    let Ok(leaf) = Certificate::parse(&server.der()) else {
        return Problem::Malformed.at(Role::Server);
    };
    if error == Error::CaUsedAsEndEntity && leaf.is_named_as_issuer_of(&leaf) {
        // OpenSSL marks a self-signed one so, and all that it lacks is trust.
        return Problem::UnknownAuthority.at(Role::Server);
    }
    let mut presented = parse_all(intermediates);
    presented.push(leaf);
    let is_issuer = |authority: &Certificate| {
        presented.iter().any(|below| authority.is_named_as_issuer_of(below))
    };
    let mut roots = parse_all(trusted);
    roots.retain(is_issuer);
    // Without a trusted issuer, fixing any other error would not help.
    if roots.is_empty() {
        return Problem::UnknownAuthority.at(Role::Server);
    }
    // Given nothing else, webpki can reject the server's own certificate only.
    let alone = server.verify_for_usage(&[], &[], &[], now, KeyUsage::server_auth(), None, None);
    if let Err(error) = alone
        && error != Error::UnknownIssuer
    {
        return translate(error, Role::Server);
    }
    match error {
        Error::InvalidSignatureForPublicKey
        | Error::UnsupportedSignatureAlgorithmForPublicKeyContext(_) => {
            if let Some(problem) = roots.iter().find_map(Certificate::unsupported_key) {
                return problem.at(Role::Root);
            }
            let mut issuers = presented.iter().filter(|certificate| is_issuer(certificate));
            match issuers.find_map(Certificate::unsupported_key) {
                Some(problem) => problem.at(Role::Intermediate),
                // Another authority of the same name, as after a rotation.
                None => Problem::UnknownAuthority.at(Role::Server),
            }
        }
        error => translate(error, Role::Intermediate),
    }
}

/// `role` is that of the certificate which webpki was looking at, if the error is about one.
pub fn translate(error: Error, role: Role) -> Untrusted {
    match error {
        Error::CertExpired { not_after, .. } => Problem::Expired(not_after).at(role),
        Error::CertNotValidYet { not_before, .. } => Problem::NotYetValid(not_before).at(role),
        Error::CaUsedAsEndEntity => Problem::MarkedAsAuthority.at(role),
        Error::EndEntityUsedAsCa => Problem::MayNotSign.at(role),
        Error::PathLenConstraintViolated => Problem::ChainTooLong.at(role),
        Error::RequiredEkuNotFoundContext(_) | Error::EmptyEkuExtension => {
            Problem::MayNotServe.at(role)
        }
        Error::UnsupportedCertVersion => Problem::OldVersion.at(role),
        Error::UnsupportedCriticalExtension => Problem::UnknownExtension.at(role),
        Error::UnknownIssuer => Problem::UnknownAuthority.at(Role::Server),
        Error::CertDistrusted => Problem::Distrusted.at(Role::Any),
        Error::UnsupportedSignatureAlgorithmContext(_) => Problem::UnknownAlgorithm.at(Role::Any),
        Error::NameConstraintViolation => Problem::NameNotAllowed.at(Role::Any),
        Error::MalformedNameConstraint | Error::InvalidNetworkMaskConstraint => {
            Problem::MalformedConstraint.at(Role::Any)
        }
        Error::MalformedDnsIdentifier => Problem::MalformedName.at(Role::Any),
        Error::MaximumPathDepthExceeded => Problem::TooManyIntermediates.at(Role::Server),
        Error::MaximumSignatureChecksExceeded
        | Error::MaximumPathBuildCallsExceeded
        | Error::MaximumNameConstraintComparisonsExceeded => Problem::TooCostly.at(Role::Server),
        _ if role == Role::Server => Problem::Malformed.at(role),
        _ => Problem::Malformed.at(Role::Any),
    }
}

fn parse_all(certificates: &[CertificateDer]) -> Vec<Certificate> {
    certificates.iter().filter_map(|certificate| Certificate::parse(certificate).ok()).collect()
}
