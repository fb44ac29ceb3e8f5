//! Whether anything makes the objects that the operator's pods name.

use std::collections::{BTreeMap, BTreeSet};

use super::Checked;
use crate::base::failure::Failure;
use crate::check::findings::{Finding, Findings};
use crate::check::rules::object::references::{
    ACCOUNT, CLAIM, CONFIGMAP, PRIORITY_CLASS, RUNTIME_CLASS, Reference, SECRET,
};
use crate::olm::bundle::Body;
use crate::olm::install::IN_EACH_NAMESPACE;
use crate::olm::target::{Olm, Targets};
use crate::report::codes::check as codes;

/// What the cluster's own controllers make, beside what is in each namespace.
const EVERYWHERE: [(&str, &str); 2] =
    [(PRIORITY_CLASS, "system-cluster-critical"), (PRIORITY_CLASS, "system-node-critical")];
const ON_OPENSHIFT: [(&str, &str); 4] = [
    (ACCOUNT, "builder"),
    (ACCOUNT, "deployer"),
    (CONFIGMAP, "openshift-service-ca.crt"),
    (PRIORITY_CLASS, "openshift-user-critical"),
];

pub fn check(checked: &Checked, findings: &mut Findings) -> Result<(), Failure> {
    let (Some((file, _)), Some(complete)) = (checked.contents.csv(), checked.where_complete())
    else {
        return Ok(());
    };
    for olm in Olm::BOTH {
        let (mut everywhere, mut on_openshift) = (BTreeSet::new(), BTreeSet::new());
        everywhere.extend(IN_EACH_NAMESPACE.into_iter().chain(EVERYWHERE));
        on_openshift.extend(ON_OPENSHIFT);
        let mut contents = BTreeMap::new();
        for (_, object) in checked.contents.installed_by(olm) {
            everywhere.insert((object.kind.name, &object.name));
            // Another controller may fill in one that is empty, or is a token's.
            if let Body::Data { keys, type_ } = &object.body
                && !keys.is_empty()
                && type_ != "kubernetes.io/service-account-token"
            {
                contents.insert((object.kind.name, object.name.as_str()), keys);
            }
            if let Body::Service { serving_cert, .. } = &object.body {
                on_openshift.insert((SECRET, serving_cert));
            }
        }
        for reference in checked.references.iter().filter(|reference| reference.olm == olm) {
            let key = (reference.kind, reference.name.value.as_str());
            if let Some(finding) = contents.get(&key).and_then(|keys| missing_key(reference, keys))
            {
                findings.push(finding.on(Targets::olm(olm)).in_file(&file.path));
            }
            if everywhere.contains(&key) || is_on_cluster(checked, reference)? {
                continue;
            }
            let is_openshifts = on_openshift.contains(&key);
            let platforms = if is_openshifts { Targets::KUBERNETES } else { Targets::ALL };
            let code = match reference.kind {
                ACCOUNT => codes::MISSING_SERVICE_ACCOUNT,
                _ => codes::MISSING_REFERENCE,
            };
            findings.push_with(code, Targets::olm(olm).and(platforms).and(complete), || {
                let (message, fix) = (message(reference, is_openshifts), fix(checked, reference));
                reference.name.place.finding(code, message, fix).in_file(&file.path)
            });
        }
    }
    Ok(())
}

fn is_on_cluster(checked: &Checked, reference: &Reference) -> Result<bool, Failure> {
    match &checked.options.cluster {
        Some(cluster) => cluster.has(reference.kind, &reference.name.value),
        None => Ok(false),
    }
}

fn missing_key(
    Reference { kind, name, keys, .. }: &Reference,
    present: &[String],
) -> Option<Finding> {
    let key = keys.iter().find(|key| present.binary_search(&key.value).is_err())?;
    let message = format!(
        "the operator's pod cannot start without the key {} of the {kind} {}, which the \
         bundle's lacks",
        key.value, name.value
    );
    Some(key.place.finding(codes::MISSING_REFERENCE, message, "add the key, or correct its name"))
}

fn message(Reference { olm, kind, name, .. }: &Reference, is_openshifts: bool) -> String {
    let makers = match is_openshifts {
        true => "only OpenShift".to_owned(),
        false => format!("neither the bundle nor {}", olm.name()),
    };
    format!(
        "the operator's pod cannot start without the {kind} {}, which {makers} makes",
        name.value
    )
}

