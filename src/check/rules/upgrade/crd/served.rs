//! Where no webhook converts them, OLM v1 compares each served version of a new CRD with every
//! higher one. It lets pass each complaint that it has about the old CRD too, in the same words.

use super::edits::{Edit, Edits};
use super::preflight::{ADMINS_WAY, Preflight};
use crate::check::findings::Finding;
use crate::olm::crd::{Crd, CrdVersion, FieldPath, Schema};
use crate::report::codes::{Severity, upgrades as codes};

/// Below this chance that an attempt passes, OLM's retries are no way on.
const HOPELESS: f64 = 0.001;

/// A field in two versions of one CRD.
#[derive(Clone, Copy)]
struct Pair<'s> {
    lower: &'s Schema,
    higher: Option<&'s Schema>,
}

impl<'s> Pair<'s> {
    fn new(lower: &'s CrdVersion, higher: &'s CrdVersion) -> Self {
        Self { lower: &lower.schema, higher: Some(&higher.schema) }
    }

    fn to(self, field: &Schema) -> Option<Self> {
        let higher = self.higher.and_then(|higher| higher.counterpart(field));
        Some(Self { lower: self.lower.counterpart(field)?, higher })
    }
}

struct Comparison<'c> {
    preflight: Preflight,
    /// What crdify takes a missing field for.
    empty: &'c Schema,
    edits: Edits<'c>,
    /// Old complaints about several required fields. crdify lists those in a random order, and so
    /// does not always see that it has had them before.
    shuffled: Edits<'c>,
    chance_to_pass: f64,
}

pub fn check(preflight: Preflight, from: &str, old: &Crd, new: &Crd) -> Option<Finding> {
    let mut comparison = Comparison {
        preflight,
        empty: &Schema::default(),
        edits: Edits::default(),
        shuffled: Edits::default(),
        chance_to_pass: 1.0,
    };
    let served = || new.versions.iter().filter(|version| version.is_served);
    let served_before =
        |version: &CrdVersion| old.version(&version.name).filter(|old| old.is_served);
    for lower in served() {
        for higher in served().filter(|higher| lower.cmp_priority(higher).is_lt()) {
            let heading = format!("from {} to {}", lower.name, higher.name);
            comparison.edits.enter(higher, heading.clone());
            comparison.shuffled.enter(higher, heading);
            let before = served_before(lower).zip(served_before(higher));
            let before = before.map(|(lower, higher)| Pair::new(lower, higher));
            comparison.compare(&FieldPath::ROOT, Pair::new(lower, higher), before);
        }
    }
    comparison.finding(from, &new.name)
}

impl Comparison<'_> {
    fn compare(&mut self, path: &FieldPath, now: Pair, before: Option<Pair>) {
        let higher = now.higher.unwrap_or(self.empty);
        if now.lower == higher || !self.edits.may_compare(now.lower, higher) {
            return;
        }
        let mut known = Vec::new();
        if let Some(before) = before {
            let was_higher = before.higher.unwrap_or(self.empty);
            if !self.edits.may_compare(before.lower, was_higher) || self.is_reported(now, before) {
                return;
            }
            known = self.preflight.refusals(before.lower, was_higher);
        }
        let refusals = self.preflight.refusals(now.lower, higher);
        // What it has no rule for makes one complaint, which changes with any of its parts.
        let is_unhandled_known =
            refusals.iter().filter(is_unhandled).eq(known.iter().filter(is_unhandled));
        for edit in &refusals {
            let is_known = match edit {
                Edit::BesideOneOf => false,
                _ if is_unhandled(&edit) => is_unhandled_known,
                _ => known.contains(edit),
            };
            match edit {
                _ if !is_known && now.higher.is_none() => {
                    self.edits.add(path, &Edit::Missing);
                    return;
                }
                _ if !is_known => self.edits.add(path, edit),
                Edit::Requires(names) if names.len() > 1 => {
                    self.chance_to_pass *= chance_of_same_order(names.len());
                    self.shuffled.add(path, edit);
                }
                _ => {}
            }
        }
        for field in now.lower.fields() {
            let pair = Pair { lower: field, higher: higher.counterpart(field) };
            self.compare(&path.to(field), pair, before.and_then(|before| before.to(field)));
        }
    }

    /// Whether the comparison of each version with its namesake refuses this field already.
    fn is_reported(&self, now: Pair, before: Pair) -> bool {
        let is_refused = |old, new| !self.preflight.refusals(old, new).is_empty();
        is_refused(before.lower, now.lower)
            || before.higher.is_some_and(|old| now.higher.is_none_or(|new| is_refused(old, new)))
    }

    fn finding(&self, from: &str, crd: &str) -> Option<Finding> {
        let fix = format!(
            "give the CRD a conversion webhook, or stop serving the lower version once no client \
             uses it; or {ADMINS_WAY}"
        );
        let opening = format!(
            "OLM v1 refuses to upgrade {crd} from {from}, as its served versions differ and no \
             webhook converts them"
        );
        let certain = self.edits.finding(codes::CRD_UPGRADE_REFUSED, &opening, &fix);
        if certain.is_some() || self.chance_to_pass > 0.5 {
            return certain;
        }
        let (share, severity) = if self.chance_to_pass < HOPELESS {
            ("nearly all", Severity::Error)
        } else {
            ("most", Severity::Warning)
        };
        let opening = format!(
            "OLM v1 refuses {share} attempts to upgrade {crd} from {from}, as it sees only by \
             chance that its served versions differed like this before"
        );
        let finding = self.shuffled.finding(codes::CRD_UPGRADE_REFUSED, &opening, &fix)?;
        Some(finding.with_severity(severity))
    }
}

fn is_unhandled(edit: &&Edit) -> bool {
    match edit {
        Edit::Keyword(difference) => !Preflight::has_rule_for(difference.keyword),
        Edit::Nested(..) => true,
        _ => false,
    }
}

/// Roughly. Go starts a small map at a random one of its slots, and scatters a larger one.
fn chance_of_same_order(keys: usize) -> f64 {
    if keys <= 8 { 1.25 / keys as f64 } else { 0.0 }
}
