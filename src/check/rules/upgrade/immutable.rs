//! Fields of a bundle's objects that the API server does not let an update change. Neither OLM
//! deletes an object to make it anew.

use super::Upgrade;
use crate::check::findings::{Finding, brief};
use crate::olm::bundle::{CLUSTER_IP, Data, Footprint, HEADLESS};
use crate::olm::field::Located;
use crate::olm::target::Olm;
use crate::report::codes::{Severity, upgrades as codes};

pub fn check(upgrade: &Upgrade, findings: &mut Vec<Finding>) {
    for (file, new) in &upgrade.new.objects {
        let Some(old) = upgrade.old.counterpart(new) else { continue };
        if upgrade.olm == Olm::V1 && new.is_hook {
            continue;
        }
        let update = Update { upgrade, old, new };
        let fields = new.immutable.iter().filter_map(|field| update.field(field));
        for finding in fields.chain(update.data()) {
            findings.push(finding.in_file(file));
        }
    }
}

struct Update<'u> {
    upgrade: &'u Upgrade<'u>,
    old: &'u Footprint,
    new: &'u Footprint,
}

impl Update<'_> {
    fn field(&self, Located { value, place }: &Located<String>) -> Option<Finding> {
        let was = &self.old.immutable.iter().find(|old| old.place.field == place.field)?.value;
        let (field, subject) = (&place.field, self.subject());
        if value.is_empty() && field == CLUSTER_IP && was == HEADLESS {
            let mut finding = self.still_headless();
            finding.line.get_or_insert(place.line);
            return Some(finding);
        }
        // The API server keeps what it has assigned.
        if value.is_empty() || value == was {
            return None;
        }
        let was = if was.is_empty() { "what the cluster assigned" } else { was };
        let headless = if value == HEADLESS { " (headless)" } else { "" };
        let message = self.upgrade.fails(format_args!(
            "{field} of {subject} is immutable, but goes from {was} to {value}{headless}"
        ));
        let fix = self.fix(&format!("keep {field} as it was"));
        Some(place.finding(codes::UPGRADE_CHANGES_IMMUTABLE, message, fix))
    }

    /// Leaving `clusterIP` out keeps the old value, even if that is `None`.
    fn still_headless(&self) -> Finding {
        let (code, subject) = (codes::UPGRADE_CHANGES_IMMUTABLE, self.subject());
        if let Some(type_) = &self.new.exposed_as {
            let message = self.upgrade.fails(format_args!(
                "{subject} stays headless, as {CLUSTER_IP} is immutable, and so cannot become a {}",
                type_.value
            ));
            return type_.place.finding(code, message, self.fix("keep its old type"));
        }
        let message = format!(
            "after an upgrade from {}, {subject} is still headless: {CLUSTER_IP} is immutable",
            self.upgrade.old.name
        );
        let fix = "if it needs an address, give the Service a new name";
        code.finding(message, fix).with_severity(Severity::Note)
    }

    fn data(&self) -> Option<Finding> {
        let old = self.old.data.as_ref().filter(|data| data.is_immutable.value)?;
        let new = self.new.data.as_ref()?;
        let (change, remedy) = if new.is_immutable.value {
            let key = brief(self.changed_key(old, new)?);
            (format!("its key {key} changes"), "keep its data as it was")
        } else {
            ("this one is not".to_owned(), "keep `immutable: true` and the old data")
        };
        let subject = self.subject();
        let message = self.upgrade.fails(format_args!("{subject} is immutable, but {change}"));
        let place = &new.is_immutable.place;
        Some(place.finding(codes::UPGRADE_CHANGES_IMMUTABLE, message, self.fix(remedy)))
    }

    fn changed_key<'d>(&self, old: &'d Data, new: &'d Data) -> Option<&'d str> {
        for entry in &new.entries {
            if old.entry(&entry.key).is_none_or(|before| before.hash != entry.hash) {
                return Some(&entry.key);
            }
        }
        for entry in &old.entries {
            // Helm removes the key from `stringData`, which leaves it in `data`.
            let stays = self.upgrade.olm == Olm::V1 && entry.is_write_only;
            if !stays && new.entry(&entry.key).is_none() {
                return Some(&entry.key);
            }
        }
        None
    }

    fn subject(&self) -> String {
        format!("the {} {}", self.new.kind.name, self.new.name)
    }

    fn fix(&self, remedy: &str) -> String {
        let kind = self.new.kind.name;
        let rest = match (kind, self.upgrade.olm) {
            // Only what has the ClusterServiceVersion for its owner goes with it.
            ("RoleBinding" | "ClusterRoleBinding", Olm::Classic) => {
                " and have users delete the old one, which OLM leaves in place"
            }
            ("RoleBinding" | "ClusterRoleBinding", Olm::V1) => "",
            _ => ", also where it is used",
        };
        format!("{remedy}, or give the {kind} a new name{rest}")
    }
}
