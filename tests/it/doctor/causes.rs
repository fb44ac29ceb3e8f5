//! Containers that failed, with the messages of the programs that report them.

use serde_json::{Value, json};

use super::state::{Install, exited, waiting, with};
use super::{assert_contains, diagnosis, examine};
use crate::support::cluster::kubeconfig;
use crate::support::mock::{Mock, Reply};
use crate::support::{Run, Sandbox, elf_header, noise};

const OPM: &str = "Error: error loading manifests from directory:";
const USAGE: &str =
    "Usage:\n  opm alpha bundle extract [flags]\n\nFlags:\n  -h, --help   help for extract\n";
const GET: &str = "Get \"https://10.43.0.1:443/api/v1/namespaces/olm/configmaps/a\":";

pub fn ended(step: &str, state: Value, code: &str) -> Value {
    let install = Install::new("etcd");
    let finding =
        diagnosis(&[install.backed_off(step, state), vec![install.node("arm64")]].concat(), code);
    assert_eq!(finding["container"], step);
    finding
}

#[test]
fn what_the_runtimes_say_of_a_program() {
    let start_error = |message| with(exited(128, message), "terminated.reason", "StartError");
    for (step, state, code, message) in [
        (
            "util",
            exited(1, "exec /bin/cp: exec format error"),
            "wrong-architecture",
            "/bin/cp of registry.example/olm:v1",
        ),
        (
            "pull",
            exited(1, "exec container process `/util/cpb`: Exec format error"),
            "wrong-architecture",
            "/bin/cpb of registry.example/olm:v1",
        ),
        (
            "extract",
            exited(255, "exec /bin/opm: exec format error"),
            "wrong-architecture",
            "opm of registry.example/opm:v1",
        ),
        (
            "util",
            start_error(
                "OCI runtime create failed: exec: \"/bin/cp\": stat /bin/cp: \
                 no such file or directory: unknown",
            ),
            "missing-program",
            "/bin/cp of",
        ),
        (
            "util",
            waiting(
                "CreateContainerError",
                "container create failed: executable file `/bin/cp` not found: \
                 No such file or directory",
            ),
            "missing-program",
            "/bin/cp of",
        ),
        (
            "util",
            exited(1, "cp: can't stat '/bin/cpb': No such file or directory"),
            "missing-program",
            "/bin/cpb is missing",
        ),
        (
            "pull",
            exited(1, "exec /util/cpb: no such file or directory"),
            "missing-program",
            "lacks a library",
        ),
        (
            "extract",
            with(exited(137, ""), "terminated.reason", "OOMKilled"),
            "out-of-memory",
            "container extract",
        ),
        (
            "util",
            waiting(
                "CreateContainerConfigError",
                "container has runAsNonRoot and image will run as root",
            ),
            "pod-security",
            "pod security",
        ),
        (
            "pull",
            exited(1, "write /bundle/manifests/a.yaml: no space left on device"),
            "node-cannot-run-pod",
            "disk space",
        ),
        (
            "util",
            exited(127, "Fatal glibc error: CPU does not support x86-64-v2"),
            "cpu-too-old",
            "/bin/cp of",
        ),
        (
            "pull",
            waiting("CreateContainerError", "OOM: the memory limit could be too low"),
            "out-of-memory",
            "memory limit",
        ),
        (
            "pull",
            waiting("ErrImagePull", "write /var/lib/x: no space left on device"),
            "node-cannot-run-pod",
            "disk space",
        ),
        (
            "pull",
            waiting("SignatureValidationFailed", "Source image rejected"),
            "image-signature",
            "signature policy",
        ),
        (
            "pull",
            waiting("ErrImagePull", "Head https://m/v2/a?ns=quay.io: x509: unknown authority"),
            "image-certificate",
            "its mirror",
        ),
        ("pull", exited(1, "mkdir bundle: read-only file system"), "volume-read-only", "read-only"),
        ("extract", exited(137, ""), "unknown-cause", "exited with code 137"),
        (
            "util",
            waiting("CreateContainerError", "context deadline exceeded"),
            "unknown-cause",
            "cannot start",
        ),
    ] {
        assert_contains(&ended(step, state, code)["message"], message);
    }
}

