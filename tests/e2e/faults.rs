//! GitHub going wrong loses nothing and invents nothing.

use std::time::{Duration, Instant};

use crate::support::*;

fn bad_news() -> Value {
    merge(json!({"checks": [red("test")], "mergeable": "conflicting"}), comment("ann", "Please add a test"))
}

#[track_caller]
fn assert_bad_news_once(news: &str) {
    news.has_once(FAILING).has_once("conflicts with").has_once("Please add a test").lacks(PASSING);
}

fn outages() -> [Value; 8] {
    [
        json!({"kind": "http", "status": 500}),
        json!({"kind": "http", "status": 502}),
        json!({"kind": "http", "status": 401}),
        json!({"kind": "http", "status": 200, "body": "<html>Sign in to the Wi-Fi</html>"}),
        json!({"kind": "http", "status": 200, "body": r#"{"data": null}"#}),
        json!({"kind": "truncate"}),
        json!({"kind": "drop"}),
        json!({"kind": "saml"}),
    ]
}

#[test]
fn an_outage_is_silent_shown_by_status_and_loses_nothing() {
    for fault in outages() {
        let rig = watching();
        rig.github(1, bad_news());
        rig.sim.fault(fault.clone());
        rig.refresh();
        assert_eq!((rig.told(), rig.tracked()), (String::new(), vec![url(1)]), "{fault}");
        assert_ne!(problems(&rig), "", "{fault}");
        rig.sim.clear_faults();
        rig.refresh();
        assert_bad_news_once(&rig.woken());
        assert_eq!(problems(&rig), "", "{fault}");
    }
}

#[test]
fn an_outage_that_starts_in_the_middle_of_a_refresh_loses_nothing() {
    for skip in 1..=4 {
        let rig = watching();
        rig.github(1, bad_news());
        rig.sim.fault(json!({"kind": "drop", "skip": skip}));
        rig.refresh();
        let during = rig.told();
        rig.sim.clear_faults();
        rig.refresh();
        assert_bad_news_once(&(during + &rig.told()));
    }
}

#[test]
fn an_outage_at_the_first_read_forgets_nothing() {
    let rig = rig();
    rig.create(1, checks([red("test")]));
    for fault in outages() {
        rig.sim.fault(fault);
        rig.refresh();
        rig.sim.clear_faults();
    }
    rig.refresh();
    rig.woken().has(FAILING);
}

#[test]
fn slow_replies_are_waited_for() {
    let rig = watching();
    rig.sim.fault(json!({"kind": "latency", "ms": 300}));
    rig.change(1, bad_news());
    assert_bad_news_once(&rig.woken());
}

#[test]
fn a_request_that_hangs_times_out_and_blocks_no_hook() {
    let rig = watching();
    rig.github(1, bad_news());
    rig.sim.fault(json!({"kind": "hang", "count": 1}));
    let mut refresh = rig.call(&["refresh", "--force"]).spawn();
    eventually("the request hangs", || rig.sim.count("faulted") == 1);
    rig.create(2, json!({}));
    assert_eq!((rig.tracked().len(), refresh.is_running()), (2, true));
    refresh.wait().exits(0);
    rig.refresh();
    assert_bad_news_once(&rig.woken());
}

const PARTS: [&str; 8] = [
    "mergeable",
    "CheckRun",
    "Commit.statusCheckRollup",
    "Commit.checkSuites",
    "PullRequest.commits",
    "PullRequest.comments",
    "PullRequest.reviews",
    "PullRequest.reviewThreads",
];

#[test]
fn a_partial_reply_loses_nothing() {
    for field in PARTS {
        let rig = watching();
        rig.sim.fault(json!({"kind": "partial", "field": field}));
        rig.change(1, bad_news());
        let during = rig.told();
        assert_eq!(rig.tracked(), [url(1)], "{field}");
        rig.sim.clear_faults();
        rig.refresh();
        assert_bad_news_once(&(during + &rig.told()));
    }
}

#[test]
fn a_partial_reply_clears_nothing_and_repeats_nothing() {
    let rig = watching();
    rig.github(1, inline("ann", "Handle the empty cart"));
    rig.github(1, review("bob", "changes_requested", ""));
    rig.change(1, bad_news());
    let queued = rig.queued();
    for field in PARTS {
        rig.sim.fault(json!({"kind": "partial", "field": field}));
        rig.change(1, json!({"title": field}));
        assert_eq!(rig.queued(), queued, "during {field}");
        rig.sim.clear_faults();
        rig.refresh();
        assert_eq!(rig.queued(), queued, "after {field}");
    }
}

#[test]
fn a_token_that_cannot_read_checks_still_hears_feedback_and_never_green() {
    let rig = watching();
    rig.sim.fault(json!({"kind": "partial", "field": "CheckRun"}));
    rig.sim.fault(json!({"kind": "no_actions"}));
    rig.github(1, checks([red("test"), json!({"name": "deploy", "kind": "status", "conclusion": "success"})]));
    rig.change(1, comment("ann", "Please add a test"));
    rig.refresh();
    rig.woken().has("Please add a test").lacks(PASSING);
    rig.cli(&["show", &url(1)]).has("unavailable");
}

#[test]
fn a_new_pr_nulled_by_a_fields_error_is_not_forgotten() {
    let rig = rig();
    rig.sim.fault(json!({"kind": "partial", "field": "mergeable"}));
    rig.watch(1, json!({}));
    assert_eq!(rig.tracked(), [url(1)]);
}

#[test]
fn a_pr_that_never_existed_is_forgotten() {
    let rig = rig();
    rig.github(1, json!({}));
    rig.agent().shell("gh pr create", &url(99));
    rig.refresh();
    assert_eq!((rig.tracked(), rig.told()), (vec![], String::new()));
}

#[test]
fn one_repository_holds_up_no_other() {
    for fault in [json!({"kind": "no_access"}), json!({"kind": "saml"}), json!({"kind": "http", "status": 502})] {
        let rig = rig();
        rig.watch(("corp/secret", 2), json!({}));
        rig.create(("corp/secret", 3), json!({}));
        rig.sim.fault(merge(fault, json!({"repo": "corp/secret"})));
        rig.watch(1, json!({}));
        rig.change(1, checks([red("test")]));
        rig.woken().has(FAILING);
        assert_eq!(rig.tracked().len(), 3);
        problems(&rig).has("corp/secret").lacks(REPO);
    }
}

#[test]
fn status_says_what_to_do() {
    for (fault, advice) in
        [(json!({"kind": "http", "status": 401}), "gh auth login"), (json!({"kind": "saml"}), "SAML")]
    {
        let rig = watching();
        rig.sim.fault(fault);
        rig.refresh();
        status(&rig).has(advice);
    }
}

#[test]
fn every_form_of_rate_limit_is_honoured_even_by_force() {
    for fault in [
        json!({"kind": "rate_limit", "resetIn": 900}),
        json!({"kind": "rate_limit", "resetIn": 900, "type": "RATE_LIMIT"}),
        json!({"kind": "rate_limit", "resetIn": 900, "status": 429}),
        json!({"kind": "secondary_rate_limit", "retryAfter": 900}),
        json!({"kind": "secondary_rate_limit", "retryAfter": 900, "status": 200}),
    ] {
        let rig = watching();
        rig.github(1, bad_news());
        rig.sim.reset_stats();
        rig.sim.fault(merge(fault.clone(), json!({"count": 1})));
        rig.refresh();
        rig.watch(2, json!({}));
        rig.call(&["show", &url(1)]).output();
        status(&rig).has("rate limit");

        let clock = Clock::new(&rig);
        clock.skip(10 * MINUTE).force();
        assert_eq!(rig.sim.count("requests"), 1, "{fault}");
        clock.skip(6 * MINUTE).tick();
        assert_bad_news_once(&rig.told());
    }
}

#[test]
fn a_limit_with_no_time_given_waits_a_minute_and_then_longer() {
    let rig = watching();
    rig.sim.fault(json!({"kind": "secondary_rate_limit", "retryAfter": null}));
    let clock = Clock::new(&rig);
    let requests = [0, 30, 40, 70, 70].map(|seconds| clock.skip(seconds).force());
    assert_eq!(requests, [1, 0, 1, 0, 1]);
}

#[test]
fn failing_backs_off_the_cadence_but_not_force() {
    let rig = watching();
    rig.sim.fault(json!({"kind": "http", "status": 500}));
    let clock = Clock::new(&rig);
    let attempts = (0..30).filter(|_| clock.skip(11).tick() > 0).count();
    assert!((2..=10).contains(&attempts), "{attempts} attempts");
    assert!(clock.force() > 0);
}

#[test]
fn a_refresh_killed_at_any_request_yields_each_event_once() {
    for skip in 0.. {
        let rig = watching();
        rig.github(1, bad_news());
        rig.sim.fault(json!({"kind": "hang", "skip": skip}));
        let mut refresh = rig.call(&["refresh", "--force"]).spawn();
        eventually("it hangs or ends", || rig.sim.count("faulted") > 0 || !refresh.is_running());
        let finished = !refresh.is_running();
        refresh.kill();
        let early = rig.told();
        rig.sim.clear_faults();
        rig.refresh();
        assert_bad_news_once(&(early + &rig.told()));
        if finished {
            assert!(skip > 1);
            break;
        }
    }
}

#[test]
fn a_refresh_killed_at_any_moment_yields_each_event_once() {
    let rig = watching();
    let mut whole = Duration::ZERO;
    for step in 0..=25 {
        let remark = format!("Please fix <{step}>");
        rig.github(1, merge(commit(&remark, [red("test")]), comment("ann", &remark)));
        let began = Instant::now();
        let mut refresh = rig.call(&["refresh", "--force"]).spawn();
        if step == 0 {
            refresh.wait();
            whole = began.elapsed();
        } else {
            std::thread::sleep(whole * step / 25);
            refresh.kill();
        }
        let early = rig.told();
        rig.refresh();
        (early + &rig.told()).has_once(FAILING).has_once("feedback on #1").has(&remark);
    }
}

#[test]
fn overlapping_reads_yield_each_event_once() {
    let rig = watching();
    rig.github(1, bad_news());
    let commands = [["refresh", "--force"], ["show", "acme/web#1"]].repeat(3);
    for read in commands.iter().map(|args| rig.call(args).spawn()).collect::<Vec<_>>() {
        read.wait().exits(0);
    }
    assert_bad_news_once(&rig.told());
}

#[test]
fn a_slow_old_read_does_not_overwrite_a_newer_one() {
    let rig = watching();
    rig.github(1, checks([red("test")]));
    rig.sim.fault(json!({"kind": "stalled_log"}));
    let old = rig.call(&["refresh", "--force"]).spawn();
    eventually("the old read has seen red", || rig.sim.count("logDownloads") == 1);
    rig.github(1, commit("fix", [running("test")]));
    rig.cli(&["show", &url(1)]);
    rig.sim.clear_faults();
    old.wait().exits(0);
    assert_eq!(rig.rows()[0]["head_sha"], sha("fix"));
    rig.told().lacks(FAILING);
}
