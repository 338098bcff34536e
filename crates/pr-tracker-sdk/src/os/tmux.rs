//! Asking one tmux server. Nothing here changes it.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::child;

/// A screen is waiting for the names, and can do without them.
const NAMES_LIMIT: Duration = Duration::from_millis(500);

/// The server at a socket, or else the one that `tmux` finds by itself.
pub(crate) struct Tmux(pub(crate) Option<PathBuf>);

impl Tmux {
    /// The name of each pane's window, by the pane's id. A name that tmux made up is only the program's, and is left out.
    pub(crate) fn window_names(&self) -> BTreeMap<String, String> {
        let listing = ["list-panes", "-a", "-F", "#{pane_id} #{?automatic-rename,,#{window_name}}"];
        let printed = self.run(&listing, NAMES_LIMIT).unwrap_or_default();
        let named = printed.lines().filter_map(|line| line.split_once(' ')).filter(|(_, name)| !name.is_empty());
        named.map(|(pane, name)| (pane.to_owned(), name.to_owned())).collect()
    }

    pub(crate) fn run(&self, args: &[&str], limit: Duration) -> io::Result<String> {
        let mut tmux = Command::new("tmux");
        if let Some(socket) = &self.0 {
            tmux.arg("-S").arg(socket);
        }
        // Without -u, a locale that is not UTF-8 turns other characters into underscores.
        child::stdout_of(tmux.arg("-u").args(args), limit)
    }
}
