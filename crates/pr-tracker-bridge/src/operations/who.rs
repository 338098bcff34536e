//! From a PR back to its sessions.

use std::path::PathBuf;

use pr_tracker_sdk::WhoOptions;

use crate::table::{Method, method};

arguments! {
    Who { query: String, all: bool, cwd: Option<PathBuf> }
    Tell { query: String, text: String }
    Everything {}
}

pub(super) fn methods() -> Vec<Method> {
    vec![
        method("who", |call, given: Who| {
            let mut options = WhoOptions::default();
            (options.all, options.cwd) = (given.all, given.cwd);
            call.tracker.who(&given.query, &options)
        }),
        method("tell", |call, Tell { query, text }| call.tracker.tell(&query, &text)),
        method("overview", |call, Everything {}| call.tracker.overview()),
    ]
}
