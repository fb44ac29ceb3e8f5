//! `--wait` bounds the whole run, whatever the server does.

use std::net::TcpListener;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::json;

use super::load::{doctor, load};
use super::state::{Install, exited};
use crate::support::cluster::kubeconfig;
use crate::support::mock::{Mock, Reply};
use crate::support::{Outcome, Run, Sandbox};

/// Far above what a run should take, and far below the time-out of one request.
const MAX_RUN_TIME: Duration = Duration::from_secs(120);

fn empty() -> Reply {
    Reply::ok(&json!({"items": []}))
}

#[track_caller]
fn wait_on(mock: &Mock, limit: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.write("config", kubeconfig(json!({"server": mock.url()}), json!({})));
    let start = Instant::now();
    let mut command = sandbox.command(&format!("cpb doctor --kubeconfig config --wait {limit}"));
    let outcome = command.env("CPB_API_TIMEOUT", "600").run();
    assert!(start.elapsed() < MAX_RUN_TIME, "{outcome:?}");
    outcome
}

fn answering(reply: impl Fn(usize) -> Reply + Send + Sync + 'static) -> Mock {
    Mock::answering(TcpListener::bind("127.0.0.1:0").unwrap(), move |turn, _| reply(turn))
}

#[test]
fn a_server_that_never_ends_its_first_answer_is_given_up() {
    let head = b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n".to_vec();
    for reply in [Reply::Silence, Reply::Endless(head, b" ".to_vec())] {
        wait_on(&Mock::start(vec![reply]), "2s").fails(6, &["--wait 2s is up", "cannot talk"]);
    }
}

#[test]
fn a_server_that_falls_silent_later_is_given_up() {
    let healthy = Mock::start(vec![empty()]);
    wait_on(&healthy, "0s").exits(1);
    let one_look = healthy.requests().len();
    // The second look is refused, so that the third follows a new sign-in.
    let mock = answering(move |turn| match turn {
        _ if turn < one_look => empty(),
        _ if turn == one_look => Reply::status(401, "Unauthorized"),
        _ => Reply::Silence,
    });
    wait_on(&mock, "5s").fails(6, &["--wait 5s is up"]);
}

#[test]
fn no_pause_outlasts_the_wait() {
    let busy = Mock::start(vec![Reply::new(429, "Retry-After: 200\r\n", "busy")]);
    wait_on(&busy, "1s").fails(6, &["busy"]);
}

#[test]
fn slow_pages_without_end_are_given_up() {
    let mock = answering(|turn| {
        sleep(Duration::from_millis(500));
        Reply::ok(&json!({"items": [], "metadata": {"continue": turn.to_string()}}))
    });
    wait_on(&mock, "1s").fails(6, &["--wait 1s is up"]);
}

#[test]
fn the_shortest_wait_gives_a_true_report() {
    let (well, broken) = (Install::new("etcd"), Install::new("etcd"));
    load(&well, &[well.csv("Succeeded", "", ""), well.subscription("Healthy", "", "")]);
    for limit in ["1ms", "500000000000y"] {
        doctor(&format!("-n {} --wait {limit}", well.home)).succeeds().prints("installed\n");
    }
    let failed = broken.backed_off("util", exited(1, "exec format error"));
    load(&broken, &[failed, broken.given_up()].concat());
    doctor(&format!("-n {} --wait 1ms", broken.home)).exits(1).prints("error[wrong-architecture]");
}
