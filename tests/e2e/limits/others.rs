//! What commands read. Past a limit they say so.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::symlink;
use std::sync::mpsc;

use super::{KIB, MIB, capped, padded};
use crate::support::*;

const SETTINGS: &str = ".config/pr-tracker/settings.toml";

fn settings_problems(rig: &Rig) -> String {
    capped(rig, &["status", "--json"]).output().exits(0).json()["settings_problems"].to_string()
}

#[test]
fn text_on_stdin() {
    let rig = watching();
    for args in [&["record", "--session", SESSION, "--text", "-"][..], &["tell", "1", "-"]] {
        let refusal = capped(&rig, args).stdin(vec![b'x'; 128 * MIB + 1]).output().exits(1);
        refusal.stderr.has("the input is over the limit of 128 MiB");
    }
    capped(&rig, &["tell", "1", "-"]).stdin("x".repeat(4000)).ok();
    capped(&rig, &["tell", "1", "-"]).stdin("x".repeat(4001)).output().exits(1).stderr.has("over 4000 bytes");
}

/// Both bindings pass their arguments through this call.
#[test]
fn the_arguments_of_a_binding() {
    let call = |name, arguments: &str| pr_tracker_bridge::envelope(pr_tracker_bridge::call_function(name, arguments));
    let text = |size| padded(r#"{"text": ""#, "x", &format!(" {}\"}}", url(1)), size);
    call("extract_urls", &text(10 * MIB)).has(&url(1));
    call("extract_urls", &text(128 * MIB + 1)).has("the input is over the limit of 128 MiB");
    call("classify", &format!(r#"{{"command": {}"#, "[".repeat(MIB))).has("recursion limit");
}

#[test]
fn the_prs_of_one_record() {
    let rig = rig();
    let record = |count| {
        let urls: String = (1..=count).map(|number| url(number) + "\n").collect();
        capped(&rig, &["record", "--session", SESSION, "--text", "-"]).stdin(urls).output()
    };
    record(100_000).exits(1).stderr.has("at most 10000");
    assert!(!rig.state().exists());
    assert_eq!(record(10_000).exits(0).stdout.lines().count(), 10_000);
}

#[test]
fn the_length_of_a_reference() {
    let rig = rig();
    let record = |size| {
        let reference = padded(&format!("{}?", url(1)), "x", "", size);
        capped(&rig, &["record", "--session", SESSION, "--url", &reference]).output()
    };
    assert!(record(8 * KIB + 1).exits(1).stderr.has("does not name a pull request").len() < 400);
    record(8 * KIB).exits(0);
}

#[test]
fn the_size_of_the_settings() {
    let rig = rig();
    let file = |size| padded("[notify]\nwake = 7\n#", "x", "\n", size);
    rig.settings(file(256 * KIB));
    settings_problems(&rig).has("notify.wake = 7");
    rig.settings(file(256 * KIB + 1));
    settings_problems(&rig).has("over the limit of 256 KiB, so it is ignored").lacks("notify.wake");

    std::fs::remove_file(rig.home().join(SETTINGS)).unwrap();
    symlink("/dev/zero", rig.home().join(SETTINGS)).unwrap();
    settings_problems(&rig).has("over the limit of 256 KiB");
}

#[test]
fn settings_cannot_multiply_their_size() {
    let rig = rig();
    let keys: String = (0..10_000).map(|key| format!("k{key}=1\n")).collect();
    for (file, problem) in [
        (format!("a = {}", "[".repeat(100_000)), "not a setting"),
        (format!("a{} = 1", ".a".repeat(100_000)), "not a setting"),
        (format!("[{}]\n{keys}", "s".repeat(150_000)), "over 2000 keys"),
        ("a=[\n".to_owned() + &"a[\n".repeat(80_000), "not a setting"),
        ("x='''[\n\n\n".repeat(25_000), "is this a settings file?"),
        (format!("[notify]\nmuted = [{}]", "1,".repeat(30_000)), "is left out"),
    ] {
        rig.settings(file);
        settings_problems(&rig).has(problem);
    }
}

#[test]
fn a_pipe_in_place_of_a_file_holds_up_no_hook() {
    let rig = rig();
    let checkout = rig.checkout("web", REPO, "fix");
    rig.settings("");
    for path in [rig.home().join(SETTINGS), checkout.join(".git/HEAD")] {
        std::fs::remove_file(&path).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
    }
    rig.agent().within(checkout).shell("git push; gh pr create --fill", &url(1));
    assert_eq!(rig.tracked(), [url(1)]);
}

#[test]
fn an_agents_settings() {
    let rig = rig();
    let path = rig.write(".claude/settings.json", "[".repeat(100_000));
    let refusal = || capped(&rig, &["setup", "--yes"]).output().exits(1).to_string();
    refusal().has("nesting depth");
    std::fs::File::create(&path).unwrap().set_len(4 << 30).unwrap();
    refusal().has("the file is over the limit of 64 MiB");
    assert_eq!(path.metadata().unwrap().len(), 4 << 30);
}

#[test]
fn the_size_and_nesting_of_a_reply() {
    let rig = watching();
    rig.github(1, checks([red("test")]));
    for (body, problem) in [(" ".repeat(64 * MIB + 1), "over the limit of 64 MiB"), ("[".repeat(MIB), "not GraphQL")] {
        let (server, _) = serve(body);
        capped(&rig, &["show", &url(1)]).env("PR_TRACKER_GITHUB_API_URL", server).output().to_string().has(problem);
    }
    rig.refresh();
    rig.told().has(FAILING);
}

#[test]
fn pages_without_end() {
    let rig = rig();
    let pages = json!({"pageInfo": {"hasNextPage": true, "endCursor": "again"}, "nodes": []});
    let threads = json!({"nodes": vec![json!({"id": "T", "comments": pages}); 3]});
    let pull = json!({
        "id": "PR1", "url": url(1), "state": "OPEN", "headRefOid": sha("a"), "comments": pages, "reviews": pages,
        "hiddenReviews": pages, "threads": threads,
        "createdAt": "2026-01-01T00:00:00Z", "updatedAt": "2026-01-01T00:00:00Z",
    });
    let (server, requests) =
        serve(json!({"data": {"repository": {"pullRequest": pull}, "node": {"comments": pages}}}).to_string());
    capped(&rig, &["adopt", &url(1), "--session", SESSION]).env("PR_TRACKER_GITHUB_API_URL", server).ok();
    problems(&rig).has("comments").has("review threads").has("unavailable");
    assert_eq!(requests.try_iter().count(), 1 + 300);
}

/// A server on loopback that gives every request this body, for as long as the tests run, and a tick for each.
fn serve(body: String) -> (String, mpsc::Receiver<()>) {
    let (tick, ticks) = mpsc::channel();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let root = format!("http://{}", listener.local_addr().unwrap());
    let reply = format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut request = BufReader::new(&stream);
            let head = request.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let length =
                head.filter_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok()).last();
            let _ = request.read_exact(&mut vec![0; length.unwrap_or(0)]);
            let _ = tick.send(());
            let _ = stream.write_all(reply.as_bytes());
        }
    });
    (root, ticks)
}

