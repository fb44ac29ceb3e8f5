//! Keys of a ClusterServiceVersion that are lost because they are at the wrong level, and misspelt
//! annotations.

use super::Validator;
use super::spelling::struct_at;
use crate::check::rules::similar;
use crate::olm::field::Field;
use crate::olm::kinds::CSV;
use crate::report::codes::check as codes;

/// Where keys are found, and where they belong: one slip of the indentation away.
type Slips = [(&'static str, &'static str)];

const IN_CSV: &Slips = &[
    ("", "spec"),
    ("", "metadata"),
    ("metadata", "spec"),
    ("spec", "spec.install.spec"),
    ("spec.install", "spec"),
    ("spec.install", "spec.install.spec"),
    ("spec.install.spec", "spec"),
    ("spec.customresourcedefinitions", "spec"),
];
const IN_DEPLOYMENT: &Slips = &[
    ("", "spec"),
    ("spec", "spec.template.spec"),
    ("spec.template", "spec.template.metadata"),
    ("spec.template", "spec.template.spec"),
    ("spec.template.spec", "spec"),
    ("spec.template.spec", "spec.template.spec.securityContext"),
];
const IN_CONTAINER: &Slips = &[("", "securityContext"), ("", "resources")];

/// Those that OLM, `opm` or a catalog's console reads.
const ANNOTATIONS: [&str; 5] = [
    SKIP_RANGE,
    PROPERTIES,
    "olm.substitutesFor",
    "alm-examples",
    "operatorframework.io/suggested-namespace",
];
const SKIP_RANGE: &str = "olm.skipRange";
const PROPERTIES: &str = "olm.properties";
const MAX_OPENSHIFT: &str = "olm.maxOpenShiftVersion";
const IGNORED: &str = "OLM ignores a key";

pub fn validate(validator: &mut Validator, csv: &Field) {
    annotations(validator, csv);
    slips(validator, csv, CSV, IN_CSV);
    for deployment in csv.get("spec.install.spec.deployments").items() {
        slips(validator, &deployment, "NamedDeployment", IN_DEPLOYMENT);
        let pod = deployment.get("spec.template.spec");
        for container in pod.get("containers").items() {
            slips(validator, &container, "Container", IN_CONTAINER);
            moved(validator, (&container, "Container", ""), (&pod, "Pod", ""));
        }
    }
}

fn slips(validator: &mut Validator, base: &Field, type_: &str, slips: &Slips) {
    let at = |path: &'static str| if path.is_empty() { *base } else { base.get(path) };
    for &(found, meant) in slips {
        moved(validator, (&at(found), type_, found), (&at(meant), type_, meant));
    }
}

/// A value, and its struct as [`struct_at`] finds it.
type Level<'l> = (&'l Field<'l, 'l>, &'l str, &'l str);

fn moved(validator: &mut Validator, found: Level, meant: Level) {
    let ((found, root, path), (meant, meant_root, meant_path)) = (found, meant);
    let Some(type_) = struct_at(root, path) else { return };
    for (key, value) in found.fields() {
        if type_.member(key).is_none()
            && !value.is_empty()
            && struct_at(meant_root, meant_path).is_some_and(|type_| type_.member(key).is_some())
            && !meant.get(key).is_set()
            && similar::meant(key, &mut type_.members.iter().map(|member| member.name)).is_none()
        {
            report(validator, &value, &meant.get(key));
        }
    }
}

fn annotations(validator: &mut Validator, csv: &Field) {
    let annotations = csv.get("metadata.annotations");
    for meant in ANNOTATIONS.into_iter().filter(|key| !annotations.key(key).is_set()) {
        if let Some(value) = find(&annotations, meant) {
            validator.push(similar::misspelt(&value, meant));
        }
    }
    for meant in [SKIP_RANGE, PROPERTIES].into_iter().filter(|key| !annotations.key(key).is_set()) {
        for path in ["metadata", "metadata.labels", "spec", "spec.annotations", "spec.labels"] {
            if let Some(value) = find(&csv.get(path), meant) {
                report(validator, &value, &annotations.key(meant));
            }
        }
    }
    let spec = csv.get("spec");
    for (key, meant) in [("olm.replaces", "replaces"), ("olm.skips", "skips")] {
        if let Some(value) = find(&annotations, key).filter(|_| !spec.get(meant).is_set()) {
            report(validator, &value, &spec.get(meant));
        }
    }
    if let Some(value) = find(&annotations, MAX_OPENSHIFT)
        && !annotations.key(PROPERTIES).text().contains(MAX_OPENSHIFT)
    {
        let fix =
            format_args!("did you mean a property of the type {MAX_OPENSHIFT}, in {PROPERTIES}?");
        validator.report(codes::MISSPELT_KEY, IGNORED, &value, "is no annotation of OLM's", fix);
    }
}

/// The entry that looks like `name`, or like that without its `olm.`.
fn find<'d, 'm>(map: &'m Field<'d, '_>, name: &str) -> Option<Field<'d, 'm>> {
    let bare = name.trim_start_matches("olm.");
    let is_like = |key| similar::is_slip(key, name) || similar::is_slip(key, bare);
    let (_, value) = map.entries().find(|(key, value)| is_like(key) && !value.is_empty())?;
    Some(value)
}

fn report(validator: &mut Validator, value: &Field, meant: &Field) {
    let fix = format_args!("did you mean {meant}?");
    validator.report(codes::MISSPELT_KEY, IGNORED, value, "is in the wrong place", fix);
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CSV, assert_object};

    #[test]
    fn a_field_at_the_wrong_level_is_lost_unless_it_is_repeated() {
        let cases: &[(&str, &[&str])] = &[
            ("metadata/replaces = a.v0", &["misspelt-key metadata.replaces"]),
            ("metadata/replaces = a.v0; spec/replaces = a.v0", &[]),
            ("spec/install/permissions = [{}]", &["misspelt-key spec.install.permissions"]),
            ("@/spec/nodeSelector = {a: b}", &["misspelt-key @.spec.nodeSelector"]),
            (
                "@/spec/template/spec/containers/0/tolerations = [{}]",
                &["misspelt-key @.spec.template.spec.containers[0].tolerations"],
            ),
        ];
        assert_object(CSV, cases);
    }

    #[test]
    fn a_skip_range_counts_only_as_that_annotation() {
        for (map, key) in [
            ("metadata/annotations", "olm.skiprange"),
            ("metadata/annotations", "olm.skip_range"),
            ("metadata/annotations", "skipRange"),
            ("metadata/labels", "olm.skipRange"),
            ("spec", "skipRange"),
        ] {
            let slip = format!("{map}/{key} = 0.x");
            let finding = format!("misspelt-key {}[{key}]", map.replace('/', "."));
            let beside = format!("{slip}; metadata/annotations/olm.skipRange = 0.x");
            assert_object(CSV, &[(&slip, &[&finding]), (&beside, &[])]);
        }
    }
}
