//! Resuming a closed session, and what a session is told about its PRs.

use pr_tracker_core::agent::auto_resume::{Resumable, is_closed, is_within_limits};
use pr_tracker_core::agent::briefing::{Listed, Owed, briefing, can_be_woken};
use pr_tracker_core::agent::identity::Variables;
use pr_tracker_core::agent::session::Liveness;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::message::Place;
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::settings::Settings;

fn minute(count: i64) -> Timestamp {
    Timestamp::from_seconds(count * 60)
}

#[test]
fn only_an_end_or_a_dead_process_shows_that_a_session_is_closed() {
    let silent = Liveness::default();
    assert!(!is_closed(silent, minute(10_000)));
    assert!(is_closed(Liveness { agent_is_gone: true, ..silent }, minute(1)));
    let ended = Liveness { ended_at: Some(minute(5)), ..silent };
    assert!(!is_closed(ended, minute(5)) && is_closed(ended, minute(6)));
}

#[test]
fn three_a_day_for_a_pr_and_two_in_half_an_hour_for_all() {
    let allows = |earlier: &[(&str, i64)], now| {
        let earlier: Vec<_> = earlier.iter().map(|(url, at)| ((*url).to_owned(), minute(*at))).collect();
        is_within_limits("a", &earlier, minute(now))
    };
    assert!(!allows(&[("b", 0), ("c", 10)], 29) && allows(&[("b", 0), ("c", 10)], 30));
    let thrice = [("a", 0), ("a", 60), ("a", 120)];
    assert!(!allows(&thrice, 1439) && allows(&thrice, 1440));
}

#[test]
fn a_resumed_session_gets_no_more_than_the_users_default() {
    let claude = |mode: &str| format!(r#"{{"permissions": {{"defaultMode": "{mode}"}}}}"#);
    let codex = |mode: &str| format!("sandbox_mode = '{mode}'");
    let profile = "sandbox_mode = 'danger-full-access'\nprofile = 'a'\nprofiles.a.sandbox_mode = 'workspace-write'";
    for (agent, settings, start) in [
        ("claude", vec![], "claude --bg --permission-mode default --resume s1"),
        ("claude", vec![claude("acceptEdits")], "claude --bg --permission-mode acceptEdits --resume s1"),
        ("claude", vec![claude("acceptEdits"), claude("plan")], "claude --bg --permission-mode plan --resume s1"),
        (
            "claude",
            vec![String::new(), claude("bypassPermissions")],
            "claude --bg --permission-mode default --resume s1",
        ),
        ("claude", vec![claude("bypassPermissions")], "claude --bg --resume s1"),
        ("codex", vec!["not toml".into(), codex("danger-full-access")], "codex exec -s read-only resume s1"),
        ("codex", vec![codex("workspace-write")], "codex exec -s workspace-write resume s1"),
        ("codex", vec![profile.into()], "codex exec -s workspace-write resume s1"),
    ] {
        let mut words = Resumable::of(agent).unwrap().command("s1", &settings).unwrap();
        assert!(words.pop().unwrap().starts_with("[pr-tracker]"));
        assert_eq!(words.join(" "), start);
    }
    assert!(Resumable::of("gemini").is_none());
    assert_eq!(Resumable::of("claude").unwrap().attach_command("#(id)"), None);
}

#[test]
fn a_briefing_promises_only_what_will_happen_and_fits_a_reply() {
    let (settings, pr) = (Settings::default(), PrRef::from_url("https://github.com/acme/web/pull/1").unwrap());
    let listed = Listed { pr: &pr, place: Place { branch: Some("topic".into()), folder: None }, next_move: None };
    let say = |introduction, list, count, agent| {
        let wakes = can_be_woken(agent, false, &Variables::default(), &settings);
        briefing(Owed { introduction, list }, &vec![listed.clone(); count], wakes, &settings)
    };
    assert_eq!((say(false, false, 1, "claude"), say(true, true, 0, "claude")), (None, None));
    assert!(say(true, false, 1, "codex").unwrap().contains("You will be woken"));
    for agent in ["gemini", "copilot", "qwen", "other"] {
        assert!(say(true, false, 1, agent).unwrap().contains("Nothing can wake"), "{agent}");
    }
    let long = say(false, true, 500, "claude").unwrap();
    assert!(long.len() < 7000 && long.contains("`topic`") && long.contains("more are in"), "{long}");
}

#[test]
fn the_plugins_briefing_gives_way_to_the_settings() {
    let is_on = |text: &str| Settings::parse_with_briefing(text.as_bytes()).0.notify.briefing;
    assert!(is_on("") && !is_on("[notify]\nbriefing = false"));
}
