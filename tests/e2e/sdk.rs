//! What only a library's caller meets.

use pr_tracker_core::{PrReading, StackMember, diff_events, group_stacks};
use pr_tracker_sdk::{
    Claim, Error, ErrorKind, EventKind, FlushOptions, ListOptions, LogOptions, PauseOptions, Settings, ShowOptions,
    Tracker,
};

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
    for (seconds, line) in [(0, " · 1 PR · 1 running"), (HOUR, " · 1 needs you · 1 PR · 1 running · 1 stale")] {
        let tracker = clock.skip(seconds).tracker();
        assert!(tracker.summary(None).unwrap().text.ends_with(line));
        assert_eq!(tracker.overview().unwrap().prs[0].stale, seconds > 0);
    }
}

#[test]
fn grouping_the_rows_of_a_list_agrees_with_it_about_forks_and_orphans() {
    let rig = rig();
    rig.watch(1, json!({"head": "main", "headOwner": "ann"}));
    rig.watch(2, json!({"head": "api", "headOwner": "ann"}));
    rig.watch(3, json!({"head": "ui", "base": "api"}));
    let listed = Clock::new(&rig).tracker().list(&ListOptions::default()).unwrap().prs;
    let places = group_stacks(&listed.iter().map(StackMember::from).collect::<Vec<_>>());
    let expected = [(1, 0, false), (2, 0, false), (3, 0, true)];
    assert_eq!(listed.iter().map(|row| (row.number, row.depth, row.orphan)).collect::<Vec<_>>(), expected);
    assert_eq!(places.iter().map(|at| (at.pr.number(), at.depth, at.orphan)).collect::<Vec<_>>(), expected);
}

#[test]
fn flush_and_summary_keep_to_the_environments_session() {
    let rig = rig();
    rig.watch(1, json!({}));
    rig.session("other").create(2, json!({}));
    rig.change(1, checks([red("test")]));
    rig.change(2, checks([red("test")]));

    let (tracker, mut options) = (Clock::new(&rig).tracker(), FlushOptions::default());
    assert_eq!(tracker.flush(&options).unwrap_err().kind(), ErrorKind::NoSession);
    (options.session, options.all_sessions) = (Some(SESSION.to_owned()), true);
    assert_eq!(tracker.flush(&options).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(tracker.summary(None).unwrap().open, 2);

    let script = "import pr_tracker; it = pr_tracker.Tracker(); print(it.summary()['open'], it.flush())";
    assert_eq!(rig.python(&["-c", script]).env("PR_TRACKER_SESSION_ID", SESSION).ok(), "1 1\n");
    assert_eq!(rig.told(), "");
    rig.session("other").told().has("checks failing on #2");
}

#[test]
fn an_api_root_in_settings_that_a_program_built_can_be_refused() {
    let (rig, mut settings) = (rig(), Settings::default());
    settings.github.api_urls.insert("github.com".to_owned(), rig.sim.url().replace("://", "://me:secret@"));
    let tracker = Tracker::builder().state_dir(rig.state()).settings(settings).token("dummy").build().unwrap();
    let refusal = tracker.show(&url(1), &ShowOptions::default()).unwrap_err().to_string();
    refusal.has("github.api_urls is refused for github.com").lacks("secret");
    assert_eq!(rig.sim.count("requests"), 0);
}

#[test]
fn a_notice_has_the_kind_that_status_gives_it() {
    let rig = rig();
    rig.watch(1, json!({}));
    rig.sim.fault(json!({"kind": "http", "status": 401}));
    let clock = Clock::new(&rig);
    clock.run(HOUR, 5 * MINUTE);
    let (notices, attention) =
        (clock.tracker().overview().unwrap().notices, clock.tracker().status().unwrap().attention);
    assert_eq!(notices.iter().map(|notice| notice.kind).collect::<Vec<_>>(), [pr_tracker_sdk::ConcernKind::Login]);
    assert_eq!(notices[0].kind, attention[0].concern.kind);
}

#[test]
fn fixed_settings_are_held_to_their_ranges() {
    let mut settings = Settings::default();
    settings.refresh.interval_seconds = 0;
    let error = Tracker::builder().state_dir("unused").settings(settings).build().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    assert!(error.to_string().contains("refresh.interval_seconds"), "{error}");
}

#[test]
fn a_failing_token_provider_is_not_blamed_on_gh() {
    let rig = watching();
    let builder = pr_tracker_sdk::Tracker::builder().state_dir(rig.state()).api_url(rig.sim.url());
    let tracker = builder.token_provider(|_| Err("the vault is sealed".to_owned())).build().unwrap();
    let error = tracker.show(&url(1), &pr_tracker_sdk::ShowOptions::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LoggedOut);
    error.to_string().has("the vault is sealed; check the token provider");
}
