//! An image could not be pulled, by the messages of containerd, CRI-O and Docker.

use super::case::{Case, OlmRelease, Owner};
use super::clue::{Clue, Origin};
use super::switch;
use crate::base::text::listed;
use crate::doctor::finding::Finding;
use crate::doctor::fix::{Command, Step, choice, comment, docker_uri, quoted};
use crate::report::codes::doctor as codes;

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
const NO_VARIANT: [&str; 4] = [
    "no match for platform in manifest",
    "no image found in manifest list for architecture",
    "no image found in image index for architecture",
    "no matching manifest for ",
];
/// containerd tells a mirror which registry it stands in for with `?ns=`.
const FROM_MIRROR: [&str; 2] = ["mirrors also failed", "?ns="];
const UNTRUSTED: [&str; 3] =
    ["x509: ", "failed to verify certificate", "http response to https client"];
const UNAUTHORIZED: [&str; 8] = [
    "401 unauthorized",
    "unauthorized: ",
    "403 forbidden",
    "authentication required",
    "pull access denied",
    "access to the resource is denied",
    "no basic auth credentials",
    "insufficient_scope",
];
const NOT_FOUND: [&str; 5] =
    [": not found", "404 not found", "manifest unknown", "name unknown", "code = notfound"];

const PUBLISH_BUNDLE: &str = "Publish the image for that platform too. A bundle runs nothing, so \
    one plain manifest serves all.";
const USE_OTHER_IMAGE: &str =
    "Use an image that has that platform, or keep the pod to other nodes. To see its platforms:";
const SIGN_IMAGE: [&str; 2] = [
    "Sign the image, mirror its signature with it, or allow its repository in \
     /etc/containers/policy.json",
    "of each node, which OpenShift writes from its ClusterImagePolicies and image configuration.",
];
const COPY_TO_MIRROR: &str = "Check that the node can reach the mirror and sign in to it. Then set \
    MIRROR to the repository there, and copy the image:";
const TRUST_AUTHORITY: [&str; 3] = [
    "Serve the registry over TLS, and make every node trust its certificate authority:",
    "in /etc/containerd/certs.d/HOST/ for containerd, /etc/containers/certs.d/HOST/ for CRI-O,",
    "or additionalTrustedCA of image.config.openshift.io/cluster on OpenShift.",
];
const SECRET_FOR_POD: &str =
    "Then list it under imagePullSecrets of the service account of the pod, and delete the pod.";
const MAKE_REACHABLE: &str =
    "Make the image reachable from the node; in an air gap, mirror it. To check, on the node:";
const ALLOW_MORE_TIME: &str = "To allow more time, annotate the OperatorGroup with \
    operatorframework.io/bundle-unpack-timeout=30m.";

/// The image, if the clue tells of a failed pull.
fn unpulled<'a>(case: &Case<'a>, clue: &Clue<'a>) -> Option<&'a str> {
    let is_event = clue.origin == Origin::Event
        && clue.mentions(&["failed to pull image", "back-off pulling image"]);
    if is_event || clue.is(&WAITS) { case.image(clue) } else { None }
}

/// The image, if the clue tells of a pull that failed with one of these phrases.
fn failed_with<'a>(case: &Case<'a>, clue: &Clue<'a>, phrases: &[&str]) -> Option<&'a str> {
    if clue.mentions(phrases) { unpulled(case, clue) } else { None }
}

fn inspect(image: &str) -> Step {
    choice::other(format!("skopeo inspect --raw {}", docker_uri(image)))
}

fn pull_on_node(image: &str) -> Step {
    choice::other(format!("crictl pull {}", quoted(image)))
}

pub fn no_variant(case: &Case, clue: &Clue) -> Option<Finding> {
    let image = failed_with(case, clue, &NO_VARIANT)?;
    let fix = match (case.container(clue), switch::to_cpb(case)) {
        (Some("util" | "extract"), Some(steps)) => steps,
        (Some("pull"), _) if case.is_unpack() => vec![comment(PUBLISH_BUNDLE), inspect(image)],
        _ => vec![comment(USE_OTHER_IMAGE), inspect(image)],
    };
    let message =
        format!("the image {image} has no variant for the node's CPU{}", case.which_cpu());
    Some(case.cause(codes::IMAGE_LACKS_PLATFORM, message, fix))
}

pub fn signature(case: &Case, clue: &Clue) -> Option<Finding> {
    if !clue.is(&["SignatureValidationFailed"]) && !clue.mentions(&["source image rejected"]) {
        return None;
    }
    let image = unpulled(case, clue)?;
    let message = format!("the node's signature policy refuses the image {image}");
    Some(case.cause(codes::IMAGE_SIGNATURE, message, SIGN_IMAGE.map(comment)))
}

