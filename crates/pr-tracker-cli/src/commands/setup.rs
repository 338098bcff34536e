//! `pr-tracker setup`.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use pr_tracker_sdk::Tracker;

use super::{adopt, tracker};
use crate::failure::Failure;
use crate::output::say;
use crate::setup::finding::Finding;
use crate::setup::machine::Machine;
use crate::setup::plan::{Plan, Request};
use crate::setup::{agents, python_tool};

/// Wire pr-tracker into Claude Code, Codex and your other agents
///
/// Shows what it will change and asks first. It also turns on refresh.autostart, so that the hooks start the watcher,
/// and notify.briefing. Running it again changes nothing.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker setup                        Wire every agent that is installed
  pr-tracker setup --dry-run              Only show what would change
  pr-tracker setup --agent claude --yes   Wire Claude Code without asking
  pr-tracker setup --remove               Undo it all")]
pub(crate) struct Args {
    /// Only this agent, whether or not it is installed; may be repeated
    #[arg(long, value_name = "NAME", value_parser = agent_names())]
    agent: Vec<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Show the changes and make none
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Also stop the agent from posting a comment without its signature
    #[arg(long)]
    guard: bool,
    /// Do not let the agent use the MCP tools without asking
    #[arg(long)]
    no_approve: bool,
    /// Also run the watcher as a launchd agent or a systemd user unit
    #[arg(long)]
    service: bool,
    /// Take out what setup put in
    #[arg(long)]
    remove: bool,
}

fn agent_names() -> PossibleValuesParser {
    PossibleValuesParser::new(agents::ALL.iter().map(|agent| agent.name()))
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let (tracker, machine) = (tracker()?, Machine::from_env().map_err(Failure::Message)?);
    let no_settings = || Failure::Message("there is no place for the settings; set HOME or PR_TRACKER_CONFIG".into());
    let request = Request {
        agents: agents::ALL
            .iter()
            .copied()
            .filter(|agent| args.agent.iter().any(|name| name == agent.name()))
            .collect(),
        guard: args.guard,
        approve: !args.no_approve,
        service: args.service,
        settings_path: &tracker.settings_path().ok_or_else(no_settings)?,
        state_dir: tracker.state_dir(),
    };
    let mut plan = match args.remove {
        true => Plan::removal(&machine, &request),
        false => Plan::wiring(&machine, &request).map_err(Failure::Message)?,
    };

    tell(plan.describe());
    let mut was_applied = false;
    let outcome = if args.dry_run {
        "This was a dry run: nothing was changed.".to_owned()
    } else if !plan.has_work() {
        format!("Nothing to {}.", if args.remove { "remove" } else { "change" })
    } else if args.yes || ask(&mut plan) {
        plan.apply();
        was_applied = true;
        match args.remove {
            true => format!("Removed. What was tracked stays in {}.", machine.show(tracker.state_dir())),
            false => "Set up. `pr-tracker doctor` checks that it all works.".to_owned(),
        }
    } else {
        "Nothing was changed.".to_owned()
    };
    if !args.dry_run && (was_applied || !plan.has_work()) {
        let names = agents::ALL.iter().map(|agent| agent.name()).chain(["gh"]).filter(|_| !args.remove);
        // Without the list, a program is still found on the `PATH`.
        let _ =
            tracker.remember_programs(&names.filter_map(|name| Some((name, machine.find_program(name)?))).collect());
    }
    tell(&plan.notes);
    if !args.remove {
        tell(python_tool::find(&machine).into_iter().map(Finding::into_warning));
    }
    if !plan.problems.is_empty() {
        return Err(Failure::Message(plan.problems.join("\npr-tracker: ")));
    }
    tell([outcome]);
    if was_applied && !args.remove {
        offer_open_prs(&tracker, !args.yes);
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints lines and ignores a closed pipe, which must not end setup early with a status that says it worked.
fn tell(lines: impl IntoIterator<Item = impl Display>) {
    _ = lines.into_iter().try_for_each(say);
}

/// Asks whether to apply the plan. With nobody to ask, the answer is no and the run fails.
fn ask(plan: &mut Plan<'_>) -> bool {
    if !io::stdin().is_terminal() {
        plan.problems.push("there is no terminal to ask on; pass --yes to make these changes".into());
        return false;
    }
    agrees("Make these changes?")
}

/// The PRs from before the install belong to no session, so no hook would find them.
fn offer_open_prs(tracker: &Tracker, may_ask: bool) {
    if !(may_ask && io::stdout().is_terminal() && agrees("Watch the pull requests that you have open now?")) {
        tell(["`pr-tracker adopt --mine` watches the pull requests that you have open now."]);
    } else if let Err(failure) = adopt::mine(tracker) {
        // The wiring has worked, so setup's status still says so.
        _ = failure.report();
    }
}

fn agrees(question: &str) -> bool {
    let mut answer = String::new();
    let asked = write!(io::stderr(), "\n{question} [y/N] ").and_then(|()| io::stdin().read_line(&mut answer));
    asked.is_ok() && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
