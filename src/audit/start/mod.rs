//! Follows a container's start as the runtime, the kernel and the loader would, without running it.
//!
//! It goes on while the next step is certain, and reports only what is sure to fail.

mod binary;
mod container;
mod exec;
mod loader;
mod open;
mod shell;
mod shell_syntax;
mod user;
mod wrappers;

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub use container::Container;

use super::content::UNKNOWN;
use super::{Finding, Subject};
use crate::image::oci::Process;
use crate::report::codes::{Code, Severity, audit as codes};
use container::{Environment, Security};
use exec::Caller;
use user::{Unresolved, User};

/// More programs than this never hand over to each other, but in a circle.
const MAX_HANDOVERS: usize = 32;
/// The longest argument or variable that Linux takes.
const MAX_WORD_BYTES: usize = 128 << 10;
/// What every runtime mounts.
const RUNTIME_MOUNTS: [&str; 3] = ["/dev", "/proc", "/sys"];
const COPY_FIX: &str =
    "copy it into the image or correct its name; if a volume supplies it, pass --allow";
const CRLF_FIX: &str = "save the script with LF line endings, not CRLF";

#[derive(Default)]
pub struct Start {
    /// Those of the programs and the loaders that run.
    pub inodes: Vec<u32>,
    pub findings: Vec<Finding>,
}

/// The container's process so far. Each file of this folder takes it through one kind of step.
struct Trace<'t> {
    subject: &'t Subject<'t>,
    container: &'t Container,
    user: User,
    environment: Environment,
    /// The programs that have handed over so far, for messages.
    chain: Vec<PathBuf>,
    start: Start,
}

/// The trace has ended, and any finding is recorded.
struct Ended;

type Step<T> = Result<T, Ended>;

pub fn follow(subject: &Subject, image: &Process, container: &Container) -> Start {
    let mut trace = Trace {
        subject,
        container,
        user: User { uid: 0, groups: vec![0], capabilities: u64::MAX },
        environment: container.environment(image),
        chain: Vec::new(),
        start: Start::default(),
    };
    let _ = trace.run(image);
    trace.start
}

pub fn has_error(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.severity == Severity::Error)
}

