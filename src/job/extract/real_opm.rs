//! The real `opm`, which catalog pods need from the image that also runs `extract`.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::describe;
use crate::base::files;

/// Where an opm image has it. `cpb-opm` leaves it there, and puts ours earlier in `PATH`.
const IN_PLACE: &str = "/bin/opm";
/// Its name, in our own directory, in an image where ours has taken its place.
const MOVED_ASIDE: &str = "opm.real";

/// Replaces this process, so that signals and the exit code are the real `opm`'s own. Where there
/// is none, the failure is one of [usage](Exit::Usage).
pub fn hand_over(arguments: &[OsString]) -> Failure {
    let own = env::current_exe().unwrap_or_else(|_| IN_PLACE.into());
    let beside = own.with_file_name(MOVED_ASIDE);
    let real = if beside.exists() { &beside } else { Path::new(IN_PLACE) };
    // A copy of ours in either place would hand over to itself for ever.
    if !real.exists() || files::is_same(&own, real) {
        let cause = format!(
            "this opm is cpb, which only does `opm alpha bundle extract`, and there is no real opm at {} or {IN_PLACE}",
            beside.display()
        );
        return Failure::new(
            Exit::Usage,
            cause,
            "give --opmImage cpb's opm image, not its util image",
        );
    }
    let error = Command::new(real).arg0("opm").args(arguments).exec();
    let cause = format!("cannot run the real opm, {}: {}", real.display(), describe(&error));
    Failure::new(Exit::Other, cause, "build the opm image on a base for this node's architecture")
}
