//! A real terminal: a tmux server on a socket of the rig's own.

use std::os::unix::fs::symlink;
use std::time::Duration;

use crate::process::poll;
use crate::{Call, Rig};

/// A tmux server with the rig's environment. It ends, with all its panes, when this is dropped.
pub struct Tmux<'a> {
    rig: &'a Rig,
    pub socket: String,
}

/// One pane, which outlives its command so that its last screen can be read.
pub struct Pane<'a> {
    tmux: &'a Tmux<'a>,
    pub id: String,
}

impl Rig {
    /// Puts tmux on the rig's PATH. The server starts with the first pane.
    pub fn tmux(&self) -> Tmux<'_> {
        let _ = symlink(crate::screens::installed(&["tmux"]), self.home().join("bin/tmux"));
        let settings =
            "set -g default-shell /bin/sh\nset -g status off\nset -g remain-on-exit on\nset -s escape-time 0\n";
        self.write(".tmux.conf", settings);
        Tmux { rig: self, socket: self.home().join("tmux").to_string_lossy().into_owned() }
    }
}

impl Tmux<'_> {
    fn call(&self, args: &[&str]) -> Call {
        Call::new(self.rig.command("tmux", &[&["-u", "-f", ".tmux.conf", "-S", &self.socket], args].concat()))
    }

    /// Runs a tmux command, insists on success, and returns stdout.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        self.call(args).ok()
    }

    /// Runs a program and its arguments in a new session of that many columns and lines.
    #[track_caller]
    pub fn open(&self, (width, height): (u16, u16), words: &[&str]) -> Pane<'_> {
        let (width, height) = (width.to_string(), height.to_string());
        // One word alone would be read as a script.
        let session = ["new-session", "-d", "-P", "-F", "#{pane_id}", "-x", &width, "-y", &height, "env"];
        Pane { tmux: self, id: self.run(&[&session, words].concat()).trim().to_owned() }
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        let _ = self.rig.command("tmux", &["-S", &self.socket, "kill-server"]).output();
    }
}

impl Pane<'_> {
    /// Presses keys, by tmux's names for them.
    #[track_caller]
    pub fn press(&self, keys: &[&str]) -> &Self {
        self.tmux.run(&[&["send-keys", "-t", &self.id], keys].concat());
        self
    }

    #[track_caller]
    pub fn type_text(&self, text: &str) -> &Self {
        self.press(&["-l", "--", text])
    }

    #[track_caller]
    pub fn resize(&self, width: u16, height: u16) {
        self.tmux.run(&["resize-window", "-t", &self.id, "-x", &width.to_string(), "-y", &height.to_string()]);
    }

    /// A tmux format, such as `#{pane_pid}`, for this pane.
    #[track_caller]
    pub fn show(&self, format: &str) -> String {
        self.tmux.run(&["display-message", "-p", "-t", &self.id, format]).trim().to_owned()
    }

    #[track_caller]
    pub fn screen(&self) -> String {
        self.tmux.run(&["capture-pane", "-p", "-t", &self.id])
    }

    /// The screen with its colours, as escape codes.
    #[track_caller]
    pub fn colours(&self) -> String {
        self.tmux.run(&["capture-pane", "-p", "-e", "-N", "-t", &self.id])
    }

    /// Waits for a screen that satisfies `condition`, and returns it.
    #[track_caller]
    pub fn until(&self, what: &str, condition: impl Fn(&str) -> bool) -> String {
        let mut screen = String::new();
        let came = poll(Duration::from_millis(20), || {
            screen = self.screen();
            condition(&screen)
        });
        assert!(came, "waited in vain for {what}:\n{screen}");
        screen
    }

    /// Waits until the screen shows `text`, and returns it.
    #[track_caller]
    pub fn sees(&self, text: &str) -> String {
        self.until(text, |screen| screen.contains(text))
    }
}
