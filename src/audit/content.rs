//! What is remembered of a file's content, which streams past before anything asks for it.

use std::ffi::OsStr;
use std::fmt;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::base::elf::load::{LoadError, Program, Scratch};
use crate::base::elf::{Arch, Header};
use crate::base::limits::MAX_SETTINGS_BYTES;
use crate::image::layers::LayerFile;

/// Stands for text that cannot be known here. No real argument, variable or path can hold it.
pub const UNKNOWN: &str = "\0";

/// As much of a file as Linux reads to tell its format.
const START_BYTES: usize = 256;
/// Enough of a shell script to get past its licence, and to see its first commands.
const MAX_SCRIPT_BYTES: u64 = 8192;
const MAX_COMMAND_BYTES: usize = 512;
/// Text as short as this may be a server's `Not Gathered`, which even a shell cannot run.
const SHORT_TEXT_BYTES: usize = 64;

const UNKNOWN_FORMAT: &str = "data in no format that Linux runs";
const MAGIC: [(&[u8], &str); 15] = [
    (b"\x7FELF", "a truncated or damaged ELF file"),
    (b"\xCF\xFA\xED\xFE", "a macOS program (Mach-O)"),
    (b"\xCE\xFA\xED\xFE", "a macOS program (Mach-O)"),
    (b"\xCA\xFE\xBA\xBE\0\0\0\x02", "a macOS program (Mach-O)"),
    (b"\xCA\xFE\xBA\xBE", "a macOS program or a Java class"),
    (b"MZ", "a Windows program (PE)"),
    (b"\0asm", "a WebAssembly module"),
    (b"\x1F\x8B", "a gzip archive"),
    (b"\xFD7zXZ", "an xz archive"),
    (b"PK\x03\x04", "a zip or jar archive"),
    (b"!<arch>", "a static library"),
    (b"version https://git-lfs", "a Git LFS pointer"),
    (b"\xFF\xFE", "UTF-16 text"),
    (b"<", "a web page or XML, such as a failed download leaves"),
    (b"{\"", "JSON, such as a failed download leaves"),
];

#[derive(PartialEq, Eq, Hash)]
pub enum Content {
    Elf(Elf),
    Script(Script),
    /// Text with no `#!` that the kernel takes, though a shell would try its commands.
    Text(Box<str>),
    /// The same, but only because of a byte-order mark before its `#!`.
    MarkedScript(Box<str>),
    /// A file that a runtime, a loader or pip reads, whole.
    Config(Box<[u8]>),
    /// Anything else, with its description.
    Other(&'static str),
}

#[derive(PartialEq, Eq, Hash)]
pub struct Elf {
    pub header: Header,
    pub program: Result<Program, LoadError>,
    pub capabilities: u64,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Script {
    pub interpreter: PathBuf,
    /// All the rest of the line, which the kernel does not split.
    pub argument: Option<String>,
    /// The first of a shell's script, and [`UNKNOWN`] for those that follow.
    pub commands: Box<str>,
}

impl Content {
    pub fn read(file: LayerFile, scratch: &mut Scratch) -> io::Result<Self> {
        let LayerFile { member, bytes, content, on_disk, .. } = file;
        let mut start = Vec::with_capacity(START_BYTES);
        content.take(START_BYTES as u64).read_to_end(&mut start)?;
        if let Some(header) = Header::parse(&start) {
            let program = match on_disk {
                Some(mut on_disk) => Program::read(&mut on_disk, bytes, header)?,
                None => Program::read(&mut scratch.stream(start.chain(content)), bytes, header)?,
            };
            return Ok(Self::Elf(Elf { header, program, capabilities: member.capabilities }));
        }
        let first_line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let mut commands = UNKNOWN.into();
        if let Some((interpreter, argument)) = parse_shebang(&start) {
            if first_line.windows(2).any(|pair| pair == b"sh") {
                content.take(MAX_SCRIPT_BYTES).read_to_end(&mut start)?;
                commands = first_commands(&start, bytes);
            }
            return Ok(Self::Script(Script { interpreter, argument, commands }));
        }
        let name = member.path.file_name().unwrap_or_default().as_bytes();
        if is_config(name, &start) && bytes <= MAX_SETTINGS_BYTES {
            content.read_to_end(&mut start)?;
            return Ok(Self::Config(start.into()));
        }
        let format = MAGIC.iter().find(|(magic, _)| start.trim_ascii_start().starts_with(magic));
        match format {
            Some((_, description)) => return Ok(Self::Other(description)),
            None if start.is_empty() => return Ok(Self::Other("empty")),
            None if first_line.contains(&0) => return Ok(Self::Other(UNKNOWN_FORMAT)),
            None => {}
        }
        if start.len() <= SHORT_TEXT_BYTES && member.mode & 0o111 != 0 {
            commands = first_commands(&start, bytes);
        }
        let is_marked = start.starts_with(b"\xEF\xBB\xBF#!");
        Ok(if is_marked { Self::MarkedScript(commands) } else { Self::Text(commands) })
    }

