//! The offline rules for single objects, each compared with the real API server's dry run.

use super::{CRD, EXTRA, SERVICE, check, edit};
use crate::support::cluster::{kubectl, unique_name};
use crate::support::{Run, Sandbox};

/// `expected` is a code and a field, or nothing for a valid object.
#[track_caller]
fn assert_judged_as_by_server(sandbox: &Sandbox, file: &str, expected: &str) {
    let mut dry_run = kubectl("create --dry-run=server --validate=false -f");
    let answer = dry_run.arg(sandbox.path(file)).run();
    assert_eq!(answer.code == Some(0), expected.is_empty(), "{expected}: {}", answer.stderr);
    let Some((code, field)) = expected.split_once(' ') else {
        return drop(check(sandbox, &[]));
    };
    let finding = &check(sandbox, &[&format!("error {code}")])["findings"][0];
    assert!(finding["field"].as_str().unwrap().ends_with(field), "{finding:#}");
    assert!(finding["file"] == file && finding["line"].is_u64(), "{finding:#}");
}

#[test]
fn services() {
    let long = format!("name: {}", "a".repeat(64));
    let large = format!("metadata:\n  annotations: {{a: {}}}", "x".repeat(256 << 10));
    let port = "    - name: metrics\n";
    for (from, to, expected) in [
        ("name: snapshot-operator-metrics", &*long, "invalid-name metadata.name"),
        ("name: snapshot-operator-metrics", "", "missing-field metadata.name"),
        ("name: snapshot-operator-metrics", "generateName: metrics-", ""),
        ("  labels:", "  labels:\n    version: 1.0+a", "invalid-label labels[version]"),
        ("  labels:", "  labels:\n    a/b/c: d", "invalid-label labels[a/b/c]"),
        ("  labels:", "  labels:\n    a.b/C_d: ''", ""),
        ("metadata:", "metadata:\n  annotations: {a b: c}", "invalid-name annotations[a b]"),
        ("metadata:", &large, "annotations-too-large metadata.annotations"),
        ("metadata:", "metadata:\n  creationTimestamp: 'null'", "wrong-type creationTimestamp"),
        ("metadata:", "metadata:\n  creationTimestamp: 2024-01-02T03:04:05Z", ""),
        ("  ports:", "  others:", "missing-field spec.ports"),
        ("  ports:", "  clusterIP: None\n  others:", ""),
        ("port: 8443", "port: '8443'", "wrong-type ports[0].port"),
        ("port: 8443", "port: 8443.0", ""),
        ("port: 8443", "port: 84430", "invalid-value ports[0].port"),
        ("port: 8443", "port: 1\n      protocol: tcp", "invalid-value protocol"),
        ("targetPort: metrics", "targetPort: '8443'", "invalid-name targetPort"),
        (port, "    - port: 1\n    - name: metrics\n", "missing-field ports[0].name"),
        (port, "    - {name: a, port: 8443}\n    - name: metrics\n", "duplicate-entry ports[1]"),
    ] {
        let sandbox = Sandbox::with_bundle();
        edit(&sandbox, SERVICE, from, to);
        assert_judged_as_by_server(&sandbox, SERVICE, expected);
    }
}

#[test]
fn other_built_in_kinds() {
    const RBAC: &str = "rbac.authorization.k8s.io/v1";
    let binding =
        |subject| format!("roleRef: {{kind: ClusterRole, name: view}}\nsubjects: [{subject}]");
    let large = format!("data: {{a: {}}}", "x".repeat((1 << 20) + 1));
    for (api_version, kind, body, expected) in [
        ("v1", "ConfigMap", "data: {port: 8080}", "wrong-type data[port]"),
        ("v1", "ConfigMap", "data: {a/b: c}", "invalid-name data[a/b]"),
        ("v1", "ConfigMap", &large, "object-too-large data"),
        ("v1", "Secret", "data: {a: not base64}", "wrong-type data[a]"),
        ("v1", "Secret", "type: kubernetes.io/tls\ndata: {tls.crt: ''}", "missing-field [tls.key]"),
        ("v1", "Secret", "type: kubernetes.io/tls\nstringData: {tls.crt: '', tls.key: ''}", ""),
        (RBAC, "Role", "rules: [{resources: [a], verbs: [get]}]", "missing-field apiGroups"),
        (RBAC, "Role", "rules: [{apiGroups: [''], resources: [a]}]", "missing-field verbs"),
        (
            RBAC,
            "Role",
            "rules: [{nonResourceURLs: [/a], verbs: [get]}]",
            "invalid-value nonResourceURLs",
        ),
        (RBAC, "ClusterRole", "rules: [{nonResourceURLs: [/a], verbs: [get]}]", ""),
        (RBAC, "RoleBinding", &binding("{kind: ServiceAccount, name: a}"), ""),
        (
            RBAC,
            "ClusterRoleBinding",
            &binding("{kind: ServiceAccount, name: a}"),
            "missing-field namespace",
        ),
        (RBAC, "ClusterRoleBinding", &binding("{kind: user, name: a}"), "invalid-value kind"),
        (
            "policy/v1",
            "PodDisruptionBudget",
            "spec: {minAvailable: 1, maxUnavailable: 1}",
            "invalid-value maxUnavailable",
        ),
        ("scheduling.k8s.io/v1", "PriorityClass", "value: 2000000000", "invalid-value value"),
        ("networking.k8s.io/v1", "NetworkPolicy", "spec: {ingress: {}}", "wrong-type ingress"),
    ] {
        let sandbox = Sandbox::with_bundle();
        let name = unique_name("a");
        let text = format!(
            "apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}}}\n{body}\n"
        );
        sandbox.write(EXTRA, text);
        // The largest also needs gzip.
        edit(
            &sandbox,
            super::ANNOTATIONS,
            "annotations:\n",
            "annotations:\n  com.redhat.openshift.versions: v4.12\n",
        );
        assert_judged_as_by_server(&sandbox, EXTRA, expected);
    }
}

