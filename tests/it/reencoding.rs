//! Re-encoding never changes an object. The judge is Kubernetes' own decoder, in kubectl.
//!
//! So a file is left alone if it has a tag, a merge key or a duplicate key, on which decoders
//! differ; text after the end of a document; an empty first document; a last line of a multiple of
//! 4,096 bytes with no line feed, which Kubernetes drops; UTF-16 or a byte-order mark inside a
//! document; or JSON with a fraction or several objects, which has a decoder of its own.

use std::path::Path;

use serde_json::Value;

use crate::support::cluster::kubectl;
use crate::support::documents::Generator;
use crate::support::{Run, Sandbox, corpus, files_in};

/// Every object in the manifests of a bundle, in the order of the files' names.
pub fn objects(bundle: &Path) -> Vec<Value> {
    let decoded = kubectl("label --local --overwrite x=y -o json -f")
        .arg(bundle.join("manifests"))
        .run()
        .succeeds();
    serde_json::Deserializer::from_str(&decoded.stdout).into_iter().map(Result::unwrap).collect()
}

/// Re-encodes all of a bundle, compares the objects, and returns how many files changed.
fn reencode_and_compare(sandbox: &Sandbox, bundle: &Path) -> usize {
    sandbox.command("cpb fit --all --datalimit 999999999").arg(bundle).arg("out").run().succeeds();
    let (before, after) = (objects(bundle), objects(&sandbox.path("out")));
    assert!(!before.is_empty());
    assert_eq!(before.len(), after.len());
    for (before, after) in before.iter().zip(&after) {
        assert_eq!(before, after);
    }
    let fitted = files_in(&sandbox.path("out"));
    files_in(bundle).into_iter().filter(|(name, bytes)| fitted[name] != *bytes).count()
}

#[test]
fn generated_documents_decode_the_same() {
    let sandbox = Sandbox::with_bundle();
    for seed in 0..1000 {
        sandbox.write(&format!("image/manifests/{seed}.yaml"), Generator::new(seed).manifest());
    }
    let changed = reencode_and_compare(&sandbox, &sandbox.path("image"));
    assert!(changed > 800, "only {changed} files were re-encoded, so the comparison says little");
}

#[test]
fn a_document_that_repeats_past_the_alias_budget_still_decodes() {
    let sandbox = Sandbox::with_bundle();
    let row = format!("- [{}]\n", (0..1000).map(|number| format!("{number},")).collect::<String>());
    for rows in [300, 700] {
        let header = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\nrows:\n";
        sandbox
            .write(&format!("image/manifests/{rows}.yaml"), header.to_owned() + &row.repeat(rows));
    }
    reencode_and_compare(&sandbox, &sandbox.path("image"));
    assert!(sandbox.read("out/manifests/700.yaml").matches('*').count() > 500);
}

#[test]
fn a_file_that_olm_cannot_decode_is_not_made_decodable() {
    let sandbox = Sandbox::with_bundle();
    let body = format!("kind: Sample\n# {}\n", crate::support::noise(1, 600));
    let starts = [
        "# licence\n---\n",
        "\n---\n",
        "--- !!map\n",
        "a: \"\\/\"\n",
        "a: [b?c]\n",
        "a: |\n  \tb\n",
        "a: \x01\n",
    ];
    for (index, start) in starts.iter().enumerate() {
        sandbox.write(&format!("image/manifests/{index}.yaml"), format!("{start}{body}"));
    }
    sandbox.write("image/manifests/control.yaml", &body);
    sandbox.run("cpb fit --all image out").succeeds();
    for (index, start) in starts.iter().enumerate() {
        assert_eq!(sandbox.read(&format!("out/manifests/{index}.yaml")), format!("{start}{body}"));
    }
    assert_eq!(sandbox.read("out/manifests/control.yaml"), "---\n{kind: Sample}\n");
}

#[test]
#[ignore = "needs CPB_CORPUS"]
fn every_manifest_of_the_corpus_decodes_the_same() {
    for (name, _) in ["stored", "too large"].into_iter().flat_map(crate::corpus::recorded) {
        assert!(reencode_and_compare(&Sandbox::new(), &corpus().join(&name)) > 0, "{name}");
    }
}
