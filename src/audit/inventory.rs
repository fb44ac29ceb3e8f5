//! A file system, with the few bytes that the audit needs to know of each file.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::elf::{self, Header};
use crate::failure::Failure;
use crate::limits::INTERPRETERS;
use crate::tree::{Layers, Overlay, Passing, past_limit};

/// As much of a script's first line as Linux reads.
const START_BYTES: u64 = 256;

pub struct Inventory {
    pub files: Overlay<Facts>,
    interpreters: BTreeMap<PathBuf, u16>,
}

#[derive(Clone, Copy)]
pub struct Facts {
    /// Hard links share it.
    pub inode: u32,
    pub elf: Option<Header>,
    pub is_executable: bool,
    interpreter: Option<u16>,
}

#[derive(Default)]
struct Inspector {
    inodes: u32,
    /// Each is kept once, under a number.
    interpreters: BTreeMap<PathBuf, u16>,
}

impl Inventory {
    pub fn of_layers(layers: &dyn Layers) -> Result<Self, Failure> {
        let mut inspector = Inspector::default();
        let files = Overlay::of_layers(layers, |file| inspector.inspect(file))?;
        Ok(Self { files, interpreters: inspector.interpreters })
    }

    pub fn of_directory(root: &Path) -> Result<Self, Failure> {
        let mut inspector = Inspector::default();
        let files = Overlay::of_directory(root, |file| inspector.inspect(file))?;
        Ok(Self { files, interpreters: inspector.interpreters })
    }

    /// The program that the kernel starts in a file's place: its ELF loader, or that of its `#!`.
    pub fn interpreter(&self, facts: &Facts) -> Option<&Path> {
        let wanted = facts.interpreter?;
        self.interpreters.iter().find(|&(_, &number)| number == wanted).map(|(path, _)| &**path)
    }
}

impl Inspector {
    fn inspect(&mut self, file: Passing) -> io::Result<Facts> {
        let mut start = Vec::with_capacity(START_BYTES as usize);
        file.content.take(START_BYTES).read_to_end(&mut start)?;
        let elf = Header::parse(&start);
        let is_executable = file.member.mode & 0o111 != 0;
        let interpreter = match elf {
            Some(_) => elf::interpreter(start.chain(file.content))?,
            None => script_interpreter(&start).filter(|_| is_executable),
        };
        let interpreter = interpreter.map(|path| self.number(path)).transpose()?;
        self.inodes += 1;
        Ok(Facts { inode: self.inodes, elf, is_executable, interpreter })
    }

    fn number(&mut self, interpreter: PathBuf) -> io::Result<u16> {
        let next = self.interpreters.len() as u16;
        match *self.interpreters.entry(interpreter).or_insert(next) {
            INTERPRETERS => Err(past_limit(format_args!(
                "its programs name more than the limit of {INTERPRETERS} interpreters"
            ))),
            number => Ok(number),
        }
    }
}

/// A carriage return is part of the name, as it is for the kernel.
fn script_interpreter(start: &[u8]) -> Option<PathBuf> {
    let line = start.strip_prefix(b"#!")?.split(|byte| b"\n\0".contains(byte)).next()?;
    let name = line.split(|byte| b" \t".contains(byte)).find(|word| !word.is_empty())?;
    Some(OsStr::from_bytes(name).into())
}