#[test]
fn custom_resource_definitions() {
    for (from, to, expected) in [
        ("name: snapshotschedules.", "name: schedules.", "invalid-name metadata.name"),
        ("scope: Namespaced", "scope: namespaced", "invalid-value spec.scope"),
        ("storage: true", "storage: false", "invalid-value spec.versions"),
        ("openAPIV3Schema:", "other:", "invalid-schema openAPIV3Schema"),
        (
            "  scope:",
            "  preserveUnknownFields: true\n  scope:",
            "invalid-value preserveUnknownFields",
        ),
        (
            "  scope:",
            "  conversion: {strategy: Webhook, \
             webhook: {conversionReviewVersions: [v1]}}\n  scope:",
            "invalid-value clientConfig",
        ),
    ] {
        let sandbox = Sandbox::with_bundle();
        edit(&sandbox, CRD, from, to);
        assert_judged_as_by_server(&sandbox, CRD, expected);
    }
}

#[test]
fn schemas() {
    const LIST: &str = "type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k]";
    let keyed = |rest| {
        format!("{LIST}, items: {{type: object, properties: {{k: {{type: string}}}}{rest}}}")
    };
    for (schema, expected) in [
        ("description: d", "invalid-schema [a].type"),
        ("x-kubernetes-preserve-unknown-fields: true", ""),
        ("x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]", ""),
        ("type: string, anyOf: [{type: string}]", "invalid-schema anyOf[0].type"),
        ("type: object, oneOf: [{required: [b]}, {properties: {b: {minLength: 1}}}]", ""),
        ("type: int", "invalid-schema type"),
        ("type: array", "invalid-schema items"),
        ("type: array, items: {type: string}, uniqueItems: true", "invalid-schema uniqueItems"),
        ("type: string, required: true", "wrong-type required"),
        ("type: string, default: 1", "invalid-schema default"),
        ("type: string, default: c, enum: [a, b]", "invalid-schema default"),
        ("type: object, default: {b: 1}", "invalid-schema default[b]"),
        ("type: object, default: {b: 1}, additionalProperties: {type: number}", ""),
        (
            "type: object, properties: {b: {type: string}}, additionalProperties: false",
            "invalid-schema additionalProperties",
        ),
        (
            "type: object, x-kubernetes-preserve-unknown-fields: false",
            "invalid-schema unknown-fields",
        ),
        ("type: string, pattern: '^(?!a)'", "invalid-schema pattern"),
        ("type: string, pattern: '[(?!]\\(?='", ""),
        (&keyed(""), "invalid-schema list-map-keys[0]"),
        (&keyed(", required: [k]"), ""),
    ] {
        let sandbox = Sandbox::with_bundle();
        sandbox.write(EXTRA, super::crd("others.example.com", &format!("a: {{{schema}}}")));
        assert_judged_as_by_server(&sandbox, EXTRA, expected);
    }
}

#[test]
fn a_fixed_address_is_a_warning_on_classic_olm_alone() {
    let sandbox = Sandbox::with_bundle();
    edit(&sandbox, SERVICE, "  ports:", "  clusterIP: 10.96.0.19\n  ports:");
    check(&sandbox, &["warning fixed-allocation"]);
    super::check_with(&sandbox, "image --olm v1", &[]);
}
