//! What `extract` stores, and what `--dry-run` prints.

use serde_json::{Value, json};

use crate::support::cluster::{ConfigMap, decoded, kubectl, kubectl_with_input};
use crate::support::{PREFIX, Run, Sandbox, files_in, noise, saved_forms};

fn dry_run(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.run(&format!("cpb extract --dry-run -m image -o json {flags}")).succeeds().json()
}

#[test]
fn replaces_data_and_annotations_and_keeps_the_rest() {
    let (sandbox, configmap) = (Sandbox::with_bundle(), ConfigMap::create());
    let stale = concat!(
        r#"{"data":{"old":"x"},"#,
        r#""metadata":{"annotations":{"old":"x"},"finalizers":["example.com/x"]}}"#
    );
    kubectl(&format!("patch configmap -n {} {} -p {stale}", configmap.namespace, configmap.name))
        .run()
        .succeeds();
    let before = configmap.get();

    let extract =
        || configmap.extract(&sandbox, "-m image -z").env("CONTAINER_IMAGE", "example/b:1").run();
    extract().succeeds().logs("Stored 3 keys");
    let after = configmap.get();
    assert_eq!(decoded(&after), files_in(&sandbox.path("image/manifests")));
    assert_eq!(
        after["metadata"]["annotations"],
        json!({
            "olm.contentEncoding": "gzip+base64",
            "olm.sourceImage": "example/b:1",
            format!("{PREFIX}channel.default.v1"): "stable",
            format!("{PREFIX}channels.v1"): "stable,fast",
            format!("{PREFIX}manifests.v1"): "manifests/",
            format!("{PREFIX}mediatype.v1"): "registry+v1",
            format!("{PREFIX}metadata.v1"): "metadata/",
            format!("{PREFIX}package.v1"): "snapshot-operator",
        })
    );
    for kept in ["labels", "ownerReferences", "finalizers", "uid"] {
        assert_eq!(after["metadata"][kept], before["metadata"][kept]);
    }
    extract().succeeds();
    assert_eq!(configmap.get(), after, "a second run changes nothing");
}

