//! A container's program did not start, or was killed.

use super::case::{Case, Owner};
use super::clue::{Clue, Origin};
use super::switch;
use crate::doctor::finding::Finding;
use crate::doctor::fix::{Step, choice, comment, docker_uri, look, quoted};
use crate::report::codes::doctor as codes;

/// A container, and the start of each image whose program for it is amd64 on every platform.
const AMD64_ONLY: [(&str, &str); 5] = [
    ("extract", "quay.io/operator-framework/upstream-opm-builder"),
    ("util", "quay.io/operator-framework/olm:v0.21."),
    ("util", "quay.io/operator-framework/olm:v0.22."),
    ("util", "quay.io/operator-framework/olm:v0.23."),
    (
        "util",
        "quay.io/operator-framework/olm@sha256:\
         2b4fee73c05069d9d2c537c7d3072241097914748abfb938b5b08c969b2f544b",
    ),
];
/// runc: `exec: "/bin/cp": stat /bin/cp: no such file or directory`; crun: ``executable file
/// `/bin/cp` not found``.
const FAILED_EXEC: [&str; 5] =
    ["exec: ", "exec /", "executable file", "exec container process", "exec user process"];
/// glibc checks the CPU before `main`.
const OLD_CPU: [&str; 3] = [
    "fatal glibc error: cpu ",
    "cpu isa level is lower than required",
    "microarchitecture support",
];
const NO_LIBRARY: [&str; 3] = [
    "error while loading shared libraries",
    "not found (required by",
    "error loading shared library",
];

const UPGRADE_RUNTIME: &str = "Upgrade the runtime (containerd 1.5.6, Docker 20.10.10, or later). \
    An unpack with cpb starts no thread.";
const NEWER_CPU: &str = "Give the node a newer CPU, which for a virtual machine is a setting, or \
    use an image with an older base.";
const RAISE_MEMORY: &str =
    "Raise the memory limit under spec.config.resources of the Subscription.";
const RAISE_STORAGE: &str =
    "Raise the ephemeral-storage limit under spec.config.resources of the Subscription.";
const RAISE_IN_BUNDLE: &str = "Its author has to raise the limit: OLM v1 reverts a change to the \
    Deployment. With the gate DeploymentConfig, set spec.config.inline.deploymentConfig.resources.";
const RAISE_DEFAULT: &str =
    "OLM sets no such limit. Raise the one that a LimitRange or a webhook gives the pod:";
const REBUILD: &str = "The image has to be rebuilt, or replaced. To see what is wrong with it:";

/// runc: `exec /bin/cp: exec format error`; crun: ``exec container process `/bin/cp`: Exec format
/// error``; and our own check, under emulation.
pub fn wrong_architecture(case: &Case, clue: &Clue) -> Option<Finding> {
    if !clue.mentions(&["exec format error", "wrong architecture: "]) {
        return None;
    }
    let (program, cpu) = (program(case, clue), case.which_cpu());
    let message = format!("{program} is built for another CPU than the node's{cpu}");
    Some(case.cause(codes::WRONG_ARCHITECTURE, message, other_image(case, clue)))
}

/// Before 0.28 no message is kept, and `kubectl get` saves no log.
pub fn image_known_for_amd64(case: &Case, clue: &Clue) -> Option<Finding> {
    let (cpu, container, image) = (case.architecture()?, clue.container?, case.image(clue)?);
    let has_output = case.attempt.clues.iter().any(|clue| clue.is_output_of(container));
    // What runc and crun exit with when `execve` fails.
    let did_not_run = clue.origin == Origin::Status && matches!(clue.exit_code, Some(1 | 255));
    let is_known =
        AMD64_ONLY.iter().any(|&(name, start)| name == container && image.starts_with(start));
    if cpu == "amd64" || has_output || !did_not_run || !is_known {
        return None;
    }
    let program = program(case, clue);
    let message = format!("{program} is known to be built for amd64 alone, and the node is {cpu}");
    Some(case.cause(codes::WRONG_ARCHITECTURE, message, other_image(case, clue)))
}

/// glibc 2.34 starts threads with `clone3`, and falls back only on ENOSYS.
pub fn no_threads(case: &Case, clue: &Clue) -> Option<Finding> {
    if !clue.mentions(&["pthread_create failed: operation not permitted"]) {
        return None;
    }
    let message = format!(
        "{} cannot start a thread: the seccomp profile of the node's old container runtime \
         refuses the system call for it",
        program(case, clue)
    );
    Some(case.cause(codes::THREADS_REFUSED, message, switch::after(case, &[UPGRADE_RUNTIME])))
}

