//! How a SOURCE is spelled: as skopeo does, or as a plain path or image reference.

use std::ffi::OsStr;
use std::fmt;
use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::net::Ipv4Addr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::base::failure::{Exit, Failure};
use crate::base::tree::unreadable;
use crate::image::oci::{Format, Reference};
use crate::olm::configmap;

const ARCHIVE_EXTENSIONS: [&str; 7] = ["tar", "gz", "tgz", "zst", "zip", "xz", "bz2"];
const DOCUMENT_EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// skopeo's transports that need a daemon, a storage driver or a format of its own.
const OTHER_TRANSPORTS: [&str; 3] = ["containers-storage", "docker-daemon", "dir"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Directory(PathBuf),
    /// Of files or of an image. `-` is standard input.
    Tar(PathBuf),
    /// One that a Job filled, from a file or from a cluster.
    ConfigMap {
        name: String,
        object: serde_json::Value,
    },
    Stored {
        format: Format,
        path: PathBuf,
        tag: Option<String>,
    },
    Registry {
        reference: Reference,
        could_be_path: bool,
    },
}

impl Source {
    /// A path that exists wins over an image of the same name.
    pub fn parse(text: &OsStr) -> Result<Self, Failure> {
        let path = Path::new(text);
        let is_bare_transport = |format: Format| *text == *format!("{}:", format.transport());
        if text.is_empty() || Format::ALL.into_iter().any(is_bare_transport) {
            let fix = "name a path or an image";
            return Err(Failure::new(Exit::Usage, "the source is empty", fix));
        }
        let missing = match path.metadata() {
            Ok(metadata) => return Ok(Self::from_path(path.to_owned(), &metadata)),
            Err(_) if text == "-" => return Ok(Self::Tar(path.to_owned())),
            Err(error) => error,
        };
        if let (transport, Some(rest)) = split_at_colon(text)
            && let Some(source) = Self::with_transport(&transport.to_string_lossy(), rest)?
        {
            return Ok(source);
        }
        let Some(name) = text.to_str().filter(|name| is_meant_as_image(name, &missing)) else {
            return Err(no_such_path(path, &missing));
        };
        match name.parse() {
            Ok(reference) => Ok(Self::Registry { reference, could_be_path: !name.contains(':') }),
            Err(error) => Err(Failure::new(
                Exit::BadInput,
                format_args!("{} is neither a file nor an image reference", without_user(name)),
                format_args!("check the path; in a reference, {error}"),
            )),
        }
    }

    fn from_path(path: PathBuf, metadata: &Metadata) -> Self {
        if metadata.is_file()
            && let Some(object) = configmap::saved_in(&path)
        {
            Self::ConfigMap { name: path.display().to_string(), object }
        } else if !metadata.is_dir() {
            Self::Tar(path)
        } else if path.join("oci-layout").is_file() {
            Self::Stored { format: Format::OciLayout, path, tag: None }
        } else {
            Self::Directory(path)
        }
    }

    fn with_transport(transport: &str, rest: &OsStr) -> Result<Option<Self>, Failure> {
        if let Some(format) = Format::ALL.into_iter().find(|format| format.transport() == transport)
        {
            let (path, tag) =
                if Path::new(rest).exists() { (rest, None) } else { split_at_colon(rest) };
            let tag =
                tag.filter(|tag| !tag.is_empty()).map(|tag| tag.to_string_lossy().into_owned());
            return Ok(Some(Self::Stored { format, path: path.into(), tag }));
        }
        let (cause, fix) = match (transport, rest.to_string_lossy().strip_prefix("//")) {
            ("docker", Some(name)) => match name.parse() {
                Ok(reference) => {
                    return Ok(Some(Self::Registry { reference, could_be_path: false }));
                }
                Err(error) => (
                    format!("docker://{} is not an image reference: {error}", without_user(name)),
                    "write docker://REGISTRY/REPOSITORY:TAG; credentials go in an auth file",
                ),
            },
            (_, Some(_)) => (
                format!("{transport}:// is not a supported transport"),
                "write docker://REGISTRY/REPOSITORY:TAG, with --plain-http if it has no TLS",
            ),
            _ if OTHER_TRANSPORTS.contains(&transport) => (
                format!("cpb does not read {transport}: sources"),
                "copy the image out first, with `skopeo copy --all SOURCE oci:DIR`, and name \
                 oci:DIR",
            ),
            _ => return Ok(None),
        };
        Err(Failure::new(Exit::Usage, cause, fix))
    }
}

pub fn is_named_like_an_archive(path: &Path) -> bool {
    has_extension(path, &ARCHIVE_EXTENSIONS)
}

pub(super) fn is_named_like_a_document(path: &Path) -> bool {
    has_extension(path, &DOCUMENT_EXTENSIONS)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let own = path.extension().unwrap_or_default();
    extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
}

/// A mistyped path must not become a request to a registry, so it takes a tag, a digest or a host.
fn is_meant_as_image(name: &str, error: &io::Error) -> bool {
    let path = Path::new(name);
    if name.starts_with(['.', '/', '~']) || name.ends_with('/') || is_named_like_an_archive(path) {
        return false;
    }
    if name.contains([':', '@']) {
        return true;
    }
    let Some((top, _)) = name.split_once('/') else { return false };
    is_host(top)
        && error.kind() == ErrorKind::NotFound
        && !Path::new(top).is_dir()
        && !is_named_like_a_document(path)
}

/// A version's folder, such as `v1.2.0` or `1.0.0-rc1`, has dots too, but no top-level domain.
fn is_host(name: &str) -> bool {
    let is_domain = |(_, last): (&str, &str)| last.starts_with(char::is_alphabetic);
    name == "localhost"
        || name.parse::<Ipv4Addr>().is_ok()
        || name.rsplit_once('.').is_some_and(is_domain)
}

fn no_such_path(path: &Path, error: &io::Error) -> Failure {
    let mut failure = unreadable(path, error);
    let name = path.to_string_lossy();
    if !name.contains('.') && name.parse::<Reference>().is_ok() {
        failure.fix += &format!("; for an image on Docker Hub, write docker://{name}");
    }
    failure
}

fn split_at_colon(text: &OsStr) -> (&OsStr, Option<&OsStr>) {
    let mut parts = text.as_bytes().splitn(2, |&byte| byte == b':').map(OsStr::from_bytes);
    (parts.next().unwrap_or_default(), parts.next())
}

/// Hides the `user:password@` that somebody may have put before a registry.
pub(super) fn without_user(text: &str) -> String {
    match text.rmatch_indices('@').find(|&(at, _)| text[at..].contains('/')) {
        Some((at, _)) => format!("[user]{}", &text[at..]),
        None => text.to_owned(),
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Directory(path) | Self::Tar(path) => path.display().fmt(f),
            Self::ConfigMap { name, .. } => name.fmt(f),
            Self::Registry { reference, .. } => reference.fmt(f),
            Self::Stored { format, path, tag } => {
                let tag = tag.as_ref().map(|tag| format!(":{tag}")).unwrap_or_default();
                write!(f, "{}:{}{tag}", format.transport(), path.display())
            }
        }
    }
}
