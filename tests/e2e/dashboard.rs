//! `serve`: who is answered, and with what.

mod moves;
mod page;
mod reading;

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use pr_tracker_rig::{Browser, PATIENCE, REPO, Rig, Value, eventually, json, red, url};

use crate::panes::FIXING;

fn rig() -> Rig {
    Rig::new(env!("CARGO_BIN_EXE_pr-tracker"))
}

#[track_caller]
fn expect_prs(browser: &mut Browser, numbers: &[u32]) {
    let shown = "[...document.querySelectorAll('.reference')].map((each) => Number(each.textContent.split('#')[1]))";
    browser.expect(shown, json!(numbers));
}

/// A selector for the card of a PR.
fn card(number: u32) -> String {
    format!(".card[data-key='{}']", url(number))
}

#[test]
fn the_api_needs_the_token_as_a_bearer() {
    let rig = rig();
    let (server, other) = (rig.serve(&[]), rig.serve(&["--new-token"]));
    let (host, token) = (format!("Host: {}", server.address), &server.token);
    for path in [
        "/api/state",
        "/api/internal/health",
        "/api/internal/search?q=7",
        "/api/internal/preview?url=x",
        &format!("/api/state?token={token}"),
    ] {
        assert_eq!(server.send(&format!("GET {path}"), &[&host]).status, 401, "{path}");
    }
    for wrong in
        ["Bearer", &format!("Bearer {}", &token[..8]), &format!("Bearer {}", other.token), &format!("Basic {token}")]
    {
        assert_eq!(server.send("GET /api/state", &[&host, &format!("Authorization: {wrong}")]).status, 401, "{wrong}");
    }
    let state = server.get("/api/state");
    assert_eq!(json!([state["prs"], state["sessions"], state["panes"]]), json!([[], [], []]));
    for path in ["GET /", "GET /m"] {
        let page = server.send(path, &[&host]);
        assert!(page.body.contains("<title>pr-tracker") && !page.body.contains(token));
        assert!(page.header("content-security-policy").unwrap().starts_with("default-src 'none'; script-src 'self';"));
    }
    assert!(!rig.state().join("prs.db").exists(), "it is read-only");
}

#[test]
fn the_token_is_kept_privately_for_thirty_days_or_until_it_is_renewed() {
    let rig = rig();
    let (path, start) = (rig.state().join("dashboard-token"), || rig.serve(&[]).token);
    let age = |days: u64| File::open(&path).unwrap().set_modified(SystemTime::now() - Duration::from_hours(24 * days));
    let mut token = start();
    age(29).unwrap();
    assert_eq!(start(), token);

    let endings: [(&str, &dyn Fn()); 4] = [
        ("age", &|| age(31).unwrap()),
        ("renewal", &|| drop(rig.serve(&["--new-token"]))),
        ("others can read it", &|| fs::set_permissions(&path, Permissions::from_mode(0o644)).unwrap()),
        ("damage", &|| fs::write(&path, "").unwrap()),
    ];
    for (why, end) in endings {
        end();
        let earlier = std::mem::replace(&mut token, start());
        assert!(token != earlier && token.len() == earlier.len() && start() == token, "{why}");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{why}");
    }

    fs::remove_file(&path).and_then(|()| fs::create_dir(&path)).unwrap();
    let server = rig.serve(&[]);
    server.get("/api/state");
    eventually("it warns", || server.process.stderr().contains("will not outlast a restart"));
}

#[test]
fn only_its_own_names_and_origins_are_answered() {
    let rig = rig();
    let server = rig.serve(&["--allow-host", "https://Laptop.example.net/"]);
    let (ours, token) = (&server.address, format!("Authorization: Bearer {}", server.token));
    let local = ours.replace("127.0.0.1", "localhost");
    for (host, status) in [
        (local.as_str(), 200),
        ("laptop.example.net", 200),
        ("laptop.example.net:8443", 200),
        ("localhost:1", 403),
        ("laptop.example.net.evil.test", 403),
        (&ours.replace("127.0.0.1", "evil.test"), 403),
    ] {
        assert_eq!(server.send("GET /api/state", &[&format!("Host: {host}"), &token]).status, status, "{host}");
    }
    assert_eq!(server.send("GET /", &[]).status, 403);
    for (origin, status) in [
        (format!("http://{ours}").as_str(), 200),
        ("https://laptop.example.net", 200),
        ("https://evil.test", 403),
        ("http://127.0.0.1:1", 403),
        ("null", 403),
    ] {
        assert_eq!(server.ask("GET /api/state", &[&format!("Origin: {origin}")]).status, status, "{origin}");
    }
    assert!(server.process.stdout().contains("\nhttps://laptop.example.net/m#token="));
}

