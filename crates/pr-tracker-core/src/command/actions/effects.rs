//! Turns a call that ran into actions, by the effects in its row.

use super::{post, push, work};
use crate::command::action::{Action, Place};
use crate::command::output::Output;
use crate::command::output::align::Run;
use crate::command::output::line::Shape;
use crate::command::output::model::{OutputModel, PrintedSpan};
use crate::command::tools::columns::{Prints, ToolEffect, When};
use crate::command::tools::errors::ErrorLine;
use crate::command::tools::find::ToolMatch;
use crate::command::tools::gh_api;
use crate::command::tools::invocation::Invocation;
use crate::reference::{PrRef, Reference};
use crate::shell::Call;
use crate::shell::value::{is_known, known};

/// GitHub's words for a re-run that comes before the run has ended.
pub(super) const STILL_RUNNING: &str = "is already running";

const MAX_ACTIONS: usize = 1_000;
/// Bounds the runs times the size of their calls, which a loop multiplies.
const MAX_BYTES: usize = 128 << 20;
/// What telling an action from those before it costs, as bytes.
const ACTION_COST: usize = 1024;

/// What the runs did, in order and once each, and whether that is all of it.
pub(crate) fn all_actions(runs: &[Run<'_>], models: &[OutputModel<'_>], output: &Output) -> (Vec<Action>, bool) {
    let (mut found, mut spent) = (Vec::new(), 0);
    for run in runs {
        spent += models[run.call].call.size();
        for action in actions(run, models, output) {
            spent += ACTION_COST;
            if spent > MAX_BYTES || found.len() == MAX_ACTIONS && !found.contains(&action) {
                return (found, false);
            }
            if !found.contains(&action) {
                found.push(action);
            }
        }
    }
    (found, true)
}

/// The folder to which every creating command that ran had moved.
pub(crate) fn creating_folder(runs: &[Run<'_>], models: &[OutputModel<'_>]) -> Option<String> {
    let creates = |effect: &ToolEffect| matches!(effect, ToolEffect::Creates | ToolEffect::SubmitsStack);
    let creators = runs.iter().map(|run| &models[run.call]).filter(|model| model.effects().iter().any(creates));
    let mut folders = creators.filter_map(|model| Some(model.used.as_ref()?.invocation.dir(model.call)));
    let first = folders.next()?;
    (is_known(&first) && !first.is_empty() && folders.all(|other| other == first)).then_some(first)
}

fn actions(run: &Run<'_>, models: &[OutputModel<'_>], output: &Output) -> Vec<Action> {
    let model = &models[run.call];
    let Some(used @ ToolMatch { tool, invocation }) = &model.used else { return Vec::new() };
    let call = model.call;
    let complains = |printed: &PrintedSpan<'_>| matches!(printed.line.shape, Shape::ErrorLine(_));
    let worked = run.succeeded && !run.printed.iter().any(complains);
    let mut actions = Vec::new();
    for effect in tool.effects {
        match effect {
            ToolEffect::Creates => {
                actions.extend(reported_prs(run, model, used, output).into_iter().map(Action::Created));
                let got_that_far =
                    run.printed.iter().any(|printed| printed.line.shape == Shape::ErrorLine(ErrorLine::NotUpdated));
                // Behind an unknown program, one word is as likely its argument: `pip install ghstack`.
                let is_doubtful = call.wrapped && matches!(tool.when, When::NoOperands);
                if actions.is_empty() && (worked || got_that_far) && !is_doubtful && !tool.makes_branch {
                    actions.extend(findable(creating_place(call, used), call, invocation).map(Action::CreatedUnseen));
                }
            }
            ToolEffect::SubmitsStack => {
                actions.extend(reported_prs(run, model, used, output).into_iter().map(Action::Created));
                if run.succeeded || run.printed.iter().any(|printed| model.has_format(&printed.line.text)) {
                    actions.extend(
                        findable(invocation.place(call, None, None), call, invocation).map(Action::SubmittedStack),
                    );
                }
            }
            ToolEffect::Pushes => {
                let is_only_push =
                    models.iter().filter(|model| model.effects().contains(&ToolEffect::Pushes)).count() == 1;
                // A host that keeps stderr apart puts the report out of order.
                let lines: Vec<_> = if is_only_push {
                    output.lines.iter().collect()
                } else {
                    run.printed.iter().map(|printed| printed.line).collect()
                };
                let places = push::places(call, invocation, &lines, worked);
                actions.extend(
                    places.into_iter().filter_map(|place| findable(place, call, invocation)).map(Action::Pushed),
                );
            }
            ToolEffect::Reruns if was_refused(call, invocation, output) => {
                let (place, run) = workflow_run(call, invocation);
                actions.push(Action::RerunRefused { place, run });
            }
            ToolEffect::Reruns if worked => {
                let (place, run) = workflow_run(call, invocation);
                actions.push(Action::Reran { place, run });
            }
            ToolEffect::WatchesRun if work::watched(&run.printed) => {
                let (place, run) = workflow_run(call, invocation);
                actions.push(Action::WatchedRun { place, run });
            }
            ToolEffect::Works if worked => {
                actions.extend(work::subject(call, used, &run.printed).map(Action::WorkedOn))
            }
            ToolEffect::WatchesChecks if work::watched(&run.printed) => {
                actions.extend(work::subject(call, used, &run.printed).map(Action::WorkedOn));
            }
            ToolEffect::Posts => actions.extend(post::posted(call, used, &run.printed, worked).map(Action::Posted)),
            ToolEffect::Adopts | ToolEffect::Untracks | ToolEffect::Defers
                if run.printed.iter().all(|h| !complains(h) && !model.has_format(&h.line.text)) =>
            {
                actions.push(own_command(*effect, call, invocation));
            }
            ToolEffect::Reruns | ToolEffect::Adopts | ToolEffect::Untracks | ToolEffect::Defers => {}
            ToolEffect::Works | ToolEffect::WatchesChecks | ToolEffect::WatchesRun => {}
        }
    }
    actions
}

