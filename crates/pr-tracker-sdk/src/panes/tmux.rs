//! Listing a tmux server's panes, and reading their screens.

use std::io;
use std::time::Duration;

use pr_tracker_core::base::text::Text;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::panes::{CONTEXT_LINES, Screen};

use crate::error::{Error, ErrorKind, Result};
use crate::os::tmux::Tmux;

const LIMIT: Duration = Duration::from_secs(10);
const MAX_NAME_CHARS: usize = 200;
const FIELDS: [&str; 10] = [
    "socket_path",
    "pane_id",
    "pane_pid",
    "pane_height",
    "history_size",
    "history_limit",
    "window_activity",
    "pane_current_path",
    "pane_current_command",
    "pane_title",
];

/// A pane in tmux's listing.
#[derive(Debug, Clone, Default)]
pub(super) struct Listed {
    pub(super) socket: String,
    pub(super) id: String,
    pub(super) pid: u32,
    pub(super) height: u32,
    pub(super) history: u32,
    pub(super) history_limit: u32,
    /// Nothing in the pane's window has printed since this time.
    pub(super) quiet_from: Timestamp,
    pub(super) cwd: String,
    pub(super) command: String,
    pub(super) title: String,
}

/// Every pane, once. With no server there are none.
pub(super) fn list(tmux: &Tmux) -> Result<Vec<Listed>> {
    // The separator is random, since a folder's name or a title can hold any fixed one.
    let separator = format!("|{:032x}|", fastrand::u128(..));
    let format: String = FIELDS.iter().map(|field| format!("#{{{field}}}{separator}")).collect();
    let printed = match tmux.run(&["list-panes", "-a", "-F", &format], LIMIT) {
        Ok(printed) => printed,
        Err(error) if error.kind() == io::ErrorKind::Other => return Ok(Vec::new()),
        Err(error) => {
            let problem = format!("cannot run tmux: {error}; check that it is on the PATH and that its server answers");
            return Err(Error::new(ErrorKind::Io, problem));
        }
    };
    let fields: Vec<&str> = printed.split(&separator).collect();
    let mut panes: Vec<Listed> = Vec::new();
    for pane in fields.as_chunks().0.iter().filter_map(parse) {
        // A window is listed for each session that it is linked to.
        if !panes.iter().any(|earlier| earlier.id == pane.id) {
            panes.push(pane);
        }
    }
    Ok(panes)
}

/// The pane's screen under that many lines of scrollback, or `None` if it has closed.
pub(super) fn capture(tmux: &Tmux, pane: &Listed, scrollback: u32) -> Option<Screen> {
    let start = format!("-{}", scrollback + CONTEXT_LINES);
    // Joining wrapped lines keeps a long secret in one piece for the mask.
    let printed = tmux.run(&["capture-pane", "-p", "-J", "-S", &start, "-t", &pane.id], LIMIT).ok()?;
    Some(Screen::new(&printed, scrollback + pane.height))
}

fn parse(
    [socket, id, pid, height, history, history_limit, activity, cwd, command, title]: &[&str; FIELDS.len()],
) -> Option<Listed> {
    Some(Listed {
        socket: socket.trim_start_matches('\n').to_owned(),
        id: (*id).to_owned(),
        pid: pid.parse().ok()?,
        height: height.parse().ok()?,
        history: history.parse().ok()?,
        history_limit: history_limit.parse().ok()?,
        // tmux rounds down to the second.
        quiet_from: Timestamp::from_seconds(activity.parse::<i64>().ok()? + 1),
        cwd: (*cwd).to_owned(),
        command: Text::line(command, MAX_NAME_CHARS).to_string(),
        title: Text::line(title, MAX_NAME_CHARS).to_string(),
    })
}