#[test]
fn without_gzip_text_goes_to_data_and_other_bytes_to_binary_data() {
    let (sandbox, configmap) = (Sandbox::with_bundle(), ConfigMap::create());
    sandbox.write("image/manifests/latin1.yaml", b"name: caf\xE9\r\n");
    sandbox.write("image/manifests/empty.yaml", "");
    sandbox.write("image/metadata/dependencies.yaml", "dependencies: []\n");
    configmap
        .extract(&sandbox, "-m image/ --gzip=false --debug")
        .run()
        .succeeds()
        .logs("latin1.yaml is not UTF-8");

    let stored = configmap.get();
    let mut expected = files_in(&sandbox.path("image/manifests"));
    expected.insert("dependencies.yaml".into(), b"dependencies: []\n".into());
    assert_eq!(decoded(&stored), expected);
    assert_eq!(
        stored["binaryData"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["latin1.yaml"]
    );
    assert_eq!(stored["metadata"]["annotations"].as_object().unwrap().len(), 6);
}

#[test]
fn every_file_name_gets_a_key_that_the_server_accepts() {
    let (sandbox, configmap) = (Sandbox::with_bundle(), ConfigMap::create());
    let long = format!("{}.yaml", "x".repeat(250));
    for name in ["a+b.yaml", "a:b.yaml", "a-b.yaml", "..data", "é\n.yaml", &long] {
        sandbox.write(&format!("image/manifests/{name}"), name);
    }
    sandbox.command_in("image", "cpb ../out").run().succeeds();
    let stored = configmap.extract(&sandbox, "-m out -z").run().succeeds();
    stored
        .logs("a+b.yaml is stored under the key a-b-2.yaml")
        .logs(r"é\n.yaml is stored under the key --.yaml");

    let files = configmap.files();
    assert_eq!(files.len(), 9);
    assert_eq!(
        [&files["a-b.yaml"], &files["a-b-2.yaml"], &files["a-b-3.yaml"]],
        [b"a-b.yaml", b"a+b.yaml", b"a:b.yaml"]
    );
}

#[test]
fn annotations_read_the_same_however_they_were_saved() {
    let sandbox = Sandbox::with_bundle();
    let keys =
        ["package.v1", "channels.v1", "channel.default.v1"].map(|key| format!("{PREFIX}{key}"));
    let [package, channels, default] = &keys;
    // A default channel that is not among the channels is legal.
    let text = format!(
        "annotations:\n  {package}: démo # ours\n  {channels}: 4.10\n  {default}: yes\n  x: \
         1\n  x: 2\n"
    );
    let as_json = format!(
        "{{\n\t\"annotations\": {{\"{package}\": \"d\\u00e9mo\", \"{channels}\": 4.10, \
         \"{default}\": \"yes\"}}\n}}\n"
    );
    for (form, bytes) in saved_forms(&text).into_iter().chain(saved_forms(&as_json)) {
        sandbox.write("image/metadata/annotations.yaml", bytes);
        let annotations = &dry_run(&sandbox, "")["metadata"]["annotations"];
        assert_eq!(keys.each_ref().map(|key| &annotations[key]), ["démo", "4.10", "yes"], "{form}");
        assert_eq!(annotations[format!("{PREFIX}mediatype.v1")], "", "{form}");
    }
}

#[test]
fn too_large_gives_the_numbers_and_writes_no_data() {
    let (sandbox, configmap) = (Sandbox::with_bundle(), ConfigMap::create());
    sandbox.remove("image/manifests");
    for (name, bytes) in [("a", 600_000), ("b", 600_001), ("z", 62_000)] {
        sandbox.write(&format!("image/manifests/{name}.yaml"), noise(bytes as u64, bytes));
    }
    let numbers = [
        "1262001 bytes",
        "213425 over the limit of 1048576",
        "are b.yaml (600001), a.yaml (600000)",
    ];
    configmap.extract(&sandbox, "-m image").run().fails(5, &numbers).logs("Fix: shrink");
    assert!(configmap.files().is_empty());
    sandbox.run("cpb extract --dry-run -m image").fails(5, &numbers).prints("213425 bytes over");
    assert_eq!(sandbox.run("cpb extract --dry-run -m image -o yaml").fails(5, &numbers).stdout, "");

    let raised = configmap.extract(&sandbox, "-m image --datalimit 2000000").run();
    raised.fails(5, &["422", "Too long", "the server's limit is the one that applies"]);
}

#[test]
fn a_bundle_that_needs_gzip_says_so() {
    let (sandbox, configmap) = (Sandbox::with_bundle(), ConfigMap::create());
    sandbox.write("image/manifests/crd.yaml", "description: text\n".repeat(46_000));
    sandbox.write("image/manifests/rest.yaml", noise(1, 470_000));
    configmap
        .extract(&sandbox, "-m image")
        .run()
        .fails(5, &["crd.yaml (828000)", "pass -z", "would fit"]);
    configmap.extract(&sandbox, "-m image -z").run().succeeds();
}

#[test]
fn our_count_is_the_servers_to_the_byte() {
    let (sandbox, configmap) = (Sandbox::with_bundle(), ConfigMap::create());
    sandbox.remove("image/manifests");
    sandbox.write("image/manifests/a.yaml", "x".repeat(1 << 20));
    configmap.extract(&sandbox, "-m image").run().succeeds();
    sandbox.write("image/manifests/b.yaml", "x");
    configmap.extract(&sandbox, "-m image").run().fails(5, &[" 1 over"]);
    configmap.extract(&sandbox, "-m image -l 1048577").run().fails(5, &["422"]);
}

#[test]
fn dry_run_prints_keys_sizes_and_headroom() {
    let sandbox = Sandbox::with_bundle();
    sandbox.remove("image/manifests");
    sandbox.write("image/manifests/a.yaml", "x".repeat(100));
    sandbox.write("image/manifests/b.yaml", "x".repeat(1400));
    assert_eq!(
        sandbox.run("cpb extract --dry-run -m image -l 2000").succeeds().stdout,
        "        RAW      STORED  KEY
       1400        1400  b.yaml
        100         100  a.yaml
       1500        1500  total of 2 keys

Limit 2000 bytes, headroom 500 bytes (25%)
"
    );
}

#[test]
fn kubectl_reads_the_yaml_and_the_json_as_one_configmap() {
    let sandbox = Sandbox::with_bundle();
    let texts = [
        "yes",
        "1e3",
        "",
        " lead\n",
        "a\n\n",
        "a\n  \n",
        "a\r\nb\r\n",
        "---\n\ta\n",
        "\u{85}\u{202e}\x1b\u{feff}𝄞",
    ];
    for (index, text) in texts.iter().enumerate() {
        sandbox.write(&format!("image/manifests/{index}"), text);
    }
    for flags in ["-c name -n space", "-z"] {
        let expected = dry_run(&sandbox, flags);
        assert_eq!(decoded(&expected), files_in(&sandbox.path("image/manifests")));
        let yaml = sandbox
            .run(&format!("cpb extract --dry-run -m image -o yaml {flags}"))
            .succeeds()
            .stdout;
        let mut read = kubectl_with_input("label --local -f - x=y -o json", yaml).succeeds().json();
        read["metadata"].as_object_mut().unwrap().remove("labels");
        assert_eq!(read, expected);
    }
}
