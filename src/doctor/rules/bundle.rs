//! The bundle itself is at fault, by our exit code or in the words of the Go tools.

use super::{Case, Cause};
use crate::doctor::clue::Clue;
use crate::doctor::kubectl::remark;
use crate::failure::Exit;
use crate::finding::Code;

const TOO_LARGE: Code = Code::error("bundle-too-large");
pub const BAD_BUNDLE: Code = Code::error("bad-bundle");

fn exited(clue: &Clue, exit: Exit) -> bool {
    clue.exit_code == Some(exit as i64) && matches!(clue.container, Some("pull" | "extract"))
}

pub fn too_large(case: &Case, clue: &Clue) -> Option<Cause> {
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
        let mut fix = vec![remark(
            "Its author has to shrink it: `cpb check` on the bundle shows what takes the room.",
        )];
        if !by_us {
            fix.push(remark("Or use cpb, which fits larger bundles than opm does."));
            fix.extend(case.switch_to_cpb());
        }
        Cause::new(TOO_LARGE, format!("{} is too large for its ConfigMap", case.bundle()), fix)
    })
}

pub fn bad(case: &Case, clue: &Clue) -> Option<Cause> {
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
            "Its author has to mend what the evidence names: `cpb check` on the bundle lists every flaw.",
        )];
        if !by_us {
            fix.push(remark(
                "If that finds none, the Go tools tripped over a WORKDIR, a link or a file name, which cpb does not.",
            ));
            fix.extend(case.switch_to_cpb());
        }
        Cause::new(BAD_BUNDLE, format!("{} cannot be read as a bundle", case.bundle()), fix)
    })
}
