//! Measures the picker, by timing its frames on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use pr_tracker_rig::{PATIENCE, Rig};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use super::measure::{interleaved, median, milliseconds, peak_megabytes_so_far};
use super::report::{Report, Unit, grouped};
use super::scene::Scenes;
use crate::programs;

const LAUNCHES: u32 = 11;
/// The keys that are timed: moving, marking, paging, each filter, and a search typed and left.
const KEYS: [&str; 20] =
    ["j", "j", " ", "j", "\x1b[6~", "G", "g", "a", "a", "a", "a", "/", "r", "e", "t", "r", "y", "z", "q", "\x1b"];
/// A frame ends by placing or hiding the cursor.
const FRAME_END: &str = "\x1b[?25";

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    for (crowd, scale) in scenes.crowds()?.into_iter().zip([1.0, 10.0]) {
        let rig = &crowd.rig;
        rig.sim.reset_stats();
        let [paint] = interleaved(LAUNCHES, [rig], |rig| Ok(Picker::launch(rig)?.1))?;
        let (key, memory) = Picker::launch(rig)?.0.slowest_key_and_memory()?;
        for (what, value, unit, bar) in [
            ("first paint", milliseconds(paint), Unit::Milliseconds, 50.0),
            ("slowest key", milliseconds(key), Unit::Milliseconds, 16.0),
            ("peak memory", memory, Unit::Megabytes, 50.0),
            ("requests", rig.sim.count("requests") as f64, Unit::Count, 0.0),
        ] {
            report.figure(format!("Picker, {} PRs, {what}", grouped(crowd.open.into())), value, unit).bar(bar * scale);
        }
    }
    Ok(())
}

pub(super) struct Picker {
    child: Child,
    keyboard: File,
    output: Receiver<String>,
}

impl Picker {
    /// Returns once the first frame is whole, with how long that took.
    pub(super) fn launch(rig: &Rig) -> Result<(Self, Duration)> {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        pty::grantpt(&master)?;
        pty::unlockpt(&master)?;
        tcsetwinsize(&master, Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 })?;
        let terminal = File::options().read(true).write(true).open(pty::ptsname(&master, Vec::new())?.to_str()?)?;
        let mut command = rig.command(programs::require("setsid", "util-linux")?, &["--ctty"]);
        command.arg(rig.executable()).arg("pick").env("TERM", "xterm-256color");
        command.stdin(terminal.try_clone()?).stdout(terminal.try_clone()?).stderr(terminal);

        let (keyboard, (sender, output)) = (File::from(master), mpsc::channel());
        let (mut screen, mut buffer) = (keyboard.try_clone()?, vec![0; 1 << 16]);
        thread::spawn(move || {
            while let Ok(length @ 1..) = screen.read(&mut buffer) {
                let _ = sender.send(String::from_utf8_lossy(&buffer[..length]).into_owned());
            }
        });
        let started = Instant::now();
        let mut picker = Self { child: command.spawn()?, keyboard, output };
        // The picker asks for the terminal's colours and then its attributes, and waits for the answers.
        picker.read_until("\x1b[c")?;
        picker.keyboard.write_all(b"\x1b]10;rgb:ff/ff/ff\x07\x1b]11;rgb:00/00/00\x07\x1b[?62c")?;
        ensure!(picker.read_until(FRAME_END)?.contains("Retry"), "the first frame lists no PR");
        Ok((picker, started.elapsed()))
    }

    pub(super) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(super) fn slowest_key_and_memory(mut self) -> Result<(Duration, f64)> {
        let mut times = vec![Vec::new(); KEYS.len()];
        for (index, key) in KEYS.iter().enumerate().cycle().take(5 * KEYS.len()) {
            times[index].push(self.press(key)?);
        }
        Ok((times.into_iter().map(median).max().unwrap_or_default(), peak_megabytes_so_far(self.id())?))
    }

    fn press(&mut self, key: &str) -> Result<Duration> {
        let started = Instant::now();
        self.keyboard.write_all(key.as_bytes())?;
        self.read_until(FRAME_END).map(|_| started.elapsed())
    }

    fn read_until(&self, end: &str) -> Result<String> {
        let mut text = String::new();
        while !text.contains(end) {
            text +=
                &self.output.recv_timeout(PATIENCE).with_context(|| format!("the picker stopped after {text:?}"))?;
        }
        Ok(text)
    }
}

impl Drop for Picker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
