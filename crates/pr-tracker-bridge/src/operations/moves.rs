//! Whose move each PR is.

use std::path::PathBuf;

use pr_tracker_sdk::{DeferOptions, DismissOptions, WhyOptions};

use crate::table::{Method, method};

arguments! {
    Nothing {}
    One { reference: String, cwd: Option<PathBuf> }
    Defer { reference: String, text: String, until: Option<String>, session: Option<String>, cwd: Option<PathBuf> }
}

pub(super) fn methods() -> Vec<Method> {
    vec![
        method("board", |call, Nothing {}| call.tracker.board()),
        method("why", |call, One { reference, cwd }| {
            let mut options = WhyOptions::default();
            options.cwd = cwd;
            call.tracker.why(&reference, &options)
        }),
        method("defer", |call, given: Defer| {
            let mut options = DeferOptions::default();
            (options.until, options.session, options.cwd) = (given.until, given.session, given.cwd);
            call.tracker.defer(&given.reference, &given.text, &options)
        }),
        method("dismiss", |call, One { reference, cwd }| {
            let mut options = DismissOptions::default();
            options.cwd = cwd;
            call.tracker.dismiss(&reference, &options)
        }),
    ]
}
