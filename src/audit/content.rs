//! What is remembered of a file's content, which streams past before anything asks for it.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::base::elf::Header;
use crate::base::elf::load::{Flaw, Program, Scratch};
use crate::base::limits::SETTINGS_BYTES;
use crate::image::layers::LayerFile;

/// Stands for text that cannot be known here. No real argument, variable or path can hold it.
pub const UNKNOWN: &str = "\0";

/// As much of a file as Linux reads to tell its format.
const START_BYTES: usize = 256;
/// Enough of a shell script to get past its licence, and to see its first commands.
const SCRIPT_BYTES: u64 = 8192;
const COMMAND_BYTES: usize = 512;
/// Text as short as this may be a server's `Not Found`, which even a shell cannot run.
const SHORT_TEXT_BYTES: usize = 64;

const MAGIC: [(&[u8], &str); 15] = [
    (b"\x7FELF", "an ELF file that is cut short or damaged"),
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
    Text {
        has_mark: bool,
        commands: Box<str>,
    },
    /// A file that a runtime, a loader or pip reads, whole.
    Settings(Box<[u8]>),
    /// Anything else, in words that follow "it is".
    Other(&'static str),
}

#[derive(PartialEq, Eq, Hash)]
pub struct Elf {
    pub header: Header,
    pub program: Result<Program, Flaw>,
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
        let mut start = Vec::with_capacity(START_BYTES);
        file.content.take(START_BYTES as u64).read_to_end(&mut start)?;
        if let Some(header) = Header::parse(&start) {
            let program = match file.on_disk {
                Some(mut on_disk) => Program::read(&mut on_disk, file.bytes, header),
                None => Program::read(
                    &mut scratch.reading(start.chain(file.content)),
                    file.bytes,
                    header,
                ),
            }?;
            return Ok(Self::Elf(Elf { header, program, capabilities: file.member.capabilities }));
        }
        if let Some((interpreter, argument)) = first_line(&start) {
            let first_line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
            let mut commands = UNKNOWN.into();
            if first_line.windows(2).any(|pair| pair == b"sh") {
                file.content.take(SCRIPT_BYTES).read_to_end(&mut start)?;
                commands = first_commands(&start, file.bytes);
            }
            return Ok(Self::Script(Script { interpreter, argument, commands }));
        }
        let name = file.member.path.file_name().unwrap_or_default().as_bytes();
        if is_settings(name, &start) && file.bytes <= SETTINGS_BYTES {
            file.content.read_to_end(&mut start)?;
            return Ok(Self::Settings(start.into()));
        }
        let known = MAGIC.iter().find(|(magic, _)| start.trim_ascii_start().starts_with(magic));
        Ok(match known {
            Some(&(_, words)) => Self::Other(words),
            None if start.is_empty() => Self::Other("empty"),
            None if start.iter().take_while(|&&it| it != b'\n').any(|&it| it == 0) => {
                Self::Other("data in no format that Linux runs")
            }
            None => {
                let is_kept = start.len() <= SHORT_TEXT_BYTES && file.member.mode & 0o111 != 0;
                let commands =
                    if is_kept { first_commands(&start, file.bytes) } else { UNKNOWN.into() };
                Self::Text { has_mark: start.starts_with(b"\xEF\xBB\xBF#!"), commands }
            }
        })
    }

    pub fn elf(&self) -> Option<&Elf> {
        if let Self::Elf(elf) = self { Some(elf) } else { None }
    }

    /// What kind of file it is, in words that follow "it is".
    pub fn words(&self) -> String {
        match self {
            Self::Elf(Elf { program: Err(flaw), .. }) => match flaw {
                Flaw::NotLoadable => "an object file or a core dump, not a linked program".into(),
                Flaw::OtherSystem(system) => format!("built for {system}"),
                Flaw::CutShort => "an ELF file that is cut short".into(),
                Flaw::Damaged => "an ELF file with damaged headers".into(),
            },
            Self::Elf(elf) => format!("built for {}", elf.header.arch),
            Self::Script(_) => "a script".into(),
            Self::Text { has_mark: true, .. } => "text with a byte-order mark before its #!".into(),
            Self::Text { .. } | Self::Settings(_) => {
                "text with no #! line that names a program".into()
            }
            Self::Other(words) => (*words).into(),
        }
    }

    /// Roughly what it takes in memory.
    pub fn bytes(&self) -> usize {
        let on_heap = match self {
            Self::Elf(Elf { program: Ok(program), .. }) => {
                program.loader.as_ref().map_or(0, PathBuf::capacity)
                    + program.dynamic().map_or(0, |dynamic| dynamic.bytes())
            }
            Self::Script(script) => START_BYTES + script.commands.len(),
            Self::Text { commands, .. } => commands.len(),
            Self::Settings(bytes) => bytes.len(),
            Self::Elf(_) | Self::Other(_) => 0,
        };
        size_of::<Self>() + on_heap
    }
}

/// After Linux's `fs/binfmt_script.c`, to which a carriage return is a letter like any other.
fn first_line(start: &[u8]) -> Option<(PathBuf, Option<String>)> {
    let is_blank = |byte: &u8| b" \t".contains(byte);
    let rest = start.strip_prefix(b"#!")?;
    let line = rest.split(|byte| b"\n\0".contains(byte)).next()?;
    let is_cut = start.len() == START_BYTES && line.len() == rest.len();
    let line = &line[line.iter().position(|byte| !is_blank(byte))?..];
    let name_end = line.iter().position(is_blank).or((!is_cut).then_some(line.len()))?;
    let argument = String::from_utf8_lossy(&line[name_end..]);
    let argument = Some(argument.trim_matches([' ', '\t'])).filter(|it| !it.is_empty());
    Some((OsStr::from_bytes(&line[..name_end]).into(), argument.map(str::to_owned)))
}

/// Without comments. `start` is of a file with so many `bytes`.
fn first_commands(start: &[u8], bytes: u64) -> Box<str> {
    let mut commands = String::new();
    for line in String::from_utf8_lossy(start).split_inclusive('\n') {
        let is_whole = line.ends_with('\n') || start.len() as u64 == bytes;
        if line.trim_start().starts_with('#') {
            continue;
        } else if !is_whole || commands.len() + line.len() > COMMAND_BYTES {
            return (commands + UNKNOWN).into();
        }
        commands += line;
    }
    (commands + if (start.len() as u64) < bytes { UNKNOWN } else { "" }).into()
}

/// By name in any directory, and by content, since `/etc/passwd` may be a link.
fn is_settings(name: &[u8], start: &[u8]) -> bool {
    matches!(name, b"passwd" | b"group" | b"ld.so.cache" | b"ld.so.preload" | b"WHEEL")
        || name.starts_with(b"ld-musl-") && name.ends_with(b".path")
        || start.starts_with(b"root:x:0:")
        || start.starts_with(b"glibc-ld.so.cache")
}
