//! A root file system that is both audited and started by runc, whose verdicts have to agree.

use std::fs;
use std::path::Path;
use std::process::Command;

use nix::unistd::{getegid, geteuid};
use serde_json::{Value, json};

use super::findings;
use crate::support::dist::Arch;
use crate::support::handmade::Handmade;
use crate::support::{Outcome, Run, Sandbox, write_with_mode};

const PATH: &str = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub struct Root {
    pub sandbox: Sandbox,
    arch: Arch,
}

impl Root {
    pub fn new(arch: Arch) -> Self {
        let sandbox = Sandbox::new();
        sandbox.mkdir("root/usr/bin");
        sandbox.link("root/bin", "usr/bin");
        Self { sandbox, arch }
    }

    /// With this machine's programs of these names, and all that they load.
    pub fn with_programs(names: &str) -> Self {
        let root = Self::new(Arch::host());
        for path in names.split(' ').map(|name| format!("/usr/bin/{name}")) {
            let libraries = Command::new("ldd").arg(&path).run().stdout;
            let libraries = libraries.split_whitespace().filter(|word| word.starts_with('/'));
            for library in libraries {
                root.copy(library, library);
            }
            root.copy(&path, &path);
        }
        root
    }

    /// An executable file.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write_with_mode(&self.sandbox.write(&format!("root{path}"), ""), content, 0o755);
    }

    pub fn copy(&self, from: impl AsRef<Path>, to: &str) {
        let from = self.sandbox.path("").join(from);
        self.write(to, fs::read(&from).unwrap_or_else(|_| panic!("no {from:?}: run ci/test")));
    }

    /// Compiles C. In `flags`, `root/` is this root.
    pub fn compile(&self, path: &str, source: &str, flags: &str) {
        self.sandbox.write("source.c", source);
        self.write(path, "");
        let cpu = if self.arch == Arch::PPC64LE { "powerpc64le" } else { self.arch.rust };
        let compiler = match self.arch == Arch::host() {
            true => "cc -fPIC -Wl,--no-as-needed".to_owned(),
            false => format!("zig cc -target {cpu}-linux-gnu -fPIC -O1 -nostdlib"),
        };
        let line = format!("{compiler} source.c -o root{path} {flags}");
        let mut args = line.split_whitespace();
        let mut command = Command::new(args.next().unwrap());
        command.args(args).current_dir(self.sandbox.path("")).run().succeeds();
    }

    /// `process` is an image's config, or just the arguments of its entry point.
    pub fn audit(&self, process: &Value, flags: &str) -> Outcome {
        self.sandbox.tool("tar --create --file layer.tar --directory root .");
        let (layout, layer) = (Handmade(&self.sandbox), self.sandbox.path("layer.tar"));
        layout.list(&[layout.image(
            self.arch.name,
            as_config(process),
            &[fs::read(layer).unwrap()],
        )]);
        let outcome = self.sandbox.run(&format!("cpb audit oci:layout -o json {flags}"));
        self.sandbox.remove("layout");
        outcome
    }

    #[track_caller]
    pub fn starts(&self, process: Value) {
        let real = self.run(&as_config(&process));
        assert_eq!(real.code, Some(0), "{process} does not start: {real:?}");
        assert_eq!(findings(&self.audit(&process, "")), [""; 0], "{process}");
    }

    /// It fails, and the first finding is `expected`, with this message.
    #[track_caller]
    pub fn fails(&self, process: Value, expected: &str, message: &str) {
        let real = self.run(&as_config(&process));
        assert_ne!(real.code, Some(0), "{process} starts");
        let audit = self.audit(&process, "");
        assert_eq!(
            findings(&audit).first().map(String::as_str),
            Some(expected),
            "{process}: {real:?}"
        );
        audit.exits(1).prints(message);
    }

    fn run(&self, config: &Value) -> Outcome {
        let texts =
            |key| config[key].as_array().into_iter().flatten().map(|arg| arg.as_str().unwrap());
        let mut args: Vec<_> = texts("Entrypoint").chain(texts("Cmd")).collect();
        let mount = |path, kind| json!({"destination": path, "type": kind, "source": kind});
        let mut mounts = vec![mount("/proc", "proc"), mount("/dev", "tmpfs")];
        if self.arch != Arch::host() {
            args.insert(0, "/dev/qemu");
            mounts.push(json!({
                "destination": args[0],
                "source": self.arch.emulator(),
                "options": ["bind"],
            }));
        }
        let mapping = |id: u32| json!([{"containerID": 0, "hostID": id, "size": 1}]);
        let spec = json!({
            "ociVersion": "1.0.2",
            "root": {"path": "root"},
            "mounts": mounts,
            "process": {
                "args": args,
                "env": Vec::from_iter([PATH].into_iter().chain(texts("Env"))),
                "cwd": config["WorkingDir"].as_str().unwrap_or("/"),
                "rlimits": [{"type": "RLIMIT_CPU", "soft": 1, "hard": 1}],
            },
            "linux": {
                "namespaces": [{"type": "user"}, {"type": "mount"}, {"type": "pid"}],
                "uidMappings": mapping(geteuid().as_raw()),
                "gidMappings": mapping(getegid().as_raw()),
            },
        });
        self.sandbox.write("config.json", spec.to_string());
        let top = self.sandbox.path("");
        let name = top.parent().unwrap().file_name().unwrap();
        let mut runc = Command::new("runc");
        runc.args(["--root", "state", "--rootless=true", "run"]).arg(name).current_dir(&top).run()
    }
}

fn as_config(process: &Value) -> Value {
    if process.is_array() { json!({"Entrypoint": process}) } else { process.clone() }
}