/// In a folder that is not known, the call's own folder would lead to the wrong PR.
fn findable(place: Place, call: &Call, invocation: &Invocation<'_>) -> Option<Place> {
    (is_known(&invocation.dir(call)) || (place.repo.is_some() && place.branch.is_some())).then_some(place)
}

fn creating_place(call: &Call, ToolMatch { tool, invocation }: &ToolMatch<'_>) -> Place {
    match tool.when {
        When::PostTo(_) | When::Mutation(_) => {
            let head = ["head", "headRefName"].iter().find_map(|name| gh_api::field(call, invocation, name));
            let repo = gh_api::repo_and_path(invocation).and_then(|(repo, _)| repo);
            let on_host = repo.zip(gh_api::host(invocation)).map(|(repo, host)| format!("{host}/{repo}"));
            invocation.place(call, on_host.as_deref().or(repo), head.as_deref())
        }
        _ => invocation.place(call, None, invocation.value(tool.head)),
    }
}

fn reported_prs(run: &Run<'_>, model: &OutputModel<'_>, used: &ToolMatch<'_>, output: &Output) -> Vec<PrRef> {
    let is_single = matches!(used.tool.prints, Prints::OnePr(_)) && !model.call.repeats;
    let mut prs = Vec::new();
    let mut has_failed = false;
    for PrintedSpan { line, span, is_relayed } in &run.printed {
        let mentions = line.mentions_in(span);
        match (model.in_format(&line.text[span.clone()]), line.shape) {
            (Some(("{url}", gap)), _) => {
                prs.extend(
                    mentions.filter(|mention| mention.span.start == span.start + gap.start).map(|m| m.pr.clone()),
                );
            }
            (Some((_, gap)), _) => {
                let number = line.text[span.start + gap.start..].split(|c: char| !c.is_ascii_digit()).next();
                let number = number.and_then(|number| number.parse().ok());
                let mut links = std::iter::once(*line).chain(&output.lines).flat_map(|line| {
                    line.hyperlinks.iter().chain(line.mentions.iter().filter(|m| !m.is_cited).map(|m| &m.pr))
                });
                prs.extend(links.find(|pr| Some(pr.number()) == number).cloned());
            }
            (_, Shape::ErrorLine(error_line)) => has_failed |= is_single && error_line != ErrorLine::NotUpdated,
            (_, Shape::Push) => {}
            _ if is_single && (!prs.is_empty() || (has_failed && *is_relayed && line.shape != Shape::Existing)) => {}
            (_, Shape::Existing) => prs.extend(mentions.last().map(|mention| mention.pr.clone())),
            (_, shape) => {
                let is_sure = !is_relayed && matches!(shape, Shape::Bare | Shape::Json);
                let count = if is_single && shape != Shape::Json { 1 } else { usize::MAX };
                prs.extend(mentions.filter(|mention| is_sure || !mention.is_cited).take(count).map(|m| m.pr.clone()));
            }
        }
    }
    prs
}

fn workflow_run(call: &Call, invocation: &Invocation<'_>) -> (Place, Option<u64>) {
    let (repo, run) = match gh_api::repo_and_path(invocation) {
        Some((repo, path)) => (repo, path.strip_prefix("actions/runs/").and_then(|rest| rest.split('/').next())),
        None => (None, invocation.operands.first().copied()),
    };
    (invocation.place(call, repo, None), run.and_then(|run| run.parse().ok()))
}

/// Whether GitHub refused this call's re-run. gh names the run in its error, and `gh api` does not.
fn was_refused(call: &Call, invocation: &Invocation<'_>, output: &Output) -> bool {
    let run = workflow_run(call, invocation).1.map(|run| format!("run {run} "));
    let is_about_it = |line: &str| !line.contains("run ") || run.as_ref().is_none_or(|run| line.contains(run));
    // With `--job`, gh gives no reason.
    let is_about_a_job = |line: &str| run.is_none() && line.starts_with("job ") && line.ends_with("cannot be rerun");
    output
        .lines
        .iter()
        .any(|line| line.text.contains(STILL_RUNNING) && is_about_it(&line.text) || is_about_a_job(&line.text))
}

fn own_command(effect: ToolEffect, call: &Call, invocation: &Invocation<'_>) -> Action {
    let session = invocation.value("--session").and_then(known).map(str::to_owned);
    let target = invocation.target(call);
    if effect == ToolEffect::Adopts {
        Action::Adopted { target, session, wake_on_green: invocation.flag("--wake-on-green") }
    } else if effect == ToolEffect::Defers {
        // A lone operand is the reason, and the PR is the branch's.
        let is_named = invocation.operands.len() > 1;
        let target = if is_named { target } else { invocation.target_at(call, Some(Reference::Current), None) };
        let [until, text] = [invocation.value("--until"), invocation.operands.last().copied()]
            .map(|word| word.and_then(known).map(str::to_owned));
        Action::Deferred { target, session, until, text }
    } else {
        let target = (!invocation.flag("--all")).then_some(target);
        Action::Untracked { target, session, all_sessions: invocation.flag("--all-sessions") }
    }
}
