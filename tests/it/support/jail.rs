//! Runs the static binary as a container would: as PID 1 and user 1001, with no capabilities, in
//! a read-only root that holds only what the test mounts.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use super::{Run, Sandbox, binary, cluster};

pub struct Jail<'s> {
    sandbox: &'s Sandbox,
    bwrap: Command,
}

impl<'s> Jail<'s> {
    pub fn new(sandbox: &'s Sandbox) -> Self {
        let mut bwrap = Command::new("sh");
        // It closes the descriptors that its options name, so give it copies.
        bwrap.args(["-c", r#"exec bwrap "$@" 3<&0 4>&1"#, "sh"]);
        bwrap.args(["--unshare-user", "--uid", "1001", "--gid", "1001", "--cap-drop", "ALL"]);
        bwrap.args([
            "--unshare-pid",
            "--as-pid-1",
            "--die-with-parent",
            "--clearenv",
            "--chdir",
            "/",
        ]);
        Self { sandbox, bwrap }
    }

    /// Adds options of bubblewrap's own, split at spaces.
    pub fn with(mut self, options: &str) -> Self {
        self.bwrap.args(options.split_whitespace());
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.bwrap.args(["--setenv", name, value]);
        self
    }

    /// Mounts a path of the sandbox, or an absolute one, read-only.
    pub fn read_only(mut self, source: impl AsRef<Path>, at: &str) -> Self {
        self.bwrap.arg("--ro-bind").arg(self.sandbox.path("").join(source)).arg(at);
        self
    }

    /// Mounts a copy. Under sudo, bubblewrap's user namespace leaves root with no way through a
    /// home directory of mode 0750, where the checkout usually is.
    pub fn copy_of(self, source: impl AsRef<Path>, at: &str) -> Self {
        let copy = self.sandbox.mkdir("../mounted").join(fastrand::u64(..).to_string());
        let mut cp = Command::new("cp");
        cp.args(["-RH", "--preserve=mode"]).arg(self.sandbox.path("").join(source)).arg(&copy);
        cp.run().succeeds();
        self.read_only(copy, at)
    }

    /// Mounts a writable directory of the sandbox, like an emptyDir.
    pub fn volume(mut self, relative: &str, at: &str) -> Self {
        self.bwrap.arg("--bind").arg(self.sandbox.mkdir(relative)).arg(at);
        self
    }

    pub fn binary_at(self, at: &str) -> Self {
        self.copy_of(binary(), at)
    }

    /// Makes a bundle's two directories the content of the image.
    pub fn bundle_image(self, bundle: impl AsRef<Path>) -> Self {
        let bundle = bundle.as_ref();
        // A bundle in the sandbox is within reach, and may hold what cp would not copy as it is.
        let mount = if bundle.is_absolute() { Self::copy_of } else { Self::read_only };
        let jail = mount(self, bundle.join("manifests"), "/manifests");
        mount(jail, bundle.join("metadata"), "/metadata")
    }

    /// Provides what the kubelet does for reaching the test cluster.
    pub fn service_account(self, token: &str) -> Self {
        self.sandbox.write("serviceaccount/token", token);
        self.sandbox.write("serviceaccount/ca.crt", cluster::text("ca.crt"));
        let address = cluster::address();
        let (host, port) = address.split_once(':').unwrap();
        self.read_only("serviceaccount", "/var/run/secrets/kubernetes.io/serviceaccount")
            .env("KUBERNETES_SERVICE_HOST", host)
            .env("KUBERNETES_SERVICE_PORT", port)
    }

    /// Answers every way to start a thread or a process, and every system call newer than
    /// Linux 3.10, with `errno`.
    pub fn old_kernel(mut self, errno: i32) -> Self {
        let filter = self.sandbox.write("seccomp.bpf", old_kernel_filter(errno));
        self.bwrap.stdin(File::open(filter).unwrap());
        self.with("--seccomp 3")
    }

    /// `line` is split at spaces.
    pub fn command(self, line: &str) -> Command {
        self.with("--remount-ro / --").with(line).bwrap
    }

    pub fn run(self, line: &str) -> super::Outcome {
        self.command(line).run()
    }
}

fn old_kernel_filter(errno: i32) -> Vec<u8> {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
    let newest_in_3_10 = libc::SYS_finit_module;
    let tests = [
        (BPF_JGT, newest_in_3_10),
        (BPF_JEQ, libc::SYS_clone),
        #[cfg(target_arch = "x86_64")]
        (BPF_JEQ, libc::SYS_fork),
        #[cfg(target_arch = "x86_64")]
        (BPF_JEQ, libc::SYS_vfork),
    ];
    let instruction = |code: u32, skip_if_true: usize, operand: u32| {
        [&(code as u16).to_ne_bytes()[..], &[skip_if_true as u8, 0], &operand.to_ne_bytes()]
            .concat()
    };
    let mut program = instruction(BPF_LD | BPF_W | BPF_ABS, 0, 0);
    for (index, (comparison, number)) in tests.into_iter().enumerate() {
        program.extend(instruction(BPF_JMP | comparison, tests.len() - index, number as u32));
    }
    program.extend(instruction(BPF_RET, 0, libc::SECCOMP_RET_ALLOW));
    program.extend(instruction(BPF_RET, 0, libc::SECCOMP_RET_ERRNO | errno as u32));
    program
}

/// The three steps of OLM's Job, each in its own jail, which `adjust` may change. Stops at the
/// first step that fails.
pub fn run_job(
    sandbox: &Sandbox,
    bundle: &Path,
    configmap: &cluster::ConfigMap,
    token: &str,
    adjust: impl Fn(Jail) -> Jail,
) -> super::Outcome {
    let util =
        Jail::new(sandbox).binary_at("/bin/cp").binary_at("/bin/cpb").volume("util", "/util");
    adjust(util).run("/bin/cp -Rv /bin/cpb /util/cpb").succeeds();

    let pull =
        Jail::new(sandbox).bundle_image(bundle).volume("util", "/util").volume("bundle", "/bundle");
    let pulled = adjust(pull).run("/util/cpb /bundle");
    if pulled.code != Some(0) {
        return pulled;
    }
    let extract = Jail::new(sandbox)
        .binary_at("/bin/opm")
        .volume("bundle", "/bundle")
        .service_account(token)
        .env("CONTAINER_IMAGE", "registry.example/bundle:1")
        .with("--dev /dev");
    adjust(extract)
        .run(&format!("/bin/opm alpha bundle extract -m /bundle/ {} -z", configmap.flags()))
}