#[test]
fn the_size_and_nesting_of_an_mcp_message() {
    let rig = rig();
    let ping = |id: u32, size| padded(&format!(r#"{{"jsonrpc": "2.0", "id": {id}, "method": "ping""#), " ", "}", size);
    let mut server = capped(&rig, &["mcp"]).interactive().spawn();
    for line in [ping(1, 4 * MIB + 1), "[".repeat(MIB), ping(2, 4 * MIB - 1)] {
        server.send_line(&line);
    }
    eventually("the last is answered", || server.stdout().contains(r#""id":2"#));
    server.stdout().has("at most 4194304 bytes").has("recursion limit").lacks(r#""id":1"#);
}

#[test]
fn a_classifier_that_never_stops_printing() {
    let rig = rig();
    rig.classifier("exec cat /dev/zero", None);
    let tmux = rig.screens();
    tmux.pane(rig.home(), "fixing 7");
    capped(&rig, &["panes"]).output().to_string().has("its output is over the limit of 1 MiB");
}

#[test]
fn a_gh_that_never_stops_printing() {
    let mut rig = rig();
    rig.unset_env("GH_TOKEN");
    rig.program("gh", "exec cat /dev/zero");
    capped(&rig, &["show", &url(1)]).output().exits(1).stderr.has("no token for github.com");
}