#[test]
fn requests_and_connections_are_bounded() {
    let rig = rig();
    let server = rig.serve(&[]);
    assert_eq!(server.ask("POST /api/state", &[]).status, 405);
    assert_eq!(server.ask("GET /api/state", &["Content-Length: 999999999"]).status, 413);
    assert_eq!(server.ask(&format!("GET /api/internal/search?q={}", "7".repeat(5000)), &[]).status, 414);
    assert_eq!(server.ask("GET /", &[&format!("Cookie: {}", "x".repeat(100_000))]).status, 431);
    assert_eq!(server.ask("GET /../Cargo.toml", &[]).status, 404);
    assert_eq!(server.ask("GET /api/internal/preview?url=nonsense", &[]).status, 400);
    assert_eq!(server.ask(&format!("GET /api/internal/preview?url={}", url(7)), &[]).status, 404);

    let mut idle: Vec<_> = (0..100).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    server.get("/api/state");
    idle[0].set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0, "the oldest made way");
}

#[test]
fn a_taken_port_or_a_wildcard_is_explained() {
    let rig = rig();
    let server = rig.serve(&[]);
    assert!(rig.call(&["serve", "--port", server.port()]).output().exits(1).stderr.contains("cannot listen on port"));
    assert!(rig.call(&["serve", "--allow-host", "*"]).output().exits(1).stderr.contains("no wildcard"));
}

#[test]
fn the_state_has_prs_sessions_and_panes_and_a_tag_that_changes_with_them() {
    let rig = rig();
    rig.watch(1, json!({}));
    rig.classifier(FIXING, None);
    let tmux = rig.screens();
    let pane = tmux.pane(&rig.checkout("web", REPO, "main"), "fixing 1");
    rig.cli(&["panes"]);
    let server = rig.serve(&[]);
    let state = server.get("/api/state");
    assert_eq!(json!([state["panes"][0]["id"], state["panes"][0]["prs"][0]["url"]]), json!([pane, url(1)]));
    let holders = &state["prs"][0]["sessions"];
    assert_eq!(json!([holders[0]["session_id"], holders[1]["pane"]]), json!(["s1", pane]));
    assert_eq!(state["sessions"].as_array().unwrap().len(), 2);

    let unless_same = format!("If-None-Match: {}", server.ask("GET /api/state", &[]).header("etag").unwrap());
    assert_eq!(server.ask("GET /api/state", &[&unless_same]).status, 304);
    rig.change(1, json!({"checks": [red("test")]}));
    assert_eq!(server.ask("GET /api/state", &[&unless_same]).status, 200);
    assert!(rig.queued().contains("checks failing"), "looking delivers nothing");
}

#[test]
fn search_agrees_with_who() {
    let rig = rig();
    rig.create(("acme/example-app", 4955), json!({"title": "Bump vite 7", "head": "deps"}));
    rig.create(("acme/example-app", 495), json!({"title": "Revert 4955"}));
    rig.watch(4955, json!({"title": "Dark footer"}));
    let server = rig.serve(&[]);
    let sorted = |mut urls: Vec<Value>| {
        urls.sort_by_key(Value::to_string);
        urls
    };
    let search = |query: &str| {
        let encoded: String = query.bytes().map(|byte| format!("%{byte:02x}")).collect();
        sorted(server.get(&format!("/api/internal/search?q={encoded}"))["urls"].as_array().unwrap().clone())
    };
    let link = url(("acme/example-app", 4955));
    let forms =
        ["4955", "#4955", "495", "49", "example-app#4955", "Example-App PR 4955", "acme/web#4955", "deps", &link];
    for query in forms {
        let who = rig.call(&["who", query, "--json"]).output().json();
        let urls = who["matches"].as_array().unwrap().iter().map(|found| found["url"].clone()).collect();
        assert_eq!(search(query), sorted(urls), "{query}");
    }
    assert_eq!(
        (search("4955").len(), search("bump vite 7"), search("footer DARK")),
        (2, vec![json!(link)], vec![json!(url(4955))])
    );
}
