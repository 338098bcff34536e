//! From a PR back to its sessions.

use std::path::PathBuf;

use pr_tracker_sdk::{PrRef, TellOptions, WhoOptions};

use crate::table::{Method, method};

arguments! {
    Who { query: String, all: bool, cwd: Option<PathBuf> }
    Tell { query: String, text: String, session: Option<String>, cwd: Option<PathBuf> }
    Everything {}
    One { url: String }
}

pub(super) fn methods() -> Vec<Method> {
    vec![
        method("who", |call, given: Who| {
            let mut options = WhoOptions::default();
            (options.all, options.cwd) = (given.all, given.cwd);
            call.tracker.who(&given.query, &options)
        }),
        method("tell", |call, given: Tell| {
            let mut options = TellOptions::default();
            (options.session, options.cwd) = (given.session, given.cwd);
            call.tracker.tell(&given.query, &given.text, &options)
        }),
        method("overview", |call, Everything {}| call.tracker.overview()),
        method("preview", |call, One { url }| call.tracker.preview(&PrRef::try_from(url)?)),
    ]
}
