//! An image could not be pulled, in the words of containerd, CRI-O and Docker.

use super::{Case, Cause};
use crate::doctor::clue::{Clue, Origin};
use crate::doctor::kubectl::{in_registry, remark, word};
use crate::finding::Code;

const NO_VARIANT: Code = Code::error("image-lacks-platform");
const MIRROR: Code = Code::error("image-not-mirrored");
const CERTIFICATE: Code = Code::error("image-certificate");
const UNAUTHORIZED: Code = Code::error("image-unauthorized");
const NOT_FOUND: Code = Code::error("image-not-found");
const OTHER: Code = Code::error("image-pull-failed");

/// The kubelet's reasons for a container that waits.
const WAITS: [&str; 7] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
];

/// The image, if the clue tells of a failed pull.
fn unpulled<'a>(case: &Case<'a>, clue: &Clue<'a>) -> Option<&'a str> {
    let is_event = clue.origin == Origin::Event
        && clue.says(&["failed to pull image", "back-off pulling image"]);
    (is_event || clue.is(&WAITS)).then(|| case.image(clue))?
}

fn inspect(image: &str) -> String {
    format!("skopeo inspect --raw {}", in_registry(image))
}

pub fn lacks_platform(clue: &Clue) -> bool {
    clue.says(&[
        "no match for platform in manifest",
        "no image found in manifest list for architecture",
        "no image found in image index for architecture",
        "no matching manifest for ",
    ])
}

pub fn no_variant(case: &Case, clue: &Clue) -> Option<Cause> {
    let image = unpulled(case, clue).filter(|_| lacks_platform(clue))?;
    let fix = match case.container(clue) {
        Some("util" | "extract") => case.switch_to_cpb(),
        _ => vec![
            remark(
                "Publish the image for that platform too. A bundle runs nothing, so one plain manifest serves all.",
            ),
            inspect(image),
        ],
    };
    let cpu = case.architecture().map_or(String::new(), |cpu| format!(", which is {cpu}"));
    Some(Cause::new(
        NO_VARIANT,
        format!("the image {image} has no variant for the node's CPU{cpu}"),
        fix,
    ))
}

/// containerd tells a mirror which registry it stands in for with `?ns=`.
pub fn mirror(case: &Case, clue: &Clue) -> Option<Cause> {
    let image = unpulled(case, clue).filter(|_| clue.says(&["mirrors also failed", "?ns="]))?;
    let source = in_registry(image);
    let fix = [
        remark(
            "Check that the node can reach the mirror and sign in to it. Then set MIRROR to the repository there, and copy the image:",
        ),
        format!(r#"skopeo copy --all --preserve-digests {source} "docker://${{MIRROR:?}}""#),
    ];
    Some(Cause::new(MIRROR, format!("the node's mirror does not serve the image {image}"), fix))
}

pub fn certificate(case: &Case, clue: &Clue) -> Option<Cause> {
    let words = ["x509: ", "failed to verify certificate", "http response to https client"];
    let image = unpulled(case, clue).filter(|_| clue.says(&words))?;
    let fix = [
        remark("Serve the registry over TLS, and make every node trust its certificate authority:"),
        remark(
            "in /etc/containerd/certs.d/HOST/ for containerd, /etc/containers/certs.d/HOST/ for CRI-O,",
        ),
        remark("or additionalTrustedCA of image.config.openshift.io/cluster on OpenShift."),
    ];
    let message = format!("the node does not trust the certificate of the registry of {image}");
    Some(Cause::new(CERTIFICATE, message, fix))
}

pub fn unauthorized(case: &Case, clue: &Clue) -> Option<Cause> {
    let words = [
        "401 unauthorized",
        "unauthorized: ",
        "403 forbidden",
        "authentication required",
        "pull access denied",
        "access to the resource is denied",
        "no basic auth credentials",
        "insufficient_scope",
    ];
    let image = unpulled(case, clue).filter(|_| clue.says(&words))?;
    let fix = [
        remark("Check the name: some registries answer so for an image that does not exist."),
        remark("Set AUTH_FILE to a Docker config.json for the registry, and list the Secret under spec.secrets of the CatalogSource:"),
        case.command(r#"create secret docker-registry bundle-pull --from-file=.dockerconfigjson="${AUTH_FILE:?}""#, &[]),
        case.command("edit catalogsource", case.unpack.install.catalog.as_slice()),
    ];
    let message = format!("the registry refuses to give {image} without the right credentials");
    Some(Cause::new(UNAUTHORIZED, message, fix))
}

pub fn not_found(case: &Case, clue: &Clue) -> Option<Cause> {
    let words =
        [": not found", "404 not found", "manifest unknown", "name unknown", "code = notfound"];
    let image = unpulled(case, clue).filter(|_| clue.says(&words))?;
    let fix = [
        remark(
            "Push or mirror the image, or correct the catalog or the flag that names it. To check:",
        ),
        inspect(image),
    ];
    Some(Cause::new(NOT_FOUND, format!("the image {image} is not in its registry"), fix))
}

pub fn other(case: &Case, clue: &Clue) -> Option<Cause> {
    let image = unpulled(case, clue)?;
    // "Back-off pulling image" gives no reason, and another clue may.
    let is_vague = |clue: &Clue| clue.says(&["back-off pulling image"]);
    let is_better = |other| unpulled(case, other).is_some() && !is_vague(other);
    if is_vague(clue) && case.attempt.clues.iter().any(is_better) {
        return None;
    }
    let why = match () {
        () if clue.says(&["toomanyrequests", "too many requests"]) => {
            ": the registry limits its rate"
        }
        () if clue.says(&["dial tcp", "i/o timeout", "proxyconnect"]) => {
            ": it cannot reach the registry"
        }
        () => "",
    };
    let fix = [
        remark(
            "Make the image reachable from the node; in an air gap, mirror it. To check, on the node:",
        ),
        format!("crictl pull {}", word(image)),
    ];
    Some(Cause::new(OTHER, format!("the node cannot pull the image {image}{why}"), fix))
}

pub fn never_finished(case: &Case, clue: &Clue) -> Option<Cause> {
    let image = case.image(clue).filter(|_| clue.is(&["Pulling"]) && case.has_had_its_time())?;
    let fix = [
        remark("Find why the pull is slow, on the node:"),
        format!("crictl pull {}", word(image)),
        remark(
            "To allow more time, annotate the OperatorGroup with operatorframework.io/bundle-unpack-timeout=30m.",
        ),
    ];
    Some(Cause::new(
        OTHER,
        format!("the node began to pull the image {image}, and has not finished"),
        fix,
    ))
}