impl Trace<'_> {
    fn run(&mut self, image: &Process) -> Step<()> {
        self.become_user(&image.user, self.container.security.clone().unwrap_or_default())?;
        self.check_non_root(&image.user);
        self.check_directory()?;
        let (mut argv, mut caller) = (self.container.argv(image), Caller::Runtime);
        if argv.is_empty() && self.container.security.is_some() {
            let reason = "neither the image nor the container names a program";
            let fix = "give the image an ENTRYPOINT, or the container a command";
            return Err(self.fail(codes::MISSING_ENTRYPOINT, None, reason, fix));
        }
        for _ in 0..MAX_HANDOVERS {
            let earlier = self.chain.len();
            let program = self.exec(&mut argv, caller)?;
            let is_interpreter = self.chain.len() > earlier + 1;
            (argv, caller) = self.next_call(&program, &argv, is_interpreter)?;
        }
        let last = self.chain.pop();
        self.chain.clear();
        let fix = "correct its #! line; after env, several words need -S";
        Err(self.fail(
            codes::NOT_A_PROGRAM,
            last.as_deref(),
            "it starts itself in an endless loop",
            fix,
        ))
    }

    fn become_user(&mut self, spec: &str, pod: Security) -> Step<()> {
        match User::look_up(spec, self.subject.files, &pod) {
            Ok(user) => {
                self.user = user;
                Ok(())
            }
            Err(Unresolved::Unread(file)) => Err(self.lose_track(Path::new(file), "was not read")),
            Err(Unresolved::Absent { name, file }) => {
                let reason = format!("it runs as {spec}, and {name} is not in {file}");
                let fix = "use a number, as in USER 65532:65532, or add the name to that file";
                Err(self.fail(codes::UNKNOWN_USER, Some(Path::new(file)), reason, fix))
            }
        }
    }

    /// After the kubelet's `verifyRunAsNonRoot`.
    fn check_non_root(&mut self, spec: &str) {
        let Some(pod) = self.container.security.as_ref().filter(|pod| pod.run_as_non_root) else {
            return;
        };
        let name = spec.split(':').next().unwrap_or_default();
        let reason = match pod.run_as_user {
            _ if self.user.uid == 0 => "it would run as root".to_owned(),
            None if name.parse::<u32>().is_err() => format!("its USER, {name}, is not numeric"),
            _ => return,
        };
        let message =
            format!("the container sets runAsNonRoot, but on {} {reason}", self.subject.platform);
        let fix = "give the image a numeric USER other than 0, or the container such a runAsUser";
        let mut finding: Finding = codes::ROOT_REFUSED.finding(message, fix);
        if pod.is_for_openshift && pod.run_as_user.is_none() {
            finding.severity = Severity::Warning;
            finding.message += ", so it starts only where OpenShift assigns it a user";
        }
        self.start.findings.push(finding);
    }

    /// A runtime makes a working directory that is missing.
    fn check_directory(&mut self) -> Step<()> {
        let directory = self.environment.directory.clone();
        if self.subject.files.file(&directory).is_err() {
            return Ok(());
        }
        let reason = format!("its working directory, {}, is a file", directory.display());
        let fix = "correct WORKDIR, or end the target of COPY with a slash";
        Err(self.fail(codes::MISSING_ENTRYPOINT, Some(&directory), reason, fix))
    }

    /// Records why the start fails, unless what is at `path` will come from elsewhere.
    fn fail(
        &mut self,
        code: Code,
        path: Option<&Path>,
        reason: impl Display,
        fix: impl Display,
    ) -> Ended {
        if let Some(supplied) = path.filter(|path| self.is_supplied(path)) {
            return self.leave_to_volume(supplied);
        }
        let message = format!("{} cannot start: {reason}", self.subject.platform);
        let mut finding: Finding = code.finding(message, fix);
        finding.file = path.map(|path| path.display().to_string());
        let earlier = self.chain.iter().filter(|program| Some(program.as_path()) != path);
        finding.facts.through = earlier.map(|program| program.display().to_string()).collect();
        self.start.findings.push(finding);
        Ended
    }

    fn is_supplied(&self, path: &Path) -> bool {
        self.is_hidden(path) || self.spellings(path).iter().any(|one| self.subject.is_allowed(one))
    }

    /// Whether the container sees something else there than the image has.
    fn is_hidden(&self, path: &Path) -> bool {
        let paths = self.spellings(path);
        let volumes = self.container.mounts.iter().map(PathBuf::as_path);
        let mounts = volumes.chain(RUNTIME_MOUNTS.map(Path::new));
        let mut mounts = mounts.flat_map(|mount| self.spellings(mount));
        is_unknown(path) || mounts.any(|mount| paths.iter().any(|path| path.starts_with(&mount)))
    }

    /// A path once its links are followed, and as it is written.
    fn spellings(&self, path: &Path) -> [PathBuf; 2] {
        let path = self.environment.directory.join(path);
        [self.subject.files.destination(&path).unwrap_or_else(|_| path.clone()), path]
    }

    fn leave_to_volume(&mut self, path: &Path) -> Ended {
        if !is_unknown(path) {
            let (platform, shown) = (&self.subject.platform, path.display());
            let message =
                format!("the start of {platform} needs {shown}, which a volume has to supply");
            let finding = codes::SUPPLIED_PATH.finding(message, "none is needed");
            self.start.findings.push(finding.at(path, None));
        }
        Ended
    }

    /// `why` follows "which".
    fn lose_track(&mut self, path: &Path, why: &str) -> Ended {
        let (platform, shown) = (&self.subject.platform, path.display());
        let message = format!("the start of {platform} was followed only to {shown}, which {why}");
        let fix = "run the image once on that platform";
        self.start.findings.push(codes::START_NOT_FOLLOWED.finding(message, fix).at(path, None));
        Ended
    }
}

fn is_unknown(path: &Path) -> bool {
    path.to_string_lossy().contains(UNKNOWN)
}

/// `list` has its names between spaces.
fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == name)
}