#[test]
fn what_the_go_tools_say() {
    let opm = |cause: &str| ("extract", format!("{OPM} {cause}"));
    let token = "level=fatal msg=\"cluster config failed: Cannot load config for REST client: \
        open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory\"";
    for ((step, line), code) in [
        (opm("bundle files exceeded 1048576 bytes limit"), "bundle-too-large"),
        (opm("file crd.yaml bigger than total allowed limit"), "bundle-too-large"),
        (
            opm("ConfigMap \"a\" is invalid: []: Too long: must have at most 1048576 bytes"),
            "bundle-too-large",
        ),
        (opm("read /bundle/manifests/crds: is a directory"), "bad-bundle"),
        (
            ("pull", "lstat /metadata/annotations.yaml: no such file or directory".into()),
            "bad-bundle",
        ),
        (
            opm(&format!("{GET} dial tcp 10.43.0.1:443: connect: connection refused")),
            "api-unreachable",
        ),
        (opm(&format!("{GET} proxyconnect tcp: dial tcp 10.0.0.9:3128: i/o timeout")), "api-proxy"),
        (opm(&format!("{GET} Forbidden")), "api-proxy"),
        (
            opm(&format!("{GET} x509: certificate is valid for 10.0.0.1, not 10.43.0.1")),
            "api-certificate",
        ),
        (
            opm("failed calling webhook \"a.example\": dial tcp 10.0.0.3:443: connection refused"),
            "api-refused",
        ),
        (opm("Unauthorized"), "api-refused"),
        (("extract", token.into()), "token-missing"),
        (opm("something new"), "unknown-cause"),
    ] {
        let noise = "prevent panic by handling failure accessing a path \"root\": open root: \
            permission denied";
        let finding = ended(step, exited(1, &format!("{noise}\n{line}\n{USAGE}")), code);
        assert_eq!(finding["evidence"]["text"], line);
    }
}

#[test]
fn what_our_own_steps_say() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write("big/manifests/big.yaml", noise(1, 3000));
    sandbox.add_bundle("big");
    sandbox.add_bundle("nested");
    sandbox.write("nested/manifests/exec format error/a.yaml", "a: 1");
    sandbox
        .write("foreign", elf_header(if cfg!(target_arch = "s390x") { "arm64" } else { "s390x" }));
    let against = |file: &str, reply: Reply| {
        sandbox
            .write(file, kubeconfig(json!({"server": Mock::start(vec![reply]).url()}), json!({})));
        format!("cpb extract -m image -c a -k {file}")
    };
    let proxy = Mock::start(vec![Reply::new(403, "", "")]);
    sandbox.write(
        "proxied",
        kubeconfig(json!({"server": "https://127.0.0.1:1", "proxy-url": proxy.url()}), json!({})),
    );
    for (step, line, code) in [
        ("util", "cp foreign copy".into(), "wrong-architecture"),
        ("extract", "cpb extract -m nested --dry-run".into(), "bad-bundle"),
        ("extract", "cpb extract -m big -l 2000 --dry-run".into(), "bundle-too-large"),
        ("extract", against("drops", Reply::Raw(vec![])), "api-unreachable"),
        ("extract", against("expired", Reply::status(401, "Unauthorized")), "api-refused"),
        ("extract", "cpb extract -m image -c a -k proxied".into(), "api-proxy"),
    ] {
        sandbox.write("termination-log", "");
        let exit_code = sandbox.command(&line).env("CPB_API_TIMEOUT", "0.3").run().code.unwrap();
        let message = sandbox.read("termination-log");
        assert_eq!(
            ended(step, exited(exit_code, &message), code)["evidence"]["text"],
            message.trim()
        );
    }
}

#[test]
fn text_from_a_cluster_stays_text_in_the_terminal_and_the_shell() {
    let sandbox = Sandbox::new();
    let install = Install {
        namespace: "n'; touch pwned #".into(),
        ..Install::new("a$(touch pwned)\ntouch pwned")
    };
    let mut objects =
        install.backed_off("pull", waiting("ErrImagePull", "\x1b[2J\u{202e}: not found"));
    objects.push(with(install.failed_job("DeadlineExceeded", 9), "metadata.name", "--all"));
    let text = examine(&objects, "").exits(1).prints(r"\u{1b}[2J\u{202e}").stdout;
    assert!(!text.contains(['\x1b', '\u{202e}']));

    let fix = diagnosis(&objects, "image-not-found")["fix"].as_str().unwrap().replace("#   ", "");
    let script =
        format!("kubectl() {{ printf '<%s>' \"$@\"; }}; skopeo() {{ kubectl \"$@\"; }}\n{fix}");
    let mut shell = std::process::Command::new("sh");
    let ran = shell.args(["-ec", &script]).current_dir(sandbox.path("")).run().succeeds();
    ran.prints("<-n><n'; touch pwned #><delete>").prints("< --all>").prints("a$(touch pwned)");
    assert!(sandbox.list("").is_empty());
}
