//! Asks OLM v1's resolver.
//!
//! A ClusterExtension installs the running version from one catalog, and is then given another.
//! There no other bundle can be pulled, so it stops at its first step, and names it.

use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};

use super::channel::{CHANNEL, Channel, Question, bundle_name};
use super::{Answers, FAILS, STAYS};
use crate::doctor::olm::api::{merged, text};
use crate::doctor::olm::install::Install;
use crate::doctor::olm::suite::{Olm, side_by_side};
use crate::doctor::olm::v1::V1;
use crate::doctor::olm::v1::extension::{asking_for, selecting};
use crate::support::eventually;

/// OLM v1 works on one extension at a time, and retries each that has failed.
const MAX_AT_ONCE: usize = 3;
const PAUSE: Duration = Duration::from_millis(100);

pub fn ask(install: &Install<V1>, questions: &[Question]) -> Answers {
    install.create_namespace();
    serve_catalogs(install, questions);
    let Install { ref namespace, api, images, olm, .. } = *install;
    let answers = Mutex::new(Answers::new());
    let ask_one = |question: &Question| {
        let (name, notes) = (question.package.clone(), &Default::default());
        let extension = Install { name, namespace: namespace.clone(), api, images, olm, notes };
        let answer = first_step(&extension, question).to_owned();
        answers.lock().unwrap().insert(question.package.clone(), answer);
    };
    let failed = side_by_side(questions, MAX_AT_ONCE, |question| &question.package, ask_one);
    assert!(failed.is_empty(), "these got no answer: {failed:?}");
    answers.into_inner().unwrap()
}

/// OLM v1 takes a bundle's name and version from the catalog, so one image serves for all. It has
/// no objects, which installs would fight over.
fn serve_catalogs(install: &Install<V1>, questions: &[Question]) {
    let empty = json!({"spec": {"install": {"spec": {"deployments": []}}}});
    let image = install.publish(1, &[merged(install.csv(1), empty)]);
    install.push_bundle(&image);
    let absent = format!("{}/absent:1", install.olm.registry());

    let (mut old, mut new) = (Vec::new(), Vec::new());
    for Question { package, channel, running } in questions {
        let running_name = bundle_name(package, running);
        let with_image = |mut blob: Value| {
            if blob["schema"] == "olm.bundle" {
                blob["image"] = json!(if blob["name"] == running_name { &image } else { &absent });
            }
            blob
        };
        old.extend(Channel::chain(&[running]).blobs(package).into_iter().map(with_image));
        new.extend(channel.blobs(package).into_iter().map(with_image));
    }
    for (name, blobs) in [("old", old), ("new", new)] {
        install.set_catalog(name, &install.push_entries(name, &blobs));
        install.await_catalog(name);
    }
}

fn first_step<'q>(extension: &Install<V1>, question: &'q Question) -> &'q str {
    let Question { package, channel, running } = question;
    let spec = json!({
        "namespace": extension.namespace,
        "serviceAccount": {"name": "installer"},
        "source": {"sourceType": "Catalog"},
    });
    let wanted = asking_for(json!({"packageName": package, "channels": [CHANNEL]}));
    extension.create(
        "ClusterExtension",
        package,
        merged(merged(spec, wanted), selecting(&["old"])),
    );
    eventually(PAUSE, || {
        let running_name = bundle_name(package, running);
        extension.has("clusterextensions", package, "/status/install/bundle/name", &running_name)
    });

    extension.change_extension(selecting(&["new"]));
    let answer = eventually(PAUSE, || {
        let progress = extension.progress()?;
        let message = text(&progress, "/message");
        if progress["reason"] == "Succeeded" {
            Ok(STAYS)
        } else if message.contains("no bundles found for package") {
            Ok(FAILS)
        } else if let Some(rest) = message.strip_prefix("error for resolved bundle \"") {
            Ok(channel.label_of(package, rest.split('"').next().unwrap()))
        } else {
            Err(message.to_owned())
        }
    });
    extension.delete("clusterextensions", package);
    answer
}
