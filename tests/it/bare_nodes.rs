//! The static binary on old kernels and in empty roots.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::{fs, thread};

use serde_json::json;

use crate::support::cluster::{self, ConfigMap};
use crate::support::jail::{Jail, run_job};
use crate::support::{Run, Sandbox, example_bundle, files_in};

const OLD_KERNEL_ERRORS: [i32; 2] = [libc::EPERM, libc::ENOSYS];

#[test]
fn the_job_runs_in_bare_roots_with_only_the_permissions_that_olm_grants() {
    let (sandbox, configmap) = (Sandbox::new(), ConfigMap::create());
    let token = configmap.grant_as_olm();
    run_job(&sandbox, &example_bundle(), &configmap, &token, |jail| jail).succeeds();
    assert_eq!(configmap.files(), files_in(&example_bundle().join("manifests")));
}

#[test]
fn the_job_runs_where_threads_and_new_system_calls_are_refused() {
    for errno in OLD_KERNEL_ERRORS {
        let (sandbox, configmap) = (Sandbox::new(), ConfigMap::create());
        sandbox.write("hosts", "127.0.0.1 kubernetes.default.svc\n");
        let token = configmap.grant_as_olm();
        run_job(&sandbox, &example_bundle(), &configmap, &token, |jail| {
            let by_name = jail.read_only("hosts", "/etc/hosts");
            by_name.env("KUBERNETES_SERVICE_HOST", "kubernetes.default.svc").old_kernel(errno)
        })
        .succeeds();
        assert_eq!(configmap.files(), files_in(&example_bundle().join("manifests")));
    }
}

#[test]
fn the_filter_of_these_tests_does_stop_a_fork() {
    let sandbox = Sandbox::new();
    let shell = |jail: Jail| {
        jail.read_only("/", "/").command("/bin/sh -c").arg("/bin/true; /bin/true").run()
    };
    shell(Jail::new(&sandbox)).succeeds();
    assert_ne!(shell(Jail::new(&sandbox).old_kernel(libc::EPERM)).code, Some(0));
}

#[test]
fn a_dns_query_and_its_time_out_need_no_thread() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write("resolv.conf", "nameserver 127.0.0.1\noptions timeout:1 attempts:1\n");
    Jail::new(&sandbox)
        .binary_at("/opm")
        .bundle_image("image")
        .service_account("token")
        .read_only("resolv.conf", "/etc/resolv.conf")
        .with("--unshare-net --dev /dev")
        .env("KUBERNETES_SERVICE_HOST", "api.cpb.test")
        .env("CPB_API_TIMEOUT", "1")
        .old_kernel(libc::EPERM)
        .run("/opm alpha bundle extract -c bundle")
        .fails(6, &["api.cpb.test:", "lookup"]);
}

#[test]
fn copy_content_runs_in_a_bare_root_on_an_old_kernel_in_fips_mode() {
    for errno in OLD_KERNEL_ERRORS {
        let sandbox = Sandbox::new();
        sandbox.write("configs/package/catalog.json", "{}");
        sandbox.write("fips", "1\n");
        Jail::new(&sandbox)
            .binary_at("/copy-content")
            .read_only("configs", "/configs")
            .read_only("fips", "/proc/sys/crypto/fips_enabled")
            .volume("out", "/out")
            .old_kernel(errno)
            .run("/copy-content --catalog.from=/configs --catalog.to=/out/catalog")
            .succeeds();
        assert_eq!(sandbox.read("out/catalog/package/catalog.json"), "{}");
    }
}

#[test]
fn a_bundle_image_with_a_workdir_is_copied_to_the_argument() {
    let sandbox = Sandbox::with_bundle();
    Jail::new(&sandbox)
        .binary_at("/util/cpb")
        .bundle_image("image")
        .volume("bundle", "/bundle")
        .with("--dir /app --chdir /app")
        .run("/util/cpb /bundle")
        .succeeds();
    assert_eq!(sandbox.list("bundle/manifests"), sandbox.list("image/manifests"));
}

#[test]
fn a_link_cannot_put_the_pods_token_into_the_bundle() {
    let sandbox = Sandbox::with_bundle();
    sandbox.link("image/manifests/x.yaml", "/var/run/secrets/kubernetes.io/serviceaccount/token");
    Jail::new(&sandbox)
        .binary_at("/cpb")
        .bundle_image("image")
        .service_account("token")
        .volume("bundle", "/bundle")
        .run("/cpb /bundle")
        .fails(4, &["/manifests/x.yaml", "leads out of the bundle"]);
}

#[test]
fn operator_registrys_own_job_shape_works() {
    let (sandbox, configmap) = (Sandbox::with_bundle(), ConfigMap::create());
    Jail::new(&sandbox)
        .binary_at("/bin/cpb")
        .with("--symlink cpb /bin/cp --symlink cpb /bin/opm")
        .volume("injected", "/copy-dest")
        .run("/bin/cp /bin/opm /copy-dest")
        .succeeds();
    Jail::new(&sandbox)
        .bundle_image("image")
        .volume("injected", "/injected")
        .service_account(&configmap.grant_as_olm())
        .run(&format!("/injected/opm alpha bundle extract {} --gzip", configmap.flags()))
        .succeeds();
    assert_eq!(configmap.files(), files_in(&sandbox.path("image/manifests")));
}

#[test]
fn sigterm_ends_pid_1_at_once() {
    let sandbox = Sandbox::with_bundle();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.local_addr().unwrap());
    sandbox.write("config", cluster::kubeconfig(json!({"server": url}), json!({})));
    let mut jail = Jail::new(&sandbox)
        .binary_at("/cpb")
        .bundle_image("image")
        .read_only("config", "/config")
        .with("--info-fd 4")
        .command("/cpb extract -k /config -c bundle")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut info = BufReader::new(jail.stdout.take().unwrap()).lines().map(Result::unwrap);
    let pid = info
        .find(|line| line.contains("child-pid"))
        .unwrap()
        .replace(|c: char| !c.is_ascii_digit(), "");

    // Once it has connected, it is past its start-up and waits for an answer.
    let connected = thread::spawn(move || server.accept());
    while !connected.is_finished() {
        assert_eq!(jail.try_wait().unwrap(), None, "it ended before it connected");
        thread::yield_now();
    }
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    assert!(status.lines().any(|line| line.starts_with("NSpid:") && line.ends_with("\t1")));
    Command::new("sh").args(["-c", &format!("kill -TERM {pid}")]).run().succeeds();
    assert_eq!(jail.wait().unwrap().code(), Some(143));
}
