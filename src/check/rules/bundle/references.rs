//! Whether anything makes the objects that the operator's pods name.

use std::collections::BTreeSet;

use super::Checked;
use crate::base::failure::Failure;
use crate::check::findings::{Finding, Findings};
use crate::check::rules::object::references::{
    ACCOUNT, CLAIM, CONFIGMAP, PRIORITY_CLASS, Reference, SECRET,
};
use crate::olm::bundle::Body;
use crate::olm::field::Located;
use crate::olm::target::{Olm, Targets};
use crate::report::codes::check as codes;

/// What the cluster's own controllers make, and where.
const GIVEN: [(&str, &str, Targets); 8] = [
    (ACCOUNT, "default", Targets::ALL),
    (ACCOUNT, "builder", Targets::OPENSHIFT),
    (ACCOUNT, "deployer", Targets::OPENSHIFT),
    (CONFIGMAP, "kube-root-ca.crt", Targets::ALL),
    (CONFIGMAP, "openshift-service-ca.crt", Targets::OPENSHIFT),
    (PRIORITY_CLASS, "system-cluster-critical", Targets::ALL),
    (PRIORITY_CLASS, "system-node-critical", Targets::ALL),
    (PRIORITY_CLASS, "openshift-user-critical", Targets::OPENSHIFT),
];

pub fn check(checked: &Checked, findings: &mut Findings) -> Result<(), Failure> {
    let (Some((file, _)), Some(complete)) = (checked.contents.csv(), checked.where_complete())
    else {
        return Ok(());
    };
    for olm in Olm::BOTH {
        let mut everywhere = BTreeSet::new();
        let mut on_openshift = BTreeSet::new();
        for (kind, name, targets) in GIVEN {
            if targets == Targets::ALL { &mut everywhere } else { &mut on_openshift }
                .insert((kind, name));
        }
        for (_, object) in checked.contents.installed_by(olm) {
            everywhere.insert((object.kind.name, &object.name));
            if let Body::Service { serving_cert } = &object.body {
                on_openshift.insert((SECRET, serving_cert));
            }
        }
        for reference in checked.references.iter().filter(|reference| reference.olm == olm) {
            let key = (reference.kind, reference.name.value.as_str());
            if everywhere.contains(&key) || is_on_cluster(checked, reference)? {
                continue;
            }
            let mut finding = missing(checked, reference).on(complete).on(Targets::olm(olm));
            if on_openshift.contains(&key) {
                finding.message += "; only OpenShift does";
                finding = finding.on(Targets::KUBERNETES);
            }
            findings.push(finding.in_file(&file.path));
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

fn missing(checked: &Checked, Reference { olm, kind, name }: &Reference) -> Finding {
    let Located { value: name, place } = name;
    let who = olm.name();
    let message = format!(
        "the operator's pod cannot start without the {kind} {name}, which neither the bundle nor \
         {who} makes"
    );
    let is_unread = checked
        .contents
        .objects
        .iter()
        .any(|(_, object)| (object.kind.name, &object.name) == (kind, name));
    let fix = match *kind {
        _ if is_unread => "move it to a file of its own: OLM reads only the first document",
        ACCOUNT => "name the account that spec.install.spec.permissions or clusterPermissions has",
        CLAIM => "use an ephemeral volume, or tell users to create the claim before they install",
        PRIORITY_CLASS => "add it to the bundle, or tell users to create it before they install",
        _ => "add it to the bundle, set `optional: true`, or tell users to create it",
    };
    let code =
        if *kind == ACCOUNT { codes::MISSING_SERVICE_ACCOUNT } else { codes::MISSING_REFERENCE };
    place.finding(code, message, fix)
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
