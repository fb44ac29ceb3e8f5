//! What each OLM forbids of webhooks that the API server would take.

use std::collections::BTreeSet;

use super::{CONVERSION, MUTATING, VALIDATING};
use crate::check::rules::object::Validator;
use crate::check::rules::object::validator::{FAILS, V1_REFUSES};
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::target::{Olm, Targets};
use crate::report::codes::check as codes;

pub fn validate(validator: &mut Validator, spec: &Field) {
    for olm in Olm::BOTH {
        validator.on(Targets::olm(olm), |validator| {
            let mut restrictions = Restrictions { validator, olm };
            let webhooks = spec.get("webhookdefinitions");
            restrictions.names(&webhooks);
            restrictions.lockouts(&webhooks);
            restrictions.conversions(&webhooks, spec);
        });
    }
}

struct Restrictions<'v> {
    validator: &'v mut Validator,
    olm: Olm,
}

impl Restrictions<'_> {
    fn forbid(&mut self, field: &Field, problem: &str, fix: &str) {
        let outcome = if self.olm == Olm::Classic { FAILS } else { V1_REFUSES };
        self.validator.report(codes::INVALID_WEBHOOK, outcome, field, problem, fix);
    }

    fn names(&mut self, webhooks: &Field) {
        let mut seen = BTreeSet::new();
        for webhook in webhooks.items() {
            let (name, type_) = (webhook.get("generateName"), webhook.get("type").text());
            let unique_within = if self.olm == Olm::V1 { type_ } else { "" };
            if !seen.insert((unique_within, name.text())) {
                let fix = "give each a name of its own";
                self.forbid(&name, "is already used by an earlier webhook", fix);
            }
            // The API server asks more than this of an admission webhook's name.
            if self.olm == Olm::V1
                && !matches!(type_, VALIDATING | MUTATING)
                && !NameForm::Subdomain.allows(name.text())
            {
                let fix = "use a name such as cwidget.example.com";
                self.forbid(&name, "is not a lower-case domain", fix);
            }
        }
    }

    /// OLM allows no webhook that could block OLM itself, or the removal of webhooks.
    fn lockouts(&mut self, webhooks: &Field) {
        for webhook in webhooks.items() {
            if self.olm == Olm::Classic || webhook.get("type").text() != CONVERSION {
                for rule in webhook.get("rules").items() {
                    self.lockout(&rule);
                }
            }
        }
    }

    fn lockout(&mut self, rule: &Field) {
        let has_guarded = rule.get("resources").texts().any(|resource| self.guards(resource));
        for group in rule.get("apiGroups").items() {
            let problem = match (group.text(), self.olm) {
                ("*", _) => "covers all groups",
                ("operators.coreos.com", Olm::Classic) | ("olm.operatorframework.io", Olm::V1) => {
                    "covers OLM's own group"
                }
                ("admissionregistration.k8s.io", _) if has_guarded => {
                    "covers webhook configurations"
                }
                _ => continue,
            };
            self.forbid(&group, problem, "name only the groups that the operator has to see");
        }
    }

    /// Classic OLM looks for the kinds, and so misses the names that a rule really has.
    fn guards(&self, resource: &str) -> bool {
        let singular = resource.strip_suffix(['s', 'S']).unwrap_or(resource);
        let is_kind = |kind: &str| match self.olm {
            Olm::Classic => resource == kind,
            Olm::V1 => singular.eq_ignore_ascii_case(kind),
        };
        resource == "*"
            || is_kind("MutatingWebhookConfiguration")
            || is_kind("ValidatingWebhookConfiguration")
    }

    fn conversions(&mut self, webhooks: &Field, spec: &Field) {
        let is_conversion = |webhook: &Field| webhook.get("type").text() == CONVERSION;
        if !webhooks.items().any(|webhook| is_conversion(&webhook)) {
            return;
        }
        self.install_modes(&spec.get("installModes"));
        let owned = spec.get("customresourcedefinitions.owned");
        let owned: BTreeSet<_> = owned.items().map(|crd| crd.get("name").text()).collect();
        let mut converted = BTreeSet::new();
        for webhook in webhooks.items().filter(is_conversion) {
            let crds = webhook.get("conversionCRDs");
            if self.olm == Olm::Classic && crds.is_empty() {
                self.forbid(&crds, "is missing or empty", "name the CRDs that it converts");
            }
            for crd in crds.items() {
                if !owned.contains(crd.text()) {
                    let fix = "list it under `owned`, or remove it";
                    self.forbid(&crd, "is not a CRD that the operator owns", fix);
                } else if self.olm == Olm::V1 && !converted.insert(crd.text()) {
                    let fix = "name each CRD once, in one conversion webhook";
                    self.forbid(&crd, "is a CRD that has a conversion webhook already", fix);
                }
            }
        }
    }

    /// To support no mode at all is another rule's error.
    fn install_modes(&mut self, modes: &Field) {
        let is_narrow = |mode: &Field| {
            mode.get("supported").is_true() && mode.get("type").text() != "AllNamespaces"
        };
        if let Some(mode) = modes.items().find(is_narrow) {
            let problem = "conflicts with a conversion webhook, which needs AllNamespaces alone";
            self.forbid(&mode, problem, "support AllNamespaces, and no other install mode");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::assert_webhooks;

    const CONVERTS: &str = "spec/customresourcedefinitions/owned = [{name: cats.a.io}]; \
                            #0/type = ConversionWebhook; #0/conversionCRDs = [cats.a.io]";

    #[test]
    fn each_olm_guards_its_own_groups_and_resources() {
        const FORBIDDEN: &str = "invalid-webhook #[0].rules[0].apiGroups[0]";
        for (group, resource, on_classic, on_v1) in [
            ("*", "pods", FORBIDDEN, FORBIDDEN),
            ("operators.coreos.com", "pods", FORBIDDEN, ""),
            ("olm.operatorframework.io", "pods", "", FORBIDDEN),
            ("admissionregistration.k8s.io", "mutatingwebhookconfigurations", "", FORBIDDEN),
            ("admissionregistration.k8s.io", "MutatingWebhookConfiguration", FORBIDDEN, FORBIDDEN),
            ("admissionregistration.k8s.io", "validatingadmissionpolicies", "", ""),
        ] {
            let edit = format!(
                "#0/rules = [{{operations: [CREATE], apiGroups: ['{group}'], apiVersions: [v1], \
                 resources: [{resource}]}}]"
            );
            let converting = format!("{edit}; {CONVERTS}");
            assert_webhooks(&[(&edit, on_classic, on_v1), (&converting, on_classic, "")]);
        }
    }

    #[test]
    fn names_are_unique_among_all_or_by_type() {
        let repeated = "invalid-webhook #[1].generateName";
        assert_webhooks(&[
            ("#1/generateName = a.b.io", repeated, repeated),
            ("#1/generateName = a.b.io; #1/type = ValidatingAdmissionWebhook", repeated, ""),
        ]);
    }

    #[test]
    fn a_conversion_webhook_needs_its_own_crds_and_all_namespaces_alone() {
        let (unowned, mode) =
            ("invalid-webhook #[0].conversionCRDs[0]", "invalid-webhook spec.installModes[1]");
        let modes = "spec/installModes = [{type: AllNamespaces, supported: true}, \
                     {type: OwnNamespace, supported: true}]";
        let twice = "#0/conversionCRDs = [cats.a.io, cats.a.io]";
        for (edit, on_classic, on_v1) in [
            ("#0/conversionCRDs = [dogs.a.io]", unowned, unowned),
            (twice, "", "invalid-webhook #[0].conversionCRDs[1]"),
            ("#0/generateName = Cats", "", "invalid-webhook #[0].generateName"),
            (modes, mode, mode),
        ] {
            assert_webhooks(&[(&format!("{CONVERTS}; {edit}"), on_classic, on_v1)]);
        }
    }
}
