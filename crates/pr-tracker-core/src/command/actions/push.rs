//! Which branches a `git push` or a `jj git push` pushed.

use crate::command::action::Place;
use crate::command::output::line::{Line, Shape};
use crate::command::tools::invocation::Invocation;
use crate::command::tools::jj;
use crate::shell::Call;

/// A remote's name, or a path on this machine, names no repository.
fn is_url(remote: &&str) -> bool {
    remote.contains(':')
}

/// The branches that git's report shows to have moved, or `None` if there is no report.
pub(crate) fn reported<'a>(
    call: &Call,
    invocation: &Invocation<'_>,
    mut remote: Option<&'a str>,
    lines: &[&'a Line],
) -> Option<Vec<Place>> {
    let mut places = None;
    for text in lines.iter().filter(|line| line.shape == Shape::Push).map(|line| line.text.as_str()) {
        if let Some(url) = text.strip_prefix("To ") {
            remote = Some(url).filter(is_url);
        } else if !text.starts_with("remote:") && text != "Everything up-to-date" && !jj::is_in_report(text) {
            let place = updated_branch(text).map(|branch| invocation.place(call, remote, Some(branch)));
            places.get_or_insert_with(Vec::new).extend(place.filter(|place| place.branch.is_some()));
        }
    }
    places
}

/// The report says it best. Without one, a push that `worked` is read from its arguments.
pub(crate) fn places(call: &Call, invocation: &Invocation<'_>, lines: &[&Line], worked: bool) -> Vec<Place> {
    if invocation.program == "jj" {
        return if worked { bookmarks(call, invocation, lines) } else { Vec::new() };
    }
    let remote = invocation.operands.first().copied().filter(is_url);
    match reported(call, invocation, remote, lines) {
        None if worked => named_by_refspecs(call, invocation, remote),
        places => places.unwrap_or_default(),
    }
}

/// jj lists what it is about to push, and names the remote but not its URL.
fn bookmarks(call: &Call, invocation: &Invocation<'_>, lines: &[&Line]) -> Vec<Place> {
    let report = || lines.iter().map(|line| line.text.as_str()).filter(|text| jj::is_in_report(text));
    let names: Vec<_> = match report().next() {
        Some(_) => report().filter_map(jj::pushed).map(|pushed| pushed.bookmark).collect(),
        None => invocation.values("-b --bookmark --branch").filter(|name| !name.contains(':')).collect(),
    };
    let places = names.into_iter().map(|name| invocation.place(call, None, Some(name)));
    places.filter(|place| place.branch.is_some()).collect()
}

fn named_by_refspecs(call: &Call, invocation: &Invocation<'_>, remote: Option<&str>) -> Vec<Place> {
    let mut places = Vec::new();
    let mut refspecs = invocation.operands.iter().skip(1).copied();
    if refspecs.len() == 0 && !invocation.flag("--tags") {
        places.push(invocation.place(call, remote, None));
    }
    while let Some(refspec) = refspecs.next() {
        let refspec = refspec.trim_start_matches('+');
        if refspec == "tag" {
            refspecs.next();
        } else if !refspec.starts_with(':') && refspec.rsplit(':').next().is_some_and(may_be_branch) {
            places.push(invocation.place(call, remote, Some(refspec)));
        }
    }
    places
}

fn may_be_branch(name: &str) -> bool {
    !name.starts_with("refs/") || name.starts_with("refs/heads/")
}

/// The branch in a line of the report, plain or `--porcelain`, unless it was rejected or deleted.
fn updated_branch(line: &str) -> Option<&str> {
    if line.starts_with(['!', '-']) || line.contains("[new tag]") || line.contains("[tag update]") {
        return None;
    }
    let (_, target) = line.split_once(" -> ").or_else(|| line.split_once(':'))?;
    target.split_whitespace().next().filter(|name| may_be_branch(name))
}
