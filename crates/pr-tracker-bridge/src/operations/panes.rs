//! The tmux panes of agents without hooks.

use std::path::PathBuf;

use pr_tracker_sdk::ScanPanesOptions;

use crate::table::{Method, method};

arguments! {
    Scan { socket: Option<PathBuf>, force: bool }
}

pub(super) fn methods() -> Vec<Method> {
    vec![method("scan_panes", |call, given: Scan| {
        let mut options = ScanPanesOptions::default();
        (options.socket, options.force) = (given.socket, given.force);
        call.tracker.scan_panes(&options, call.cancelled)
    })]
}
