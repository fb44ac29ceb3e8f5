//! `opm`: ours for `alpha bundle extract`, and the real one for everything else.

use std::ffi::OsString;

use super::extract;
use crate::base::failure::{Exit, Failure};
use crate::cli::args;
use crate::job::extract::real_opm;

const EXTRACT: [&str; 3] = ["alpha", "bundle", "extract"];
/// Where there is no real `opm` to answer these, we do.
const ABOUT_FLAGS: [&str; 4] = ["--version", "-V", "--help", "-h"];
/// Every `opm` command takes these. They concern registries, so `extract` ignores them.
const GLOBAL_FLAGS: [&str; 3] = ["--skip-tls", "--skip-tls-verify", "--use-http"];

pub fn run(argv: Vec<OsString>) -> Result<(), Failure> {
    let is_global = |word: &&OsString| {
        let flag = word.to_str().and_then(|word| word.split('=').next());
        flag.is_some_and(|flag| GLOBAL_FLAGS.contains(&flag))
    };
    let mut words = argv.iter().skip(1).filter(|word| !is_global(word));
    if words.by_ref().take(EXTRACT.len()).eq(EXTRACT) {
        return run_extract(words);
    }
    let arguments = argv.get(1..).unwrap_or_default();
    let failure = real_opm::exec(arguments);
    match arguments {
        [flag] if failure.exit == Exit::Usage && ABOUT_FLAGS.iter().any(|own| flag == own) => {
            run_extract([flag].into_iter())
        }
        _ => Err(failure),
    }
}

fn run_extract<'a>(arguments: impl Iterator<Item = &'a OsString>) -> Result<(), Failure> {
    let name = OsString::from("opm alpha bundle extract");
    args::parse_and_run([name].into_iter().chain(arguments.cloned()).collect(), extract::run)
}
