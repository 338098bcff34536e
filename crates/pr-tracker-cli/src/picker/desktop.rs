//! The browser and the clipboard.

use std::io::{self, Write};
use std::process::{Child, Command, Stdio};

use crossterm::clipboard::CopyToClipboard;
use crossterm::execute;

use super::theme::is_remote;
use crate::os::desktop::OPENER;
use crate::os::process::spawn_in_own_group;

const COPIERS: [&[&str]; 4] =
    [&["pbcopy"], &["wl-copy"], &["xclip", "-selection", "clipboard"], &["xsel", "--clipboard", "--input"]];

/// Starts a program in a process group of its own, so that it outlives the popup that the picker may be in.
fn start(words: &[&str], stdin: Stdio) -> io::Result<Child> {
    let mut command = Command::new(words[0]);
    spawn_in_own_group(command.args(&words[1..]).stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null()))
}

/// Opens URLs in the browser. This can block for as long as the browser runs.
pub(super) fn open(urls: &[String]) -> Result<(), String> {
    let problem = |why: String| format!("{OPENER} {why}; y copies the URL instead");
    let children: io::Result<Vec<Child>> = urls.iter().map(|url| start(&[OPENER, url], Stdio::null())).collect();
    let children = children.map_err(|error| problem(format!("cannot be run ({})", error.kind())))?;
    let failures = children.into_iter().filter_map(|mut child| child.wait().ok()).filter(|status| !status.success());
    if failures.count() == 0 { Ok(()) } else { Err(problem("found no browser".to_owned())) }
}

/// Copies text, and returns whether it is known to be on the clipboard. The last resort, asking the terminal, gives no
/// answer.
pub(super) fn copy(text: &str) -> io::Result<bool> {
    let takes_it = |words: &[&str]| {
        start(words, Stdio::piped()).is_ok_and(|mut child| {
            let is_written = child.stdin.take().is_some_and(|mut stdin| stdin.write_all(text.as_bytes()).is_ok());
            child.wait().is_ok_and(|status| status.success()) && is_written
        })
    };
    if !is_remote() && COPIERS.into_iter().any(takes_it) {
        return Ok(true);
    }
    // By default tmux ignores a program's OSC 52 request, but `load-buffer -w` reaches the terminal.
    if std::env::var_os("TMUX").is_some() {
        takes_it(&["tmux", "load-buffer", "-w", "-"]);
    }
    execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text)).map(|()| false)
}
