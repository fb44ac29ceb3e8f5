//! What the tests share.

pub mod authority;
pub mod blobs;
pub mod cluster;
pub mod codes;
pub mod dist;
pub mod documents;
pub mod handmade;
pub mod jail;
pub mod job;
pub mod layout;
pub mod mock;
pub mod node;
mod process;
pub mod registry;
mod run;
mod sandbox;
pub mod scrambled;
pub mod snapshot;
mod store;
pub mod unpack_job;
mod wait;

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
pub use process::Process;
pub use run::{Outcome, Run, binary};
pub use sandbox::Sandbox;
pub use wait::{EACH_SECOND, eventually};

pub const PREFIX: &str = "operators.operatorframework.io.bundle.";

/// File contents by name or key.
pub type Files = BTreeMap<String, Vec<u8>>;

pub fn example_bundle() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/bundle")
}

/// The folder of public bundles, for the tests that are ignored without it.
pub fn corpus() -> PathBuf {
    std::env::var_os("CPB_CORPUS").expect("CPB_CORPUS names a folder of bundles").into()
}

/// Every regular file below `directory`, by its relative path.
pub fn files_in(directory: &Path) -> Files {
    let entries = walkdir::WalkDir::new(directory).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(|file| {
        let name = file.path().strip_prefix(directory).unwrap().to_string_lossy().into_owned();
        (name, fs::read(file.path()).unwrap())
    });
    files.collect()
}

pub fn write_with_mode(path: &Path, content: impl AsRef<[u8]>, mode: u32) {
    fs::write(path, content).unwrap();
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// Seeded text that gzip shrinks by a quarter at most.
pub fn noise(seed: u64, length: usize) -> String {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    BASE64_STANDARD.encode(bytes)[..length].to_owned()
}

/// The header of a 64-bit executable for this OCI architecture.
pub fn elf_header(arch: &str) -> Vec<u8> {
    let (order, kind_and_machine) = match arch {
        "amd64" => (1, [2, 0, 62, 0]),
        "arm64" => (1, [2, 0, 183, 0]),
        "ppc64le" => (1, [2, 0, 21, 0]),
        "s390x" => (2, [0, 2, 0, 22]),
        _ => panic!("no such architecture: {arch}"),
    };
    let mut header = vec![0; 64];
    header[..7].copy_from_slice(&[0x7F, b'E', b'L', b'F', 2, order, 1]);
    header[16..20].copy_from_slice(&kind_and_machine);
    header
}

/// The forms in which editors and Windows save a text file, each with a name.
pub fn saved_forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    vec![
        ("clean", text.into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("BOM", format!("\u{FEFF}{text}").into()),
        ("UTF-16LE", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", windows.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("comment", format!("# Généré\n\n---\n{text}").into()),
        ("no final newline", text.trim_end().into()),
    ]
}
