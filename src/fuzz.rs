//! What has to hold for any bytes. `ci/fuzz` searches for exceptions, and the tests below try a
//! few seeded ones. It is in no other build.

use std::io::{self, Cursor, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, fs, process, thread};

use serde::de::IgnoredAny;

use crate::base::elf::Header;
use crate::base::elf::load::{Program, ReadAt, Scratch};
use crate::base::failure::Failure;
use crate::base::tree::{Entry, Host, Tree};
use crate::base::yaml;
use crate::doctor::{self, Kubectl};
use crate::image::layers::{Consume, LayerTree, Layers};
use crate::image::oci::Reference;
use crate::net::kube::{Client, RestConfig};
use crate::olm::bundle::{self, Annotations, Bundle};
use crate::olm::catalog::{self, Catalog};
use crate::olm::manifest;

/// A re-encoded manifest decodes to the same object, and is its own re-encoding.
pub fn reencode(bytes: &[u8]) {
    let object = |bytes| {
        manifest::decode(bytes).ok().map(|decoded| format!("{:?}", decoded.document.root()))
    };
    let before = object(bytes);
    if let Ok(text) = manifest::reencode(bytes) {
        assert_eq!(object(text.as_bytes()), before);
        assert_eq!(manifest::reencode(text.as_bytes()).as_ref(), Ok(&text));
    }
}

/// Line endings and a byte-order mark change nothing.
pub fn annotations(bytes: &[u8]) {
    let values = |bytes: &[u8]| {
        let parsed = Annotations::parse(bytes, Path::new("")).ok()?;
        Some(parsed.iter().map(|(_, text)| text.to_owned()).collect::<Vec<_>>())
    };
    let clean = values(bytes);
    if let Ok(text) = str::from_utf8(bytes)
        && !text.contains(['\r', '\0', '\u{FEFF}'])
        && clean.is_some()
    {
        assert_eq!(values(format!("\u{FEFF}{}", text.replace('\n', "\r\n")).as_bytes()), clean);
    }
}

/// A token that is accepted is fit for a header.
pub fn kubeconfig(bytes: &[u8]) {
    if let Ok(access) = in_file(bytes, |paths| RestConfig::from_kubeconfig(paths, None)) {
        assert!(access.authorization.iter().all(|sent| !sent.secret.contains(char::is_whitespace)));
        drop(Client::new(access));
    }
}

