//! The names of images that `opm` takes. It has the grammar of containers/image, which differs
//! from Docker's in a few corners.

use super::shown::brief;

/// With its registry.
const MAX_NAME_BYTES: usize = 255;
const MAX_TAG_BYTES: usize = 128;

pub const REGISTRY_RULE: &str = "a registry is a host name or an address, perhaps with a port";
pub const REPOSITORY_RULE: &str =
    "a repository has up to 255 lower-case letters and digits, joined by / . _ or -";
pub const TAG_RULE: &str =
    "a tag has up to 128 letters, digits, _ . and -, and starts with neither . nor -";
pub const DIGEST_RULE: &str =
    "a digest is sha256: and 64 lower-case hex digits, or sha512: and 128";

/// What to do about an image's name that `opm` refuses. It does not look at an empty one.
pub fn correction(image: &str) -> Option<String> {
    let rule = broken_rule(image).filter(|_| !image.is_empty())?;
    Some(match image.split_once("://") {
        Some((scheme, _)) => format!("leave out the {}://", brief(scheme)),
        None => format!("correct it: {rule}"),
    })
}

fn broken_rule(image: &str) -> Option<&'static str> {
    let tagged = match image.split_once('@') {
        Some((tagged, digest)) if is_digest(digest) => tagged,
        Some(_) => return Some(DIGEST_RULE),
        None => image,
    };
    let (name, tag) =
        tagged.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((tagged, "latest"));
    let (registry, path) = match name.split_once('/') {
        Some(("index.docker.io", path)) => ("docker.io", path),
        Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => (host, path),
        _ => ("docker.io", name),
    };
    let between = if registry == "docker.io" && !path.contains('/') { "/library/" } else { "/" };
    let is_too_long = registry.len() + between.len() + path.len() > MAX_NAME_BYTES;
    // What is no host's name may pass for the first step of a repository.
    if !is_registry(registry) && !is_path_component(registry) {
        Some(REGISTRY_RULE)
    } else if !path.split('/').all(is_path_component) || is_too_long || is_hex(image, 64) {
        Some(REPOSITORY_RULE)
    } else if !is_tag(tag) {
        Some(TAG_RULE)
    } else {
        None
    }
}

fn is_registry(text: &str) -> bool {
    let (host, port) = text.split_once(':').unwrap_or((text, "0"));
    is_host_name(host) && !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_digest(text: &str) -> bool {
    match text.split_at_checked("sha256:".len()) {
        Some(("sha256:", hex)) => is_hex(hex, 64),
        Some(("sha384:", hex)) => is_hex(hex, 96),
        Some(("sha512:", hex)) => is_hex(hex, 128),
        _ => false,
    }
}

fn is_hex(text: &str, digits: usize) -> bool {
    // With no early exit, the random digits cost no mispredicted branches.
    let is_digit = |byte: u8| (byte.wrapping_sub(b'0') < 10) | (byte.wrapping_sub(b'a') < 6);
    text.len() == digits && text.bytes().filter(|&byte| is_digit(byte)).count() == digits
}

pub fn is_host_name(text: &str) -> bool {
    text.split('.').all(|label| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    })
}

pub fn is_path_component(text: &str) -> bool {
    let is_word = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let is_separator =
        |gap: &[u8]| matches!(gap, b"." | b"_" | b"__") || gap.iter().all(|&byte| byte == b'-');
    let bytes = text.as_bytes();
    bytes.first().is_some_and(is_word)
        && bytes.last().is_some_and(is_word)
        && bytes.split(is_word).all(is_separator)
}

pub fn is_tag(text: &str) -> bool {
    (1..=MAX_TAG_BYTES).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}
