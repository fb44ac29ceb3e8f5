//! Finds the words for a refusal by webpki, whose errors do not say which certificate is meant.
//! Nothing here decides whom to trust.

use rustls::pki_types::{CertificateDer, UnixTime};
use webpki::{EndEntityCert, Error, KeyUsage};

use super::fields::Fields;
use super::untrusted::{Problem, Role, Untrusted};
use crate::base::text::listed;

pub fn wrong_name(certificate: &[u8], wanted: &str) -> Problem {
    let hosts = match Fields::parse(certificate) {
        Ok(fields) => fields.hosts(),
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
    let Ok(own) = Fields::parse(&server.der()) else {
        return Problem::Malformed.of(Role::Server);
    };
    if error == Error::CaUsedAsEndEntity && own.is_named_as_issuer_of(&own) {
        // OpenSSL marks a self-signed one so, and all that it lacks is trust.
        return Problem::UnknownAuthority.of(Role::Server);
    }
    let mut shown = parsed(intermediates);
    shown.push(own);
    let is_issuer =
        |authority: &Fields| shown.iter().any(|below| authority.is_named_as_issuer_of(below));
    let mut roots = parsed(trusted);
    roots.retain(is_issuer);
    // With no trusted authority in sight, to mend any other fault would not help.
    if roots.is_empty() {
        return Problem::UnknownAuthority.of(Role::Server);
    }
    // Given nothing else, webpki can find fault with the server's own certificate only.
    let alone = server.verify_for_usage(&[], &[], &[], now, KeyUsage::server_auth(), None, None);
    if let Some(error) = alone.err().filter(|error| *error != Error::UnknownIssuer) {
        return of_certificate(error, Role::Server);
    }
    match error {
        Error::InvalidSignatureForPublicKey
        | Error::UnsupportedSignatureAlgorithmForPublicKeyContext(_) => {
            if let Some(problem) = roots.iter().find_map(Fields::key_problem) {
                return problem.of(Role::Root);
            }
            match shown.iter().filter(|shown| is_issuer(shown)).find_map(Fields::key_problem) {
                Some(problem) => problem.of(Role::Intermediate),
                // Another authority of the same name, as after a rotation.
                None => Problem::UnknownAuthority.of(Role::Server),
            }
        }
        error => of_certificate(error, Role::Intermediate),
    }
}

/// `role` is that of the certificate which webpki was looking at, if the error is about one.
pub fn of_certificate(error: Error, role: Role) -> Untrusted {
    match error {
        Error::CertExpired { not_after, .. } => Problem::Expired(not_after).of(role),
        Error::CertNotValidYet { not_before, .. } => Problem::NotYetValid(not_before).of(role),
        Error::CaUsedAsEndEntity => Problem::MarkedAsAuthority.of(role),
        Error::EndEntityUsedAsCa => Problem::MayNotSign.of(role),
        Error::PathLenConstraintViolated => Problem::ChainTooLong.of(role),
        Error::RequiredEkuNotFoundContext(_) | Error::EmptyEkuExtension => {
            Problem::MayNotServe.of(role)
        }
        Error::UnsupportedCertVersion => Problem::OldVersion.of(role),
        Error::UnsupportedCriticalExtension => Problem::UnknownExtension.of(role),
        Error::UnknownIssuer => Problem::UnknownAuthority.of(Role::Server),
        Error::CertDistrusted => Problem::Distrusted.of(Role::Any),
        Error::UnsupportedSignatureAlgorithmContext(_) => Problem::UnknownAlgorithm.of(Role::Any),
        Error::NameConstraintViolation => Problem::NameNotAllowed.of(Role::Any),
        Error::MalformedNameConstraint | Error::InvalidNetworkMaskConstraint => {
            Problem::MalformedConstraint.of(Role::Any)
        }
        Error::MalformedDnsIdentifier => Problem::MalformedName.of(Role::Any),
        Error::MaximumPathDepthExceeded => Problem::TooManyIntermediates.of(Role::Server),
        Error::MaximumSignatureChecksExceeded
        | Error::MaximumPathBuildCallsExceeded
        | Error::MaximumNameConstraintComparisonsExceeded => Problem::TooCostly.of(Role::Server),
        _ if role == Role::Server => Problem::Malformed.of(role),
        _ => Problem::Malformed.of(Role::Any),
    }
}

fn parsed(certificates: &[CertificateDer]) -> Vec<Fields> {
    certificates.iter().filter_map(|certificate| Fields::parse(certificate).ok()).collect()
}