pub fn missing_program(case: &Case, clue: &Clue) -> Option<Finding> {
    // An operator may well run other programs, and say so when one is missing.
    let may_be_runtime = case.is_unpack()
        || !clue.is_output()
        || clue.text.starts_with("exec ")
        || clue.is(&["StartError"]);
    let by_runtime = may_be_runtime && clue.mentions(&FAILED_EXEC);
    let by_cp = clue.is_output_of("util") && clue.mentions(&["/bin/cpb"]);
    if !(by_runtime || by_cp) || !clue.mentions(&["no such file", "not found"]) {
        return None;
    }
    let message = match case.image(clue) {
        Some(image) if by_cp => format!("/bin/cpb is missing from {image}"),
        _ => format!("{} is missing, or lacks a library that it needs", program(case, clue)),
    };
    Some(case.cause(codes::MISSING_PROGRAM, message, other_image(case, clue)))
}

pub fn cpu_too_old(case: &Case, clue: &Clue) -> Option<Finding> {
    if !clue.mentions(&OLD_CPU) {
        return None;
    }
    let message = format!("the node's CPU is too old for the libc of {}", program(case, clue));
    Some(case.cause(codes::CPU_TOO_OLD, message, switch::after(case, &[NEWER_CPU])))
}

pub fn old_library(case: &Case, clue: &Clue) -> Option<Finding> {
    if !clue.mentions(&NO_LIBRARY) {
        return None;
    }
    let program = program(case, clue);
    let message = format!("{program} needs a library, or a version of one, that the image lacks");
    Some(case.cause(codes::MISSING_PROGRAM, message, other_image(case, clue)))
}

/// runc: `container init was OOM-killed`; crun: `OOM: the memory limit could be too low`.
pub fn out_of_memory(case: &Case, clue: &Clue) -> Option<Finding> {
    let is_killed = clue.is(&["OOMKilled"]) && clue.origin == Origin::Status;
    if !is_killed && !clue.mentions(&["init was oom-killed", "memory limit could be too low"]) {
        return None;
    }
    let mut fix = raise_limit(case, RAISE_MEMORY);
    if let Some(steps) = switch::to_cpb(case) {
        fix.push(comment("Or use cpb, which needs far less memory than the Go tools."));
        fix.extend(steps);
    }
    let name = quoted(clue.container.unwrap_or("extract"));
    let message = format!("container {name} ran out of memory, and was killed at its memory limit");
    Some(case.cause(codes::OUT_OF_MEMORY, message, fix))
}

pub fn storage_limit(case: &Case, clue: &Clue) -> Option<Finding> {
    if !clue.is_about_own_storage() {
        return None;
    }
    let message =
        format!("{} passed its own limit on ephemeral storage, and was evicted", case.the_pod());
    Some(case.cause(codes::STORAGE_LIMIT, message, raise_limit(case, RAISE_STORAGE)))
}

fn raise_limit(case: &Case, for_operator: &'static str) -> Vec<Step> {
    match case.owner {
        Owner::Operator => vec![comment(for_operator)],
        Owner::Extension => vec![comment(RAISE_IN_BUNDLE)],
        Owner::Olm => vec![comment("Raise the limit in its Deployment.")],
        _ => vec![comment(RAISE_DEFAULT), look::describe_all("limitrange", case.namespace)],
    }
}

/// For an image that cannot run as it is.
fn other_image(case: &Case, clue: &Clue) -> Vec<Step> {
    switch::to_cpb(case).unwrap_or_else(|| match program_and_image(case, clue) {
        (_, Some(image)) => vec![comment(REBUILD), audit(case, image)],
        (_, None) => vec![comment(REBUILD)],
    })
}

/// The command that audits an image for the pod's node.
pub fn audit(case: &Case, image: &str) -> Step {
    let flag = |cpu| format!(" --platform {}", quoted(format_args!("linux/{cpu}")));
    let platform = case.architecture().map_or_else(String::new, flag);
    choice::other(format!("cpb audit{platform} {}", docker_uri(image)))
}

/// A container's program, and the image that it comes from.
fn program_and_image<'a>(case: &Case<'a>, clue: &Clue) -> (&'static str, Option<&'a str>) {
    let (program, home) = match clue.container.unwrap_or_default() {
        other if !case.is_unpack() => ("the program", other),
        // Our `cp` runs, and refuses to copy a `cpb` for another CPU.
        "util" if clue.mentions(&["/bin/cpb is built for"]) => ("/bin/cpb", "util"),
        "util" => ("/bin/cp", "util"),
        // It runs in the bundle's image, but was copied there.
        "pull" => ("/bin/cpb", "util"),
        "extract" => ("opm", "extract"),
        other => ("the program", other),
    };
    (program, case.template.and_then(|template| template.image_of(home)))
}

fn program(case: &Case, clue: &Clue) -> String {
    match program_and_image(case, clue) {
        (program, Some(image)) => format!("{program} of {image}"),
        (program, None) => program.to_owned(),
    }
}