/// A reference that is accepted is safe in a URL, and reads back the same.
pub fn reference(bytes: &[u8]) {
    let Ok(Ok(reference)) = str::from_utf8(bytes).map(str::parse::<Reference>) else { return };
    let text = reference.to_string();
    assert!(text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/.:_-@[]".contains(&byte)));
    assert_eq!(text.parse(), Ok(reference));
}

/// Takes each line for a tar entry (`KIND PATH [TARGET]`; an empty line starts a layer), since
/// random bytes never pass a tar's checksum. Whatever is listed exists, below its directory.
pub fn layers(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for tars in [text.split("\n\n").map(tar_of).collect(), vec![bytes.to_vec()]] {
        let Ok(tree) = LayerTree::new(Box::new(InMemory(tars))) else { continue };
        let mut pending = vec![PathBuf::from("/")];
        while let Some(path) = pending.pop() {
            drop(tree.resolve(&path));
            match tree.entry(&path).expect("it was listed") {
                Entry::Directory => {
                    let names = tree.list(&path).expect("it is a directory");
                    assert!(names.iter().all(|name| Path::new(name).file_name() == Some(name)));
                    pending.extend(names.iter().map(|name| path.join(name)));
                }
                Entry::File { bytes } => assert!(
                    tree.read(&path, 1 << 20).iter().all(|content| content.len() as u64 == bytes)
                ),
                Entry::Link(_) | Entry::Special(_) => {}
            }
        }
        if let Ok(location) = bundle::locate(&tree, Path::new("/")) {
            drop(Bundle::open(&tree, &location));
        }
    }
}

/// Every finding has a cause and a fix.
pub fn dump(bytes: &[u8]) {
    if let Ok(snapshot) = in_file(bytes, |paths| doctor::read_dumps(Default::default(), paths)) {
        let findings = doctor::diagnose(&snapshot, &Kubectl::default()).findings;
        for finding in findings {
            assert!(!finding.message.is_empty() && !finding.fix.is_empty());
        }
    }
}

/// Every flaw has a cause and a fix, and only a flaw keeps a blob out of the model. JSON is what
/// serde takes for that, too.
pub fn catalog(bytes: &[u8]) {
    let read = |paths: &[PathBuf]| catalog::read(&Host, &paths[0], &mut |_| {});
    let Catalog { packages, flaws, is_incomplete, .. } = in_file(bytes, read).expect("a file");
    assert!(flaws.iter().all(|flaw| !flaw.message.is_empty() && !flaw.fix.is_empty()));
    let mut channels = packages.iter().flat_map(|package| &package.channels);
    assert!(!flaws.is_empty() || !is_incomplete && channels.all(|channel| channel.is_valid));
    if bytes.starts_with(b"{") {
        let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
        assert_eq!(yaml::parse_json(bytes).is_some(), matches!(values.next(), Some(Ok(_))));
    }
}

/// Nothing past the end of an ELF file is asked for, and it reads the same as it streams past.
pub fn elf(mut bytes: &[u8]) {
    let Some(header) = Header::parse(bytes) else { return };
    let read = |file: &mut dyn ReadAt, size| Program::read(file, size, header).expect("in memory");
    let size = bytes.len() as u64;
    assert_eq!(read(&mut Scratch::default().stream(bytes), size), read(&mut bytes, size));
}

impl ReadAt for &[u8] {
    fn read_range(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        Ok(self[range.start as usize..range.end as usize].to_vec())
    }
}

fn in_file<T>(bytes: &[u8], read: impl FnOnce(&[PathBuf]) -> T) -> T {
    let name = format!("cpb-fuzz-{}-{:?}", process::id(), thread::current().id());
    let paths = [env::temp_dir().join(name)];
    fs::write(&paths[0], bytes).expect("a temporary file");
    let result = read(&paths);
    fs::remove_file(&paths[0]).expect("a temporary file");
    result
}

fn tar_of(lines: &str) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for line in lines.lines() {
        let mut words = line.split(' ').map(str::as_bytes);
        let mut word = || words.next().unwrap_or_default();
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::new(word().first().copied().unwrap_or_default()));
        // Written raw, because the builder refuses the paths that matter here.
        let raw = header.as_old_mut();
        for field in [&mut raw.name, &mut raw.linkname] {
            drop(Cursor::new(&mut field[..]).write(word()));
        }
        let content = if header.entry_type().is_file() { line.as_bytes() } else { word() };
        header.set_size(content.len() as u64);
        header.set_mode(0o755);
        header.set_cksum();
        tar.append(&header, content).expect("writing to memory");
    }
    tar.into_inner().expect("writing to memory")
}

struct InMemory(Vec<Vec<u8>>);

impl Layers for InMemory {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn stream(&self, layer: usize, consume: Consume) -> Result<(), Failure> {
        consume(&mut &self.0[layer][..])
            .map(drop)
            .map_err(|error| crate::base::tree::unreadable(Path::new(""), &error))
    }
}

#[cfg(test)]
mod tests {
    fn mutate(seed: &[u8], rng: &mut fastrand::Rng) -> Vec<u8> {
        let mut bytes = seed.to_vec();
        for _ in 0..rng.usize(..4) {
            let start = rng.usize(..bytes.len());
            let end = (start + rng.usize(..3)).min(bytes.len() - 1);
            let from = rng.usize(..seed.len());
            bytes.splice(start..end, seed[from..].iter().copied().take(rng.usize(..8)));
        }
        bytes
    }

    macro_rules! seeded {
        ($($target:ident),*) => {$(
            #[test]
            fn $target() {
                let seed = include_bytes!(concat!("../fuzz/seeds/", stringify!($target)));
                let mut rng = fastrand::Rng::with_seed(1);
                for _ in 0..300 {
                    super::$target(&mutate(seed, &mut rng));
                }
            }
        )*};
    }

    seeded!(reencode, annotations, kubeconfig, reference, layers, dump, catalog, elf);
}
