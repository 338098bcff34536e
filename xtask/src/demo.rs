//! `cargo xtask demo`: the whole loop, narrated. GitHub and the agent are played; pr-tracker is the real one.

use std::io::IsTerminal;
use std::thread;
use std::time::Duration;

use anstream::println;
use anstyle::{AnsiColor, Style};
use anyhow::{Result, ensure};
use pr_tracker_rig::{Process, REPO, Rig, Value, eventually, green, json, running, sha, url};

use crate::cargo::Product;
use crate::programs;

const PR: u32 = 7;
const BRANCH: &str = "retry-uploads";
/// The subjects of the agent's commits, oldest first.
const COMMITS: [&str; 3] = ["Retry failed uploads", "Double the delay on each attempt", "Cap the delay at one minute"];
/// What pr-tracker says of somebody else's push. Only the agent pushes in the demo, so it must never be said.
const FOREIGN_PUSH: &str = "this session did not push";
const CAUSE: &str = "assertion `left == right` failed: the third attempt should wait 400 ms";
const COMMENT: &str = "Can this overflow after 64 attempts? Please cap the delay.";

/// Polling far faster than would suit the real GitHub, so that the audience never waits.
const SETTINGS: &str = "\
[refresh]
active_seconds = 1
interval_seconds = 1
jitter_seconds = 0

[notify]
batch_seconds = 1
";

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    product: Product,
}

pub(crate) fn run(args: Args) -> Result<()> {
    programs::prepare_simulator()?;
    let rig = Rig::new(args.product.executable("dev")?);
    rig.settings(SETTINGS);
    println!("\nGitHub is a simulator on this machine, and the agent follows a script. pr-tracker is the real one,");
    println!("in a throw-away home, and every message to the agent is its own output.");

    open_pr(&rig);
    let _watcher = rig.call(&["refresh", "--watch"]).spawn();
    eventually("the watcher reads the pull request", || rig.rows()[0]["title"] == COMMITS[0]);
    ci_fails(&rig)?;
    reviewer_comments(&rig)?;
    ci_passes(&rig)?;

    scene("You can always ask what was said, and what woke the agent.");
    act("you", "$ pr-tracker log");
    quote(&rig.cli(&["log"]), AnsiColor::Blue);
    println!("\nTo have this with your own agents: {BOLD}cargo xtask install{BOLD:#}");
    Ok(())
}

fn open_pr(rig: &Rig) {
    scene("The agent opens a pull request. A hook records it, and the agent's turn ends.");
    act("agent", "$ gh pr create --fill");
    let checks = [green("lint"), running("test")];
    rig.create(PR, json!({"title": COMMITS[0], "head": BRANCH, "sha": sha(COMMITS[0]), "checks": checks}));
    act("", &url(PR));
}

fn ci_fails(rig: &Rig) -> Result<()> {
    scene("CI goes red while the agent is idle. It wakes with enough to start the fix.");
    let waiter = rig.agent().waiter();
    act("github", "the required check `test` fails");
    rig.github(PR, json!({"checks": [green("lint"), failed_test()]}));
    show_wake(waiter, &["checks failing on #7", CAUSE])
}

fn reviewer_comments(rig: &Rig) -> Result<()> {
    scene("The agent pushes a fix and goes idle again. A reviewer's question wakes it.");
    push(rig, COMMITS[0], COMMITS[1])?;
    let waiter = rig.agent().waiter();
    act("github", "ann comments on src/retry.rs");
    let thread = json!({"path": "src/retry.rs", "line": 18, "comments": [{"author": "ann", "body": COMMENT}]});
    rig.github(PR, json!({"threads": [thread]}));
    show_wake(waiter, &["feedback on #7", COMMENT])
}

fn ci_passes(rig: &Rig) -> Result<()> {
    scene("Another push, and CI goes green. That is not worth a wake, so it comes with your next prompt.");
    push(rig, COMMITS[1], COMMITS[2])?;
    let mut waiter = rig.agent().waiter();
    act("github", "all checks pass");
    rig.github(PR, json!({"checks": [green("lint"), green("test")]}));
    eventually("the watcher sees the green checks", || rig.queued().contains("all checks passing"));
    ensure!(waiter.is_running(), "green checks ended the waiter: {}", waiter.stdout());

    let prompt = "How is the pull request doing?";
    act("you", prompt);
    show_message(&rig.agent().prompt(prompt), &["all checks passing on #7"], AnsiColor::Green)
}

/// Commits `subject` on top of `parent`, and pushes it. GitHub has the commit first, and then the hook sees git's report.
fn push(rig: &Rig, parent: &str, subject: &str) -> Result<()> {
    let command = format!("git commit -am '{subject}' && git push");
    act("agent", &format!("$ {command}"));
    let (from, to) = (sha(parent), sha(subject));
    rig.github(PR, json!({"sha": to, "checks": [running("lint"), running("test")]}));
    let report = format!("To github.com:{REPO}.git\n   {from:.7}..{to:.7}  {BRANCH} -> {BRANCH}\n");
    let reply = rig.agent().shell(&command, &report);
    ensure!(reply.is_empty(), "the agent's own push should bring it no message, but it got: {reply}");
    Ok(())
}

fn failed_test() -> Value {
    let lines = [
        "##[group]Run cargo test",
        "cargo test",
        "##[endgroup]",
        "running 42 tests",
        "test retry::backs_off ... FAILED",
        "thread 'retry::backs_off' panicked at src/retry.rs:57:9:",
        CAUSE,
        "  left: 300ms",
        " right: 400ms",
        "test result: FAILED. 41 passed; 1 failed",
        "##[error]Process completed with exit code 101.",
        "Post job cleanup.",
    ];
    let log = lines.map(|line| format!("2026-01-15T09:30:00.0000000Z {line}\n")).concat();
    json!({"name": "test", "conclusion": "failure", "required": true, "log": log})
}

fn show_wake(waiter: Process, expected: &[&str]) -> Result<()> {
    // Exit status 2 is what makes Claude Code start a turn.
    show_message(&waiter.wait().exits(2).stdout, expected, AnsiColor::Yellow)
}

/// Prints a message to the agent, and fails unless it says what the narration claims. CI relies on that.
fn show_message(message: &str, expected: &[&str], colour: AnsiColor) -> Result<()> {
    act("agent", "receives:");
    quote(message, colour);
    for text in expected {
        ensure!(message.contains(text), "the message should have held {text:?}");
    }
    ensure!(!message.contains(FOREIGN_PUSH), "the agent's own push was reported as somebody else's");
    Ok(())
}

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

fn scene(narration: &str) {
    let_read(Duration::from_secs(3));
    println!("\n{BOLD}{narration}{BOLD:#}\n");
}

fn act(who: &str, what: &str) {
    let_read(Duration::from_millis(600));
    println!("  {DIM}{who:<7}{DIM:#} {what}");
}

fn quote(text: &str, colour: AnsiColor) {
    let bar = colour.on_default();
    for line in text.lines() {
        println!("          {bar}│{bar:#} {line}");
    }
}

fn let_read(pause: Duration) {
    if std::io::stdout().is_terminal() {
        thread::sleep(pause);
    }
}
