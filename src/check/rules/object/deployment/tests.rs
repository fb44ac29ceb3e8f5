//! What the differential test cannot ask of one API server: OLM, the kubelet and other releases.

use crate::check::rules::tests::{CSV, STOCK, V1, assert_object_on, edited, kubernetes, openshift};
use crate::olm::target::Target;

const WEBHOOK: &str = "spec/webhookdefinitions = [{type: MutatingAdmissionWebhook, \
    generateName: a.b.io, deploymentName: a, sideEffects: None, containerPort: 443, \
    admissionReviewVersions: [v1]}]";

/// `POD` and `MAIN` stand for the pod's spec and its container. `field` is below the pod's spec.
#[track_caller]
fn assert_pod(target: Target, base: &str, edits: &str, field: Option<&str>) {
    let edits = edits.replace("MAIN", "POD/containers/0").replace("POD", "@/spec/template/spec");
    let finding = field.map(|field| format!("will-not-start @.spec.template.spec.{field}"));
    assert_object_on(target, base, &[(&edits, &Vec::from_iter(finding.as_deref()))]);
}

#[test]
fn a_deployment_needs_its_labels_and_images() {
    let cases: &[(&str, &[&str])] = &[
        ("@/spec/template/metadata = {}", &["will-not-start @.spec.selector.matchLabels[app]"]),
        ("@/spec/paused = true", &["will-not-start @.spec.paused"]),
        ("@/spec/paused = true; @/spec/replicas = 0", &[]),
    ];
    assert_object_on(STOCK, CSV, cases);
    let miscased = "POD/InitContainers = [{name: b}]";
    assert_pod(STOCK, CSV, miscased, Some("initContainers[0].image"));
    let dropped = ["misspelt-key @.spec.template.spec.InitContainers"];
    assert_object_on(V1, CSV, &[(&miscased.replace("POD", "@/spec/template/spec"), &dropped)]);
}

#[test]
fn what_the_kubelet_refuses_counts_only_if_there_is_a_pod() {
    for (edits, field) in [
        ("MAIN/readinessProbe = {httpGet: {port: b}}", "containers[0].readinessProbe.httpGet.port"),
        (
            "POD/securityContext = {runAsNonRoot: true}; MAIN/securityContext = {runAsUser: 0}",
            "containers[0].securityContext.runAsUser",
        ),
    ] {
        assert_pod(STOCK, CSV, edits, Some(field));
        assert_pod(STOCK, CSV, &format!("{edits}; @/spec/replicas = 0"), None);
    }
    assert_pod(STOCK, CSV, "MAIN/livenessProbe = {httpGet: {port: b}}", None);
    // With no pod, it is `opm` that refuses these.
    for edits in ["MAIN/image = REPLACE_IMAGE", "MAIN/image = 'a '"] {
        assert_pod(STOCK, CSV, edits, Some("containers[0].image"));
    }
}

#[test]
fn each_release_has_its_own_rules() {
    let sidecar = "POD/initContainers = [{name: b, image: b, restartPolicy: Always}]";
    for (edits, refuses, accepts, field) in [
        ("MAIN/env = [{name: 1a}]", 31, 32, "containers[0].env[0].name"),
        ("MAIN/livenessProbe = {grpc: {port: 1}}", 23, 24, "containers[0].livenessProbe"),
        ("MAIN/lifecycle/preStop/sleep/seconds = 1", 28, 29, "containers[0].lifecycle.preStop"),
        ("MAIN/restartPolicy = Never", 33, 34, "containers[0].restartPolicy"),
        ("MAIN/securityContext/procMount = a", 33, 32, "containers[0].securityContext.procMount"),
        (sidecar, 28, 29, "initContainers[0].restartPolicy"),
    ] {
        assert_pod(kubernetes(refuses), CSV, edits, Some(field));
        assert_pod(kubernetes(accepts), CSV, edits, None);
    }
}

#[test]
fn only_v1_takes_a_volume_from_an_init_container() {
    let base = edited(CSV, WEBHOOK);
    let edits = "POD/volumes = [{name: b}]; \
        MAIN/volumeMounts = [{name: b, mountPath: /tmp/k8s-webhook-server/serving-certs}]; \
        POD/initContainers = [{name: b, image: b, volumeMounts: [{name: b, mountPath: /b}]}]";
    assert_pod(STOCK, &base, edits, None);
    let v1 = Target { olm: V1.olm, ..openshift(21) };
    assert_pod(v1, &base, edits, Some("initContainers[0].volumeMounts[0].name"));
}

#[test]
fn classic_olm_puts_up_with_a_deployment_that_is_listed_twice() {
    let entry = |image| {
        format!(
            "{{name: a, spec: {{selector: {{matchLabels: {{a: a}}}}, template: {{metadata: \
             {{labels: {{a: a}}}}, spec: {{containers: [{{name: a, image: {image}}}]}}}}}}}}"
        )
    };
    let pair =
        |image| format!("spec/install/spec/deployments = [{}, {}]", entry("a"), entry(image));
    let [overwritten, refused] = ["will-not-start", "duplicate-entry"]
        .map(|code| format!("{code} spec.install.spec.deployments[1].name"));
    assert_object_on(STOCK, CSV, &[(&pair("a"), &[]), (&pair("b"), &[&overwritten])]);
    assert_object_on(V1, CSV, &[(&pair("a"), &[&refused])]);
}

#[test]
fn the_annotations_of_the_csv_count_towards_the_pods() {
    let half = "a".repeat(140_000);
    let edits = |key| {
        format!(
            "metadata/annotations/a = {half}; @/spec/template/metadata/annotations/{key} = {half}"
        )
    };
    let too_large = ["annotations-too-large @.spec.template.metadata.annotations"];
    for target in [STOCK, V1] {
        let bad_key =
            ("metadata/annotations/a b = c", &["invalid-name metadata.annotations[a b]"][..]);
        assert_object_on(target, CSV, &[(&edits("a"), &[]), (&edits("b"), &too_large), bad_key]);
    }
}
