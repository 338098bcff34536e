//! Starts `tests/github-sim` and drives its control API.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, Once, PoisonError};

use serde_json::{Value, json};

use crate::http;

/// Starting Node and loading the schema takes over a second, so a finished test leaves its server to the next.
static IDLE: Mutex<Vec<Server>> = Mutex::new(Vec::new());

/// An empty GitHub on loopback that nobody else uses until this is dropped.
pub struct Sim {
    url: String,
    server: Option<Server>,
}

impl Sim {
    /// Takes an idle server or starts one, installing its packages first if need be.
    pub fn start() -> Self {
        let idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let server = idle.unwrap_or_else(Server::start);
        let sim = Self { url: server.url.clone(), server: Some(server) };
        sim.post("reset", json!({}));
        sim
    }

    /// The API root, such as `http://127.0.0.1:4242`.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn get(&self, route: &str) -> Value {
        self.call("GET", route, "")
    }

    pub fn post(&self, route: &str, body: Value) -> Value {
        self.call("POST", route, &body.to_string())
    }

    pub fn delete(&self, route: &str) -> Value {
        self.call("DELETE", route, "")
    }

    pub fn fault(&self, fault: Value) {
        self.post("faults", fault);
    }

    pub fn clear_faults(&self) {
        self.delete("faults");
    }

    pub fn stats(&self) -> Value {
        self.get("stats")
    }

    /// One counter of the statistics, such as `requests` or `points`.
    pub fn count(&self, counter: &str) -> u64 {
        self.stats()[counter].as_u64().unwrap_or_else(|| panic!("the simulator has no counter {counter}"))
    }

    pub fn reset_stats(&self) {
        self.delete("stats");
    }

    fn call(&self, method: &str, route: &str, body: &str) -> Value {
        let address = self.url.trim_start_matches("http://");
        let (status, reply) = http::request(address, method, &format!("/_sim/{route}"), body)
            .unwrap_or_else(|error| panic!("{method} /_sim/{route}: {error}"));
        assert_eq!(status, 200, "{method} /_sim/{route}: {reply}");
        serde_json::from_str(&reply).expect("the control API answers in JSON")
    }
}

impl Drop for Sim {
    fn drop(&mut self) {
        // After a failure the server itself is a suspect.
        if let Some(server) = self.server.take().filter(|_| !std::thread::panicking()) {
            IDLE.lock().unwrap_or_else(PoisonError::into_inner).push(server);
        }
    }
}

/// The server exits when its stdin closes, so it cannot outlive this process however that ends.
struct Server {
    url: String,
    child: Child,
}

impl Server {
    fn start() -> Self {
        static INSTALL: Once = Once::new();
        INSTALL.call_once(install_packages);

        let mut child = Command::new("node")
            .arg("server.js")
            .current_dir(folder())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the GitHub simulator needs Node 20 or later on PATH");
        let stdout = child.stdout.take().expect("stdout is piped");
        let mut server = Self { url: String::new(), child };
        server.url = BufReader::new(stdout).lines().next().and_then(Result::ok).expect("the simulator prints its URL");
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../github-sim")
}

/// Runs `npm ci` unless it has already finished for this lock file. Test executables may get here together.
fn install_packages() {
    let manifest = File::open(folder().join("package.json")).expect("the simulator has a manifest");
    manifest.lock().expect("the manifest can be locked");

    let wanted = fs::read(folder().join("package-lock.json")).expect("the simulator has a lock file");
    let stamp = folder().join("node_modules/.installed-lock.json");
    if fs::read(&stamp).is_ok_and(|installed| installed == wanted) {
        return;
    }
    let npm = Command::new("npm")
        .args(["ci", "--no-audit", "--no-fund", "--ignore-scripts"])
        .current_dir(folder())
        .output()
        .expect("the GitHub simulator needs npm on PATH");
    assert!(npm.status.success(), "npm ci failed:\n{}", String::from_utf8_lossy(&npm.stderr));
    fs::write(stamp, wanted).expect("node_modules is writable");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_user_has_an_empty_github_to_itself() {
        let (first, second) = (Sim::start(), Sim::start());
        first.post("prs", json!({"repo": "acme/web"}));
        assert_eq!(first.get("prs")[0]["number"], 1);
        assert_eq!(second.get("prs"), json!([]));

        drop(first);
        assert_eq!(Sim::start().get("prs"), json!([]));
    }
}
