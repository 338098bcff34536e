//! A wake is enough to start the fix.

use crate::support::*;

const CAUSE: &str = "thread 'cart::total' panicked at src/cart.rs:88: left 41, right 42";

fn fails_with(more: Value) -> Value {
    checks([merge(red("test"), more)])
}

#[test]
fn a_failure_carries_its_cause() {
    let passes: String = (0..3000).map(|index| format!("test case_{index} ... ok\n")).collect();
    let clean_up: String = (0..60).map(|index| format!("Removing cache {index}\n")).collect();
    let log = format!(
        "##[group]Run cargo test\n##[endgroup]\n{passes}\x1b[31m{CAUSE}\x1b[0m\n\
         ##[error]Process completed with exit code 101.\nPost job cleanup.\n{clean_up}"
    );
    let rig = watching();
    rig.change(
        1,
        fails_with(json!({
            "log": log, "required": true,
            "steps": [{"name": "Checkout"}, {"name": "Unit tests", "conclusion": "failure"}],
            "annotations": [{"path": "src/tax.rs", "line": 12, "message": "rounding differs"}],
        })),
    );
    let news = rig.woken();
    news.has(CAUSE).has("src/tax.rs:12").has("rounding differs").has("Unit tests").has("required");
    news.lacks("\x1b").lacks("Removing cache").lacks("Checkout");
    assert!(news.len() < 3500, "{} bytes for one failure", news.len());
}

#[test]
fn the_token_never_goes_to_the_download_link() {
    let rig = failing();
    assert_eq!((rig.sim.count("logDownloads"), rig.sim.count("logAuthForwarded")), (1, 0));
}

#[test]
fn a_log_is_downloaded_once() {
    let rig = failing();
    rig.change(1, comment("ann", "Please look at CI"));
    rig.change(1, checks([red("test"), green("lint")]));
    assert_eq!(rig.sim.count("logDownloads"), 1);
}

#[test]
fn an_external_check_gives_its_own_description() {
    let rig = watching();
    let check = json!({"name": "deploy", "kind": "status", "conclusion": "failure", "description": "Quota exceeded"});
    rig.change(1, checks([check]));
    rig.woken().has("Quota exceeded");
    assert_eq!(rig.sim.count("rest"), 0);
}

#[test]
fn an_expired_log_does_not_hold_the_wake_back() {
    let rig = watching();
    rig.change(1, fails_with(json!({"log": null})));
    rig.woken().has(FAILING);
}

#[test]
fn nor_do_logs_that_stall_or_trickle() {
    for fault in [json!({"kind": "stalled_log"}), json!({"kind": "slow_log", "ms": 500})] {
        let rig = watching();
        rig.sim.fault(fault);
        let job = |index| merge(red(&format!("job {index}")), json!({"log": "waiting\n".repeat(1000)}));
        rig.change(1, checks((0..30).map(job)));
        rig.woken().has(FAILING);
        assert!(rig.sim.count("faulted") > 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_huge_log_is_streamed_in_little_memory() {
    let rig = rig();
    rig.create(1, fails_with(json!({"logPadding": 200_000_000, "log": CAUSE})));
    let watcher = rig.call(&["refresh", "--watch"]).spawn();
    eventually("the failure is queued", || rig.queued().contains(FAILING));

    let status = std::fs::read_to_string(format!("/proc/{}/status", watcher.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let kilobytes: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    assert!(kilobytes < 50_000, "{kilobytes} kB");
    assert_eq!(rig.sim.count("logDownloads"), 1);
}

#[test]
fn the_cause_is_found_at_the_end_of_a_long_log() {
    let rig = watching();
    rig.change(1, fails_with(json!({"logPadding": 1_000_000, "log": format!("{CAUSE}\n##[error]exit code 101")})));
    rig.woken().has(CAUSE);
}

#[test]
fn the_hook_ends_with_what_to_do_and_drain_does_not() {
    let rig = failing();
    let drained = rig.queued();
    let news = rig.woken();
    let closing = news.lines().last().unwrap();
    closing.has("permissions").has("rather than poll");
    drained.lacks(closing).lacks("Tracked pull request updates");
}

#[test]
fn the_closing_line_can_be_replaced_and_comes_only_with_work() {
    let rig = failing();
    rig.settings("[notify]\ninstructions = 'Ask before you push.'\n");
    assert_eq!(rig.woken().lacks("permissions").lines().last(), Some("Ask before you push."));
    rig.change(1, json!({"state": "merged"}));
    rig.told().has("was merged").lacks("Ask before you push.");
}

#[test]
fn an_inline_comment_carries_its_author_place_and_id() {
    let rig = watching();
    let ids = rig.change(1, inline("ann", "Handle the empty cart"));
    let id = ids["threads"][0]["comments"][0]["databaseId"].to_string();
    rig.woken().has_once("feedback on #1").has("ann").has("src/cart.rs:7").has("> Handle the empty cart").has(&id);
    rig.refresh();
    assert_eq!(rig.told(), "");
}
