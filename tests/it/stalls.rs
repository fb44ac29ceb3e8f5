//! A server that never finishes its answer holds no command for longer than its timeout.

use std::net::TcpListener;
use std::thread;

use serde_json::json;

use crate::api_faults::configmap;
use crate::registries::pull;
use crate::registry_faults::{Parts, parts, parts_around};
use crate::sources::assert_example_copied;
use crate::support::handmade::Layer;
use crate::support::mock::{self, Mock, Reply};
use crate::support::{Outcome, Run, Sandbox, cluster};

const TIMED_OUT: [&str; 2] = ["no answer in time", "within 1s"];

/// Runs `test` side by side for each way of not finishing.
fn with_each_stall(test: impl Fn(Reply) + Sync) {
    let endless = |first: &str, again: &str| Reply::Endless(first.into(), again.into());
    let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
    let stalls = [
        Reply::Silence,
        endless("HTTP/1.1 200 OK\r\nX: ", "x"),
        endless("", "HTTP/1.1 100 Continue\r\n\r\n"),
        endless("HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n", " "),
        endless(chunked, "1\r\n \r\n"),
        endless(&format!("{chunked}0\r\n"), "Trailer: x\r\n"),
    ];
    thread::scope(|scope| {
        for stall in stalls {
            scope.spawn(|| test(stall));
        }
    });
}

fn against_cluster(server: &str, timeout: &str, line: &str) -> Outcome {
    let sandbox = Sandbox::with_bundle();
    sandbox.write("config", cluster::kubeconfig(json!({"server": server}), json!({})));
    sandbox.command(line).env("KUBECONFIG", "config").env("CPB_API_TIMEOUT", timeout).run()
}

#[test]
fn an_api_server_gets_its_timeout() {
    let extract = "cpb extract -m image -c name";
    with_each_stall(|stall| {
        let at_once = Mock::start(vec![stall.clone()]);
        for line in [extract, "cpb doctor"] {
            against_cluster(&at_once.url(), "1", line).fails(6, &TIMED_OUT);
        }
        let on_put = Mock::start(vec![configmap("1"), stall]);
        against_cluster(&on_put.url(), "1", extract).fails(6, &TIMED_OUT);
    });
    let never_accepting = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = never_accepting.local_addr().unwrap().to_string();
    against_cluster(&format!("https://{address}"), "1", extract).fails(6, &[&address, "in time"]);
}

#[test]
fn a_list_that_never_ends_is_cut_off() {
    let paging = |pause_ms| {
        Mock::answering(TcpListener::bind("127.0.0.1:0").unwrap(), move |turn, _| {
            thread::sleep(std::time::Duration::from_millis(pause_ms));
            Reply::ok(&json!({"items": [], "metadata": {"continue": turn.to_string()}}))
        })
    };
    against_cluster(&paging(50).url(), "1", "cpb doctor").fails(6, &TIMED_OUT);
    against_cluster(&paging(0).url(), "600", "cpb doctor").fails(6, &["limit of 2000 pages"]);
}

#[test]
fn a_registry_and_its_token_service_get_their_timeout() {
    with_each_stall(|stall| {
        let sandbox = Sandbox::new();
        let Parts { manifest, config, .. } = parts(&sandbox);
        let service = Mock::start(vec![stall.clone()]);
        let challenge = format!("WWW-Authenticate: Bearer realm=\"{}\"\r\n", service.url());
        for replies in [
            vec![stall.clone()],
            vec![manifest.clone(), stall.clone()],
            vec![manifest, config, stall],
            vec![Reply::new(401, &challenge, "")],
        ] {
            let image = format!("{}/bundle:v1", Mock::start(replies).address);
            let failed =
                pull(&sandbox, &format!("{image} --plain-http --registry-timeout 1")).run();
            failed.fails(6, &TIMED_OUT).logs("--registry-timeout");
        }
    });
}

#[test]
fn a_proxy_and_a_handshake_get_the_same_timeout() {
    let sandbox = Sandbox::new();
    let endless_head = Reply::Endless("HTTP/1.1 200 OK\r\nX: ".into(), "x".into());
    let endless_record =
        Reply::Endless(b"HTTP/1.1 200 OK\r\n\r\n\x16\x03\x03\x40\0".into(), vec![2]);
    for stall in [Reply::Silence, endless_head, endless_record] {
        let mut pull = pull(&sandbox, "registry.cpb.test/bundle:v1 --registry-timeout 1");
        pull.env("HTTPS_PROXY", Mock::start(vec![stall]).url()).run().fails(6, &TIMED_OUT);
    }
}

#[test]
fn a_layer_may_take_longer_than_the_timeout_while_it_keeps_coming() {
    let sandbox = Sandbox::new();
    let layer = Layer::bundle("").file("filler", vec![0; 6 << 20]).tar();
    let Parts { manifest, config, layer } = parts_around(&sandbox, layer);
    let Reply::Raw(response) = Reply::binary(200, "", &layer) else { unreachable!() };
    let store = TcpListener::bind("127.0.0.1:0").unwrap();
    let moved = format!("Location: http://{}/\r\n", store.local_addr().unwrap());
    mock::serve(store, move |mut client| {
        mock::read_head(&mut std::io::BufReader::new(&client))?;
        for chunk in response.chunks(256 << 10) {
            thread::sleep(std::time::Duration::from_millis(250));
            std::io::Write::write_all(&mut client, chunk)?;
        }
        Ok(())
    });
    let registry = Mock::start(vec![manifest, config, Reply::new(307, &moved, "")]);
    let arguments = format!("{}/bundle:v1 --plain-http --registry-timeout 5", registry.address);
    pull(&sandbox, &arguments).run().succeeds();
    assert_example_copied(&sandbox);
}
