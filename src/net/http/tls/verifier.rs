//! Answers rustls's questions about a server. webpki finds and verifies the chain.

use std::cell::OnceCell;
use std::ptr;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, SignatureScheme};
use webpki::{EndEntityCert, KeyUsage, RawPublicKeyEntity, VerifiedPath};

use super::certificate::{self, Certificate};
use super::explain;
use super::signature::{self, Algorithm, SCHEMES};
use super::untrusted::{Problem, Role, Untrusted};

#[derive(Debug)]
pub struct Verifier {
    /// `None` trusts anyone.
    pub trusted: Option<Vec<CertificateDer<'static>>>,
    pub algorithms: Vec<Algorithm>,
}

impl Verifier {
    fn verify_chain(
        &self,
        server: &EndEntityCert,
        intermediates: &[CertificateDer],
        trusted: &[CertificateDer],
        now: UnixTime,
    ) -> Result<(), Untrusted> {
        let (roots, anchors): (Vec<_>, Vec<_>) = trusted
            .iter()
            .filter_map(|root| Some((root, webpki::anchor_from_trusted_cert(root).ok()?)))
            .unzip();
        // After a chain that we reject, webpki goes on to look for another.
        let rejection = OnceCell::new();
        let approve = |chain: &VerifiedPath| {
            // By address: a root that was renewed with its old key gives an equal anchor.
            let index = anchors.iter().position(|anchor| ptr::eq(anchor, chain.anchor()));
            let root = roots[index.ok_or(webpki::Error::UnknownIssuer)?];
            check_authorities(chain, root, now).map_err(|reason| {
                rejection.get_or_init(|| reason);
                webpki::Error::UnknownIssuer
            })
        };
        let (algorithms, usage) = (&self.algorithms, KeyUsage::server_auth());
        let approve = Some(&approve as _);
        let verified =
            server.verify_for_usage(algorithms, &anchors, intermediates, now, usage, None, approve);
        let Err(error) = verified else { return Ok(()) };
        let explain = || explain::no_chain(error, server, intermediates, trusted, now);
        Err(rejection.into_inner().unwrap_or_else(explain))
    }

    /// Whether the server holds the key of its certificate.
    fn verify_handshake(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
        is_tls13: bool,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        // The bare key, since a server that is not verified may have a certificate of any kind.
        let malformed = || Problem::Malformed.at(Role::Server);
        let key = certificate::public_key(certificate).ok_or_else(malformed)?;
        let key = RawPublicKeyEntity::try_from(&key).map_err(|_| malformed())?;
        for &algorithm in &self.algorithms {
            if signature::is_allowed(algorithm, signed.scheme, is_tls13)
                && key.verify_signature(algorithm, message, signed.signature()).is_ok()
            {
                return Ok(HandshakeSignatureValid::assertion());
            }
        }
        let problem =
            Certificate::parse(certificate).ok().and_then(|parsed| parsed.unsupported_key());
        Err(problem.unwrap_or(Problem::NotItsKey).at(Role::Server).into())
    }
}

/// What webpki leaves to its caller: the root's dates and rights, and each authority's key usage.
fn check_authorities(chain: &VerifiedPath, root: &[u8], now: UnixTime) -> Result<(), Untrusted> {
    let mut below = 0;
    for intermediate in chain.intermediate_certificates() {
        Certificate::parse(&intermediate.der())
            .and_then(|parsed| parsed.validate_as_issuer(below))
            .map_err(|problem| problem.at(Role::Intermediate))?;
        below += 1;
    }
    Certificate::parse(root)
        .and_then(|parsed| parsed.validate_as_issuer(below).and(parsed.validate(now)))
        .map_err(|problem| problem.at(Role::Root))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(trusted) = &self.trusted else {
            return Ok(ServerCertVerified::assertion());
        };
        let server = EndEntityCert::try_from(certificate)
            .map_err(|error| explain::translate(error, Role::Server))?;
        if server.verify_is_valid_for_subject_name(name).is_err() {
            return Err(explain::wrong_name(certificate, &name.to_str()).at(Role::Server).into());
        }
        if trusted.contains(certificate) {
            // It needs no chain, and OpenSSL marks a self-signed one CA:TRUE, which webpki refuses.
            Certificate::parse(certificate)
                .and_then(|parsed| parsed.validate(now))
                .map_err(|problem| problem.at(Role::Server))?;
        } else {
            self.verify_chain(&server, intermediates, trusted, now)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.verify_handshake(message, certificate, signature, false)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.verify_handshake(message, certificate, signature, true)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        SCHEMES.map(|(scheme, ..)| scheme).into()
    }
}
