//! Records the target and the source revision for `--version`.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    let target = env::var("TARGET").expect("cargo sets TARGET");
    println!("cargo::rustc-env=CPB_TARGET={target}");
    println!("cargo::rustc-env=CPB_REVISION={}", revision());
}

/// `CPB_REVISION` serves builds that cannot see the repository, such as those in a container.
fn revision() -> String {
    println!("cargo::rerun-if-env-changed=CPB_REVISION");
    env::var("CPB_REVISION")
        .ok()
        .filter(|revision| !revision.is_empty())
        .or_else(checked_out_revision)
        .unwrap_or_else(|| "unknown".to_owned())
}

fn checked_out_revision() -> Option<String> {
    // Without this check, a package unpacked inside another repository would claim its revision.
    if !Path::new(".git").exists() {
        return None;
    }
    for name in ["HEAD", "logs/HEAD"] {
        let path = git(&["rev-parse", "--git-path", name])?;
        if Path::new(&path).exists() {
            println!("cargo::rerun-if-changed={path}");
        }
    }
    git(&["rev-parse", "--short=12", "HEAD"])
}

fn git(args: &[&str]) -> Option<String> {
    let output = Command::new("git").args(args).output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.trim().to_owned())
}
