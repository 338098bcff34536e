//! Each input at its limit and past it. `docs/reference/limits.md` has the table.

mod hook;
mod others;

use crate::support::*;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// `pr-tracker ARGS` with 1 GiB of memory and 30 seconds of CPU. The caps end a runaway, and say nothing about speed.
fn capped(rig: &Rig, args: &[&str]) -> Call {
    // macOS does not enforce a cap on memory.
    let memory = if cfg!(target_os = "linux") { "ulimit -d 1048576 && " } else { "" };
    let script = format!(r#"{memory}ulimit -t 30 && exec "$0" "$@""#);
    Call::new(rig.command("sh", &[&["-c", &script, rig.executable().to_str().unwrap()], args].concat()))
}

/// `head` and `tail` with as much of `filler` between them as makes `size` bytes.
fn padded(head: &str, filler: &str, tail: &str, size: usize) -> String {
    let room = size - head.len() - tail.len();
    [head, &filler.repeat(room / filler.len()), &" ".repeat(room % filler.len()), tail].concat()
}
