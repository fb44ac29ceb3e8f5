//! A controller of OLM v1 cannot pull an image. It pulls in its own process, with the library
//! containers/image, so no setting of a node or of its runtime applies.

use crate::cluster::objects::Reason;
use crate::doctor::extension_error::between;
use crate::doctor::fix::{Step, choice, comment, docker_uri};
use crate::report::codes::Code;
use crate::report::codes::doctor as codes;

/// The first whose phrases match is the cause.
const FAILURES: [Failure; 9] = [
    Failure {
        phrases: &["error parsing image reference"],
        code: codes::IMAGE_NOT_FOUND,
        why: "that is no valid name, which has a registry and a tag or a digest",
        advice: "Correct whatever names the image. To check a name:",
    },
    Failure {
        phrases: &["no image found in manifest list", "no image found in image index"],
        code: codes::IMAGE_LACKS_PLATFORM,
        why: "it has no variant for the CPU of the controller's node",
        advice: "Publish the image for that platform too. To see its platforms:",
    },
    Failure {
        phrases: &["source image rejected", "signature policy", "policy context"],
        code: codes::IMAGE_SIGNATURE,
        why: "the signature policy refuses it",
        advice: "Sign the image, mirror its signature with it, or allow its repository in \
            /etc/containers/policy.json of the controller's pod. To see the image:",
    },
    Failure {
        phrases: &["x509: ", "http response to https client"],
        code: codes::IMAGE_CERTIFICATE,
        why: "the registry has no certificate that the controller trusts",
        advice: "Serve the registry over TLS, and put its certificate authority into the \
            controller's --pull-cas-dir; on OpenShift, into additionalTrustedCA of \
            image.config.openshift.io/cluster. To check the registry:",
    },
    Failure {
        phrases: &["mirrors also failed"],
        code: codes::IMAGE_NOT_MIRRORED,
        why: "neither its mirror nor its own registry serves it",
        advice: "Copy the image to the mirror with its digest kept, and check that the controller \
            can sign in there. To see the original:",
    },
    Failure {
        phrases: &[
            "unauthorized",
            "authentication required",
            "denied: ",
            "is denied",
            "403 forbidden",
            "invalid username/password",
        ],
        code: codes::IMAGE_UNAUTHORIZED,
        why: "the registry refuses it without the right credentials",
        advice: "Add them to the Secret that the controller's --global-pull-secret names, which on \
            OpenShift is openshift-config/pull-secret. The extension's account is not used. Some \
            registries answer so for an image that does not exist; to check:",
    },
    Failure {
        phrases: &[
            "manifest unknown",
            "name unknown",
            "blob unknown",
            "not found",
            "statuscode: 404",
        ],
        code: codes::IMAGE_NOT_FOUND,
        why: "it is not in its registry",
        advice: "Push or mirror the image, or correct whatever names it. To check:",
    },
    Failure {
        phrases: &["no space left"],
        code: codes::IMAGE_PULL_FAILED,
        why: "the controller's cache is full",
        advice: "Free the disk of the controller's node, or enlarge its volume. To see the image:",
    },
    Failure {
        phrases: &["dial tcp", "i/o timeout", "proxyconnect", "handshake timeout"],
        code: codes::IMAGE_PULL_FAILED,
        why: "the controller's pod does not reach the registry",
        advice: "Check the name, and the DNS, the proxy variables and the NetworkPolicies of that \
            pod. In an air gap, name a mirror in its /etc/containers/registries.conf. To check:",
    },
];
const OTHER: Failure = Failure {
    phrases: &[],
    code: codes::IMAGE_PULL_FAILED,
    why: "the registry fails, limits its rate or sends a damaged image",
    advice: "OLM keeps trying. To see whether the registry serves the image:",
};

pub struct Failure {
    phrases: &'static [&'static str],
    pub code: Code,
    pub why: &'static str,
    advice: &'static str,
}

impl Failure {
    pub fn of(error: &Reason) -> &'static Self {
        let message = error.message.to_lowercase();
        let matches = |failure: &&Self| failure.phrases.iter().any(|own| message.contains(own));
        FAILURES.iter().find(matches).unwrap_or(&OTHER)
    }

    pub fn may_pass(&self) -> bool {
        self.code == codes::IMAGE_PULL_FAILED
    }

    pub fn fix(&self, image: Option<&str>) -> Vec<Step> {
        let inspect = format!("skopeo inspect --raw {}", docker_uri(image.unwrap_or("IMAGE")));
        vec![comment(self.advice), choice::other(inspect)]
    }
}

/// Not every message names it.
pub fn image_in(message: &str) -> Option<String> {
    let whole =
        between(message, "docker://", ": ").or(between(message, "image reference \"", "\""));
    if let Some(image) = whole {
        return Some(image.to_owned());
    }
    let (tag, repository) = between(message, "reading manifest ", ": ")?.split_once(" in ")?;
    Some(format!("{repository}{}{tag}", if tag.contains(':') { '@' } else { ':' }))
}
