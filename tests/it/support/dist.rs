//! The static binaries of `ci/build`: all four in `dist/`, or those that `CPB_ARCHES` names in the
//! folder `CPB_DIST`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arch {
    /// As images and our messages name it.
    pub name: &'static str,
    /// As Rust names it, but for the byte order.
    pub rust: &'static str,
    qemu: &'static str,
}

impl Arch {
    pub const AMD64: Self = Self::new("amd64", "x86_64", "qemu-x86_64-static");
    pub const ARM64: Self = Self::new("arm64", "aarch64", "qemu-aarch64-static");
    pub const S390X: Self = Self::new("s390x", "s390x", "qemu-s390x-static");
    pub const PPC64LE: Self = Self::new("ppc64le", "powerpc64", "qemu-ppc64le-static");
    pub const ALL: [Self; 4] = [Self::AMD64, Self::ARM64, Self::S390X, Self::PPC64LE];

    const fn new(name: &'static str, rust: &'static str, qemu: &'static str) -> Self {
        Self { name, rust, qemu }
    }

    pub fn host() -> Self {
        let is_host = |arch: &Self| arch.rust == env::consts::ARCH;
        Self::ALL.into_iter().find(is_host).expect("a CPU that we ship for")
    }

    /// Those whose binaries the tests expect. One that is missing fails the test that needs it.
    pub fn built() -> Vec<Self> {
        let Ok(names) = env::var("CPB_ARCHES") else { return Self::ALL.into() };
        let by_name = |name| {
            let arch = Self::ALL.into_iter().find(|arch| arch.name == name);
            arch.unwrap_or_else(|| panic!("CPB_ARCHES names {name}, which we do not ship for"))
        };
        names.split_whitespace().map(by_name).collect()
    }

    /// Those that are built for another CPU than this machine's.
    pub fn foreign() -> impl Iterator<Item = Self> {
        let mut arches = Self::built();
        arches.retain(|&arch| arch != Self::host());
        assert!(!arches.is_empty(), "CPB_ARCHES names no foreign architecture");
        arches.into_iter()
    }

    pub fn binary(self) -> PathBuf {
        let path = folder().join(self.name).join("cpb");
        assert!(path.exists(), "no {}: run ci/build", path.display());
        path
    }

    pub fn emulator(self) -> PathBuf {
        env::split_paths(&env::var_os("PATH").unwrap())
            .map(|directory| directory.join(self.qemu))
            .find(|path| path.exists())
            .unwrap_or_else(|| panic!("no {}: run ci/test", self.qemu))
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

pub fn folder() -> PathBuf {
    env::var_os("CPB_DIST").map_or_else(|| in_repository("dist"), PathBuf::from)
}

/// `ci/images` on these binaries. Later arguments win.
pub fn ci_images_command() -> Command {
    let mut command = Command::new(in_repository("ci/images"));
    command.arg("--allow-quick").arg("--dist").arg(folder());
    if Arch::built() != Arch::ALL {
        let names: Vec<_> = Arch::built().iter().map(|arch| arch.name).collect();
        command.arg("--arch").arg(names.join(","));
    }
    command
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A file that `ci/tools` provides.
pub fn tool_file(name: &str) -> PathBuf {
    let tools = env::var_os("CPB_TOOLS").map_or_else(|| in_repository(".tools"), PathBuf::from);
    let path = tools.join(name);
    assert!(path.exists(), "no {}: run ci/test", path.display());
    path
}
