//! A container's program did not start, or was killed.

use super::{Case, Cause};
use crate::doctor::clue::{Clue, Origin};
use crate::doctor::kubectl::{remark, word};
use crate::finding::Code;

const WRONG_ARCHITECTURE: Code = Code::error("wrong-architecture");
const NO_THREADS: Code = Code::error("threads-refused");
const MISSING_PROGRAM: Code = Code::error("missing-program");
const OUT_OF_MEMORY: Code = Code::error("out-of-memory");

/// A container, and the start of each image whose program for it is amd64 on every platform.
const AMD64_ONLY: [(&str, &str); 5] = [
    ("extract", "quay.io/operator-framework/upstream-opm-builder"),
    ("util", "quay.io/operator-framework/olm:v0.21."),
    ("util", "quay.io/operator-framework/olm:v0.22."),
    ("util", "quay.io/operator-framework/olm:v0.23."),
    (
        "util",
        "quay.io/operator-framework/olm@sha256:2b4fee73c05069d9d2c537c7d3072241097914748abfb938b5b08c969b2f544b",
    ),
];

/// runc: `exec /bin/cp: exec format error`; crun: ``exec container process `/bin/cp`: Exec format
/// error``; and our own check, under emulation.
pub fn is_for_another_cpu(clue: &Clue) -> bool {
    clue.says(&["exec format error", "wrong architecture: "])
}

pub fn wrong_architecture(case: &Case, clue: &Clue) -> Option<Cause> {
    is_for_another_cpu(clue).then(|| {
        let node = case.architecture().map_or(String::new(), |cpu| format!(", which is {cpu}"));
        let message =
            format!("{} is built for another CPU than the node's{node}", program(case, clue));
        Cause::new(WRONG_ARCHITECTURE, message, case.switch_to_cpb())
    })
}

/// Before 0.28 no message is kept, and `kubectl get` saves no log.
pub fn image_known_for_amd64(case: &Case, clue: &Clue) -> Option<Cause> {
    let cpu = case.architecture().filter(|&cpu| cpu != "amd64")?;
    let (container, image) = clue.container.zip(case.image(clue))?;
    let is_silent = !case.attempt.clues.iter().any(|clue| clue.is_output_of(container));
    // What runc and crun exit with when `execve` fails.
    let did_not_run = clue.origin == Origin::Status && matches!(clue.exit_code, Some(1 | 255));
    let is_known =
        AMD64_ONLY.iter().any(|known| known.0 == container && image.starts_with(known.1));
    (is_silent && did_not_run && is_known).then(|| {
        let message = format!(
            "{} is known to be built for amd64 alone, and the node is {cpu}",
            program(case, clue)
        );
        Cause::new(WRONG_ARCHITECTURE, message, case.switch_to_cpb())
    })
}

/// glibc 2.34 starts threads with `clone3`, and falls back only on ENOSYS.
pub fn no_threads(case: &Case, clue: &Clue) -> Option<Cause> {
    clue.says(&["pthread_create failed: operation not permitted"]).then(|| {
        let message = format!(
            "{} cannot start a thread: the seccomp profile of the node's old container runtime \
             refuses the system call for it",
            program(case, clue)
        );
        let mut fix = vec![remark(
            "Upgrade the runtime (containerd 1.5.6, Docker 20.10.10, or later), or use cpb, which starts no thread.",
        )];
        fix.extend(case.switch_to_cpb());
        Cause::new(NO_THREADS, message, fix)
    })
}

/// runc: `exec: "/bin/cp": stat /bin/cp: no such file or directory`; crun: ``executable file
/// `/bin/cp` not found``; `cp` itself, when `/bin/cpb` is what is missing.
pub fn missing_program(case: &Case, clue: &Clue) -> Option<Cause> {
    let is_absent = clue.says(&["no such file", "not found"]);
    let by_runtime = clue.says(&[
        "exec: ",
        "exec /",
        "executable file",
        "exec container process",
        "exec user process",
    ]);
    let by_cp = clue.is_output_of("util") && clue.says(&["/bin/cpb"]);
    (is_absent && (by_runtime || by_cp)).then(|| {
        let message = match case.image(clue).filter(|_| by_cp) {
            Some(image) => format!("/bin/cpb is missing from {image}"),
            None => format!("{} is missing, or lacks a library that it needs", program(case, clue)),
        };
        Cause::new(MISSING_PROGRAM, message, case.switch_to_cpb())
    })
}

pub fn out_of_memory(case: &Case, clue: &Clue) -> Option<Cause> {
    let is_killed = clue.is(&["OOMKilled"]) && clue.origin == Origin::Status;
    (is_killed || clue.says(&["init was oom-killed"])).then(|| {
        let mut fix = vec![
            remark("OLM sets no memory limit. Raise the one that a LimitRange or a webhook gives the pod:"),
            case.command("describe limitrange", &[]),
            remark("Or use cpb, which needs far less memory than the Go tools."),
        ];
        fix.extend(case.switch_to_cpb());
        let container = word(clue.container.unwrap_or("extract"));
        Cause::new(OUT_OF_MEMORY, format!("container {container} ran out of memory and was killed"), fix)
    })
}

/// A container's program, and the image that it comes from.
fn program(case: &Case, clue: &Clue) -> String {
    let (program, home) = match clue.container {
        // Our `cp` runs, and refuses to copy a `cpb` for another CPU.
        Some("util") if clue.says(&["/bin/cpb is built for"]) => ("/bin/cpb", "util"),
        Some("util") => ("/bin/cp", "util"),
        // It runs in the bundle's image, but was copied there.
        Some("pull") => ("/bin/cpb", "util"),
        Some("extract") => ("opm", "extract"),
        other => ("the program", other.unwrap_or_default()),
    };
    match case.template().and_then(|template| template.image_of(home)) {
        Some(image) => format!("{program} of {image}"),
        None => program.to_owned(),
    }
}
