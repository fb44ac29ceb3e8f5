//! A manifest is valid exactly when Kubernetes' decoder, in kubectl, says so, and has its values.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::reencoding::objects;
use crate::support::cluster::{decoded, kubectl};
use crate::support::scrambled::{self, HEAD};
use crate::support::{Run, Sandbox, noise};

/// The objects that kubectl reads from the manifests of a bundle, by name.
fn objects_by_name(sandbox: &Sandbox, bundle: &str) -> BTreeMap<String, Value> {
    let mut command = kubectl("label --local --overwrite x=y -o json -f");
    let printed = command.arg(sandbox.path(bundle).join("manifests")).run().stdout;
    let objects =
        serde_json::Deserializer::from_str(&printed).into_iter::<Value>().map(Result::unwrap);
    objects
        .filter_map(|object| Some((object["metadata"]["name"].as_str()?.to_owned(), object)))
        .collect()
}

/// The names of the files for which `check` has this finding.
fn files_with(sandbox: &Sandbox, code: &str) -> BTreeSet<String> {
    let report = sandbox.run("cpb check image -o json").json();
    let findings = report["findings"].as_array().unwrap().iter();
    let paths = findings
        .filter(|finding| finding["code"] == code)
        .map(|finding| finding["file"].as_str().unwrap());
    paths
        .map(|path| path.rsplit('/').next().unwrap().trim_end_matches(".yaml").to_owned())
        .collect()
}

/// Compares the verdict on each body, and the object that re-encoding makes of it.
/// Returns how many are valid, and how many of those were re-encoded.
fn compare_with_kubectl(bodies: &[String]) -> (usize, usize) {
    let sandbox = Sandbox::with_bundle();
    let name = |index| format!("case{index}");
    for (index, body) in bodies.iter().enumerate() {
        // The comment is what re-encoding gains.
        let head = HEAD.replace("name: m", &format!("name: {}", name(index)));
        let text = format!("# {}\n{head}{body}", noise(1, 300));
        sandbox.write(&format!("image/manifests/{}.yaml", name(index)), text);
    }
    let (read, refused) =
        (objects_by_name(&sandbox, "image"), files_with(&sandbox, "invalid-yaml"));
    sandbox.run("cpb fit --all --datalimit 999999999 image out").succeeds();
    let reread = objects_by_name(&sandbox, "out");
    let mut reencoded = 0;
    for (name, body) in (0..).map(name).zip(bodies) {
        assert_eq!(!refused.contains(&name), read.contains_key(&name), "is it valid? {body:?}");
        assert_eq!(reread.get(&name), read.get(&name), "{body:?}");
        reencoded +=
            usize::from(sandbox.read(&format!("out/manifests/{name}.yaml")).starts_with("---"));
    }
    (bodies.len() - refused.len(), reencoded)
}

#[test]
fn where_yaml_1_2_differs_kubernetes_decides() {
    let key = |length| format!("{}: a\n", "é".repeat(length));
    let refused = [
        "a: b\n\t\nc: d\n",
        "a: b\n\t# note\n",
        "a: [http://x?y=1]\n",
        "a: [::1]\n",
        "a: &v1.2 b\n",
        "a: b\u{2028}c\n",
        "a: &l [{b: c}]\nd: {<<: *l}\n",
        "a: \"\\/\"\n",
        "a: !!int b\n",
        "~: a\n",
        &key(1025),
    ];
    assert_eq!(compare_with_kubectl(&refused.map(String::from)), (0, 0));
    let taken = [
        "a: \"x\"# c\n",
        "a: [-f, -]\n",
        "a:\n|\n b\n",
        "a: 'b\nc'\n",
        "a: [b,\nc]\n",
        "1e6: .5_0\n",
        &key(1024),
    ];
    assert_eq!(compare_with_kubectl(&taken.map(String::from)), (7, 7));
}

#[test]
fn scrambled_yaml_gets_the_verdict_and_the_values_of_kubectl() {
    let body = |seed| scrambled::body(&mut fastrand::Rng::with_seed(seed));
    // `check` lists no more than 200 findings of one code.
    for bodies in (0..2000).map(body).collect::<Vec<_>>().chunks(200) {
        let (valid, reencoded) = compare_with_kubectl(bodies);
        assert!(
            (50..150).contains(&valid) && reencoded > 30,
            "{valid} valid, {reencoded} re-encoded"
        );
    }
}

#[test]
fn a_last_line_that_kubernetes_drops_is_not_brought_back() {
    let line = |bytes: usize| format!("last: {}", "x".repeat(bytes - 6));
    // Go's reader leaves a carriage return at the end of its buffer for the next round.
    let shifted = |bytes: usize| format!("{}\r  {}", line(4095), "x".repeat(bytes - 4098));
    for (last, is_lost) in [
        (line(4096), true),
        (line(8192), true),
        (line(12288), true),
        (shifted(8191), true),
        (shifted(8192), false),
        (line(4095), false),
        (line(4097), false),
        (line(4096) + "\n", false),
    ] {
        let sandbox = Sandbox::with_bundle();
        let text = format!("# {}\n{HEAD}{last}", noise(1, 3000));
        sandbox.write("image/manifests/z.yaml", &text);
        let before = objects(&sandbox.path("image"));
        assert_eq!(before.last().unwrap()["last"].is_null(), is_lost);

        assert_eq!(files_with(&sandbox, "lost-last-line").contains("z"), is_lost);

        sandbox.run("cpb fit --all image out").succeeds();
        assert_eq!(sandbox.read("out/manifests/z.yaml") == text, is_lost);
        assert_eq!(objects(&sandbox.path("out")), before);

        let extract = sandbox.run("cpb extract --dry-run -z -m image -o json -l 4000");
        if is_lost {
            extract.fails(5, &["z.yaml", "Kubernetes drops its last line"]);
        } else {
            assert!(decoded(&extract.succeeds().json())["z.yaml"].starts_with(b"---"));
        }
    }
}
