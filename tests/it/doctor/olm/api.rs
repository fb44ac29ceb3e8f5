//! Requests to the API server through `kubectl proxy`, since a kubectl for each would be slow.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::Value;

use crate::support::Process;
use crate::support::cluster::kubectl;

pub struct Api {
    address: String,
    _proxy: Process,
}

impl Api {
    pub fn start() -> Self {
        let mut proxy = Process::start(kubectl("proxy --port 0").stdout(Stdio::piped()));
        let mut banner = String::new();
        BufReader::new(proxy.0.stdout.as_mut().unwrap()).read_line(&mut banner).unwrap();
        Self { address: banner.trim().rsplit(' ').next().unwrap().to_owned(), _proxy: proxy }
    }

    /// The answer, which for a refusal is a `Status`.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Value {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let form = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let head = format!(
            "Host: localhost\r\nContent-Type: application/{form}\r\nContent-Length: {}",
            body.len()
        );
        stream
            .write_all(format!("{method} {path} HTTP/1.0\r\n{head}\r\n\r\n{body}").as_bytes())
            .unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap_or_default()
    }

    pub fn get(&self, path: &str) -> Value {
        self.send("GET", path, &Value::Null)
    }

    #[track_caller]
    pub fn change(&self, method: &str, path: &str, body: Value) {
        let answer = self.send(method, path, &body);
        assert!(answer.is_object() && answer["status"] != "Failure", "{method} {path}: {answer}");
    }
}
