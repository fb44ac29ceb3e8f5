//! Rules that see one object and nothing else, so that their findings can be cached by content.

mod catalog;
mod core;
mod crd;
mod csv;
mod decoding;
mod deployment;
mod kind;
mod metadata;
mod misplaced;
mod rbac;
pub mod references;
mod requirements;
mod schema;
mod spelling;
mod v1;
mod validator;
mod webhooks;

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::base::failure::Failure;
use crate::base::limits;
use crate::check::findings::Finding;
use crate::check::{Cluster, Options};
use crate::olm::bundle::{Body, BundleObject};
use crate::olm::etcd::OBJECT_LIMIT;
use crate::olm::field::Field;
use crate::olm::kinds::{BundleKind, CRD, CSV};
use crate::olm::target::{Olm, Targets};
use crate::olm::types::Type;
use crate::report::codes::check as codes;
pub use metadata::REMOVE_EXPORTED;
use rbac::Scope;
use references::Reference;
pub use validator::V1_REFUSES;
use validator::Validator;

#[derive(Default)]
pub struct CheckedObject {
    /// `None` for a kind that no OLM installs.
    pub object: Option<Rc<BundleObject>>,
    /// They name no file.
    pub findings: Vec<Finding>,
    /// What it has that only a cluster can judge.
    pub not_judged: BTreeSet<&'static str>,
    /// What a ClusterServiceVersion's pods need of the rest of the bundle.
    pub references: Vec<Reference>,
}

/// `readers` are the OLMs that come as far as this object of its file. An error means that the dry
/// run got no answer.
pub fn check(
    object: &Field,
    readers: Targets,
    options: &Options,
) -> Result<CheckedObject, Failure> {
    let mut validator = Validator::new("object", readers);
    let Some((kind, installers)) = kind::validate(&mut validator, object) else {
        return Ok(CheckedObject { findings: validator.finish().0, ..Default::default() });
    };
    validator.subject = kind.name;
    let mut is_bounded = false;
    let mut references = Vec::new();
    validator.on(installers, |validator| {
        is_bounded = size(validator, kind, object);
        if is_bounded {
            validate(validator, kind, object, options);
        }
    });
    // OLM sends only what it can decode.
    let is_sent = is_bounded && validator.decode_errors == 0;
    if is_sent && kind.name == CSV {
        references = references::of(object);
    }
    let (mut findings, mut not_judged) = validator.finish();
    kind::recognise_sample(kind, object, readers, &mut findings);
    if let Some(cluster) = &options.cluster {
        if !cluster.is_read_only {
            not_judged.clear();
        }
        if is_sent && readers.and(installers).has_olm(options.target.olm) {
            findings.extend(cluster.dry_run(&options.target, kind, object, &findings)?);
        }
    }
    let body = match kind.name {
        CSV if !is_bounded => Body::Csv(None),
        name if name != CRD && !is_bounded => Body::Other,
        _ => Body::decode(kind, object),
    };
    let object = BundleObject::new(kind, object, readers.has_olm(Olm::Classic), body);
    Ok(CheckedObject { object: Some(Rc::new(object)), findings, not_judged, references })
}

fn validate(validator: &mut Validator, kind: &BundleKind, object: &Field, options: &Options) {
    let (api_version, metadata) = (object.get("apiVersion").text(), object.get("metadata"));
    let is_add_on = kind.is_add_on_at(api_version);
    // Only classic OLM takes an add-on's Service for Kubernetes' own.
    let is_mistaken = is_add_on && kind.fixed_api.is_some();
    let own_rules = if is_mistaken { Targets::CLASSIC } else { Targets::ALL };
    validator.on(own_rules, |validator| {
        decoding::validate(validator, object, &kind.go_type(api_version));
    });
    if is_mistaken || !kind.is_typed() {
        // What classic OLM drops here, v1's reader refuses.
        validator.on(Targets::V1, |validator| {
            let decode_errors = validator.decode_errors;
            decoding::validate(validator, &metadata, &Type::named("Meta"));
            validator.decode_errors = decode_errors;
        });
    }
    if kind.name != CSV {
        validator.on(Targets::V1, |validator| v1::helm_hook(validator, &metadata));
    }
    // OLM v1 stores no ClusterServiceVersion.
    let stored = if kind.name == CSV { Targets::CLASSIC } else { Targets::ALL };
    validator.on(stored, |validator| metadata::validate(validator, &metadata, kind));
    if is_mistaken || !is_add_on {
        validator.on(own_rules, |validator| validate_kind(validator, kind, object, options));
    }
}

fn validate_kind(validator: &mut Validator, kind: &BundleKind, object: &Field, options: &Options) {
    match kind.name {
        CSV => {
            csv::validate(validator, object, options.cluster.as_ref().map(Cluster::namespace));
            deployment::validate(validator, object);
            webhooks::validate(validator, &object.get("spec"));
            catalog::validate(validator, object);
            requirements::validate(validator, &object.get("spec"), options);
            validator.on(Targets::V1, |validator| v1::validate(validator, object, options));
        }
        CRD => crd::validate(validator, object),
        "Role" => rbac::rules(validator, &object.get("rules"), Scope::Namespace),
        "ClusterRole" => rbac::cluster_role(validator, object),
        "RoleBinding" => rbac::binding(validator, object, Scope::Namespace),
        "ClusterRoleBinding" => rbac::binding(validator, object, Scope::Cluster),
        _ => core::validate(validator, kind.name, object),
    }
}

/// Tells whether the rules may run: this bounds their time, whatever aliases expand to.
fn size(validator: &mut Validator, kind: &BundleKind, object: &Field) -> bool {
    let bytes = object.value.json_bytes() as u64;
    if bytes <= OBJECT_LIMIT {
        return true;
    }
    let message =
        format!("the object takes {bytes} bytes as JSON, above etcd's limit of {OBJECT_LIMIT}");
    let fix = "shorten its descriptions, or drop a version: re-encoding cannot help, since the API \
               server stores it expanded";
    let finding = object.place().finding(codes::OBJECT_TOO_LARGE, message, fix);
    if kind.name != CSV {
        validator.push(finding);
        return false;
    }
    validator.push(finding.on(Targets::CLASSIC));
    let limit = limits::MAX_CSV_BYTES;
    if bytes > limit {
        let message = format!("the {CSV} takes {bytes} bytes as JSON, and cpb reads up to {limit}");
        let finding =
            object.place().finding(codes::PAST_LIMIT, message, "shorten its icon or texts");
        validator.push(finding.on(Targets::V1));
    }
    bytes <= limit
}
