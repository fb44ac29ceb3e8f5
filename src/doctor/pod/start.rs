//! A container's program did not start, or was killed.

use super::case::{Case, Cause, Owner};
use super::clue::{Clue, Origin};
use super::switch;
use crate::doctor::fix::{choice, in_registry, remark, word};
use crate::report::codes::doctor as codes;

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
fn is_for_another_cpu(clue: &Clue) -> bool {
    clue.says(&["exec format error", "wrong architecture: "])
}

pub fn wrong_architecture(case: &Case, clue: &Clue) -> Option<Cause> {
    is_for_another_cpu(clue).then(|| {
        let node = case.architecture().map_or(String::new(), |cpu| format!(", which is {cpu}"));
        let message =
            format!("{} is built for another CPU than the node's{node}", program(case, clue));
        Cause::new(codes::WRONG_ARCHITECTURE, message, other_image(case, clue))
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
        Cause::new(codes::WRONG_ARCHITECTURE, message, other_image(case, clue))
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
            "Upgrade the runtime (containerd 1.5.6, Docker 20.10.10, or later). An unpack with cpb starts no thread.",
        )];
        fix.extend(switch::to_cpb(case).unwrap_or_default());
        Cause::new(codes::THREADS_REFUSED, message, fix)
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
    // An operator may well run other programs, and say so when one is missing.
    let by_runtime = by_runtime
        && (case.is_unpack()
            || !clue.is_output()
            || clue.text.starts_with("exec ")
            || clue.is(&["StartError"]));
    (is_absent && (by_runtime || by_cp)).then(|| {
        let message = match case.image(clue).filter(|_| by_cp) {
            Some(image) => format!("/bin/cpb is missing from {image}"),
            None => format!("{} is missing, or lacks a library that it needs", program(case, clue)),
        };
        Cause::new(codes::MISSING_PROGRAM, message, other_image(case, clue))
    })
}

/// glibc checks the CPU before `main`.
pub fn cpu_too_old(case: &Case, clue: &Clue) -> Option<Cause> {
    let words = [
        "fatal glibc error: cpu ",
        "cpu isa level is lower than required",
        "microarchitecture support",
    ];
    clue.says(&words).then(|| {
        let advice = "Give the node a newer CPU, which for a virtual machine is a setting, or use an image with an older base.";
        let fix = [vec![remark(advice)], switch::to_cpb(case).unwrap_or_default()].concat();
        let message = format!("the node's CPU is too old for the libc of {}", program(case, clue));
        Cause::new(codes::CPU_TOO_OLD, message, fix)
    })
}

pub fn old_library(case: &Case, clue: &Clue) -> Option<Cause> {
    clue.says(&[
        "error while loading shared libraries",
        "not found (required by",
        "error loading shared library",
    ])
    .then(|| {
        let message = format!(
            "{} needs a library, or a version of one, that the image lacks",
            program(case, clue)
        );
        Cause::new(codes::MISSING_PROGRAM, message, other_image(case, clue))
    })
}

/// runc: `container init was OOM-killed`; crun: `OOM: the memory limit could be too low`.
pub fn out_of_memory(case: &Case, clue: &Clue) -> Option<Cause> {
    let is_killed = clue.is(&["OOMKilled"]) && clue.origin == Origin::Status;
    (is_killed || clue.says(&["init was oom-killed", "memory limit could be too low"])).then(|| {
        let mut fix = raise_limit(
            case,
            "Raise the memory limit under spec.config.resources of the Subscription.",
        );
        if let Some(steps) = switch::to_cpb(case) {
            fix.push(remark("Or use cpb, which needs far less memory than the Go tools."));
            fix.extend(steps);
        }
        let container = word(clue.container.unwrap_or("extract"));
        let message =
            format!("container {container} ran out of memory, and was killed at its memory limit");
        Cause::new(codes::OUT_OF_MEMORY, message, fix)
    })
}

pub fn storage_limit(case: &Case, clue: &Clue) -> Option<Cause> {
    clue.is_about_own_storage().then(|| {
        let fix = raise_limit(
            case,
            "Raise the ephemeral-storage limit under spec.config.resources of the Subscription.",
        );
        let message = format!(
            "{} passed its own limit on ephemeral storage, and was evicted",
            case.the_pod()
        );
        Cause::new(codes::STORAGE_LIMIT, message, fix)
    })
}

fn raise_limit(case: &Case, for_operator: &'static str) -> Vec<String> {
    match case.workload.owner {
        Owner::Operator => vec![remark(for_operator)],
        Owner::Olm => vec![remark("Raise the limit in its Deployment.")],
        Owner::Unpack(..) | Owner::Catalog(_) => vec![
            remark(
                "OLM sets no such limit. Raise the one that a LimitRange or a webhook gives the pod:",
            ),
            case.command("describe limitrange", &[]),
        ],
    }
}

/// For an image that cannot run as it is.
fn other_image(case: &Case, clue: &Clue) -> Vec<String> {
    switch::to_cpb(case).unwrap_or_else(|| {
        let platform = case
            .architecture()
            .map(|cpu| format!(" --platform {}", word(format_args!("linux/{cpu}"))));
        let audit = |image| {
            choice(format!("cpb audit{} {}", platform.unwrap_or_default(), in_registry(image)))
        };
        let advice =
            remark("The image has to be built anew, or replaced. To see what is wrong with it:");
        [advice].into_iter().chain(origin(case, clue).1.map(audit)).collect()
    })
}

/// A container's program, and the image that it comes from.
fn origin<'a>(case: &Case<'a>, clue: &Clue) -> (&'static str, Option<&'a str>) {
    let (program, home) = match clue.container.unwrap_or_default() {
        other if !case.is_unpack() => ("the program", other),
        // Our `cp` runs, and refuses to copy a `cpb` for another CPU.
        "util" if clue.says(&["/bin/cpb is built for"]) => ("/bin/cpb", "util"),
        "util" => ("/bin/cp", "util"),
        // It runs in the bundle's image, but was copied there.
        "pull" => ("/bin/cpb", "util"),
        "extract" => ("opm", "extract"),
        other => ("the program", other),
    };
    (program, case.template().and_then(|template| template.image_of(home)))
}

fn program(case: &Case, clue: &Clue) -> String {
    match origin(case, clue) {
        (program, Some(image)) => format!("{program} of {image}"),
        (program, None) => program.to_owned(),
    }
}
