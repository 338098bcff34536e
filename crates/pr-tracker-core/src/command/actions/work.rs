//! The PR that a call worked on.

use super::post;
use crate::command::action::Target;
use crate::command::output::line::Shape;
use crate::command::output::links;
use crate::command::output::model::PrintedSpan;
use crate::command::tools::columns::Prints;
use crate::command::tools::errors::ErrorLine;
use crate::command::tools::find::ToolMatch;
use crate::command::tools::gh_api;
use crate::reference::Reference;
use crate::shell::Call;

/// The PR by the link that the call printed, else as its arguments name it. `None` if neither can be read.
pub(crate) fn subject(call: &Call, used: &ToolMatch<'_>, printed: &[PrintedSpan<'_>]) -> Option<Target> {
    let mut target = post::target(call, &used.invocation);
    let printed = printed.iter().find_map(|PrintedSpan { line, span, .. }| match (used.tool.prints, line.shape) {
        (Prints::ItsSubject, Shape::Bare) => line.mentions_in(span).next().map(|mention| mention.pr.clone()),
        (Prints::Lines(_), _) => links::comment(line.text[span.clone()].trim())?.1,
        _ => None,
    });
    // In `pulls/comments/12` and `issues/7/comments`, the number is not known to be a PR's.
    let is_elsewhere = gh_api::repo_and_path(&used.invocation).is_some_and(|(_, path)| !path.starts_with("pulls/"));
    target.reference = printed.map(Reference::Exact).or(target.reference.filter(|_| !is_elsewhere));
    target.reference.is_some().then_some(target)
}

/// A watch fails when the checks do, so only gh's own errors show that it watched nothing.
pub(crate) fn watched(printed: &[PrintedSpan<'_>]) -> bool {
    !printed
        .iter()
        .any(|printed| matches!(printed.line.shape, Shape::ErrorLine(ErrorLine::NoSuchPr | ErrorLine::GitHub)))
}
