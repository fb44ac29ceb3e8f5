//! A temporary directory to work in, with the binary under each of its names.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{Run, binary, example_bundle, files_in};

pub struct Sandbox {
    top: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self { top: TempDir::with_prefix("cpb-test.").unwrap() };
        fs::create_dir(sandbox.path("")).unwrap();
        for role in ["cp", "cpb", "opm", "copy-content"] {
            symlink(binary(), sandbox.top.path().join(role)).unwrap();
        }
        sandbox
    }

    /// A sandbox with the example bundle in `image/`.
    pub fn with_bundle() -> Self {
        let sandbox = Self::new();
        sandbox.add_bundle("image");
        sandbox
    }

    pub fn add_bundle(&self, relative: &str) {
        for (name, content) in files_in(&example_bundle()) {
            self.write(&format!("{relative}/{name}"), content);
        }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.top.path().canonicalize().unwrap().join("work").join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.with_parents(relative);
        fs::write(&path, content).unwrap();
        path
    }

    pub fn link(&self, relative: &str, target: impl AsRef<Path>) {
        symlink(target, self.with_parents(relative)).unwrap();
    }

    pub fn mkdir(&self, relative: &str) -> PathBuf {
        fs::create_dir_all(self.path(relative)).unwrap();
        self.path(relative)
    }

    pub fn mkfifo(&self, relative: &str) {
        Command::new("mkfifo").arg(self.with_parents(relative)).run().succeeds();
    }

    pub fn chmod(&self, relative: &str, mode: u32) {
        fs::set_permissions(self.path(relative), Permissions::from_mode(mode)).unwrap();
    }

    pub fn remove(&self, relative: &str) {
        let path = self.path(relative);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn mode(&self, relative: &str) -> u32 {
        fs::metadata(self.path(relative)).unwrap().permissions().mode() & 0o7777
    }

    /// The names in a directory, sorted.
    pub fn list(&self, relative: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(relative)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// A command line such as `cpb extract -z`, split at spaces, to run here with no environment.
    pub fn command(&self, line: &str) -> Command {
        let mut args = line.split_whitespace();
        let mut command = Command::new(self.top.path().join(args.next().unwrap()));
        command.args(args).current_dir(self.path("")).env_clear().stdin(Stdio::null());
        command.env("CPB_TERMINATION_LOG", self.path("termination-log"));
        command
    }

    pub fn command_in(&self, relative: &str, line: &str) -> Command {
        let mut command = self.command(line);
        command.current_dir(self.path(relative));
        command
    }

    pub fn run(&self, line: &str) -> super::Outcome {
        self.command(line).run()
    }

    /// Runs `cpb` with these arguments, and so many MiB of address space.
    pub fn run_within(&self, mib: u64, arguments: &str) -> super::Outcome {
        let mut command = Command::new("prlimit");
        command.arg(format!("--as={}", mib << 20)).arg(binary()).args(arguments.split_whitespace());
        command.current_dir(self.path("")).env("CPB_TERMINATION_LOG", "termination-log").run()
    }

    /// Runs a tool's command line, split at spaces, with its settings and credentials kept here.
    pub fn tool(&self, line: &str) -> super::Outcome {
        let auth_file = self.path("tool-home/auth.json");
        if !auth_file.exists() {
            self.write("tool-home/auth.json", r#"{"auths": {}}"#);
        }
        let mut args = line.split_whitespace();
        let mut command = Command::new(args.next().unwrap());
        command.args(args).current_dir(self.path("")).env("HOME", self.path("tool-home"));
        command.env("REGISTRY_AUTH_FILE", auth_file).run().succeeds()
    }

    pub fn skopeo_copy(&self, arguments: &str) {
        self.tool(&format!("skopeo --insecure-policy copy --quiet {arguments}"));
    }

    fn with_parents(&self, relative: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}
