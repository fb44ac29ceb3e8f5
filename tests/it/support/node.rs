//! Runs containers with podman, as a kubelet runs those of OLM's pods.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::unistd::geteuid;

use super::dist::Arch;
use super::layout::Layout;
use super::store::Store;
use super::{Outcome, Run, write_with_mode};

pub const MEMORY_LIMIT: u64 = 50 << 20;

const RESTRICTIONS: [&str; 6] = [
    "--user=1001",
    "--read-only",
    "--read-only-tmpfs=false",
    "--cap-drop=all",
    "--security-opt=no-new-privileges",
    "--passwd=false",
];

/// Podman's defaults would change the host's network, pass its proxies in, and raise its limits.
const HOST_UNTOUCHED: [&str; 5] = [
    "--network=host",
    "--pull=never",
    "--http-proxy=false",
    "--ulimit=nofile=1024:1024",
    "--ulimit=nproc=4096:4096",
];

/// One pod's worth of a node. A foreign one runs each command under qemu.
pub struct Node {
    pub arch: Arch,
    store: Store,
    flags: Vec<String>,
}

/// An image that a node has pulled.
pub struct Image(String);

impl Node {
    pub fn new(arch: Arch) -> Self {
        let mut node = Self { arch, store: Store::new(), flags: Vec::new() };
        if arch != Arch::host() {
            node.flags.push(mount(&arch.emulator(), "/qemu", "ro"));
            node.flags.push(mount(Path::new("/bin/busybox"), "/sh", "ro"));
        }
        if Self::limits_memory() {
            // A relative parent keeps the container within whatever limits the tests run under.
            node.flags.extend([
                "--cgroups=no-conmon".into(),
                "--cgroup-parent=.".into(),
                format!("--memory={MEMORY_LIMIT}"),
                format!("--memory-swap={MEMORY_LIMIT}"),
            ]);
        }
        node
    }

    /// Only root can count on making a cgroup.
    pub fn limits_memory() -> bool {
        geteuid().is_root()
    }

    /// Gives containers no more than the 10m of CPU that OLM requests, as a full node would.
    pub fn starved(mut self) -> Self {
        if Self::limits_memory() {
            self.flags.push("--cpus=0.01".to_owned());
        }
        self
    }

    /// Sets a variable in every container.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.flags.push(format!("--env={name}={value}"));
        self
    }

    /// Replaces the runtime's default seccomp profile.
    pub fn seccomp(mut self, profile: &serde_json::Value) -> Self {
        let path = self.store.path().join("seccomp.json");
        fs::write(&path, profile.to_string()).unwrap();
        let flag = format!("--security-opt=seccomp={}", path.display());
        self.flags.push(flag);
        self
    }

    pub fn pull(&self, layout: &Layout) -> Image {
        let mut podman = self.podman();
        layout.pulled_by(podman.args(["pull", "--quiet", "--arch", self.arch.name]));
        Image(podman.run().succeeds().stdout.trim().to_owned())
    }

    /// An image of this one layer.
    pub fn import(&self, tar: &Path) -> Image {
        let output = self.podman().args(["import", "--quiet"]).arg(tar).run().succeeds().stdout;
        Image(output.trim().to_owned())
    }

    /// Runs a program as `user`, which is spelled as in `USER`.
    pub fn run_as(&self, user: &str, image: &Image, program: &str) -> Outcome {
        let mut podman = self.podman();
        podman.args(["run", "--rm", "--runtime=runc"]).args(RESTRICTIONS).args(HOST_UNTOUCHED);
        podman.args(&self.flags).args(["--user", user, &image.0, program]).run()
    }

    /// The emptyDir that containers see at `path`.
    pub fn volume(&self, path: &str) -> PathBuf {
        let volume = self.store.path().join(path.replace('/', "_"));
        fs::create_dir_all(&volume).unwrap();
        fs::set_permissions(&volume, Permissions::from_mode(0o777)).unwrap();
        volume
    }

    /// Runs `command` in place of the image's entrypoint, to its end.
    pub fn run(&self, image: &Image, volumes: &[&str], command: &[&str]) -> Outcome {
        let message = self.termination_log();
        write_with_mode(&message, "", 0o666);

        let mut podman = self.podman();
        podman.args(["run", "--rm", "--entrypoint=", "--runtime=runc"]);
        podman.args(RESTRICTIONS).args(HOST_UNTOUCHED).args(&self.flags);
        podman.arg(mount(&message, "/dev/termination-log", "rw"));
        podman.args(volumes.iter().map(|path| mount(&self.volume(path), path, "rw")));
        podman.arg(&image.0);
        if self.arch != Arch::host() {
            // qemu does not search PATH.
            let emulate = r#"program=$(command -v "$1") && shift && exec /qemu "$program" "$@""#;
            podman.args(["/sh", "-c", emulate, "sh"]);
        }
        podman.args(command);
        podman.run()
    }

    /// What `terminationMessagePolicy: File` would keep of the last container.
    pub fn termination_message(&self) -> String {
        fs::read_to_string(self.termination_log()).unwrap()
    }

    fn termination_log(&self) -> PathBuf {
        self.store.path().join("termination-log")
    }

    fn podman(&self) -> Command {
        let mut podman = self.store.command("podman");
        podman.args(["--cgroup-manager=cgroupfs", "--events-backend=none"]);
        podman
    }
}

fn mount(source: &Path, destination: &str, mode: &str) -> String {
    format!("--volume={}:{destination}:{mode}", source.display())
}
