//! What `opm` and the resolvers ask of a ClusterServiceVersion.

use super::{Validator, misplaced};
use crate::check::findings::{brief, shown};
use crate::check::rules::properties::{self, VALIDATE_FAILS};
use crate::image::oci::reference::Reference;
use crate::olm::field::Field;
use crate::olm::image_name;
use crate::olm::target::table::OPM_VALIDATES_IMAGES;
use crate::report::codes::check as codes;

pub fn validate(validator: &mut Validator, csv: &Field) {
    let spec = csv.get("spec");
    for crd in spec.get("customresourcedefinitions.required").items() {
        let name = crd.get("name");
        if !name.text().contains('.') {
            let outcome = "`opm render` would refuse the bundle";
            let fix = "write PLURAL.GROUP";
            validator.report(codes::INVALID_NAME, outcome, &name, "is not a CRD's name", fix);
        }
    }
    // `opm` looks these up in a map, and so by their exact names.
    for (key, field) in spec.fields() {
        match key {
            "customresourcedefinitions" => required(validator, &field, crd_name),
            "apiservicedefinitions" => required(validator, &field, properties::api_name),
            "relatedImages" => {
                for related in field.items() {
                    image(validator, &related.get("image"));
                }
            }
            "release" if !field.text().is_empty() => release(validator, csv, field.text()),
            _ => {}
        }
    }
    operator_images(validator, &spec.get("install"));
    misplaced::validate(validator, csv);
}

/// `opm` makes a dependency of each, even of one that the bundle owns too.
fn required(validator: &mut Validator, definitions: &Field, name: fn(&Field) -> String) {
    let required = definitions.get("required");
    let names: Vec<_> = required.items().map(|api| name(&api)).collect();
    if !names.is_empty() {
        validator.push(properties::unsupported_on_v1(&required.place(), &names));
    }
}

fn crd_name(crd: &Field) -> String {
    format!("the CRD {}", crd.get("name").name())
}

/// The name has to be `PACKAGE-vVERSION-RELEASE`.
fn release(validator: &mut Validator, csv: &Field, release: &str) {
    let (name, version) = (csv.get("metadata.name"), csv.get("spec.version"));
    let ending = format!("-v{}-{release}", version.text());
    if version.text().contains('+') {
        let (problem, fix) = ("has a '+' beside spec.release", "keep one of the two");
        validator.report(codes::OPM_REFUSES, VALIDATE_FAILS, &version, problem, fix);
    } else if !name.text().ends_with(&ending) {
        let problem = format_args!("is {}, though spec.release is set", shown(name.value));
        let fix = format!("name it PACKAGE{}, or remove spec.release", brief(&ending));
        validator.report(codes::OPM_REFUSES, VALIDATE_FAILS, &name, problem, fix);
    }
}

/// `opm` adds them to the related images.
fn operator_images(validator: &mut Validator, install: &Field) {
    if install.get("strategy").text() != "deployment" {
        return;
    }
    for deployment in install.get("spec.deployments").items() {
        let has_pods = deployment.get("spec.replicas").value.as_f64() != Some(0.0);
        let pod = deployment.get("spec.template.spec");
        for container in pod.get("containers").items().chain(pod.get("initContainers").items()) {
            let name = container.get("image");
            // What keeps a pod from starting has been reported as that.
            if !has_pods || name.text().parse::<Reference>().is_ok() {
                image(validator, &name);
            }
        }
    }
}

fn image(validator: &mut Validator, image: &Field) {
    if let Some(fix) = image_name::correction(image.text()) {
        let problem = format_args!("is {}, which is not an image's name", shown(image.value));
        let outcome = format_args!("from opm {OPM_VALIDATES_IMAGES}, {VALIDATE_FAILS}");
        validator.report(codes::OPM_REFUSES, outcome, image, problem, fix);
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CSV, V1, assert_object, assert_object_on};

    #[test]
    fn images_and_releases_are_validated() {
        let cases: &[(&str, &[&str])] = &[
            ("spec/relatedImages = [{image: a_b.io/c}, {name: a}]", &[]),
            ("spec/relatedImages = [{image: a/B}]", &["opm-refuses spec.relatedImages[0].image"]),
            (
                "@/spec/template/spec/containers/0/image = 'a:'; @/spec/replicas = 0",
                &["opm-refuses @.spec.template.spec.containers[0].image"],
            ),
            ("spec/release = '1'", &["opm-refuses metadata.name"]),
            ("spec/release = '1'; metadata/name = a-v1.0.0-1", &[]),
        ];
        assert_object(CSV, cases);
    }

    #[test]
    fn v1_takes_no_required_api() {
        let cases: &[(&str, &[&str])] = &[
            ("spec/customresourcedefinitions/required = []", &[]),
            (
                "spec/customresourcedefinitions/required = [{name: cats.a.io}, {name: dogs.a.io}]",
                &["v1-dependency spec.customresourcedefinitions.required"],
            ),
            (
                "spec/apiservicedefinitions/required = [{group: a.io, version: v1, kind: A}]",
                &["v1-dependency spec.apiservicedefinitions.required"],
            ),
        ];
        assert_object_on(V1, CSV, cases);
    }
}
