//! A real image registry on loopback.

use std::fs::{self, File};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Registry {
    pub address: SocketAddr,
    server: Child,
    directory: TempDir,
}

impl Registry {
    pub fn start() -> Self {
        Self::with(json!({}))
    }

    /// With these settings in its configuration.
    pub fn with(mut config: Value) -> Self {
        let directory = TempDir::new().unwrap();
        let file = |name| directory.path().join(name);
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        config["version"] = json!(0.1);
        config["http"]["addr"] = json!(address.to_string());
        if config["storage"].is_null() {
            config["storage"] = json!({"filesystem": {"rootdirectory": file("data")}});
        }
        fs::write(file("config.yml"), config.to_string()).unwrap();

        let log = File::create(file("log")).unwrap();
        let mut serve = Command::new("docker-registry");
        serve.arg("serve").arg(file("config.yml")).stdout(log.try_clone().unwrap()).stderr(log);
        // It takes every REGISTRY_ variable for a setting of its own.
        serve.env_remove("REGISTRY_AUTH_FILE");
        let server = serve.spawn().expect("docker-registry, which ci/test installs");
        let mut registry = Self { address, server, directory };
        registry.wait_until_listening();
        registry
    }

    fn wait_until_listening(&mut self) {
        for _ in 0..600 {
            if self.server.try_wait().unwrap().is_some() {
                break;
            }
            if TcpStream::connect(self.address).is_ok() {
                return;
            }
            sleep(Duration::from_millis(100));
        }
        panic!("no registry: {}", fs::read_to_string(self.directory.path().join("log")).unwrap());
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
