//! What `panes` reads and asks: tmux panes whose text a test writes, and a scripted classifier.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Call, Process, Rig, eventually};

/// The server that `tmux` on the rig's PATH talks to. Dropping it ends the server and its panes.
pub struct Screens<'a> {
    rig: &'a Rig,
    _server: Process,
}

impl Rig {
    #[track_caller]
    pub fn screens(&self) -> Screens<'_> {
        let (real, socket) = (installed(&["tmux"]), self.home().join("tmux.sock"));
        self.program("tmux", &format!("exec '{}' -f /dev/null -S '{}' \"$@\"", real.display(), socket.display()));
        let _ = fs::remove_file(&socket);
        let tmux = Screens { rig: self, _server: Call::new(self.command("tmux", &["-D"])).spawn() };
        eventually("tmux listens", || Call::new(self.command("tmux", &["list-sessions"])).output().code == Some(0));
        tmux
    }

    /// Makes a shell script the classifier, with more `[panes]` settings. Each prompt is kept for [`Rig::prompts`].
    ///
    /// The script finds the prompt in `$prompt`. By default a screen is asked about at once, and without limit.
    pub fn classifier(&self, script: &str, settings: Option<&str>) {
        let keep = r#"prompt=$(cat); printf '%s\0' "$prompt" >>"$HOME/prompts""#;
        self.program("classify", &format!("{keep}\n{script}"));
        let settings = settings.unwrap_or("rest_seconds = 0\ninterval_seconds = 0\ncalls_per_minute = 1000");
        self.settings(format!("[panes]\nclassifier = [\"classify\"]\n{settings}\n"));
    }

    /// What the classifier has been asked.
    pub fn prompts(&self) -> Vec<String> {
        self.read("prompts").split_terminator('\0').map(str::to_owned).collect()
    }
}

impl Screens<'_> {
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        Call::new(self.rig.command("tmux", &[&["-u"], args].concat())).ok().trim_end().to_owned()
    }

    /// Opens a pane in `folder` that shows `text`, and returns its id.
    #[track_caller]
    pub fn pane(&self, folder: &Path, text: &str) -> String {
        let folder = folder.to_str().expect("a UTF-8 path");
        let pane = self.run(&["new-session", "-d", "-P", "-F", "#{pane_id}", "-c", folder, "sleep", "3600"]);
        eventually("the pane starts", || {
            self.run(&["display", "-p", "-t", &pane, "#{pane_current_command}"]) == "sleep"
        });
        self.print(&pane, text);
        pane
    }

    /// Prints lines in a pane, and returns once tmux has the last, which must be plain text.
    #[track_caller]
    pub fn print(&self, pane: &str, text: &str) {
        fs::write(self.run(&["display", "-p", "-t", pane, "#{pane_tty}"]), format!("{text}\n")).expect("a terminal");
        let last = text.lines().last().unwrap_or_default();
        eventually("the pane shows the text", || self.run(&["capture-pane", "-pJ", "-t", pane]).ends_with(last));
    }

    /// Replaces what a pane shows, and leaves none of it in the scrollback.
    #[track_caller]
    pub fn show(&self, pane: &str, text: &str) {
        self.print(pane, &format!("\x1b[H\x1b[2J\x1b[3J\n{text}"));
    }
}

/// The first of these programs that is on our own PATH.
#[track_caller]
pub(crate) fn installed(names: &[&str]) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut files = names.iter().flat_map(|name| std::env::split_paths(&path).map(move |folder| folder.join(name)));
    files.find(|file| file.is_file()).unwrap_or_else(|| panic!("{} is not on PATH; install it", names[0]))
}
