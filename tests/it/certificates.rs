//! Which servers are trusted. kubectl is asked about each one too, so each difference is known.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ServerConfig, ServerConnection};
use serde_json::{Value, json};

use crate::containers_config::LIBRARIES;
use crate::support::authority::{AUTHORITY, Certificate, SERVER};
use crate::support::jail::Jail;
use crate::support::{Outcome, Run, Sandbox, cluster, mock};

/// `openssl s_server`, which shows any chain and answers any request with a page.
struct Server {
    process: Child,
    url: String,
}

impl Server {
    fn start(sandbox: &Sandbox, flags: &str) -> Self {
        let line = format!("s_server -www -accept 127.0.0.1:0 -cipher DEFAULT@SECLEVEL=0 {flags}");
        let mut command = Command::new("openssl");
        command.args(line.split_whitespace()).current_dir(sandbox.path(""));
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines =
            BufReader::new(process.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let address = lines.find_map(|line| Some(line.strip_prefix("ACCEPT ")?.to_owned()));
        Self { url: format!("https://{}", address.expect(flags)), process }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A server, and a client's settings for it.
struct Case {
    sandbox: Sandbox,
    server_flags: String,
    cluster: Value,
    user: Value,
}

impl Case {
    /// The first is trusted, each signs the next, and the last is the server's.
    fn new(chain: &[Certificate]) -> Self {
        let sandbox = Sandbox::with_bundle();
        for (index, certificate) in chain.iter().enumerate() {
            certificate.issue(&sandbox, &index.to_string(), &index.saturating_sub(1).to_string());
        }
        let last = chain.len() - 1;
        let between: String =
            (1..last).rev().map(|link| sandbox.read(&format!("{link}.crt"))).collect();
        let chain_flag = if between.is_empty() { "" } else { "-cert_chain between.crt" };
        sandbox.write("between.crt", between);
        let server_flags = format!("-cert {last}.crt -key {last}.key {chain_flag}");
        let cluster = json!({"certificate-authority": "0.crt"});
        Self { sandbox, server_flags, cluster, user: json!({"token": "none"}) }
    }

    fn serving(self, flags: &str) -> Self {
        Self { server_flags: format!("{} {flags}", self.server_flags), ..self }
    }

    fn with(mut self, setting: &str, value: impl Into<Value>) -> Self {
        self.cluster[setting] = value.into();
        self
    }

    fn named(self, name: &str) -> Self {
        self.with("tls-server-name", name)
    }

    fn connect(&self) -> (bool, Outcome) {
        self.connect_to(&Server::start(&self.sandbox, &self.server_flags).url)
    }

    /// Whether kubectl connects, and what cpb says.
    fn connect_to(&self, url: &str) -> (bool, Outcome) {
        let mut settings = self.cluster.clone();
        settings["server"] = url.into();
        let config = self.sandbox.write("config", cluster::kubeconfig(settings, self.user.clone()));
        let mut kubectl = Command::new("kubectl");
        kubectl.args(["get", "--raw", "/"]).env("KUBECONFIG", config);
        let by_go = kubectl.env("HOME", self.sandbox.path("")).run();
        let is_about_tls = ["tls: ", "x509: ", "root certificates", "broken pipe", "reset by peer"]
            .map(|message| by_go.stderr.contains(message));
        assert!(by_go.code == Some(0) || is_about_tls.contains(&true), "{}", by_go.stderr);
        (by_go.code == Some(0), self.sandbox.run("cpb extract -m image -k config -c name"))
    }

    #[track_caller]
    fn is_accepted(&self) {
        let (by_go, ours) = self.connect();
        assert!(by_go, "kubectl refuses it");
        ours.fails(6, &["answered with something other than a ConfigMap"]);
    }

    #[track_caller]
    fn is_refused(&self, message: &str) {
        let (by_go, ours) = self.connect();
        assert!(!by_go, "kubectl accepts it");
        assert_one_sentence(ours, message);
    }

    /// A difference on purpose, which the manual lists.
    #[track_caller]
    fn is_refused_unlike_go(&self, message: &str) {
        let (by_go, ours) = self.connect();
        assert!(by_go, "kubectl refuses it too");
        assert_one_sentence(ours, message);
    }
}

#[track_caller]
fn assert_one_sentence(outcome: Outcome, message: &str) {
    let stderr = outcome.fails(6, &[message]).stderr;
    assert!(stderr.lines().count() == 1 && !stderr.contains(['{', '[']), "{stderr}");
}

fn authority() -> Certificate {
    Certificate::new(AUTHORITY)
}

fn server() -> Certificate {
    Certificate::new(SERVER)
}

fn server_marked_as_authority() -> Certificate {
    server().with(AUTHORITY)
}

fn constrained(rules: &str) -> Certificate {
    authority().with(&format!("nameConstraints=critical,{rules}"))
}

const RULED_OUT: &str = "has name constraints that rule out a name below it";
const UNKNOWN: &str = "it is signed by an unknown authority";

#[test]
fn every_curve_signs_with_every_hash_and_no_other_key_passes_for_it() {
    for (key, hash) in [
        ("P-256", "sha512"),
        ("P-384", "sha512"),
        ("P-521", "sha256"),
        ("P-521", "sha384"),
        ("P-521", "sha512"),
        ("rsa:2048", "sha512"),
        ("ed25519", "default"),
    ] {
        let case = Case::new(&[authority().key(key), server().hash(hash)]);
        case.is_accepted();
        // The same name, and another key.
        authority().key(key).issue(&case.sandbox, "0", "0");
        case.is_refused(UNKNOWN);
    }
}

#[test]
fn a_server_and_a_client_may_have_p521_keys() {
    for version in ["-tls1_2", "-tls1_3", "-groups P-521"] {
        let mut case = Case::new(&[authority().key("P-521"), server().key("P-521")])
            .serving(version)
            .serving("-Verify 1 -verify_return_error -CAfile 0.crt");
        case.is_refused("client certificate");
        Certificate::new("extendedKeyUsage=clientAuth").key("P-521").issue(
            &case.sandbox,
            "me",
            "0",
        );
        case.user = json!({"client-certificate": "me.crt", "client-key": "me.key"});
        case.is_accepted();
    }
    Case::new(&[authority(), server().key("P-384")])
        .serving("-tls1_2 -sigalgs ECDSA+SHA512")
        .is_accepted();
}

#[test]
fn a_server_marked_as_an_authority_has_to_be_trusted_itself() {
    let case = Case::new(&[authority(), authority(), server_marked_as_authority()]);
    case.is_refused_unlike_go("it is marked as an authority (CA:TRUE), and is not itself among");
    let case = case.with("certificate-authority", "2.crt");
    case.is_accepted();
    let case = case.named("other.test");
    case.is_refused("not valid for name \"other.test\", only for 127.0.0.1, *.cpb.test");

    // As a registry with a certificate from `openssl req -x509` is met for the first time.
    let case = Case::new(&[server_marked_as_authority()]);
    authority().issue(&case.sandbox, "other", "other");
    case.with("certificate-authority", "other.crt").is_refused(UNKNOWN);
}

#[test]
fn a_root_that_was_renewed_with_its_key_counts_beside_the_expired_one() {
    let case = Case::new(&[authority().expired(), server()]);
    case.sandbox.tool("openssl x509 -in 0.crt -signkey 0.key -days 2 -out renewed.crt");
    let [expired, renewed] = ["0.crt", "renewed.crt"].map(|name| case.sandbox.read(name));
    for bundle in [format!("{expired}{renewed}"), format!("{renewed}{expired}")] {
        case.sandbox.write("0.crt", bundle);
        case.is_accepted();
    }
}

#[test]
fn an_untrusted_root_that_the_server_shows_is_unknown_whatever_else_it_is() {
    for root in [Certificate::new(""), authority().expired()] {
        let case = Case::new(&[root, server()]).serving("-cert_chain 0.crt");
        authority().issue(&case.sandbox, "other", "other");
        case.with("certificate-authority", "other.crt").is_refused(UNKNOWN);
    }
}

#[test]
fn the_systems_authorities_are_those_of_its_directory_unless_a_file_is_named() {
    let case = Case::new(&[authority(), server()]);
    let server = Server::start(&case.sandbox, &case.server_flags);
    case.sandbox.write("config", cluster::kubeconfig(json!({"server": server.url}), json!({})));
    let extract = |file| {
        let jail = Jail::new(&case.sandbox).with(LIBRARIES).binary_at("/cpb").bundle_image("image");
        jail.read_only("0.crt", "/etc/ssl/certs/ours.pem")
            .read_only("config", "/config")
            .env("SSL_CERT_FILE", file)
            .run("/cpb extract -k /config -c name")
    };
    extract("").fails(6, &["answered with something other than a ConfigMap"]);
    extract("/missing.pem").fails(6, &[UNKNOWN]);
}

#[test]
fn a_certificate_that_is_itself_trusted_is_checked_for_its_dates_name_and_usage() {
    let case = Case::new(&[server_marked_as_authority()]);
    case.is_accepted();
    case.named("other.test").is_refused("not valid for name");
    Case::new(&[server_marked_as_authority().expired()]).is_refused("it expired");
    let for_clients = server_marked_as_authority().with("extendedKeyUsage=clientAuth");
    Case::new(&[for_clients]).is_refused("not meant for servers");
}

#[test]
fn a_damaged_block_of_the_bundle_is_skipped() {
    let case = Case::new(&[authority(), server()]);
    let good = case.sandbox.read("0.crt");
    let damaged = [
        good.replacen("MII", "M!!", 1),
        good.replacen("MII", "AII", 1),
        format!("{}\n", &good[..200]),
    ]
    .concat();
    case.sandbox.write("0.crt", format!("{damaged}{good}{damaged}"));
    case.is_accepted();
    case.sandbox.write("0.crt", &damaged);
    case.is_refused("holds no PEM certificate");
    authority().issue(&case.sandbox, "0", "0");
    case.sandbox.write("0.crt", damaged + &case.sandbox.read("0.crt"));
    case.is_refused(UNKNOWN);
}

#[test]
fn each_authority_has_to_be_allowed_to_sign() {
    let no_authority = || Certificate::new("basicConstraints=CA:FALSE");
    for (signer, message) in [
        (no_authority(), "may not sign"),
        (Certificate::new("keyUsage=keyCertSign"), "may not sign"),
        (authority().with("keyUsage=digitalSignature"), "may not sign"),
        (authority().expired(), "expired at 2001-01-01T00:00:00Z"),
        (authority().with("extendedKeyUsage=clientAuth"), "is not meant for servers"),
        (authority().with("1.2.3.4=critical,DER:0500"), "has a critical extension"),
    ] {
        Case::new(&[signer.clone(), server()])
            .is_refused(&format!("authority's certificate {message}"));
        Case::new(&[authority(), signer, server()])
            .is_refused(&format!("intermediate certificate {message}"));
    }
    let last = || Certificate::new("basicConstraints=CA:TRUE,pathlen:0");
    Case::new(&[authority(), last(), server()]).is_accepted();
    Case::new(&[last(), authority(), server()]).is_refused("allows fewer authorities");
    Case::new(&[authority(), last(), authority(), server()]).is_refused("allows fewer authorities");
}

#[test]
fn a_certificate_of_version_1_may_be_a_root_and_nothing_else() {
    let old = || Certificate::new("");
    let case = Case::new(&[old(), server()]);
    // Newer releases of OpenSSL write version 3 alone.
    let is_old = case.sandbox.tool("openssl x509 -in 0.crt -text").stdout.contains("Version: 1");
    if is_old {
        case.is_accepted();
    } else {
        case.is_refused("may not sign");
    }
    Case::new(&[authority(), old(), server()]).is_refused("an intermediate certificate ");
    let case = Case::new(&[authority(), old()]);
    case.is_refused(if is_old { "it is older than version 3" } else { "no subject alternative" });
    case.with("certificate-authority", Value::Null)
        .with("insecure-skip-tls-verify", true)
        .is_accepted();
}

#[test]
fn names_and_their_constraints_follow_go() {
    let case = Case::new(&[authority(), server()]).named("A.CPB.test");
    case.is_accepted();
    ["cpb.test", "a.b.cpb.test", "127.0.0.2"].into_iter().fold(case, |case, name| {
        let case = case.named(name);
        case.is_refused("not valid for name");
        case
    });
    Case::new(&[authority(), Certificate::new("keyUsage=digitalSignature")])
        .is_refused("it has no subject alternative name");
    for (rules, message) in [
        ("permitted;DNS:cpb.test,permitted;IP:127.0.0.0/255.0.0.0", None),
        ("permitted;DNS:pb.test", Some(RULED_OUT)),
        ("excluded;DNS:.test", Some(RULED_OUT)),
        ("permitted;IP:192.0.2.0/255.255.255.0", Some(RULED_OUT)),
    ] {
        let root = constrained(rules);
        for chain in [[root.clone(), authority(), server()], [authority(), root, server()]] {
            match message {
                Some(message) => Case::new(&chain).is_refused(message),
                None => Case::new(&chain).is_accepted(),
            }
        }
    }
}

#[test]
fn a_domain_that_is_excluded_with_a_final_dot_gets_no_token() {
    let api = || Certificate::new("subjectAltName=DNS:api.corp.test");
    let excluding = || constrained("excluded;DNS:corp.test.");
    for (chain, message) in [
        (vec![excluding(), api()], "a domain that ends in a dot"),
        (vec![authority(), excluding(), api()], "a domain that ends in a dot"),
        (vec![constrained("excluded;DNS:corp.test"), api()], RULED_OUT),
    ] {
        // The handshake fails, so no request is ever written.
        Case::new(&chain).named("api.corp.test").is_refused(message);
    }
    let elsewhere = constrained("excluded;DNS:other.test");
    Case::new(&[elsewhere, api()]).named("api.corp.test").is_accepted();
}

#[test]
fn the_servers_own_certificate_follows_gos_rules() {
    for (certificate, message) in [
        (server().dated("20990101000000Z", "20990102000000Z"), "not valid before 2099-01-01"),
        (server().with("extendedKeyUsage=clientAuth"), "it is not meant for servers"),
        (server().with("1.2.3.4=critical,DER:0500"), "it has a critical extension"),
        (server().expired(), "it expired at 2001-01-01"),
        (server().hash("sha1"), "such as SHA-1"),
    ] {
        Case::new(&[authority(), certificate]).is_refused(message);
    }
}

#[test]
fn what_go_accepts_and_webpki_does_not_gets_one_accurate_message() {
    let policy = "certificatePolicies=1.2.3.4";
    let demanding = |how| {
        authority().with(&format!("policyConstraints={how}requireExplicitPolicy:0")).with(policy)
    };
    let with_names = |names| Certificate::new(&format!("subjectAltName=IP:127.0.0.1,{names}"));
    let long_chain = |authorities| [vec![authority(); authorities], vec![server()]].concat();
    for (chain, message) in [
        (
            vec![authority(), server().with("extendedKeyUsage=anyExtendedKeyUsage")],
            "its extended key usage lacks serverAuth",
        ),
        (
            vec![authority(), demanding("critical,"), server().with(policy)],
            "an intermediate certificate has a critical extension that cpb does not process",
        ),
        (
            vec![constrained("permitted;email:cpb.test"), with_names("email:a@cpb.test")],
            "on other names than DNS names and IP addresses",
        ),
        (
            vec![constrained("permitted;DNS:cpb.test"), with_names("DNS:a-.cpb.test")],
            "has a malformed DNS name",
        ),
        (
            vec![Certificate::new("basicConstraints=CA:TRUE,pathlen:256"), server()],
            "authority's certificate is malformed, or has a rare field that cpb cannot read",
        ),
        (long_chain(8), "more than 6 intermediate certificates"),
    ] {
        Case::new(&chain).is_refused_unlike_go(message);
    }
    Case::new(&[authority(), with_names("DNS:*.test")])
        .named("api.test")
        .is_refused_unlike_go("it is for *.test, and a wildcard counts only with two labels");
    Case::new(&long_chain(7)).is_accepted();
    Case::new(&[demanding("critical,"), demanding(""), server().with(policy)]).is_accepted();
}

#[test]
fn what_is_too_weak_gets_one_accurate_message() {
    let weak = || authority().key("rsa:1024");
    for (chain, whose) in [
        (vec![authority(), server().key("rsa:1024")], "it"),
        (vec![weak(), server()], "authority's certificate"),
        (vec![authority(), weak(), server()], "intermediate certificate"),
    ] {
        Case::new(&chain).is_refused_unlike_go(&format!("{whose} has an RSA key of 1024 bits"));
    }
    Case::new(&[authority().key("P-224"), server()]).is_refused_unlike_go("is none of RSA, P-256");
    let case = Case::new(&[authority(), server()]).serving("-tls1_1");
    case.is_refused("neither TLS 1.3 nor a secure form of TLS 1.2");
}

/// OpenSSL will not serve with a key that is not its certificate's, so rustls plays the impostor.
#[test]
fn a_server_has_to_hold_the_key_of_its_certificate() {
    let case = Case::new(&[authority(), server()]);
    server().issue(&case.sandbox, "other", "0");
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let key = PrivateKeyDer::from_pem_file(case.sandbox.path("other.key")).unwrap();
    let shown = CertifiedKey::new(
        vec![CertificateDer::from_pem_file(case.sandbox.path("1.crt")).unwrap()],
        provider.key_provider.load_private_key(key).unwrap(),
    );
    let shown = Arc::new(SingleCertAndKey::from(shown));
    for version in rustls::ALL_VERSIONS {
        let config = ServerConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&[version]);
        let config =
            Arc::new(config.unwrap().with_no_client_auth().with_cert_resolver(shown.clone()));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        mock::serve(listener, move |mut client| {
            ServerConnection::new(config.clone()).unwrap().complete_io(&mut client).map(drop)
        });
        let (by_go, ours) = case.connect_to(&url);
        assert!(!by_go);
        assert_one_sentence(ours, "does not match the key that the server signs with");
    }
}