fn fix(checked: &Checked, Reference { kind, name, .. }: &Reference) -> &'static str {
    let mut objects = checked.contents.objects.iter();
    let unread = objects.find(|(_, object)| object.kind.name == *kind && object.name == name.value);
    match *kind {
        _ if unread.is_some_and(|(_, object)| object.is_first) => "remove its helm.sh/hook",
        _ if unread.is_some() => "move it to a file of its own: OLM reads only the first document",
        ACCOUNT => "name the account that spec.install.spec.permissions or clusterPermissions has",
        CLAIM => "tell users to create the claim before they install, or use an ephemeral volume",
        RUNTIME_CLASS => "tell users that they need it, or leave runtimeClassName out",
        PRIORITY_CLASS => "add it to the bundle, or tell users to create it before they install",
        _ => {
            "add it to the bundle, or tell users to create it; if the operator can run without it, \
             set `optional: true`"
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CSV, STOCK, V1, check_bundles, edited, openshift};
    use crate::olm::target::Target;

    const NO_ACCOUNT: &[&str] = &["error missing-service-account csv.yaml"];
    const MISSING: &[&str] = &["warning missing-reference csv.yaml"];

    fn found(target: Target, edits: &str, other: &str) -> Vec<String> {
        let csv = edited(CSV, &edits.replace('%', "@/spec/template/spec"));
        let other = if other.is_empty() { "{kind: Role, metadata: {name: z}}" } else { other };
        let other =
            other.replace("{kind: Role", "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role");
        let mut findings = check_bundles(target, &[&[("csv.yaml", &csv), ("a.yaml", &other)]]);
        findings.retain(|finding| finding.contains("missing-"));
        findings
    }

    #[test]
    fn something_has_to_make_the_account() {
        let (named, account) = (
            "%/serviceAccountName = b",
            "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: b}\n",
        );
        assert_eq!(found(STOCK, named, ""), NO_ACCOUNT);
        assert_eq!(found(STOCK, "%/serviceAccount = b", ""), NO_ACCOUNT);
        assert!(found(STOCK, "%/serviceAccountName = default", "").is_empty());
        assert!(found(STOCK, named, account).is_empty());
        assert!(found(STOCK, &format!("{named}; @/spec/replicas = 0"), "").is_empty());
        let granted = "spec/install/spec/permissions = [{serviceAccountName: b, rules: []}]";
        assert!(found(STOCK, &format!("{named}; {granted}"), "").is_empty());

        let later = format!("{}---\n{account}", account.replace(": b", ": c"));
        assert_eq!(found(STOCK, named, &later), NO_ACCOUNT);
        assert!(found(V1, named, &later).is_empty());
    }

    #[test]
    fn only_a_secret_that_the_pod_needs_is_missed() {
        let volume = "%/volumes = [{name: v, secret: {secretName: s}}]";
        let mounted_at = |path| {
            format!("{volume}; %/containers/0/volumeMounts = [{{name: v, mountPath: {path}}}]")
        };
        let mounted = mounted_at("/a");
        assert_eq!(found(STOCK, &mounted, ""), MISSING);
        assert!(found(STOCK, volume, "").is_empty());
        assert!(
            found(STOCK, &format!("{mounted}; %/volumes/0/secret/optional = true"), "").is_empty()
        );
        assert_eq!(
            found(STOCK, "%/containers/0/envFrom = [{configMapRef: {name: s}}]", ""),
            MISSING
        );

        let key = "%/containers/0/env = [{name: A, valueFrom: {secretKeyRef: {name: s, key: b}}}]";
        let secret = "{kind: Secret, metadata: {name: s}, stringData: {a: c}}";
        assert_eq!(found(STOCK, key, secret), MISSING);
        assert!(found(STOCK, key, &secret.replace("{a:", "{b:")).is_empty());

        let webhook = "spec/webhookdefinitions = [{type: MutatingAdmissionWebhook, generateName: \
                       a.b.io, deploymentName: a, sideEffects: None, \
                       admissionReviewVersions: [v1]}]";
        let replaced = mounted_at("/tmp/k8s-webhook-server/serving-certs");
        assert!(found(STOCK, &format!("{replaced}; {webhook}"), "").is_empty());
        assert_eq!(found(STOCK, &format!("{mounted}; {webhook}"), ""), MISSING);

        let service = "{kind: Service, spec: {clusterIP: None}, metadata: {name: a, annotations: \
                       {service.beta.openshift.io/serving-cert-secret-name: s}}}";
        assert_eq!(found(STOCK, &mounted, service), MISSING);
        assert!(found(openshift(20), &mounted, service).is_empty());
    }
}