    pub fn elf(&self) -> Option<&Elf> {
        if let Self::Elf(elf) = self { Some(elf) } else { None }
    }

    /// What can be loaded on that CPU.
    pub fn program_for(&self, arch: Arch) -> Option<&Program> {
        self.elf().filter(|elf| elf.header.arch == arch)?.program.as_ref().ok()
    }

    /// Roughly what it takes in memory.
    pub fn bytes(&self) -> usize {
        let on_heap = match self {
            Self::Elf(Elf { program: Ok(program), .. }) => program.heap_bytes(),
            Self::Script(script) => START_BYTES + script.commands.len(),
            Self::Text(commands) | Self::MarkedScript(commands) => commands.len(),
            Self::Config(bytes) => bytes.len(),
            Self::Elf(_) | Self::Other(_) => 0,
        };
        size_of::<Self>() + on_heap
    }
}

/// What kind of file it is, to follow "it is".
impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Elf(Elf { program: Err(error), .. }) => return error.fmt(f),
            Self::Elf(elf) => return write!(f, "built for {}", elf.header.arch),
            Self::Script(_) => "a script",
            Self::MarkedScript(_) => "text with a byte-order mark before its #!",
            Self::Text(_) | Self::Config(_) => "text with no #! line that names a program",
            Self::Other(description) => description,
        })
    }
}

/// The interpreter and its argument, after Linux's `fs/binfmt_script.c`. A carriage return is a
/// character like any other there.
fn parse_shebang(start: &[u8]) -> Option<(PathBuf, Option<String>)> {
    let is_blank = |byte: &u8| b" \t".contains(byte);
    let rest = start.strip_prefix(b"#!")?;
    let line = rest.split(|byte| b"\n\0".contains(byte)).next()?;
    let is_truncated = start.len() == START_BYTES && line.len() == rest.len();
    let line = &line[line.iter().position(|byte| !is_blank(byte))?..];
    let (interpreter, argument) = match line.iter().position(is_blank) {
        Some(end) => line.split_at(end),
        None if is_truncated => return None,
        None => (line, &[][..]),
    };
    let argument = String::from_utf8_lossy(argument).trim_matches([' ', '\t']).to_owned();
    let argument = if argument.is_empty() { None } else { Some(argument) };
    Some((OsStr::from_bytes(interpreter).into(), argument))
}

/// Without comments. `start` is of a file with so many `bytes`.
fn first_commands(start: &[u8], bytes: u64) -> Box<str> {
    let is_whole_file = start.len() as u64 == bytes;
    let mut commands = String::new();
    for line in String::from_utf8_lossy(start).split_inclusive('\n') {
        if line.trim_start().starts_with('#') {
            continue;
        }
        let is_whole_line = is_whole_file || line.ends_with('\n');
        if !is_whole_line || commands.len() + line.len() > MAX_COMMAND_BYTES {
            return (commands + UNKNOWN).into();
        }
        commands += line;
    }
    (commands + if (start.len() as u64) < bytes { UNKNOWN } else { "" }).into()
}

/// By name in any directory, and by content, since `/etc/passwd` may be a link.
fn is_config(name: &[u8], start: &[u8]) -> bool {
    matches!(name, b"passwd" | b"group" | b"ld.so.cache" | b"ld.so.preload" | b"WHEEL")
        || name.starts_with(b"ld-musl-") && name.ends_with(b".path")
        || start.starts_with(b"root:x:0:")
        || start.starts_with(b"glibc-ld.so.cache")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shebang_has_one_argument_and_keeps_its_carriage_return() {
        let parsed =
            |path: &str, argument: Option<&str>| Some((path.into(), argument.map(String::from)));
        assert_eq!(parse_shebang(b"#! /bin/env  sh -e \nx"), parsed("/bin/env", Some("sh -e")));
        assert_eq!(parse_shebang(b"#!/bin/sh\r\n"), parsed("/bin/sh\r", None));
        assert_eq!(parse_shebang(b"#! \n"), None);
        assert_eq!(parse_shebang(&[&b"#!"[..], &[b'a'; START_BYTES - 2]].concat()), None);
    }

    #[test]
    fn commands_past_what_was_read_are_unknown() {
        let start = b"#!/bin/sh\n # licence\nset -e\nexec /ma";
        assert_eq!(&*first_commands(start, start.len() as u64), "set -e\nexec /ma");
        assert_eq!(*first_commands(start, 9000), format!("set -e\n{UNKNOWN}"));
    }
}
