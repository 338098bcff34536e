//! Headless Chromium, driven through the DevTools protocol on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};

use crate::process::poll;
use crate::screens::installed;
use crate::{PATIENCE, Rig};

/// The names that Chromium goes by.
pub const BROWSERS: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --disable-dev-shm-usage --disable-extensions \
    --hide-scrollbars --no-proxy-server";

/// One tab. Dropping it ends the browser.
pub struct Browser {
    child: Child,
    messages: Receiver<Value>,
    tab: Option<Value>,
    serial: u64,
    /// Uncaught exceptions and breaches of the content security policy.
    pub faults: Vec<Value>,
    /// Every URL that the page has asked for.
    pub requests: Vec<String>,
}

impl Rig {
    #[track_caller]
    pub fn browser(&self) -> Browser {
        // Chromium reads commands from descriptor 3 and answers on 4.
        let mut command = self.command("sh", &["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >browser.log 2>&1"#, "sh"]);
        command.arg(installed(&BROWSERS)).args(FLAGS.split(' ')).arg("--user-data-dir=browser");
        command.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        // It does not start as root with its sandbox on.
        command.args(geteuid().is_root().then_some("--no-sandbox"));
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("TMPDIR", self.home());
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().expect("sh starts");
        let (stdout, (sender, messages)) = (child.stdout.take().expect("stdout is piped"), mpsc::channel());
        thread::spawn(move || {
            let mut texts = BufReader::new(stdout).split(0).map_while(Result::ok);
            texts.try_for_each(|text| sender.send(serde_json::from_slice(&text).unwrap_or_default()))
        });

        let mut browser = Browser { child, messages, tab: None, serial: 0, faults: Vec::new(), requests: Vec::new() };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let mut attached = browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        browser.tab = Some(attached["sessionId"].take());
        for domain in ["Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        browser.emulate(1200, 800, "light");
        browser
    }
}

impl Browser {
    /// Calls a method of the protocol, and returns its result.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.serial += 1;
        let mut request = json!({"id": self.serial, "method": method, "params": params});
        if let Some(tab) = &self.tab {
            request["sessionId"] = tab.clone();
        }
        let stdin = self.child.stdin.as_mut().expect("stdin is piped");
        stdin.write_all(format!("{request}\0").as_bytes()).expect("the browser runs");
        loop {
            let Ok(mut message) = self.messages.recv_timeout(PATIENCE * 2) else { panic!("no answer to {method}") };
            let params = message["params"].take();
            match message["method"].as_str() {
                Some("Runtime.exceptionThrown") => self.faults.push(params),
                Some("Log.entryAdded") if params["entry"]["source"] == "security" => self.faults.push(params),
                Some("Network.requestWillBeSent") => {
                    self.requests.extend(params["request"]["url"].as_str().map(Into::into))
                }
                None if message["id"] == self.serial => {
                    assert!(message["error"].is_null(), "{method} failed: {message}");
                    return message["result"].take();
                }
                _ => {}
            }
        }
    }

    /// Sets the window's size, and the system's theme: `light` or `dark`.
    pub fn emulate(&mut self, width: u32, height: u32, theme: &str) {
        let size = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
        self.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": theme}]}),
        );
    }

    pub fn open(&mut self, url: &str) {
        self.call("Page.navigate", json!({"url": url}));
    }

    /// Loads the page anew, and returns once the old one has gone.
    pub fn reload(&mut self) {
        self.value("window.isOld = true");
        self.call("Page.reload", json!({}));
        self.expect("'isOld' in window", json!(false));
    }

    /// The value of a JavaScript expression, or null if it throws.
    pub fn value(&mut self, expression: &str) -> Value {
        let params =
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true, "userGesture": true});
        let mut outcome = self.call("Runtime.evaluate", params);
        if outcome["exceptionDetails"].is_null() { outcome["result"]["value"].take() } else { Value::Null }
    }

    /// Waits until the expression has that value.
    #[track_caller]
    pub fn expect(&mut self, expression: &str, wanted: Value) {
        if !poll(Duration::from_millis(50), || self.value(expression) == wanted) {
            let (found, page) = (self.value(expression), self.value("document.body.innerText"));
            panic!("{expression} is {found}, not {wanted}\nfaults: {:?}\npage: {page}", self.faults);
        }
    }

    /// Waits until the elements that a selector finds have these texts.
    #[track_caller]
    pub fn expect_texts(&mut self, selector: &str, texts: &[&str]) {
        self.expect(
            &format!("[...document.querySelectorAll({selector:?})].map((each) => each.textContent)"),
            json!(texts),
        );
    }

    /// Waits until the first element that a selector finds holds this text.
    #[track_caller]
    pub fn expect_within(&mut self, selector: &str, text: &str) {
        self.expect(&format!("document.querySelector({selector:?}).textContent.includes({text:?})"), json!(true));
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        self.expect(&format!("(document.querySelector({selector:?}).click(), true)"), json!(true));
    }

    /// Presses a key, such as `j` or `Escape`.
    pub fn press(&mut self, key: &str) {
        let text = if key.len() == 1 { key } else { "" };
        self.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": key, "text": text}));
        self.call("Input.dispatchKeyEvent", json!({"type": "keyUp", "key": key}));
    }

    /// Replaces the text in the focused field.
    pub fn fill(&mut self, text: &str) {
        self.value("document.activeElement.select()");
        self.call("Input.insertText", json!({"text": text}));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}
