//! Certificates of any shape, issued by OpenSSL.

use super::Sandbox;

pub const AUTHORITY: &str = "basicConstraints=critical,CA:TRUE";
pub const SERVER: &str = "subjectAltName=IP:127.0.0.1,DNS:*.cpb.test";

/// `openssl ca` is the one command that takes any dates in every release.
const CONFIG: &str = "[ca]\ndefault_ca=it\n[it]\ndatabase=issued\nserial=serial\nnew_certs_dir=.\n\
                      rand_serial=yes\npolicy=any\n[any]\ncommonName=supplied\n";

#[derive(Clone)]
pub struct Certificate {
    /// Lines of OpenSSL's extension file.
    extensions: String,
    key: &'static str,
    /// With which its issuer signs it.
    hash: &'static str,
    dates: (&'static str, &'static str),
}

impl Certificate {
    pub fn new(extension: &str) -> Self {
        let dates = ("20000101000000Z", "20990101000000Z");
        Self { extensions: extension.to_owned(), key: "P-256", hash: "default", dates }
    }

    pub fn with(self, extension: &str) -> Self {
        Self { extensions: format!("{}\n{extension}", self.extensions), ..self }
    }

    /// A curve such as `P-384`, `rsa:BITS` or `ed25519`.
    pub fn key(self, key: &'static str) -> Self {
        Self { key, ..self }
    }

    pub fn hash(self, hash: &'static str) -> Self {
        Self { hash, ..self }
    }

    pub fn dated(self, start: &'static str, end: &'static str) -> Self {
        Self { dates: (start, end), ..self }
    }

    pub fn expired(self) -> Self {
        self.dated("20000101000000Z", "20010101000000Z")
    }

    /// Writes `NAME.key` and `NAME.crt`, signed with `ISSUER.key`, which may be its own.
    pub fn issue(&self, sandbox: &Sandbox, name: &str, issuer: &str) {
        let Self { extensions, key, hash, dates: (start, end) } = self;
        sandbox.write("ca.cnf", CONFIG);
        sandbox.write("issued", "");
        sandbox.write("extensions", extensions);
        let curve = if key.starts_with("P-") { "ec -pkeyopt ec_paramgen_curve:" } else { "" };
        sandbox.tool(&format!(
            "openssl req -new -newkey {curve}{key} -nodes -subj /CN={name} -keyout {name}.key \
             -out request"
        ));
        let signer =
            if name == issuer { "-selfsign".into() } else { format!("-cert {issuer}.crt") };
        let extensions = if extensions.is_empty() { "" } else { "-extfile extensions" };
        sandbox.tool(&format!(
            "openssl ca -batch -notext -config ca.cnf -in request -out {name}.crt {signer} \
             -keyfile {issuer}.key -md {hash} -startdate {start} -enddate {end} {extensions}"
        ));
    }
}
