//! Which branches a `git push` pushed.

use crate::command::action::Place;
use crate::command::output::line::{Line, Shape};
use crate::command::tools::invocation::Invocation;
use crate::shell::Call;

/// git's report says it best. Without one, a push that `worked` is read from its refspecs.
pub(crate) fn places(call: &Call, invocation: &Invocation<'_>, lines: &[&Line], worked: bool) -> Vec<Place> {
    // A remote's name, or a path on this machine, names no repository.
    let as_url = |remote: &&str| remote.contains(':');
    let mut remote = invocation.operands.first().copied().filter(as_url);
    let mut places = Vec::new();
    let mut is_reported = false;
    for text in lines.iter().filter(|line| line.shape == Shape::Push).map(|line| line.text.as_str()) {
        if let Some(url) = text.strip_prefix("To ") {
            remote = Some(url).filter(as_url);
        } else if !text.starts_with("remote:") && text != "Everything up-to-date" {
            is_reported = true;
            places.extend(updated_branch(text).map(|branch| invocation.place(call, remote, Some(branch))));
        }
    }
    if is_reported || !worked {
        places.retain(|place| place.branch.is_some());
        return places;
    }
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
