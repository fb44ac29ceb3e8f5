//! An image store of a test's own, which keeps buildah and podman out of the user's.

use std::path::Path;
use std::process::Command;

use nix::unistd::geteuid;
use tempfile::TempDir;

pub struct Store(TempDir);

impl Store {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("cpb-store.").unwrap())
    }

    /// A place for other files that containers write.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.arg("--root").arg(self.path().join("root"));
        command.arg("--runroot").arg(self.path().join("run"));
        command.arg("--storage-driver=vfs");
        command
    }
}

impl Drop for Store {
    /// Without root, some of the files belong to subordinate user IDs.
    fn drop(&mut self) {
        if !geteuid().is_root() {
            let _ =
                Command::new("buildah").args(["unshare", "rm", "-rf"]).arg(self.path()).status();
        }
    }
}
