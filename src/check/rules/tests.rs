//! What the rules' unit tests share. A case is a valid object or bundle, with one change to it.

use std::fs;

use serde_json::json;

use crate::base::yaml;
use crate::check::judge::Judge;
use crate::check::{Checker, Finding, Input, Options};
use crate::image::source::{Content, Opened};
use crate::olm::bundle::PREFIX;
use crate::olm::field::Field;
use crate::olm::target::{KubeVersion, Olm, OpenShiftVersion, Release, Target, Targets};

pub const STOCK: Target = Target::DEFAULT;
pub const V1: Target = Target { olm: Olm::V1, ..STOCK };

pub fn kubernetes(minor: u32) -> Target {
    Target { release: Some(Release::Kubernetes(KubeVersion(minor))), ..STOCK }
}

pub fn openshift(minor: u32) -> Target {
    Target { release: Some(Release::OpenShift(OpenShiftVersion::Four(minor))), ..STOCK }
}

pub const CSV: &str = "
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: a.v1}
spec:
  version: 1.0.0
  displayName: A
  installModes: [{type: AllNamespaces, supported: true}]
  install:
    strategy: deployment
    spec:
      deployments:
        - name: a
          spec:
            selector: {matchLabels: {app: a}}
            template:
              metadata: {labels: {app: a}}
              spec: {containers: [{name: a, image: a}]}
";

pub const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cats.a.io}
spec:
  group: a.io
  scope: Cluster
  names: {kind: Cat, plural: cats}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
";

/// `base` after `edits`, which are `PATH = YAML` separated by `; `. A path's steps have `/` between
/// them, and `@` stands for the first Deployment of a ClusterServiceVersion.
pub fn edited(base: &str, edits: &str) -> String {
    let parse = |text: &str| json!(yaml::parse(text.as_bytes()).unwrap().root());
    let mut object = parse(base);
    for edit in edits.replace('@', "spec/install/spec/deployments/0").split_terminator("; ") {
        let (path, value) = edit.split_once(" = ").unwrap();
        let field = path.split('/').fold(&mut object, |parent, step| match step.parse::<usize>() {
            Ok(index) => &mut parent[index],
            Err(_) => &mut parent[step],
        });
        *field = parse(value);
    }
    object.to_string()
}

/// Each case has its edits, and `CODE FIELD` for each finding. There, `@` is as above, and
/// `$` is the root of a CRD's schema.
#[track_caller]
pub fn assert_object(base: &str, cases: &[(&str, &[&str])]) {
    assert_object_on(STOCK, base, cases);
}

#[track_caller]
pub fn assert_object_on(target: Target, base: &str, cases: &[(&str, &[&str])]) {
    let (options, judge) = (Options::offline(target), Judge::new(&target, target.olm, None));
    for (edits, expected) in [("", &[][..])].iter().chain(cases) {
        let document = yaml::parse(edited(base, edits).as_bytes()).unwrap();
        let checked = super::object::check(&Field::root(document.root()), Targets::ALL, &options);
        let findings = checked.unwrap().findings.into_iter();
        let findings: Vec<_> = findings.filter_map(|finding| judge.grade(finding)).collect();
        let line = |finding: &Finding| {
            let field = finding.facts.field.as_deref().unwrap_or_default();
            let field = field.replace("spec.install.spec.deployments[0]", "@");
            let field = field.replace("spec.versions[0].schema.openAPIV3Schema", "$");
            format!("{} {field}", finding.code.name)
        };
        assert_eq!(findings.iter().map(line).collect::<Vec<_>>(), *expected, "{edits}");
    }
}

pub fn annotations(channels: &str, more: &str) -> String {
    format!("annotations:\n  {PREFIX}package.v1: a\n  {PREFIX}channels.v1: '{channels}'\n{more}")
}

/// Checks sibling bundles, each a valid one with these files added or replaced. A name with no
/// directory is a manifest's. Gives `SEVERITY CODE FILE` for each finding.
pub fn check_bundles(target: Target, bundles: &[&[(&str, &str)]]) -> Vec<String> {
    let top = tempfile::tempdir().unwrap();
    let annotations = annotations("stable", "");
    let valid = [("metadata/annotations.yaml", &*annotations), ("csv.yaml", CSV)];
    let mut inputs = bundles.iter().enumerate().map(|(index, files)| {
        let root = top.path().join(index.to_string());
        for (name, content) in valid.iter().chain(*files) {
            let path = root.join(if name.contains('/') { "" } else { "manifests" }).join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        let (name, source) = (root.display().to_string(), Opened::new(Content::Directory(root)));
        Input { name, source, is_catalog: false, is_named: false }
    });
    let line = |finding: &Finding| {
        let file = finding.file.as_deref().unwrap_or_default().rsplit('/').next().unwrap();
        format!("{} {} {file}", finding.severity.name(), finding.code.name)
    };
    let report = Checker::new(Options::offline(target)).several(&mut inputs).unwrap();
    report.findings.iter().map(line).collect()
}

#[track_caller]
pub fn assert_bundle(files: &[(&str, &str)], expected: &[&str]) {
    assert_eq!(check_bundles(STOCK, &[files]), expected);
}
