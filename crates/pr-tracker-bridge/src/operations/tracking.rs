//! Following PRs, reading them, and reporting on them.

use std::path::PathBuf;

use pr_tracker_sdk::{
    AdoptOptions, CheckLogOptions, ListOptions, LogOptions, PauseOptions, RecordOptions, RefreshOptions, Scope,
    ShowOptions, UnpauseOptions, UntrackOptions,
};

use crate::fault::Fault;
use crate::table::{Method, method, span};

arguments! {
    Nothing {}
    Session { session: Option<String> }
    Record {
        urls: Vec<String>,
        text: Option<String>,
        session: Option<String>,
        cwd: Option<PathBuf>,
        source: Option<String>,
        agent: Option<String>,
        wake_on_green: bool,
    }
    Adopt { reference: String, session: Option<String>, cwd: Option<PathBuf>, wake_on_green: bool, no_session: bool }
    Untrack { reference: String, session: Option<String>, cwd: Option<PathBuf>, all_sessions: bool }
    List { scope: Option<Scope>, session: Option<String> }
    Show { reference: String, cwd: Option<PathBuf>, comments: bool }
    OneCheck { reference: String, check: String, cwd: Option<PathBuf> }
    Force { force: bool }
    History {
        reference: Option<String>,
        session: Option<String>,
        limit: Option<u32>,
        since: Option<f64>,
        cwd: Option<PathBuf>,
    }
    Pause { reference: Option<String>, duration: Option<f64>, cwd: Option<PathBuf> }
    Unpause { reference: Option<String>, cwd: Option<PathBuf> }
}

pub(super) fn methods() -> Vec<Method> {
    vec![
        method("init", |call, Nothing {}| call.tracker.init()),
        method("record", |call, given: Record| {
            let mut options = RecordOptions::default();
            (options.urls, options.text, options.session) = (given.urls, given.text, given.session);
            (options.cwd, options.source, options.agent) = (given.cwd, given.source, given.agent);
            options.wake_on_green = given.wake_on_green;
            call.tracker.record(&options)
        }),
        method("adopt", |call, given: Adopt| {
            let mut options = AdoptOptions::default();
            (options.session, options.cwd, options.wake_on_green) = (given.session, given.cwd, given.wake_on_green);
            options.no_session = given.no_session;
            call.tracker.adopt(&given.reference, &options)
        }),
        method("adopt_mine", |call, Nothing {}| call.tracker.adopt_mine()),
        method("untrack", |call, given: Untrack| {
            let mut options = UntrackOptions::default();
            (options.session, options.cwd, options.all_sessions) = (given.session, given.cwd, given.all_sessions);
            call.tracker.untrack(&given.reference, &options)
        }),
        method("untrack_all", |call, Session { session }| call.tracker.untrack_all(session.as_deref())),
        method("list", |call, List { scope, session }| {
            let mut options = ListOptions::default();
            (options.scope, options.session) = (scope, session);
            call.tracker.list(&options)
        }),
        method("show", |call, given: Show| {
            let mut options = ShowOptions::default();
            (options.cwd, options.comments) = (given.cwd, given.comments);
            call.tracker.show(&given.reference, &options)
        }),
        method("check_log", |call, OneCheck { reference, check, cwd }| {
            let mut options = CheckLogOptions::default();
            options.cwd = cwd;
            call.tracker.check_log(&reference, &check, &options)
        }),
        method("refresh", |call, Force { force }| {
            let mut options = RefreshOptions::default();
            options.force = force;
            call.tracker.refresh(&options)
        }),
        method("watch", |call, Nothing {}| call.tracker.watch(call.cancelled)),
        method("start_watcher", |call, Nothing {}| call.tracker.start_watcher()),
        method("status", |call, Nothing {}| call.tracker.status()),
        method("summary", |call, Session { session }| call.tracker.summary(session.as_deref())),
        method("log", |call, given: History| {
            let mut options = LogOptions::default();
            (options.reference, options.session, options.limit) = (given.reference, given.session, given.limit);
            (options.since, options.cwd) = (span("since", given.since)?, given.cwd);
            call.tracker.log(&options).map_err(Fault::from)
        }),
        method("pause", |call, Pause { reference, duration, cwd }| {
            let mut options = PauseOptions::default();
            (options.reference, options.duration, options.cwd) = (reference, span("duration", duration)?, cwd);
            call.tracker.pause(&options).map_err(Fault::from)
        }),
        method("unpause", |call, Unpause { reference, cwd }| {
            let mut options = UnpauseOptions::default();
            (options.reference, options.cwd) = (reference, cwd);
            call.tracker.unpause(&options)
        }),
    ]
}
