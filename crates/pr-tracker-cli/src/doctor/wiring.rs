//! Whether each agent has the hooks that setup would give it.

use super::test_event;
use crate::setup::agent_files;
use crate::setup::agents::{self, Agent};
use crate::setup::files::hooks_file::{Hook, HooksFile, Role, WiredHook};
use crate::setup::files::parts;
use crate::setup::finding::{Finding, Verdict};
use crate::setup::machine::Machine;

/// The keys without which a waiter holds up the turn instead of waiting behind it.
const BACKGROUND_KEYS: [&str; 2] = ["asyncRewake", "async"];

pub(super) fn check(machine: &Machine) -> Vec<Finding> {
    let installed: Vec<_> = agents::ALL.iter().copied().filter(|agent| agent.is_installed(machine)).collect();
    if installed.is_empty() {
        let fix = "install one and run `pr-tracker setup`";
        return vec![Finding::failure("agents", format!("found none of {}", agents::titles()), fix)];
    }
    // An unwired agent may be the user's choice, but having none wired is a failure.
    let (wired, unwired): (Vec<_>, Vec<_>) = installed.into_iter().partition(|agent| !is_untouched(*agent, machine));
    let not_wired = if wired.is_empty() { Finding::failure } else { Finding::warning };
    let mut findings: Vec<_> = wired
        .into_iter()
        .flat_map(|agent| check_host(agent, machine).into_iter().chain(agent_files::check(agent, machine)))
        .collect();
    findings.extend(unwired.into_iter().map(|agent| not_wired(agent.title(), "not wired", agent.setup_command())));
    findings
}

fn is_untouched(agent: &dyn Agent, machine: &Machine) -> bool {
    !agent.has_plugin(machine)
        && agent.files(machine, false).iter().all(|file| file.entries_on_disk().is_ok_and(|entries| entries.is_empty()))
}

fn check_host(agent: &dyn Agent, machine: &Machine) -> Vec<Finding> {
    let Some(file) = agent.hooks_file(machine) else { return agent.checks(machine) };
    let wired = match file.wired() {
        Ok(wired) => wired,
        Err(reason) => {
            let detail = format!("cannot read {}: {reason}", machine.show(&file.path));
            return vec![Finding::failure(agent.title(), detail, format!("repair it, then {}", agent.setup_command()))];
        }
    };
    if agent.has_plugin(machine) {
        return [judge_plugin(agent, &file, &wired, machine)].into_iter().chain(agent.checks(machine)).collect();
    }
    let wiring = judge(agent, &file, &wired, machine);
    // Hooks that are known to be wrong are not run: they may be the Python tool's.
    let test = (wiring.verdict != Verdict::Failure).then(|| test_event::check(agent, &file, &wired, machine));
    [wiring].into_iter().chain(agent.checks(machine)).chain(test).collect()
}

fn judge_plugin(agent: &dyn Agent, file: &HooksFile, wired: &[WiredHook], machine: &Machine) -> Finding {
    if wired.iter().all(|hook| hook.command.arguments.starts_with("hook guard")) {
        return Finding::ok(agent.title(), format!("the plugin {} is enabled", parts::OUR_PLUGIN));
    }
    let detail = format!("{} has hooks that the plugin brings too", machine.show(&file.path));
    Finding::warning(agent.title(), detail, agent.setup_command())
}

fn judge(agent: &dyn Agent, file: &HooksFile, wired: &[WiredHook], machine: &Machine) -> Finding {
    let (title, path, fix) = (agent.title(), machine.show(&file.path), agent.setup_command());
    let mut other_executable = None;
    for hook in wired {
        let program = &hook.command.program;
        match machine.resolve_program(program) {
            None => return Finding::failure(title, format!("{path} runs {program}, which is not an executable"), fix),
            Some(found) if !machine.is_this_executable(&found) => other_executable = Some(found),
            Some(_) => {}
        }
    }

    let mut surplus: Vec<_> = wired.iter().collect();
    let mut missing = Vec::new();
    for hook in &file.hooks {
        match surplus.iter().position(|wired| serves_as(wired, hook)) {
            Some(index) => _ = surplus.remove(index),
            None if hook.role == Role::Guard => {}
            None => missing.push(format!("{}{}", hook.event, if hook.role == Role::Hook { "" } else { " (waiter)" })),
        }
    }
    if !missing.is_empty() {
        Finding::failure(
            title,
            format!("{path} is out of date: it lacks the current hooks at {}", missing.join(", ")),
            fix,
        )
    } else if let Some(extra) = surplus.first() {
        Finding::failure(title, format!("{path} has a hook too many at {}: {}", extra.event, extra.command_line), fix)
    } else if let Some(other) = other_executable {
        Finding::warning(title, format!("{path} runs {}, not this executable", machine.show(&other)), fix)
    } else {
        Finding::ok(title, format!("{} hooks in {path}", wired.len()))
    }
}

/// Whether a wired hook does the job of the expected one. Time limits and wording are the user's to change.
fn serves_as(wired: &WiredHook, hook: &Hook) -> bool {
    let runs_alike = BACKGROUND_KEYS
        .iter()
        .all(|key| (wired.handler[key] == true) == hook.options.iter().any(|(name, _)| name == key));
    let tool = wired.matcher.as_deref().filter(|matcher| !["", "*"].contains(matcher));
    wired.event == hook.event && wired.command.arguments == hook.arguments && tool == hook.matcher && runs_alike
}
