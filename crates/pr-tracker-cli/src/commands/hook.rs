//! `pr-tracker hook`. It says nothing and exits 0 whatever goes wrong: no tool call is worth breaking.
//! What did go wrong is left for `status` to show.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::panic;
use std::process::ExitCode;
use std::time::Duration;

use pr_tracker_sdk::internal::limits;
use pr_tracker_sdk::{Claim, HookMode, HookOptions, Tracker, WaitOptions};

/// How much of a payload past the limit is read and thrown away, so that the agent does not write to a closed pipe.
const MAX_DISCARDED_BYTES: u64 = 1 << 30;
/// The exit status with which a waiter wakes its agent.
const WAKE: u8 = 2;

/// Record and deliver, as an agent's hook; the payload is JSON on stdin
// This is only the help. `Call::parse` reads the arguments.
#[derive(clap::Args)]
#[command(after_help = "\
It always exits 0, except that `wait` exits 2 to wake the agent. PR_TRACKER_DISABLE=1 turns it off.

Examples:
  pr-tracker hook                      At any event: the payload decides
  pr-tracker hook wait --for 604500    At Stop and SessionStart, with asyncRewake
  pr-tracker hook wait --queue         At Codex's Stop, with async")]
pub(crate) struct Args {
    /// What to do
    #[arg(default_value = "auto", value_parser = ["auto", "post-bash", "post-mcp", "post-tool", "prompt", "stop", "wait", "guard"])]
    mode: String,
    /// Label a new session, and continue a turn as this agent expects
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// wait: for how long
    #[arg(long = "for", value_name = "SECONDS", default_value = "540")]
    seconds: String,
    /// wait: wake Codex, through `codex queue`
    #[arg(long)]
    queue: bool,
    /// wait: even when Claude Code says that nobody attends the session
    #[arg(long)]
    unattended: bool,
    /// wait: only if the environment proves that --agent runs this hook, since other agents load Claude Code's
    #[arg(long)]
    strict: bool,
}

enum Call {
    Hook(HookOptions),
    Wait(WaitOptions),
}

impl Call {
    fn parse(arguments: &[OsString]) -> Option<Self> {
        let (mut mode, mut wait) = (None, WaitOptions::default());
        let mut words = arguments.iter().map(|word| word.to_str());
        while let Some(word) = words.next() {
            let (name, attached) = word?.split_once('=').map_or((word?, None), |(name, value)| (name, Some(value)));
            let mut value = || attached.or_else(|| words.next()?);
            match name {
                "--agent" => wait.agent = Some(value()?.to_owned()),
                "--for" => wait.timeout = Duration::try_from_secs_f64(value()?.parse().ok()?).ok()?,
                "--queue" => wait.queue = true,
                "--unattended" => wait.unattended = true,
                "--strict" => wait.strict = true,
                _ if mode.is_none() => mode = word,
                _ => return None,
            }
        }
        if mode == Some("wait") {
            return Some(Self::Wait(wait));
        }
        let mut options = HookOptions::default();
        (options.mode, options.agent) = (HookMode::from_name(mode.unwrap_or("auto"))?, wait.agent);
        Some(Self::Hook(options))
    }
}

pub(crate) fn run(arguments: &[OsString]) -> ExitCode {
    // A panic's message can quote the payload, so only its place is kept.
    panic::set_hook(Box::new(|panic| {
        if let (Ok(tracker), Some(place)) = (super::tracker(), panic.location()) {
            tracker
                .note_hook_failure(None, &format_args!("the hook panicked at {place}, which is a bug in pr-tracker"));
        }
    }));
    panic::catch_unwind(|| answer(arguments)).ok().flatten().unwrap_or(ExitCode::SUCCESS)
}

fn answer(arguments: &[OsString]) -> Option<ExitCode> {
    // Read the payload first, so that the agent never writes to a closed pipe.
    let (payload, tracker) = (read_payload(), super::tracker().ok()?);
    let payload = payload
        .inspect_err(|error| tracker.note_hook_failure(None, &format_args!("cannot read the payload: {error}")))
        .ok()?;
    let Some(call) = Call::parse(arguments) else {
        tracker.note_hook_failure(None, &"the hook's arguments are wrong; see `pr-tracker hook --help`");
        return None;
    };
    match call {
        Call::Hook(options) => {
            let claim = tracker.claim_hook(&payload, &options).ok()??;
            acknowledge_or_release(&tracker, &claim, write(io::stdout(), &claim.reply()?.to_string()));
            None
        }
        Call::Wait(options) => {
            let claim = tracker.wait(&payload, &options, &|| false).ok()??;
            // A headless agent reads only stderr, and an adapter may read only stdout.
            let delivered = write(io::stdout(), claim.text()) | write(io::stderr(), claim.text());
            acknowledge_or_release(&tracker, &claim, delivered);
            delivered.then_some(ExitCode::from(WAKE))
        }
    }
}

fn read_payload() -> io::Result<String> {
    let (mut stdin, mut bytes) = (io::stdin().lock(), Vec::with_capacity(16 << 10));
    stdin.by_ref().take(limits::PAYLOAD.bytes_to_read()).read_to_end(&mut bytes)?;
    if limits::PAYLOAD.check(bytes.len()).is_err() {
        io::copy(&mut stdin.take(MAX_DISCARDED_BYTES), &mut io::sink())?;
    }
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

fn write(mut stream: impl Write, text: &str) -> bool {
    stream.write_all(format!("{text}\n").as_bytes()).and_then(|()| stream.flush()).is_ok()
}

/// Acknowledges a claim that was delivered, or else releases it. If that fails, the lease lapses and the events come
/// again.
fn acknowledge_or_release(tracker: &Tracker, claim: &Claim, delivered: bool) {
    if let Err(error) = if delivered { tracker.acknowledge(claim) } else { tracker.release(claim) } {
        tracker.note_hook_failure(None, &format_args!("a message may come again: {error}"));
    }
}

#[cfg(test)]
mod tests {
    use clap::Args as _;

    use super::*;

    #[test]
    fn every_mode_and_flag_in_the_help_is_read() {
        let parse = |words: &[&str]| Call::parse(&words.iter().map(OsString::from).collect::<Vec<_>>());
        let waiting = |words: &[&str]| match parse(&[&["wait"], words].concat()) {
            Some(Call::Wait(options)) => format!("{options:?}"),
            _ => panic!("`hook wait` refuses {words:?}"),
        };
        for argument in Args::augment_args(clap::Command::new("hook")).get_arguments() {
            let Some(flag) = argument.get_long().map(|name| format!("--{name}")) else {
                for mode in argument.get_possible_values() {
                    assert!(parse(&[mode.get_name()]).is_some(), "{mode:?}");
                }
                continue;
            };
            let words = [flag.as_str(), "7"];
            assert_ne!(waiting(&words[..=usize::from(argument.get_action().takes_values())]), waiting(&[]), "{flag}");
            for default in argument.get_default_values() {
                assert_eq!(waiting(&[&flag, default.to_str().unwrap()]), waiting(&[]), "{flag}");
            }
        }
    }
}
