//! Follows an image's entry point as a runtime and the kernel would.

use std::path::Path;

use super::Subject;
use super::inventory::Facts;
use crate::finding::{Code, Finding};
use crate::oci::Process;

const MISSING: Code = Code::error("missing-entrypoint");
const MISSING_INTERPRETER: Code = Code::error("missing-interpreter");
const NOT_EXECUTABLE: Code = Code::warning("entrypoint-not-executable");

/// What runtimes use for an image that sets none.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// Linux follows so many scripts to their interpreters, and then a binary to its loader.
const LONGEST_CHAIN: usize = 7;

#[derive(Default)]
pub struct Start {
    /// The inodes of the entry point and its interpreters.
    pub programs: Vec<u32>,
    pub finding: Option<Finding>,
}

pub fn follow(subject: &Subject) -> Start {
    let mut start = Start::default();
    if let Some(process) = subject.image.map(|image| &image.config.process)
        && let Some(name) = process.program()
    {
        start.finding = trace(subject, process, name, &mut start.programs).err().map(|it| *it);
    }
    start
}

fn trace(
    subject: &Subject,
    process: &Process,
    name: &str,
    programs: &mut Vec<u32>,
) -> Result<(), Box<Finding>> {
    let Subject { inventory, platform, .. } = subject;
    let open = |name: &Path| {
        let path = Path::new("/").join(&process.working_dir).join(name);
        inventory.files.file(&path).ok().map(|(_, facts)| (path, facts))
    };
    let search_path = process.variable("PATH").unwrap_or(DEFAULT_PATH);
    let directories = if name.contains('/') { "" } else { search_path };
    let mut candidates =
        directories.split(':').filter_map(|directory| open(&Path::new(directory).join(name)));
    let found =
        candidates.clone().find(|(_, facts)| facts.is_executable).or_else(|| candidates.next());
    let (mut path, mut facts) = found.ok_or_else(|| missing(subject, name, directories))?;

    while programs.len() < LONGEST_CHAIN {
        programs.push(facts.inode);
        // A foreign binary has a finding of its own, and its loader is beside the point.
        let is_native = facts.elf.is_none_or(|header| header.arch == subject.arch);
        if !facts.is_executable {
            let message =
                format!("{platform} starts with {}, which nobody may execute", path.display());
            let fix = "give it mode 0755, as with COPY --chmod=0755";
            return Err(NOT_EXECUTABLE.finding(message, fix).at(&path, None).into());
        }
        let Some(interpreter) = inventory.interpreter(facts).filter(|_| is_native) else {
            break;
        };
        (path, facts) = open(interpreter)
            .ok_or_else(|| missing_interpreter(subject, &path, facts, interpreter))?;
    }
    Ok(())
}

fn missing(subject: &Subject, name: &str, directories: &str) -> Finding {
    let platform = &subject.platform;
    let message = match directories {
        "" => format!("the entry point of {platform}, {name}, is no file in the image"),
        _ => format!("the entry point of {platform}, {name}, is not in its PATH, {directories}"),
    };
    let fix = match name.contains(' ') {
        true => r#"give each word on its own, as in ENTRYPOINT ["/program", "argument"]"#,
        false => {
            "copy it into the image, with the target of any link, or correct ENTRYPOINT or CMD"
        }
    };
    MISSING.finding(message, fix).at(Path::new(name), None)
}

fn missing_interpreter(
    subject: &Subject,
    path: &Path,
    facts: &Facts,
    interpreter: &Path,
) -> Finding {
    let message = format!(
        "{} starts with {}, whose interpreter {} is not in the image",
        subject.platform,
        path.display(),
        interpreter.display()
    );
    let fix = match facts.elf {
        Some(_) => {
            "link it statically (for Go, CGO_ENABLED=0), or use a base image with its C library"
        }
        None if interpreter.to_string_lossy().ends_with('\r') => {
            "save the script with LF line endings, not CRLF"
        }
        None => "use a base image that has it, or correct the script's #! line",
    };
    MISSING_INTERPRETER.finding(message, fix).at(path, None)
}
