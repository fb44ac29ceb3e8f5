//! A pod's volumes and their mounts, as they are once OLM has added its certificates.

use std::collections::BTreeSet;

use super::constraints::Struct;
use super::fields;
use super::review::Review;
use crate::check::findings::shown;
use crate::olm::field::Field;
use crate::olm::install::serving::CERTIFICATE_VOLUMES;
use crate::olm::target::Olm;

const MAX_MODE: f64 = 0o777 as f64;

/// `is_server` tells whether the pod gets certificates.
pub fn validate(review: &mut Review, pod: &Field, is_server: bool) {
    let (main, init) = (review.get(pod, "containers"), review.get(pod, "initContainers"));
    let removed = if is_server { removed_volumes(review, &main) } else { BTreeSet::new() };
    let volumes = review.get(pod, "volumes");
    let kept = without(review, &volumes, &removed);
    let mut names = BTreeSet::new();
    if is_server {
        names.extend(CERTIFICATE_VOLUMES.map(|(name, _)| name));
    }
    for volume in &kept {
        fields::validate(review, volume, Struct::named("Volume"));
        names.insert(review.get(volume, "name").text());
    }
    distinct(review, kept, "name");
    for (containers, gets_certificates) in [(main, is_server), (init, false)] {
        for container in containers.items() {
            let mounts = review.get(&container, "volumeMounts");
            let kept = match review.olm {
                _ if !gets_certificates => mounts.items().collect(),
                Olm::Classic => kept_by_classic(&mounts),
                Olm::V1 => without(review, &mounts, &removed),
            };
            for item in &kept {
                mount(review, &container, item, &names, &removed);
            }
            distinct(review, kept, "mountPath");
        }
    }
}

/// Both OLMs replace the volumes with their own names, and v1 removes those at its paths too.
fn removed_volumes<'d>(review: &Review, containers: &Field<'d, '_>) -> BTreeSet<&'d str> {
    let mut names = BTreeSet::new();
    names.extend(CERTIFICATE_VOLUMES.map(|(name, _)| name));
    if review.olm == Olm::V1 {
        for container in containers.items() {
            for mount in review.get(&container, "volumeMounts").items() {
                let path = review.get(&mount, "mountPath").text();
                if CERTIFICATE_VOLUMES.iter().any(|&(_, own)| own == path) {
                    names.insert(review.get(&mount, "name").text());
                }
            }
        }
    }
    names
}

fn without<'d, 'p>(
    review: &Review,
    list: &'p Field<'d, '_>,
    names: &BTreeSet<&str>,
) -> Vec<Field<'d, 'p>> {
    list.items().filter(|item| !names.contains(review.get(item, "name").text())).collect()
}

/// It replaces a mount at one of its paths, unless it finds its volume mounted by then.
fn kept_by_classic<'d, 'p>(mounts: &'p Field<'d, '_>) -> Vec<Field<'d, 'p>> {
    let mut kept: Vec<_> = mounts.items().collect();
    for (name, path) in CERTIFICATE_VOLUMES {
        let has_name = |mount: &Field| mount.get("name").text() == name;
        let is_found = |mount: &Field| has_name(mount) || mount.get("mountPath").text() == path;
        if let Some(index) = kept.iter().position(is_found)
            && !has_name(&kept[index])
        {
            kept.remove(index);
        }
    }
    kept
}

fn distinct(review: &mut Review, items: Vec<Field>, key: &str) {
    // Classic OLM's CRD has refused a repeated one.
    if review.olm == Olm::V1 {
        review.distinct(&mut items.into_iter(), &[key]);
    }
}

fn mount(
    review: &mut Review,
    container: &Field,
    mount: &Field,
    volumes: &BTreeSet<&str>,
    removed: &BTreeSet<&str>,
) {
    fields::validate(review, mount, Struct::named("Mount"));
    let name = review.get(mount, "name");
    if !name.is_empty() && !volumes.contains(name.text()) {
        let (which, fix) = if removed.contains(name.text()) {
            ("OLM v1 removes for its own certificates", "mount webhook-cert in its place")
        } else {
            ("is not among the pod's volumes", "add that volume, or correct the name")
        };
        review.refuse(&name, &format_args!("is {}, which {which}", shown(name.value)), &fix);
    }
    let propagation = review.get(mount, "mountPropagation");
    if propagation.text() == "Bidirectional"
        && !review.get(container, "securityContext.privileged").is_true()
    {
        let problem = "is Bidirectional, which only a privileged container may use";
        review.refuse(&propagation, &problem, &"use HostToContainer if that is enough");
    }
}

pub fn mode(review: &mut Review, mode: &Field) {
    if !(0.0..=MAX_MODE).contains(&mode.number()) {
        review.invalid(mode, &"use 0 to 511 in decimal, where 420 is the octal 0644");
    }
}

/// A token's path is not compared with the others.
pub fn projected_paths(review: &mut Review, volume: &Field) {
    let mut paths = BTreeSet::new();
    for source in review.get(volume, "sources").items() {
        for list in ["secret.items", "configMap.items", "downwardAPI.items"] {
            for file in review.get(&source, list).items() {
                let path = review.get(&file, "path");
                if !path.is_empty() && !paths.insert(path.text()) {
                    review.repeated(&path, path.text());
                }
            }
        }
    }
}
