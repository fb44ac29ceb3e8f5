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
const REAL_OPM: &str = "/bin/opm";

/// Replaces this process, so that signals and the exit code are the real `opm`'s own. Where there
/// is none, the failure is one of [usage](Exit::Usage).
pub fn exec(arguments: &[OsString]) -> Failure {
    let real = Path::new(REAL_OPM);
    let own = env::current_exe().unwrap_or_else(|_| real.into());
    // Ours in that place would run itself for ever.
    if !real.exists() || files::is_same(&own, real) {
        let cause = format!(
            "this opm is cpb, which only does `opm alpha bundle extract`, and there is no real \
             opm at {REAL_OPM}"
        );
        let fix = "give --opmImage cpb's opm image, not its util image";
        return Failure::new(Exit::Usage, cause, fix);
    }
    let error = Command::new(real).arg0("opm").args(arguments).exec();
    let cause = format!("cannot run the real opm, {REAL_OPM}: {}", describe(&error));
    Failure::new(Exit::Other, cause, "build the opm image on a base for this node's architecture")
}
