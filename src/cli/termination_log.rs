//! Leaves a failure where `kubectl describe pod` shows it.

use std::env;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use nix::fcntl::OFlag;

use crate::base::failure::Failure;

/// Writes only to a file that exists: the kubelet mounts one, and a laptop has none.
pub fn write(failure: &Failure) {
    let path = env::var_os("CPB_TERMINATION_LOG").filter(|path| !path.is_empty());
    let file = File::options()
        .write(true)
        .truncate(true)
        .custom_flags(OFlag::O_NONBLOCK.bits())
        .open(path.unwrap_or_else(|| "/dev/termination-log".into()));
    // The same words go to standard error, so nothing is lost if this fails.
    let _ = file.and_then(|mut file| file.write_all(format!("{}\n", failure.summary()).as_bytes()));
}
