//! What the API server asks of a PodDisruptionBudget and a PriorityClass.

use super::choice;
use crate::check::findings::shown;
use crate::check::rules::object::{Validator, metadata};
use crate::olm::field::Field;
use crate::olm::target::{Targets, table};
use crate::report::codes::check as codes;

const MAX_PRIORITY: f64 = 1e9;

pub fn disruption_budget(validator: &mut Validator, spec: &Field) {
    metadata::selector(validator, &spec.get("selector"));
    let (min, max) = (spec.get("minAvailable"), spec.get("maxUnavailable"));
    if min.is_set() && max.is_set() {
        validator.invalid(&max, "is set together with minAvailable", "keep one of the two");
    }
    pod_count(validator, &min);
    pod_count(validator, &max);
    validator.on(Targets::since(table::EVICTION_POLICY), |validator| {
        let policy = spec.get("unhealthyPodEvictionPolicy");
        choice(validator, &policy, &["IfHealthyBudget", "AlwaysAllow"]);
    });
}

fn pod_count(validator: &mut Validator, count: &Field) {
    let is_percentage = |digits: &str| {
        !digits.starts_with('+') && digits.parse::<u8>().is_ok_and(|percent| percent <= 100)
    };
    let is_valid = match count.value.as_str() {
        Some(text) => text.strip_suffix('%').is_some_and(is_percentage),
        None => count.number() >= 0.0,
    };
    if !is_valid {
        let fix = "write a number of pods without quotes, or a percentage from 0% to 100%";
        validator.invalid(count, format_args!("is {}", shown(count.value)), fix);
    }
}

pub fn priority_class(validator: &mut Validator, object: &Field) {
    let (name, value) = (object.get("metadata.name"), object.get("value"));
    if name.text().starts_with("system-") {
        let fix = "rename it";
        validator.refuse(codes::INVALID_NAME, &name, "starts with the reserved system-", fix);
    } else if value.number() > MAX_PRIORITY {
        let fix = "use 1000000000 or less";
        validator.invalid(&value, "is in the range of the system's classes", fix);
    }
    choice(validator, &object.get("preemptionPolicy"), &["PreemptLowerPriority", "Never"]);
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::assert_object;

    #[test]
    fn a_budget_is_a_number_or_a_percentage() {
        let invalid = &["invalid-value spec.minAvailable"][..];
        let cases = [
            ("spec/minAvailable = 100%", &[][..]),
            ("spec/minAvailable = 101%", invalid),
            ("spec/minAvailable = '1'", invalid),
            ("spec/minAvailable = -1", invalid),
        ];
        let budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}}";
        assert_object(budget, &cases);
    }
}
