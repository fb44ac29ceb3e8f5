//! The TLS settings for one registry: `--ca-file`, and its directory in `certs.d`.

use std::io::ErrorKind;
use std::path::Path;

use super::{Error, paths};
use crate::net::http::{Identity, TlsConfig, Trust};
use crate::net::settings::read;

pub fn tls_config(registry: &str, ca_file: Option<&Path>) -> Result<TlsConfig, Error> {
    let invalid = |file: &Path, problem: String| Error::Config { file: file.to_owned(), problem };
    let (mut authorities, mut identity) = (Vec::new(), None);
    if let Some(file) = ca_file {
        let pem = read(file)?;
        Trust::validate_ca(&pem).map_err(|error| invalid(file, error.to_string()))?;
        authorities.push(pem);
    }
    if let Some(directory) = paths::certificates_directory(registry) {
        let files = |extension| match paths::files_in(&directory, extension) {
            // Docker's are often closed to all but root.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(Vec::new()),
            files => files,
        };
        for file in files("crt")?.iter().filter(|file| file.exists()) {
            authorities.push(read(file)?);
        }
        let halves = [files("cert")?, files("key")?];
        for half in halves.iter().flatten() {
            let [certificate, key] = ["cert", "key"].map(|kind| half.with_extension(kind));
            if !(certificate.exists() && key.exists()) {
                let rule = "a client's NAME.cert and NAME.key come as a pair, and an authority's \
                            certificate is named NAME.crt";
                return Err(invalid(half, rule.to_owned()));
            }
            if identity.is_none() {
                identity = Some(Identity { certificate: read(&certificate)?, key: read(&key)? });
            }
        }
    }
    Ok(TlsConfig { trust: Trust::Also(authorities), identity, server_name: None })
}
