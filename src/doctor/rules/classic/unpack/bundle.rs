//! The bundle itself is at fault, by our exit code or by the message of the Go tools.

use crate::base::failure::Exit;
use crate::doctor::finding::Finding;
use crate::doctor::fix::{FOR_THE_AUTHOR, choice, comment, docker_uri};
use crate::doctor::rules::pod::{Case, Clue, switch};
use crate::doctor::unpack::{Unpack, the_bundle};
use crate::report::codes::doctor as codes;

const TOO_LARGE_FOR_OPM: [&str; 6] = [
    "bundle files exceeded",
    "bigger than total allowed limit",
    "too long: must have at most",
    "too long: may not be more than",
    "request entity too large",
    "request is too large",
];
const UNREADABLE_FOR_OPM: [&str; 5] = [
    "open /bundle/",
    "read /bundle/",
    "error converting yaml to json",
    "error unmarshaling json",
    "a valid config key must consist",
];

const SHRINK: &str = "Not even cpb fit can make it fit. Its author has to shrink it: cpb check \
    shows what takes the room.";
const FIT: &str =
    "Its author can publish the smaller copy that cpb fit writes, which any OLM unpacks:";
const READ_ONLY: [&str; 2] = [
    "Look for a webhook that mounts the volumes read-only, and at the disk of the node.",
    "The Go cpb also fails so where the bundle image sets a WORKDIR, since it then writes beside \
     the volume.",
];
const GO_TOOLS_TRIPPED: &str = "If that finds none, the Go tools tripped over a WORKDIR, a link or \
    a file name, which cpb does not.";

fn cpb_exited(clue: &Clue, exit: Exit) -> bool {
    clue.exit_code == Some(exit as i64) && matches!(clue.container, Some("pull" | "extract"))
}

pub fn too_large(case: &Case, unpack: &Unpack, clue: &Clue) -> Option<Finding> {
    let mut fix = Vec::new();
    if cpb_exited(clue, Exit::TooLarge) {
        fix.push(comment(SHRINK));
    } else if clue.is_output_of("extract") && clue.mentions(&TOO_LARGE_FOR_OPM) {
        fix.push(comment(FIT));
        if let Some(image) = unpack.bundle_image() {
            fix.push(choice::other(format!("cpb fit {} fitted", docker_uri(image))));
        }
        if let Some(steps) = switch::to_cpb(case) {
            fix.push(comment("Or unpack with cpb, which fits the bundle as it is."));
            fix.extend(steps);
        }
    } else {
        return None;
    }
    let message = format!("{} is too large for its ConfigMap", the_bundle(unpack.bundle_image()));
    Some(case.cause(codes::BUNDLE_TOO_LARGE, message, fix))
}

pub fn unwritable_volume(case: &Case, _: &Unpack, clue: &Clue) -> Option<Finding> {
    if !clue.is_output() || !clue.mentions(&["read-only file system"]) {
        return None;
    }
    let name = clue.container.unwrap_or_default();
    let message = format!("container {name} cannot write: its volume is a read-only file system");
    Some(case.cause(codes::VOLUME_READ_ONLY, message, switch::after(case, &READ_ONLY)))
}

pub fn bad(case: &Case, unpack: &Unpack, clue: &Clue) -> Option<Finding> {
    let by_go_cpb = clue.is_output_of("pull")
        && clue.mentions(&["error finding metadata directory", "lstat ", "open ", "mkdir "])
        && !clue.mentions(&["no space left"]);
    let by_opm = clue.is_output_of("extract") && clue.mentions(&UNREADABLE_FOR_OPM);
    let by_us = cpb_exited(clue, Exit::BadInput);
    if !by_go_cpb && !by_opm && !by_us {
        return None;
    }
    let mut fix = vec![comment(FOR_THE_AUTHOR)];
    if !by_us && let Some(steps) = switch::to_cpb(case) {
        fix.push(comment(GO_TOOLS_TRIPPED));
        fix.extend(steps);
    }
    let message = format!("{} cannot be read as a bundle", the_bundle(unpack.bundle_image()));
    Some(case.cause(codes::BAD_BUNDLE, message, fix))
}
