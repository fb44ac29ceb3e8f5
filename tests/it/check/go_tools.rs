//! Bundles that cpb's Job stores, and stock OLM's may not.

use std::env;
use std::path::PathBuf;

use super::{ACCOUNT, ANNOTATIONS, EXTRA, SERVICE, check, check_with, edit};
use crate::support::cluster::ConfigMap;
use crate::support::documents::repetitive_crd;
use crate::support::jail::Jail;
use crate::support::{PREFIX, Sandbox};

type Damage = fn(&Sandbox);

fn annotate(sandbox: &Sandbox, lines: &str) {
    sandbox.write(ANNOTATIONS, sandbox.read(ANNOTATIONS) + lines);
}

fn add_annotations(sandbox: &Sandbox, path: &str, manifests: &str) {
    sandbox.write(path, format!("annotations:\n  {PREFIX}manifests.v1: {manifests}\n"));
}

fn add_large_crds(sandbox: &Sandbox) {
    for plural in ["larges", "others"] {
        sandbox.write(&format!("image/manifests/{plural}.yaml"), repetitive_crd(plural, 400, 14));
    }
}

/// Each with the finding for stock OLM. It is an error exactly where that fails or loses a file.
const CASES: [(Damage, &str); 18] = [
    (|sandbox| annotate(sandbox, "  a: b\n  a: b\n"), "error stock-annotation"),
    (|sandbox| annotate(sandbox, "  a: [b]\n"), "error stock-annotation"),
    (|sandbox| annotate(sandbox, "annotations:\n  a: b\n"), "error stock-annotation"),
    (|sandbox| edit(sandbox, ANNOTATIONS, " manifests/", ""), "error stock-annotation"),
    (|sandbox| _ = sandbox.mkdir("image/manifests/crds"), "error empty-subdirectory"),
    (|sandbox| sandbox.link(EXTRA, "../tests/account.yaml"), "error link-leaves-manifests"),
    (|sandbox| sandbox.link(EXTRA, sandbox.path(SERVICE)), "error link-leaves-manifests"),
    (
        |sandbox| _ = sandbox.write("image/tests/annotations.yaml", "a: b"),
        "error second-annotations",
    ),
    (
        |sandbox| add_annotations(sandbox, "image/tests/annotations.yaml", "gone/"),
        "error second-annotations",
    ),
    (
        |sandbox| add_annotations(sandbox, "image/a/annotations.yaml", "gone/"),
        "warning second-annotations",
    ),
    (
        |sandbox| add_annotations(sandbox, "image/tests/annotations.yaml", "manifests/"),
        "warning second-annotations",
    ),
    (
        |sandbox| _ = sandbox.write("image/metadata/old/annotations.yaml", "a: b"),
        "warning second-annotations",
    ),
    (|sandbox| _ = sandbox.write("image/manifests/annotations.yaml", ACCOUNT), "error not-stored"),
    (
        |sandbox| add_annotations(sandbox, "image/manifests/annotations.yaml", "a/"),
        "warning not-stored",
    ),
    (|sandbox| _ = sandbox.write("image/manifests/a:b.yaml", ACCOUNT), "warning renamed-key"),
    (
        |sandbox| _ = sandbox.write(&format!("image/manifests/{:0250}.yaml", 0), ACCOUNT),
        "error renamed-key",
    ),
    (
        |sandbox| _ = sandbox.write(&SERVICE.replace("r-metrics", "r+metrics"), ACCOUNT),
        "error renamed-key",
    ),
    (add_large_crds, "error too-large-for-stock-olm"),
];

fn damaged(damage: Damage) -> Sandbox {
    let sandbox = Sandbox::with_bundle();
    annotate(&sandbox, "  com.redhat.openshift.versions: v4.12\n");
    sandbox.write("image/tests/account.yaml", ACCOUNT);
    sandbox.link("image/manifests/beside.yaml", "snapshot-operator-metrics_v1_service.yaml");
    sandbox.mkdir("image/docs/annotations.yaml");
    damage(&sandbox);
    sandbox
}

#[test]
fn what_only_the_go_tools_refuse_is_an_error_unless_cpb_unpacks() {
    for (damage, label) in CASES {
        let sandbox = damaged(damage);
        check(&sandbox, &[label]);
        check_with(&sandbox, "image --unpacker stock", &[label]);
        check_with(&sandbox, "image --unpacker cpb", &[&label.replace("error", "warning")]);
    }
}

#[test]
#[ignore = "needs CPB_PEER"]
fn the_peer_stores_every_manifest_exactly_where_there_is_no_error() {
    for (number, (damage, label)) in CASES.into_iter().enumerate() {
        let is_stored = is_stored_by_go_tools(&damaged(damage));
        assert_eq!(is_stored, label.starts_with("warning"), "case {number}, {label}");
    }
}

fn is_stored_by_go_tools(sandbox: &Sandbox) -> bool {
    let peer = PathBuf::from(env::var_os("CPB_PEER").expect("CPB_PEER names the Go tools' folder"));
    let with_program = |name: &str| {
        let jail = Jail::new(sandbox).copy_of(peer.join(name), &format!("/util/{name}"));
        jail.volume("bundle", "/bundle").with("--dev /dev")
    };
    let mut pull = with_program("cpb");
    for name in sandbox.list("image") {
        pull = pull.read_only(format!("image/{name}"), &format!("/{name}"));
    }
    if pull.run("/util/cpb /bundle").code != Some(0) {
        return false;
    }
    let configmap = ConfigMap::create();
    let line = format!("/util/opm alpha bundle extract -m /bundle/ {} -z", configmap.flags());
    let extracted = with_program("opm").service_account(&configmap.grant_as_olm()).run(&line);
    let mut manifests = sandbox.list("image/manifests");
    manifests.retain(|name| name != "annotations.yaml");
    extracted.code == Some(0) && configmap.files().len() == manifests.len()
}