pub fn mirror(case: &Case, clue: &Clue) -> Option<Finding> {
    let image = failed_with(case, clue, &FROM_MIRROR)?;
    let source = docker_uri(image);
    let copy = format!(r#"skopeo copy --all --preserve-digests {source} "docker://${{MIRROR:?}}""#);
    let message = format!("the node's mirror does not serve the image {image}");
    Some(case.cause(
        codes::IMAGE_NOT_MIRRORED,
        message,
        [comment(COPY_TO_MIRROR), choice::other(copy)],
    ))
}

pub fn certificate(case: &Case, clue: &Clue) -> Option<Finding> {
    let image = failed_with(case, clue, &UNTRUSTED)?;
    let server = if clue.mentions(&FROM_MIRROR) { "its mirror for" } else { "the registry of" };
    let message = format!("the node does not trust the certificate of {server} {image}");
    Some(case.cause(codes::IMAGE_CERTIFICATE, message, TRUST_AUTHORITY.map(comment)))
}

pub fn unauthorized(case: &Case, clue: &Clue) -> Option<Finding> {
    let image = failed_with(case, clue, &UNAUTHORIZED)?;
    let create =
        "create secret docker-registry registry-pull --from-file=.dockerconfigjson=config.json";
    let mut fix = vec![
        comment("Check the name: some registries answer so for an image that does not exist."),
        comment("If it is right, make a Secret of a Docker config.json for the registry:"),
        choice::run(Command::kubectl(case.namespace, create)),
        comment(match case.owner {
            Owner::Operator | Owner::Extension | Owner::Olm => SECRET_FOR_POD,
            _ => "Then list it under spec.secrets of the CatalogSource.",
        }),
    ];
    if let Owner::Unpack(Some(catalog), _) | Owner::Catalog(catalog) = case.owner {
        fix.push(choice::edit("catalogsource", &case.beside(catalog)));
    }
    let mut message = format!("the registry refuses to give {image} without the right credentials");
    let mut clues = case.attempt.clues.iter();
    let lacking =
        clues.find_map(|other| other.text_after("some image pull secrets (")?.split(')').next());
    if let Some(names) = lacking {
        message += &format!(": the pull Secret {names} does not exist");
    } else if let Owner::Unpack(Some(catalog), _) | Owner::Catalog(catalog) = case.owner
        && let Some(source) = case.context.cluster.catalogs().get(&case.beside(catalog)).found()
        && !source.pull_secrets.is_empty()
    {
        let names = listed(&source.pull_secrets, 5);
        message += &format!(": the Secret {names} of its spec.secrets is missing, or lacks them");
    }
    Some(case.cause(codes::IMAGE_UNAUTHORIZED, message, fix))
}

pub fn not_found(case: &Case, clue: &Clue) -> Option<Finding> {
    let image = failed_with(case, clue, &NOT_FOUND)?;
    let advice = comment("Push or mirror the image, or correct whatever names it. To check:");
    let message = format!("the image {image} is not in its registry");
    Some(case.cause(codes::IMAGE_NOT_FOUND, message, [advice, inspect(image)]))
}

pub fn other(case: &Case, clue: &Clue) -> Option<Finding> {
    let image = unpulled(case, clue)?;
    // "Back-off pulling image" gives no reason, and another clue may.
    let is_vague = |clue: &Clue| clue.mentions(&["back-off pulling image"]);
    let is_better = |other| unpulled(case, other).is_some() && !is_vague(other);
    if is_vague(clue) && case.attempt.clues.iter().any(is_better) {
        return None;
    }
    let mut message = format!("the node cannot pull the image {image}");
    if clue.mentions(&["toomanyrequests", "too many requests"]) {
        message += ": the registry limits its rate";
    } else if clue.mentions(&["dial tcp", "i/o timeout", "proxyconnect"]) {
        message += ": it cannot reach the registry";
    }
    let fix = [comment(MAKE_REACHABLE), pull_on_node(image)];
    Some(case.cause(codes::IMAGE_PULL_FAILED, message, fix).may_pass(true))
}

pub fn never_finished(case: &Case, clue: &Clue) -> Option<Finding> {
    if !clue.is(&["Pulling"]) || !case.is_overdue() {
        return None;
    }
    let image = case.image(clue)?;
    let mut fix = vec![comment("Find why the pull is slow, on the node:"), pull_on_node(image)];
    if let Owner::Unpack(_, OlmRelease::Later) = case.owner {
        fix.push(comment(ALLOW_MORE_TIME));
    }
    let message = format!("the node began to pull the image {image}, and has not finished");
    Some(case.cause(codes::IMAGE_PULL_FAILED, message, fix).may_pass(true))
}
