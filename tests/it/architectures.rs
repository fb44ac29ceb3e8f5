//! The static binaries, the foreign ones under qemu, and the gate that they pass.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::dist::{self, Arch, in_repository};
use crate::support::documents::{Generator, oversize_bundle};
use crate::support::{Outcome, Run, Sandbox, example_bundle, files_in};

#[test]
fn each_role_of_a_foreign_binary_refuses_to_run() {
    for arch in Arch::foreign() {
        for role in ["cp", "cpb", "opm", "copy-content"] {
            let mut qemu = Command::new(arch.emulator());
            let both = format!("built for {arch}, but this node is {}", Arch::host());
            qemu.env_clear().args(["-0", role]).arg(arch.binary()).run().fails(3, &[&both]);
        }
    }
}

#[test]
fn a_user_command_runs_under_emulation() {
    let arch = Arch::foreign().next().unwrap();
    for line in [
        "cpb --help",
        "cp --version",
        "cpb check .",
        "kubectl-cpb check .",
        "cpb extract --dry-run -m .",
    ] {
        let mut qemu = Command::new(arch.emulator());
        let (role, arguments) = line.split_once(' ').unwrap();
        qemu.env_clear().args(["-0", role]).arg(arch.binary()).args(arguments.split(' '));
        assert_eq!(qemu.current_dir(example_bundle()).run().succeeds().stderr, "");
    }
}

#[test]
fn every_architecture_writes_the_same_configmap() {
    let written_by = |arch: Arch| {
        let mut qemu = Command::new(arch.emulator());
        qemu.env("CPB_ALLOW_EMULATION", "1").arg(arch.binary());
        qemu.args(["extract", "--dry-run", "-z", "-o", "json", "-m"]);
        qemu.arg(example_bundle()).run().succeeds().stdout
    };
    let native = written_by(Arch::host());
    assert!(native.contains("binaryData"), "{native}");
    for arch in Arch::foreign() {
        assert!(written_by(arch) == native, "{arch} differs");
    }
}

#[test]
fn every_architecture_fits_a_bundle_to_the_same_bytes() {
    let sandbox = oversize_bundle();
    for seed in 0..50 {
        sandbox.write(&format!("image/manifests/{seed}.yaml"), Generator::new(seed).manifest());
    }
    let fitted_by = |arch: Arch| {
        let mut qemu = Command::new(arch.emulator());
        qemu.env("CPB_ALLOW_EMULATION", "1").current_dir(sandbox.path("")).arg(arch.binary());
        let table = qemu.args(["fit", "--all", "image", "out"]).run().succeeds().stdout;
        let files = files_in(&sandbox.path("out"));
        sandbox.remove("out");
        (table, files)
    };
    let native = fitted_by(Arch::host());
    assert!(native.0.contains("larges.yaml (re-encoded)"));
    for arch in Arch::foreign() {
        assert!(fitted_by(arch) == native, "{arch} differs");
    }
}

#[test]
#[ignore = "needs all four binaries: ci/test --all"]
fn the_checksums_cover_every_binary() {
    let mut check = Command::new("sha256sum");
    let checked =
        check.args(["--check", "SHA256SUMS"]).current_dir(dist::folder()).run().succeeds().stdout;
    for arch in Arch::ALL {
        assert!(checked.contains(&format!("{arch}/cpb: ")), "{checked}");
    }
}

fn gate(arch: Arch, file: &Path) -> Outcome {
    Command::new(in_repository("ci/check-elf")).arg(arch.name).arg(file).run().exits(1)
}

fn gate_on_bytes(arch: Arch, bytes: &[u8]) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    gate(arch, file.path())
}

#[test]
fn the_gate_refuses_another_machine() {
    gate(Arch::ARM64, &Arch::AMD64.binary()).logs("another machine");
}

#[test]
fn the_gate_refuses_another_byte_order() {
    // ppc64 and ppc64le share a machine number, so only the byte order tells them apart.
    const MACHINE: std::ops::Range<usize> = 18..20;
    let mut big_endian = fs::read(Arch::S390X.binary()).unwrap();
    big_endian[MACHINE].copy_from_slice(&libc::EM_PPC64.to_be_bytes());
    gate_on_bytes(Arch::PPC64LE, &big_endian).logs("not little-endian");
}

#[test]
fn the_gate_refuses_an_interpreter() {
    gate(Arch::host(), Path::new("/bin/sh")).logs("needs an interpreter");
}

#[test]
fn the_gate_refuses_a_needed_library() {
    let libm = Command::new("cc").arg("-print-file-name=libm.so.6").run().succeeds().stdout;
    gate(Arch::host(), Path::new(libm.trim())).logs("needs a shared library");
}

#[test]
fn the_gate_refuses_one_byte_too_many() {
    let mut program = fs::read("/bin/busybox").unwrap();
    program.resize(5_500_001, 0);
    gate_on_bytes(Arch::host(), &program).logs("the limit is");
}

#[test]
fn quick_builds_make_no_image_and_no_release() {
    let dist = Sandbox::new();
    dist.write("not-for-release", "");

    let mut images = Command::new(in_repository("ci/images"));
    images.args(["cpb", "--dist"]).arg(dist.path(""));
    images.run().exits(1).logs("holds quick builds");

    let mut release = Command::new(in_repository("ci/release-files"));
    release.args([concat!("v", env!("CARGO_PKG_VERSION")), "file:///cpb"]).arg(dist.path(""));
    release.run().exits(1).logs("holds quick builds");
}
