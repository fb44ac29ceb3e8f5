//! What one run spares a registry when it reads several images.

use std::collections::BTreeSet;
use std::net::TcpListener;

use serde_json::json;

use crate::registry_faults::{Parts, parts};
use crate::support::mock::{Mock, Reply};
use crate::support::{Outcome, Sandbox};

fn check(sandbox: &Sandbox, registry: &Mock, images: &[&str]) -> Outcome {
    let names: Vec<_> = images.iter().map(|name| format!("{}/{name}", registry.address)).collect();
    sandbox.run(&format!("cpb check --plain-http {}", names.join(" ")))
}

/// Serves the example bundle under any name, to those who have the token `good`.
fn registry_behind(sandbox: &Sandbox, service: &Mock) -> Mock {
    let Parts { manifest, config, layer } = parts(sandbox);
    let layer_digest = crate::support::handmade::digest(&layer);
    let challenge = format!("WWW-Authenticate: Bearer realm=\"{}\"\r\n", service.url());
    Mock::answering(TcpListener::bind("127.0.0.1:0").unwrap(), move |_, request| {
        match &request.head {
            head if !head.contains("Bearer good") => Reply::new(401, &challenge, ""),
            head if head.contains("/manifests/") => manifest.clone(),
            head if head.contains(&layer_digest) => Reply::binary(200, "", &layer),
            _ => config.clone(),
        }
    })
}

#[test]
fn a_repository_gets_one_sign_in_and_no_document_is_asked_for_twice() {
    let sandbox = Sandbox::new();
    let service = Mock::start(vec![Reply::ok(&json!({"token": "good"}))]);
    let registry = registry_behind(&sandbox, &service);
    check(&sandbox, &registry, &["a", "b:v1", "a:v2", "a:latest", "b:v2"]);
    assert_eq!(service.requests().len(), 2);
    let heads: Vec<_> = registry.requests().into_iter().map(|request| request.head).collect();
    let layer = crate::support::handmade::digest(&parts(&sandbox).layer);
    let documents: Vec<_> = heads.iter().filter(|head| !head.contains(&layer)).collect();
    assert_eq!(documents.len(), 2 + 4 + 2, "challenges, manifests and configs: {documents:#?}");
    assert_eq!(BTreeSet::from_iter(&documents).len(), documents.len());
}

#[test]
fn a_sign_in_that_is_of_no_use_is_not_tried_again() {
    let sandbox = Sandbox::new();
    for answer in [Reply::new(401, "", ""), Reply::ok(&json!({"token": "bad"}))] {
        let service = Mock::start(vec![answer]);
        check(&sandbox, &registry_behind(&sandbox, &service), &["a:v1", "a:v2", "a:v3"])
            .exits(1)
            .prints("cannot-open");
        assert_eq!(service.requests().len(), 1);
    }
}

#[test]
fn a_registry_that_is_down_costs_its_retries_once() {
    let sandbox = Sandbox::new();
    for (reply, requests) in [(Reply::Raw(Vec::new()), 5), (Reply::new(503, "", ""), 5 + 2)] {
        let registry = Mock::start(vec![reply]);
        check(&sandbox, &registry, &["a:v1", "b:v1", "c:v1"]).exits(1).prints("cannot-open");
        assert_eq!(registry.requests().len(), requests);
    }
}
