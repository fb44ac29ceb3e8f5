//! The bundle itself is at fault, by our exit code or in the words of the Go tools.

use super::progress::Unpack;
use crate::base::failure::Exit;
use crate::doctor::fix::{choice, in_registry, remark};
use crate::doctor::pod::{self, Case, Cause, Clue};
use crate::report::codes::doctor as codes;

fn exited(clue: &Clue, exit: Exit) -> bool {
    clue.exit_code == Some(exit as i64) && matches!(clue.container, Some("pull" | "extract"))
}

pub fn too_large(case: &Case, unpack: &Unpack, clue: &Clue) -> Option<Cause> {
    let by_opm = clue.is_output_of("extract")
        && clue.says(&[
            "bundle files exceeded",
            "bigger than total allowed limit",
            "too long: must have at most",
            "too long: may not be more than",
            "request entity too large",
            "request is too large",
        ]);
    let by_us = exited(clue, Exit::TooLarge);
    (by_opm || by_us).then(|| {
        let mut fix = vec![if by_us {
            remark("Not even cpb fit can make it fit. Its author has to shrink it: cpb check shows what takes the room.")
        } else {
            remark("Its author can publish the smaller copy that cpb fit writes, which any OLM unpacks:")
        }];
        let fit = |image| choice(format!("cpb fit {} fitted", in_registry(image)));
        fix.extend(unpack.bundle_image().filter(|_| !by_us).map(fit));
        if let Some(steps) = pod::to_cpb(case).filter(|_| !by_us) {
            fix.push(remark("Or unpack with cpb, which fits the bundle as it is."));
            fix.extend(steps);
        }
        Cause::new(
            codes::BUNDLE_TOO_LARGE,
            format!("{} is too large for its ConfigMap", unpack.bundle()),
            fix,
        )
    })
}

pub fn unwritable_volume(case: &Case, _: &Unpack, clue: &Clue) -> Option<Cause> {
    (clue.is_output() && clue.says(&["read-only file system"])).then(|| {
        let mut fix = vec![
            remark("Look for a webhook that mounts the volumes read-only, and at the disk of the node."),
            remark("The Go cpb also fails so where the bundle image sets a WORKDIR, since it then writes beside the volume."),
        ];
        fix.extend(pod::to_cpb(case).unwrap_or_default());
        let container = clue.container.unwrap_or_default();
        let message = format!("container {container} cannot write: its volume is a read-only file system");
        Cause::new(codes::VOLUME_READ_ONLY, message, fix)
    })
}

pub fn bad(case: &Case, unpack: &Unpack, clue: &Clue) -> Option<Cause> {
    let by_cpb = clue.is_output_of("pull")
        && clue.says(&["error finding metadata directory", "lstat ", "open ", "mkdir "])
        && !clue.says(&["no space left"]);
    let by_opm = clue.is_output_of("extract")
        && clue.says(&[
            "open /bundle/",
            "read /bundle/",
            "error converting yaml to json",
            "error unmarshaling json",
            "a valid config key must consist",
        ]);
    let by_us = exited(clue, Exit::BadInput);
    (by_cpb || by_opm || by_us).then(|| {
        let mut fix = vec![remark(
            "Its author has to mend what the evidence names: cpb check on the bundle lists every flaw.",
        )];
        if let Some(steps) = pod::to_cpb(case).filter(|_| !by_us) {
            fix.push(remark(
                "If that finds none, the Go tools tripped over a WORKDIR, a link or a file name, which cpb does not.",
            ));
            fix.extend(steps.into_iter().map(|line| if line.starts_with('#') { line } else { choice(line) }));
        }
        Cause::new(codes::BAD_BUNDLE, format!("{} cannot be read as a bundle", unpack.bundle()), fix)
    })
}
