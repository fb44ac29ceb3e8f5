//! An image could not be pulled, in the words of containerd, CRI-O and Docker.

use super::case::{Case, Cause, Owner, Release};
use super::clue::{Clue, Origin};
use super::switch;
use crate::doctor::fix::{choice, in_registry, remark, word};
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

/// The image, if the clue tells of a failed pull.
fn unpulled<'a>(case: &Case<'a>, clue: &Clue<'a>) -> Option<&'a str> {
    let is_event = clue.origin == Origin::Event
        && clue.says(&["failed to pull image", "back-off pulling image"]);
    (is_event || clue.is(&WAITS)).then(|| case.image(clue))?
}

fn inspect(image: &str) -> String {
    format!("skopeo inspect --raw {}", in_registry(image))
}

fn lacks_platform(clue: &Clue) -> bool {
    clue.says(&[
        "no match for platform in manifest",
        "no image found in manifest list for architecture",
        "no image found in image index for architecture",
        "no matching manifest for ",
    ])
}

pub fn no_variant(case: &Case, clue: &Clue) -> Option<Cause> {
    let image = unpulled(case, clue).filter(|_| lacks_platform(clue))?;
    let is_tool = matches!(case.container(clue), Some("util" | "extract"));
    let fix = switch::to_cpb(case).filter(|_| is_tool).unwrap_or_else(|| {
        let advice = match case.container(clue) {
            Some("pull") if case.is_unpack() => "Publish the image for that platform too. A bundle runs nothing, so one plain manifest serves all.",
            _ => "Use an image that has that platform, or keep the pod to other nodes. To see its platforms:",
        };
        vec![remark(advice), choice(inspect(image))]
    });
    let cpu = case.architecture().map_or(String::new(), |cpu| format!(", which is {cpu}"));
    Some(Cause::new(
        codes::IMAGE_LACKS_PLATFORM,
        format!("the image {image} has no variant for the node's CPU{cpu}"),
        fix,
    ))
}

/// containerd tells a mirror which registry it stands in for with `?ns=`.
fn is_from_mirror(clue: &Clue) -> bool {
    clue.says(&["mirrors also failed", "?ns="])
}

pub fn signature(case: &Case, clue: &Clue) -> Option<Cause> {
    let is_refused =
        clue.is(&["SignatureValidationFailed"]) || clue.says(&["source image rejected"]);
    let image = unpulled(case, clue).filter(|_| is_refused)?;
    let fix = [
        remark(
            "Sign the image, mirror its signature with it, or allow its repository in /etc/containers/policy.json",
        ),
        remark(
            "of each node, which OpenShift writes from its ClusterImagePolicies and image configuration.",
        ),
    ];
    let message = format!("the node's signature policy refuses the image {image}");
    Some(Cause::new(codes::IMAGE_SIGNATURE, message, fix))
}

pub fn mirror(case: &Case, clue: &Clue) -> Option<Cause> {
    let image = unpulled(case, clue).filter(|_| is_from_mirror(clue))?;
    let source = in_registry(image);
    let fix = [
        remark(
            "Check that the node can reach the mirror and sign in to it. Then set MIRROR to the repository there, and copy the image:",
        ),
        format!(r#"skopeo copy --all --preserve-digests {source} "docker://${{MIRROR:?}}""#),
    ];
    Some(Cause::new(
        codes::IMAGE_NOT_MIRRORED,
        format!("the node's mirror does not serve the image {image}"),
        fix,
    ))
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
    let server = if is_from_mirror(clue) { "its mirror for" } else { "the registry of" };
    let message = format!("the node does not trust the certificate of {server} {image}");
    Some(Cause::new(codes::IMAGE_CERTIFICATE, message, fix))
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
    let (place, catalog) = match case.workload.owner {
        Owner::Unpack(catalog, _) => {
            ("Then list it under spec.secrets of the CatalogSource.", catalog)
        }
        Owner::Catalog(catalog) => {
            ("Then list it under spec.secrets of the CatalogSource.", Some(catalog))
        }
        _ => (
            "Then list it under imagePullSecrets of the service account of the pod, and delete the pod.",
            None,
        ),
    };
    let mut fix = vec![
        remark("Check the name: some registries answer so for an image that does not exist."),
        remark("If it is right, make a Secret of a Docker config.json for the registry:"),
        choice(case.command(
            "create secret docker-registry registry-pull --from-file=.dockerconfigjson=config.json",
            &[],
        )),
        remark(place),
    ];
    fix.extend(catalog.map(|name| choice(case.command("edit catalogsource", &[name]))));
    let message = format!("the registry refuses to give {image} without the right credentials");
    Some(Cause::new(codes::IMAGE_UNAUTHORIZED, message, fix))
}

pub fn not_found(case: &Case, clue: &Clue) -> Option<Cause> {
    let words =
        [": not found", "404 not found", "manifest unknown", "name unknown", "code = notfound"];
    let image = unpulled(case, clue).filter(|_| clue.says(&words))?;
    let fix = [
        remark("Push or mirror the image, or correct whatever names it. To check:"),
        choice(inspect(image)),
    ];
    Some(Cause::new(
        codes::IMAGE_NOT_FOUND,
        format!("the image {image} is not in its registry"),
        fix,
    ))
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
        choice(format!("crictl pull {}", word(image))),
    ];
    Some(
        Cause::new(
            codes::IMAGE_PULL_FAILED,
            format!("the node cannot pull the image {image}{why}"),
            fix,
        )
        .that_may_pass(),
    )
}

pub fn never_finished(case: &Case, clue: &Clue) -> Option<Cause> {
    let image = case.image(clue).filter(|_| clue.is(&["Pulling"]) && case.has_had_its_time())?;
    let mut fix = vec![
        remark("Find why the pull is slow, on the node:"),
        choice(format!("crictl pull {}", word(image))),
    ];
    if let Owner::Unpack(_, Release::Later) = case.workload.owner {
        fix.push(remark(
            "To allow more time, annotate the OperatorGroup with operatorframework.io/bundle-unpack-timeout=30m.",
        ));
    }
    let message = format!("the node began to pull the image {image}, and has not finished");
    Some(Cause::new(codes::IMAGE_PULL_FAILED, message, fix).that_may_pass())
}
