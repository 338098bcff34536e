//! Processes, from `/proc`.

use std::fs;
use std::sync::LazyLock;

use pr_tracker_core::agent::process::{Namespaces, ProcessTable, Seen};

use super::{MAX_WORDS, unread};

pub(super) struct Processes;

impl ProcessTable for Processes {
    fn look_up(&self, pid: u32) -> Seen {
        let stat = stat(pid).unwrap_or_default();
        let mut fields = stat.split_whitespace();
        match (fields.next(), fields.nth(18)) {
            (Some("Z" | "X"), _) => Seen::Absent,
            (_, Some(started)) => Seen::Started(started.to_owned()),
            _ => unread(pid),
        }
    }

    fn namespaces(&self) -> Option<Namespaces> {
        static OURS: LazyLock<Option<Namespaces>> =
            LazyLock::new(|| Some(Namespaces { pids: namespace("self", "pid")?, system: namespace("self", "uts")? }));
        *OURS
    }

    fn has_nested(&self, started: &str, pids: u64) -> bool {
        let names = fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.file_name());
        names.filter_map(|name| name.to_str()?.parse::<u32>().ok()).any(|pid| {
            namespace(&pid.to_string(), "pid") == Some(pids) && self.look_up(pid) == Seen::Started(started.to_owned())
        })
    }
}

pub(crate) fn parent_and_command(pid: u32) -> Option<(u32, Vec<String>)> {
    let parent = stat(pid)?.split_whitespace().nth(1)?.parse().ok()?;
    Some((parent, read(pid, "cmdline")?.split('\0').take(MAX_WORDS).map(str::to_owned).collect()))
}

/// The number in a link such as `pid:[4026531836]`.
fn namespace(process: &str, kind: &str) -> Option<u64> {
    let link = fs::read_link(format!("/proc/{process}/ns/{kind}")).ok()?;
    link.to_str()?.split(['[', ']']).nth(1)?.parse().ok()
}

/// The fields of `/proc/PID/stat` after the program's name, which may itself hold spaces and brackets.
fn stat(pid: u32) -> Option<String> {
    Some(read(pid, "stat")?.rsplit_once(')')?.1.to_owned())
}

fn read(pid: u32, file: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).ok()?).into_owned())
}
