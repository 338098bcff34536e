//! What only a Rust caller meets.

use pr_tracker_core::{PrReading, StackMember, diff_events, group_stacks};
use pr_tracker_sdk::{Claim, Error, EventKind, ListOptions, LogOptions, PauseOptions, ShowOptions, Tracker};

use crate::support::*;

const _: () = {
    const fn crosses_threads<T: Send + Sync + 'static>() {}
    crosses_threads::<(Tracker, pr_tracker_sdk::TrackerBuilder, Claim, Error)>();
};

#[test]
fn results_feed_the_pure_functions() {
    let rig = rig();
    rig.watch(2, json!({"head": "ui", "base": "api"}));
    rig.watch(3, json!({"head": "api"}));
    let tracker = Clock::new(&rig).tracker();
    let read = || PrReading::from(&tracker.show(&url(2), &ShowOptions::default()).unwrap());
    let before = read();
    rig.github(2, checks([red("test")]));
    let kinds: Vec<EventKind> = diff_events(&before, &read()).iter().map(|event| event.kind).collect();
    assert_eq!(kinds, [EventKind::ChecksFailed]);

    let listed = tracker.list(&ListOptions::default()).unwrap().prs;
    let places = group_stacks(&listed.iter().rev().map(StackMember::from).collect::<Vec<_>>());
    assert_eq!(places.iter().map(|place| (place.pr.number(), place.depth)).collect::<Vec<_>>(), [(3, 0), (2, 1)]);
}

#[test]
fn a_number_means_the_pr_of_the_folder_that_is_given() {
    let rig = rig();
    rig.watch(7, json!({}));
    rig.watch(("acme/api", 7), json!({}));
    rig.change(7, checks([red("test")]));
    let tracker = Clock::new(&rig).tracker();
    for (repo, events) in [("acme/web", 1), ("acme/api", 0)] {
        let (mut pause, mut log) = (PauseOptions::default(), LogOptions::default());
        (pause.reference, pause.cwd) = (Some("7".to_owned()), Some(rig.checkout(repo, repo, "main")));
        (log.reference, log.cwd) = (pause.reference.clone(), pause.cwd.clone());
        assert_eq!(tracker.pause(&pause).unwrap().unwrap().url(), url((repo, 7)));
        assert_eq!(tracker.log(&log).unwrap().events.len(), events);
    }
}

#[test]
fn the_status_line_and_the_overview_agree_on_what_is_stale() {
    let rig = rig();
    rig.watch(1, json!({}));
    let clock = Clock::new(&rig);
    for (seconds, line) in [(0, "1 PR · 1 running"), (HOUR, "1 PR · 1 running · 1 stale")] {
        let tracker = clock.skip(seconds).tracker();
        assert_eq!(tracker.summary(None).unwrap().text, line);
        assert_eq!(tracker.overview().unwrap().prs[0].stale, seconds > 0);
    }
}
