//! Reading one tmux server. Nothing here changes it.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use pr_tracker_core::base::text::Text;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::panes::{CONTEXT_LINES, Screen};

use crate::error::{Error, ErrorKind, Result};
use crate::os::child;

const LIMIT: Duration = Duration::from_secs(10);
/// A screen is waiting for the names, and can do without them.
const NAMES_LIMIT: Duration = Duration::from_millis(500);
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

/// The server at a socket, or else the one that `tmux` finds by itself.
pub(crate) struct Tmux(pub(crate) Option<PathBuf>);

impl Tmux {
    /// Every pane, once. With no server there are none.
    pub(super) fn list(&self) -> Result<Vec<Listed>> {
        // The separator is random, since a folder's name or a title can hold any fixed one.
        let separator = format!("|{:032x}|", fastrand::u128(..));
        let format: String = FIELDS.iter().map(|field| format!("#{{{field}}}{separator}")).collect();
        let printed = match self.run(&["list-panes", "-a", "-F", &format], LIMIT) {
            Ok(printed) => printed,
            Err(error) if error.kind() == io::ErrorKind::Other => return Ok(Vec::new()),
            Err(error) => {
                let problem =
                    format!("cannot run tmux: {error}; check that it is on the PATH and that its server answers");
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

    /// The name of each pane's window, by the pane's id. A name that tmux made up is only the program's, and is left out.
    pub(crate) fn window_names(&self) -> BTreeMap<String, String> {
        let listing = ["list-panes", "-a", "-F", "#{pane_id} #{?automatic-rename,,#{window_name}}"];
        let printed = self.run(&listing, NAMES_LIMIT).unwrap_or_default();
        let named = printed.lines().filter_map(|line| line.split_once(' ')).filter(|(_, name)| !name.is_empty());
        named.map(|(pane, name)| (pane.to_owned(), name.to_owned())).collect()
    }

    /// The pane's screen under that many lines of scrollback, or `None` if it has closed.
    pub(super) fn capture(&self, pane: &Listed, scrollback: u32) -> Option<Screen> {
        let start = format!("-{}", scrollback + CONTEXT_LINES);
        // Joining wrapped lines keeps a long secret in one piece for the mask.
        let printed = self.run(&["capture-pane", "-p", "-J", "-S", &start, "-t", &pane.id], LIMIT).ok()?;
        Some(Screen::new(&printed, scrollback + pane.height))
    }

    fn run(&self, args: &[&str], limit: Duration) -> io::Result<String> {
        let mut tmux = Command::new("tmux");
        if let Some(socket) = &self.0 {
            tmux.arg("-S").arg(socket);
        }
        // Without -u, a locale that is not UTF-8 turns other characters into underscores.
        child::stdout_of(tmux.arg("-u").args(args), limit)
    }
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
