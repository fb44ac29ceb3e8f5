//! The resolver keeps an old copy of a catalog, since its connection never broke.

use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::{io, thread};

use serde_json::json;

use super::Case;
use crate::doctor::olm::api::text;
use crate::doctor::olm::classic::{NAMESPACE, has_package_server};

/// It restarts OLM's programs.
pub const CATALOG: Case = ("stale", |operator| {
    if !has_package_server() {
        return;
    }
    let (store, olm) = (operator.elsewhere("store"), operator.in_namespace(NAMESPACE));
    let address = |name| text(&store.get("catalogsources", name), "/spec/address").to_owned();
    store.serve("old", &[operator.package().channel("first", &[])]);
    store.serve("new", &[operator.package()]);
    let backend = Arc::new(Mutex::new(address("old")));
    let spec = json!({"sourceType": "grpc", "address": forward_to(backend.clone())});
    operator.create("CatalogSource", "hub", spec);
    operator.create_subscription(&operator.name, json!({}));
    operator.doctor("--wait 5m --ignore catalog-unreachable").exits(1).prints("[no-such-channel]");

    *backend.lock().unwrap() = address("new");
    olm.scale("packageserver", 0);
    olm.scale("packageserver", 1);
    let finding = operator.is_stuck_on("catalog-stale", "the package server lists it");
    operator.may_change("deployments", NAMESPACE, "catalog-operator");
    operator.accept(&finding);
    operator.succeeds(1);
});

/// As a Service does, it leaves each connection with the backend that it first had.
fn forward_to(backend: Arc<Mutex<String>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&*backend.lock().unwrap()).unwrap();
            for ends in [[&client, &server], [&server, &client]] {
                let [mut from, mut to] = ends.map(|end| end.try_clone().unwrap());
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    address
}
