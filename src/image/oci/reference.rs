//! An image's name in a registry, by the grammar of Docker's `distribution/reference`.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use super::digest::{Digest, InvalidDigest};
use crate::olm::image_name::{self, is_host_name, is_path_component, is_tag};

pub const DOCKER_HUB: &str = "docker.io";
const DOCKER_HUB_API: &str = "registry-1.docker.io";
const MAX_NAME_BYTES: usize = 255;

/// Every part is well formed, so it is safe in a URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    /// A host, perhaps with a port.
    pub registry: String,
    pub repository: String,
    pub version: TagOrDigest,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TagOrDigest {
    Tag(String),
    Digest(Digest),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidReference {
    #[error("{}", image_name::REGISTRY_RULE)]
    Registry,
    #[error("{}", image_name::REPOSITORY_RULE)]
    Repository,
    #[error("{}", image_name::TAG_RULE)]
    Tag,
    #[error(transparent)]
    Digest(#[from] InvalidDigest),
}

impl Reference {
    pub fn api_host(&self) -> &str {
        if self.registry == DOCKER_HUB { DOCKER_HUB_API } else { &self.registry }
    }
}

/// One name for a registry that has several.
pub fn canonical_registry(host: &str) -> String {
    match host.to_ascii_lowercase().as_str() {
        "index.docker.io" | DOCKER_HUB_API => DOCKER_HUB.to_owned(),
        host => host.to_owned(),
    }
}

impl FromStr for Reference {
    type Err = InvalidReference;

    fn from_str(text: &str) -> Result<Self, InvalidReference> {
        let (text, digest) = match text.split_once('@') {
            Some((text, digest)) => (text, Some(digest.parse()?)),
            None => (text, None),
        };
        let (name, tag) =
            text.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((text, "latest"));
        let (registry, path) = match name.split_once('/') {
            Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => (host, path),
            _ => (DOCKER_HUB, name),
        };
        if !is_registry(registry) {
            return Err(InvalidReference::Registry);
        }
        if !path.split('/').all(is_path_component) {
            return Err(InvalidReference::Repository);
        }
        if !is_tag(tag) {
            return Err(InvalidReference::Tag);
        }
        let registry = canonical_registry(registry);
        let is_official = registry == DOCKER_HUB && !path.contains('/');
        let repository = if is_official { format!("library/{path}") } else { path.to_owned() };
        if repository.len() > MAX_NAME_BYTES {
            return Err(InvalidReference::Repository);
        }
        let version = digest.map_or_else(|| TagOrDigest::Tag(tag.to_owned()), TagOrDigest::Digest);
        Ok(Self { registry, repository, version })
    }
}

fn is_registry(text: &str) -> bool {
    let is_port = |port: &str| !port.starts_with('+') && port.parse::<u16>().is_ok();
    let host =
        text.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(text, |(host, _)| host);
    match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => host.len() <= MAX_NAME_BYTES && is_host_name(host),
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { registry, repository, version } = self;
        match version {
            TagOrDigest::Tag(tag) => write!(f, "{registry}/{repository}:{tag}"),
            TagOrDigest::Digest(digest) => write!(f, "{registry}/{repository}@{digest}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_are_completed_as_docker_does() {
        let digest = Digest::sha256(b"");
        for (short, whole) in [
            ("busybox", "docker.io/library/busybox:latest"),
            ("busybox:1.36", "docker.io/library/busybox:1.36"),
            ("team/a__b--c.d", "docker.io/team/a__b--c.d:latest"),
            ("index.docker.io/busybox", "docker.io/library/busybox:latest"),
            ("localhost/app", "localhost/app:latest"),
            ("localhost:5000", "docker.io/library/localhost:5000"),
            ("Host:5000/a/b:V_1", "host:5000/a/b:V_1"),
            ("[::1]:5000/app", "[::1]:5000/app:latest"),
            (&format!("example.com/app:1@{digest}"), &format!("example.com/app@{digest}")),
        ] {
            assert_eq!(short.parse::<Reference>().unwrap().to_string(), whole);
        }
        assert_eq!("busybox".parse::<Reference>().unwrap().api_host(), "registry-1.docker.io");
    }

    #[test]
    fn nothing_that_could_steer_a_url_passes() {
        for (text, expected) in [
            ("", InvalidReference::Repository),
            ("example.com/App", InvalidReference::Repository),
            ("example.com/a/../b", InvalidReference::Repository),
            ("example.com/a?b", InvalidReference::Repository),
            ("example.com/a___b", InvalidReference::Repository),
            ("example.com:99999/a", InvalidReference::Registry),
            ("exa#mple.com/a", InvalidReference::Registry),
            ("a:", InvalidReference::Tag),
            ("a:..", InvalidReference::Tag),
            ("a:b\r\nc", InvalidReference::Tag),
            ("a@sha256:../../x", InvalidReference::Digest(InvalidDigest)),
        ] {
            assert_eq!(text.parse::<Reference>(), Err(expected), "{text}");
        }
    }

    #[test]
    fn the_length_limit_counts_the_implied_library() {
        assert!("a".repeat(247).parse::<Reference>().is_ok());
        assert_eq!("a".repeat(248).parse::<Reference>(), Err(InvalidReference::Repository));
    }
}
