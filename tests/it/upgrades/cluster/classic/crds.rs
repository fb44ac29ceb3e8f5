//! The cluster's CRDs and custom resources.

use serde_json::{Value, json};

use super::admin::{crd_with, publish_dropping, publish_with_crd, stable};
use crate::doctor::olm::api::merged;
use crate::doctor::olm::classic::Classic;
use crate::doctor::state::with;
use crate::upgrades::cluster::trial::Trial;
use crate::upgrades::cluster::{Case, Upgrader};

pub const CASES: &[Case<Classic>] = &[
    ("stored", |trial| {
        publish_dropping(trial);
        trial.start_with(&[trial]);
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "would fail", &[2], &["upgrade-drops-version"]);
        trial.fails_with(trial, "risk of data loss");
    }),
    ("migrated", |trial| {
        publish_dropping(trial);
        trial.start_with(&[trial]);
        let (crds, name) = ("customresourcedefinitions", trial.crd_name());
        trial.patch(crds, &name, json!({"spec": crd_with(trial, &["v2", "v1"])["spec"]}));
        trial.patch(crds, &format!("{name}/status"), json!({"status": {"storedVersions": ["v2"]}}));
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "behind", &[2], &[]);
        trial.comes_true(trial);
    }),
    ("shared", |trial| {
        publish_with_crd(trial, 1, crd_with(trial, &["v1"]));
        let unserved = with(crd_with(trial, &["v1", "v2"]), "spec.versions.0.served", false);
        publish_with_crd(trial, 2, unserved);
        trial.start_with(&[trial]);
        let other = &trial.elsewhere("other");
        Classic::serve(other, "hub", &trial.render(&[stable(trial, &[1])]));
        trial.follow(&[other], 1);
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "would fail", &[2], &["shared-crd"]);
        trial.says("stops the operator shared-other/shared.v1.0.0");
        let (csvs, name) = ("clusterserviceversions", other.csv_name(1));
        other.await_value(csvs, &name, "/status/reason", "RequirementsNotMet");
        trial.note(trial, "has unmet requirements in the other namespace".to_owned());
    }),
    ("types", |trial| {
        let schema = json!({"properties": {"size": {"type": "string"}}});
        is_refused(trial, schema, ["is not of the type string", "must be of type string"]);
    }),
    ("required", |trial| {
        let schema = json!({"required": ["shape"], "properties": {"shape": {"type": "string"}}});
        is_refused(trial, schema, ["lacks the required field shape", "Required value"]);
    }),
    ("enum", |trial| {
        let schema = json!({"properties": {"colour": {"type": "string", "enum": ["blue"]}}});
        is_refused(trial, schema, ["is none of", "Unsupported value"]);
    }),
    ("bounds", |trial| {
        let size = json!({"type": "integer", "maximum": 5, "exclusiveMaximum": true});
        is_refused(trial, json!({"properties": {"size": size}}), ["maximum", "less than 5"]);
    }),
    ("pattern", |trial| {
        let schema = json!({"properties": {"colour": {"type": "string", "pattern": "^[A-Z]"}}});
        is_refused(trial, schema, ["does not match", "should match"]);
    }),
    ("format", |trial| {
        let schema = json!({"properties": {"bytes": {"type": "integer", "format": "int32"}}});
        is_refused(trial, schema, ["is too large for an int32", "with format int32"]);
    }),
    ("fitting", |trial| {
        let properties = json!({
            "size": {"type": "number", "minimum": 5, "maximum": 5},
            "colour": {"type": "string", "enum": ["red"], "pattern": "e", "maxLength": 3},
            "shape": {"type": "string", "minLength": 1},
        });
        tighten(trial, json!({"required": ["size"], "properties": properties}));
        trial.expects(trial, "behind", &[2], &[]);
        trial.comes_true(trial);
    }),
];

/// Tries a version that lays this over the schema for the `spec` of an existing resource.
fn tighten(trial: &Trial<Classic>, schema: Value) {
    let crd = |spec| trial.crd(json!({"properties": {"spec": with(spec, "type", "object")}}));
    let (number, text) = (json!({"type": "integer"}), json!({"type": "string"}));
    let old = json!({"properties": {"size": number, "bytes": number, "colour": text}});
    publish_with_crd(trial, 1, crd(old.clone()));
    publish_with_crd(trial, 2, crd(merged(old, schema)));
    trial.start_with(&[trial]);
    let spec = json!({"size": 5, "bytes": 1u64 << 32, "colour": "red"});
    trial.create_widget("existing", json!({"spec": spec}));
    trial.try_out(&[stable(trial, &[1, 2])]);
}

#[track_caller]
fn is_refused(trial: &Trial<Classic>, schema: Value, [ours, theirs]: [&str; 2]) {
    tighten(trial, schema);
    trial.expects(trial, "would fail", &[2], &["upgrade-refuses-resources"]);
    trial.says(ours);
    trial.fails_with(trial, theirs);
}
