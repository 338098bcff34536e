//! The feedback queue.

use std::path::PathBuf;

use pr_tracker_sdk::{FeedbackAckOptions, FeedbackListOptions, FeedbackShowOptions, FeedbackTickOptions};

use crate::table::{Method, method};

arguments! {
    Session { session: Option<String> }
    List { references: Vec<String>, mine: bool, session: Option<String>, cwd: Option<PathBuf> }
    Show { identity: String, update_key: Option<String>, session: Option<String> }
    Tick { mine: bool, attended: bool, recheck: bool, session: Option<String>, cwd: Option<PathBuf> }
    Ack { identities: Vec<String>, outcome: Option<String>, update_key: Option<String>, session: Option<String> }
}

pub(super) fn methods() -> Vec<Method> {
    vec![
        method("feedback_list", |call, given: List| {
            let mut options = FeedbackListOptions::default();
            (options.references, options.mine) = (given.references, given.mine);
            (options.session, options.cwd) = (given.session, given.cwd);
            call.tracker.feedback_list(&options)
        }),
        method("feedback_show", |call, given: Show| {
            let mut options = FeedbackShowOptions::default();
            (options.update_key, options.session) = (given.update_key, given.session);
            call.tracker.feedback_show(&given.identity, &options)
        }),
        method("feedback_tick", |call, given: Tick| {
            let mut options = FeedbackTickOptions::default();
            (options.mine, options.attended, options.recheck) = (given.mine, given.attended, given.recheck);
            (options.session, options.cwd) = (given.session, given.cwd);
            call.tracker.feedback_tick(&options)
        }),
        method("feedback_ack", |call, given: Ack| {
            let mut options = FeedbackAckOptions::default();
            (options.identities, options.outcome, options.session) = (given.identities, given.outcome, given.session);
            options.update_key = given.update_key;
            call.tracker.feedback_ack(&options)
        }),
        method("feedback_reset", |call, Session { session }| call.tracker.feedback_reset(session.as_deref())),
        method("feedback_status", |call, Session { session }| call.tracker.feedback_status(session.as_deref())),
    ]
}
