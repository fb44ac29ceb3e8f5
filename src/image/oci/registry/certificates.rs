//! The TLS settings for one registry: `--ca-file`, and its directory in `certs.d`.

use std::io::ErrorKind;
use std::path::Path;

use super::{Error, places};
use crate::base::file_error::{Action, OnPath};
use crate::base::limits;
use crate::base::tree::read_file;
use crate::net::http::{Identity, Tls, Trust};

pub fn for_registry(registry: &str, ca_file: Option<&Path>) -> Result<Tls, Error> {
    let read = |path: &Path| read_file(path, limits::SETTINGS_BYTES).on(Action::Read, path);
    let invalid = |file: &Path, problem: String| Error::Config { file: file.to_owned(), problem };
    let (mut authorities, mut identity) = (Vec::new(), None);
    if let Some(file) = ca_file {
        let pem = read(file)?;
        Trust::validate_ca(&pem).map_err(|error| invalid(file, error.to_string()))?;
        authorities.push(pem);
    }
    if let Some(directory) = places::certificates_directory(registry) {
        let files = |extension| match places::files_in(&directory, extension) {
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
    Ok(Tls { trust: Trust::Also(authorities), identity, server_name: None })
}
