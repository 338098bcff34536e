//! The picker, on a pseudo-terminal whose other end is timed.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use pr_tracker_rig::{PATIENCE, Rig, Value, green, json, red, url};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use super::measure::{cpu_time, median, milliseconds, peak_megabytes_so_far};
use super::report::{Figure, Unit};
use crate::programs;

const PRS_PER_SESSION: u32 = 100;
const LAUNCHES: usize = 11;
const IDLE_WINDOW: Duration = Duration::from_secs(30);
/// Moving, marking, paging, each filter, and a search typed and left.
const KEYS: [&str; 20] =
    ["j", "j", " ", "j", "\x1b[6~", "G", "g", "a", "a", "a", "a", "/", "r", "e", "t", "r", "y", "z", "q", "\x1b"];
/// A frame ends by placing or hiding the cursor.
const FRAME_END: &str = "\x1b[?25";

pub(super) fn measure(executable: &Path) -> Result<Vec<Figure>> {
    let rig = Rig::new(executable);
    rig.sim.post("config", json!({"rateLimit": 100_000_000}));
    let (mut figures, mut sessions) = (Vec::new(), 0);
    for (name, scale) in [("1,000", 1), ("10,000", 10)] {
        (sessions..10 * scale).for_each(|session| add_session(&rig, session));
        sessions = 10 * scale;
        let mut refresh = rig.command(rig.executable(), &["refresh", "--force"]);
        ensure!(refresh.status()?.success(), "the refresh failed");
        ensure!(rig.rows().iter().all(|row| row["needs_hydrate"] == 0), "some PRs were not read");

        let requests = || rig.sim.stats()["requests"].as_f64().context("the simulator counts requests");
        let requests_before = requests()?;
        let paints = (0..LAUNCHES).map(|_| Ok(Picker::launch(&rig)?.1)).collect::<Result<_>>()?;
        let (mut picker, _) = Picker::launch(&rig)?;
        let mut times = vec![Vec::new(); KEYS.len()];
        for (index, key) in KEYS.iter().enumerate().cycle().take(5 * KEYS.len()) {
            times[index].push(picker.press(key)?);
        }
        let slowest_key = times.into_iter().map(median).max().unwrap_or_default();
        let cpu_before = cpu_time(picker.child.id())?;
        thread::sleep(IDLE_WINDOW);
        let idle = 100.0 * (cpu_time(picker.child.id())? - cpu_before).div_duration_f64(IDLE_WINDOW);

        let figure = |what, value, bar: f64, unit| {
            Figure::new(format!("Picker, {name} PRs, {what}"), value, bar * f64::from(scale), unit)
        };
        figures.extend([
            figure("first paint", milliseconds(median(paints)), 50.0, Unit::Milliseconds),
            figure("slowest key", milliseconds(slowest_key), 16.0, Unit::Milliseconds),
            figure("peak memory", peak_megabytes_so_far(picker.child.id())?, 50.0, Unit::Megabytes),
            figure("idle CPU", idle, 0.1, Unit::PercentOfCore),
            figure("requests", requests()? - requests_before, 0.0, Unit::Count),
        ]);
    }
    Ok(figures)
}

/// One repository's PRs, in stacks of two. One in ten is failing, and has its event queued.
fn add_session(rig: &Rig, session: u32) {
    let repo = format!("acme/service-{session}");
    let pr = |number: u32| {
        let base = if number.is_multiple_of(2) { format!("change-{}", number - 1) } else { "main".to_owned() };
        let test = if number.is_multiple_of(10) { red("test") } else { green("test") };
        json!({
            "repo": repo, "number": number, "title": format!("Retry the requests that fail in part {number}"),
            "body": "Some words about the change. ".repeat(20), "head": format!("change-{number}"), "base": base,
            "checks": [green("build"), test],
        })
    };
    rig.sim.post("prs", (1..=PRS_PER_SESSION).map(pr).collect::<Value>());
    let urls: String = (1..=PRS_PER_SESSION).map(|number| url((repo.as_str(), number)) + "\n").collect();
    rig.call(&["record", "--session", &format!("session-{session}"), "--text", "-"]).stdin(urls).ok();
}

struct Picker {
    child: Child,
    keyboard: File,
    output: Receiver<String>,
}

impl Picker {
    /// Returns once the first frame is whole, with how long that took.
    fn launch(rig: &Rig) -> Result<(Self, Duration)> {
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
        // It asks for the terminal's colours, and then what the terminal is.
        picker.read_until("\x1b[c")?;
        picker.keyboard.write_all(b"\x1b]10;rgb:ff/ff/ff\x07\x1b]11;rgb:00/00/00\x07\x1b[?62c")?;
        ensure!(picker.read_until(FRAME_END)?.contains("Retry"), "the first frame lists no PR");
        Ok((picker, started.elapsed()))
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
