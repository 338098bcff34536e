//! What a script of the user's own did, such as `make pr`. Its text is not known, so only its output can say.

use memchr::memmem;

use super::push;
use crate::command::action::Action;
use crate::command::output::Output;
use crate::command::output::align::Run;
use crate::command::output::kind::OutputKind;
use crate::command::output::line::Shape;
use crate::command::output::model::OutputModel;
use crate::command::tools::columns::ToolEffect;
use crate::command::tools::invocation::Invocation;
use crate::command::tools::table::ALWAYS_OFF;
use crate::command::tools::viewers::only_shows;
use crate::reference::PrRef;
use crate::shell::value::is_known;
use crate::shell::{Call, program_name};

/// The most branches or PRs that are taken from one call's output. A stack has fewer.
const MAX_FOUND: usize = 50;
/// How far into a remote or a URL the quick search looks.
const MAX_WORD_BYTES: usize = 256;
/// The options with which a script's runner, such as make or npm, works in another folder.
const FOLDER_OPTIONS: &str = "-C --cwd --dir --directory --prefix";
/// With these, git shows nothing that a person wrote but a subject line.
const BRIEF_FLAGS: &str = "--oneline --stat --shortstat --numstat --name-only --name-status --check --quiet";

/// Whether the text may hold a line `To REMOTE`, or a link to a PR.
pub(crate) fn may_show_work(text: &str) -> bool {
    let text = text.as_bytes();
    let any_word_after = |mark: &str, fits: fn(&[u8]) -> bool| {
        memmem::find_iter(text, mark).any(|at| {
            let rest = &text[at + mark.len()..];
            let ends = |byte: &&u8| byte.is_ascii_whitespace() || **byte == b'"';
            fits(&rest[..rest.iter().take(MAX_WORD_BYTES).take_while(|byte| !ends(byte)).count()])
        })
    };
    any_word_after("To ", |remote| remote.contains(&b':'))
        || any_word_after("://", |url| {
            ["/pull", "/pr/"].iter().any(|part| memmem::find(url, part.as_bytes()).is_some())
        })
}

/// Whether the call starts a program that is not known, and may do more than show something.
pub(crate) fn is_script(model: &OutputModel<'_>) -> bool {
    let is_off = |call: &Call| {
        let invocation = arguments(call);
        invocation.flag(ALWAYS_OFF) || program_name(&call.words[0]) == "make" && invocation.flag("-n")
    };
    matches!(model.output_kind, OutputKind::Unknown) && !only_shows(&model.call.words) && !is_off(model.call)
}

/// The pushes and PRs that the output shows, if a script ran and nothing else that ran could have printed them.
pub(crate) fn actions(runs: &[Run<'_>], models: &[OutputModel<'_>], output: &Output) -> Vec<Action> {
    let mut is_relayed = vec![false; models.len()];
    for &origin in models.iter().filter_map(OutputModel::template).flat_map(|template| &template.origins) {
        is_relayed.get_mut(origin).into_iter().for_each(|is_relayed| *is_relayed = true);
    }
    let is_shown = |run: &&Run<'_>| {
        let model = &models[run.call];
        model.call.stdout_shown || model.is_filtered || is_relayed[run.call]
    };
    let is_heard = |run: &&Run<'_>| is_shown(run) || models[run.call].call.stderr_shown;
    let Some(script) = runs.iter().filter(is_heard).map(|run| &models[run.call]).rfind(|model| is_script(model)) else {
        return Vec::new();
    };
    let (call, invocation) = (script.call, arguments(script.call));
    let others = || runs.iter().filter(is_shown).filter(|run| run.succeeded).map(|run| &models[run.call]);
    if !is_known(&invocation.dir(call)) || others().any(shows_any_text) {
        return Vec::new();
    }
    let mut actions = Vec::new();
    let ran_push = runs.iter().any(|run| models[run.call].effects().contains(&ToolEffect::Pushes));
    if !ran_push {
        let lines: Vec<_> = output.lines.iter().filter(|line| !line.is_echoed).collect();
        let places = push::reported(call, &invocation, None, &lines).unwrap_or_default();
        let places = places.into_iter().filter(|place| place.repo.is_some());
        actions.extend(first_distinct(places).into_iter().map(Action::ScriptPushed));
    }
    let prs = if others().any(shows_prs) { Vec::new() } else { linked_prs(output) };
    if !prs.is_empty() {
        let place = invocation.place(call, None, None);
        actions.push(Action::ScriptPrinted { place, prs });
    }
    actions
}

fn arguments(call: &Call) -> Invocation<'_> {
    Invocation::read("", &call.words[1..], FOLDER_OPTIONS)
}

/// Whether the call shows a file, a log or a screen, which may hold an old report of a push.
fn shows_any_text(model: &OutputModel<'_>) -> bool {
    let is_echo = model.call.words.first().is_some_and(|word| matches!(word.as_str(), "echo" | "printf"));
    match &model.output_kind {
        OutputKind::Text(template) => !is_echo && template.has_holes() && template.origins.is_empty(),
        OutputKind::Unknown => !is_script(model) && !only_shows_names(model.call),
        _ => false,
    }
}

fn only_shows_names(call: &Call) -> bool {
    matches!(program_name(&call.words[0]).as_str(), "ls" | "pwd" | "date" | "which" | "whoami" | "tree")
}

/// Whether the call may print a PR's URL of its own accord.
fn shows_prs(model: &OutputModel<'_>) -> bool {
    match model.output_kind {
        OutputKind::Reader => !model.used.as_ref().is_some_and(|used| used.invocation.flag(BRIEF_FLAGS)),
        OutputKind::Creator { .. } | OutputKind::Subject { .. } => true,
        _ => false,
    }
}

/// The PRs that the output links to, other than those that the command itself or the remote names.
fn linked_prs(output: &Output) -> Vec<PrRef> {
    let lines = output.lines.iter().filter(|line| !line.is_echoed && line.shape != Shape::Push);
    let mentions = lines.flat_map(|line| &line.mentions).filter(|mention| !mention.is_cited);
    // A script prints its result last.
    first_distinct(mentions.rev().map(|mention| mention.pr.clone()))
}

fn first_distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if distinct.len() < MAX_FOUND && !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}
