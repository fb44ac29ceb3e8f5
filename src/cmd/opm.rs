//! `opm`: ours for `alpha bundle extract`, and the real one for everything else.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{args, extract};
use crate::copy;
use crate::failure::{Exit, Failure};
use crate::file_error::describe;

const EXTRACT: [&str; 3] = ["alpha", "bundle", "extract"];
/// The name under which our opm image keeps its base's `opm`, in the same directory as ours.
const REAL_OPM: &str = "opm.real";
/// Every `opm` command takes these. They concern registries, so `extract` ignores them.
const GLOBAL_FLAGS: [&str; 3] = ["--skip-tls", "--skip-tls-verify", "--use-http"];

pub fn run(argv: Vec<OsString>) -> Result<(), Failure> {
    let is_global = |word: &&OsString| {
        word.to_str()
            .and_then(|word| word.split('=').next())
            .is_some_and(|flag| GLOBAL_FLAGS.contains(&flag))
    };
    let mut words = argv.iter().skip(1).filter(|word| !is_global(word));
    if words.by_ref().take(EXTRACT.len()).eq(EXTRACT) {
        let name = OsString::from("opm alpha bundle extract");
        return args::parse_then([name].into_iter().chain(words.cloned()).collect(), extract::run);
    }
    hand_over(argv)
}

/// Replaces this process, so that signals and the exit code are the real `opm`'s own.
fn hand_over(argv: Vec<OsString>) -> Result<(), Failure> {
    let own = env::current_exe().unwrap_or_else(|_| "/bin/opm".into());
    let real = own.with_file_name(REAL_OPM);
    // A copy of ours in that place would hand over to itself for ever.
    if real.exists() && !copy::is_same(&own, &real) {
        let error = Command::new(&real).arg0("opm").args(&argv[1..]).exec();
        let cause = format!("cannot run the real opm, {}: {}", real.display(), describe(&error));
        return Err(Failure::new(
            Exit::Other,
            cause,
            "build the opm image on a base for this node's architecture",
        ));
    }
    if matches!(&argv[1..], [flag] if ["--version", "-V", "--help", "-h"].iter().any(|own| flag == own))
    {
        return args::parse_then(
            vec!["opm alpha bundle extract".into(), argv[1].clone()],
            extract::run,
        );
    }
    let cause = format!(
        "this opm is cpb, which only does `opm alpha bundle extract`, and there is no real opm at {}",
        real.display()
    );
    Err(Failure::new(Exit::Usage, cause, "give --opmImage cpb's opm image, not its util image"))
}
