//! In a pod whose service account has permissions in its own namespace alone.

use serde_json::{Value, json};

use super::load::load;
use super::state::{Install, exited};
use super::{codes, sole_finding};
use crate::support::cluster::{self, kubeconfig, kubectl};
use crate::support::jail::Jail;
use crate::support::{Run, Sandbox};

/// An install with its catalog beside it, and the token of an account that may do all there.
struct Tenant {
    install: Install,
    token: String,
    sandbox: Sandbox,
}

impl Tenant {
    fn new(objects: impl Fn(&Install) -> Vec<Value>) -> Self {
        let install = Install::new("etcd");
        let install = Install { namespace: install.home.clone(), ..install };
        load(&install, &objects(&install));
        let home = &install.home;
        let run = |line: &str| kubectl(&format!("-n {home} {line}")).run().succeeds();
        run("create serviceaccount ci");
        run(&format!(
            "create rolebinding ci --clusterrole cluster-admin --serviceaccount {home}:ci"
        ));
        let (token, sandbox) = (run("create token ci").stdout, Sandbox::with_bundle());
        sandbox.write("serviceaccount/namespace", format!("{home}\n"));
        Self { install, token, sandbox }
    }

    fn with_healthy_install() -> Self {
        Self::new(|install| {
            vec![install.csv("Succeeded", "", ""), install.subscription("Healthy", "", "")]
        })
    }

    /// With the libraries that a debug build needs.
    fn pod(&self) -> Jail<'_> {
        let jail = Jail::new(&self.sandbox).binary_at("/cpb").service_account(&self.token);
        jail.with("--ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64 --dev /dev")
    }
}

#[test]
fn doctor_judges_the_pods_own_namespace_and_says_so() {
    let tenant = Tenant::with_healthy_install();
    for flags in ["", "--wait 1m"] {
        tenant
            .pod()
            .run(&format!("/cpb doctor {flags}"))
            .succeeds()
            .prints("installed\n")
            .prints(&format!("for namespace {}", tenant.install.home))
            .prints("Not seen: subscriptions in the whole cluster: forbidden");
    }
    assert_eq!(codes(&tenant.pod().run("/cpb doctor -A -o json").exits(1)), ["not-seen"]);

    let broken = Tenant::new(|install| {
        [install.backed_off("util", exited(1, "exec format error")), install.given_up()].concat()
    });
    sole_finding(broken.pod().run("/cpb doctor -o json"), "wrong-architecture");
}

#[test]
fn the_namespace_is_found_in_kubectls_order() {
    let tenant = Tenant::with_healthy_install();
    let home = &tenant.install.home;
    let judged =
        |pod: Jail| pod.run("/cpb doctor -o json").json()["subscriptions"][0]["namespace"].take();
    assert_eq!(judged(tenant.pod().env("POD_NAMESPACE", "")), *home);
    assert_eq!(judged(tenant.pod().env("KUBECONFIG", "/missing")), *home);

    // A context that names no namespace leaves it to the pod too.
    let authority = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt";
    let server = json!({"server": cluster::text("server"), "certificate-authority": authority});
    tenant.sandbox.write("config", kubeconfig(server, json!({"token": tenant.token})));
    assert_eq!(
        judged(tenant.pod().read_only("config", "/config").env("KUBECONFIG", "/config")),
        *home
    );

    tenant.sandbox.write("serviceaccount/namespace", "default");
    assert_eq!(judged(tenant.pod().env("POD_NAMESPACE", home)), *home);
    tenant.pod().run("/cpb doctor").fails(6, &["lists no Jobs"]);
}

#[test]
fn check_tries_the_install_in_the_pods_own_namespace() {
    let tenant = Tenant::with_healthy_install();
    // Without what is not namespaced: no dry run of that is open to this account.
    let file = "image/manifests/snapshot-operator.clusterserviceversion.yaml";
    let csv = tenant.sandbox.read(file).replace("clusterPermissions", "permissions");
    let (start, rest) = csv.split_once("  customresourcedefinitions:").unwrap();
    tenant.sandbox.write(file, format!("{start}{}", &rest[rest.find("  install:").unwrap()..]));
    tenant.sandbox.remove("image/manifests/storage.example.com_snapshotschedules.yaml");
    let check = |pod: Jail| pod.read_only("image", "/bundle").run("/cpb check --cluster /bundle");
    check(tenant.pod()).succeeds();
    check(tenant.pod().env("POD_NAMESPACE", "default")).fails(6, &["in the namespace \"default\""]);
}
