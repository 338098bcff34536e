//! The work that stands on a PR now, whether or not it woke anyone.

use std::collections::BTreeSet;

use super::{Efforts, Reason};
use crate::base::text::{Text, short_commit};
use crate::pr::checks::{BlockedBy, Check, Heard, Progress, Verdict, verdict};
use crate::pr::feedback::unanswered;
use crate::pr::sharing::Sharing;
use crate::pr::snapshot::{Snapshot, State};
use crate::settings::Settings;

/// A kind of work, a line about it, and a name for each piece of it.
pub(super) type Work = (Reason, String, Vec<String>);

/// The most pressing first.
pub(super) fn standing(snapshot: &Snapshot, followers: &[String], efforts: &Efforts, settings: &Settings) -> Vec<Work> {
    let feedback = || feedback(snapshot, followers, settings);
    let found = match snapshot.pull.state {
        State::Closed => vec![],
        State::Open if efforts.is_guest => vec![failing(snapshot, efforts).filter(|_| efforts.pushed_head)],
        State::Merged if efforts.is_guest => vec![stranded(snapshot, efforts)],
        State::Merged => vec![broke_base(snapshot), stranded(snapshot, efforts), feedback()],
        // Nothing about a head that has been pushed over is work.
        State::Open if efforts.awaits_push => vec![feedback()],
        State::Open => {
            vec![
                failing(snapshot, efforts),
                conflict(snapshot),
                feedback(),
                restack(snapshot),
                behind(snapshot),
                dequeued(snapshot),
            ]
        }
    };
    found.into_iter().flatten().collect()
}

/// A few names for a person, and a count of the rest.
pub(super) fn few<'a>(names: impl IntoIterator<Item = &'a Text>) -> String {
    const NAMED: usize = 2;
    let names = Vec::from_iter(names.into_iter().map(|name| Text::line(name, 80).to_string()).collect::<BTreeSet<_>>());
    match names.split_at_checked(NAMED) {
        Some((named, rest @ [_, ..])) => format!("{} and {} more", named.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// Whether `run` needs a re-run that GitHub would refuse for now, or is being run again.
pub(super) fn awaits_rerun(run: &Check, snapshot: &Snapshot, efforts: &Efforts) -> bool {
    let needs_rerun =
        matches!(verdict(run, &snapshot.checks, Heard::default()), Some(Verdict::CiFault | Verdict::Flaky));
    needs_rerun && run.progress == Progress::Running || efforts.rerunning.contains(&run.name)
}

fn failing(snapshot: &Snapshot, efforts: &Efforts) -> Option<Work> {
    let checks = &snapshot.checks;
    let is_work = |run: &&Check| {
        run.gate_of.is_empty()
            && !efforts.advisory.contains(&run.name)
            && !run.sharing.as_ref().is_some_and(Sharing::is_held)
            && !awaits_rerun(run, snapshot, efforts)
    };
    let own: Vec<&Check> = checks.own_failures().filter(is_work).collect();
    let with = |blocked_by| checks.runs.iter().filter(move |run| run.blocked_by == Some(blocked_by) && !run.is_ignored);
    let recovered: Vec<&Check> =
        with(BlockedBy::BaseRecovered).filter(|_| with(BlockedBy::Base).next().is_none()).collect();
    let detail = match (own.as_slice(), recovered.as_slice()) {
        ([], []) => return None,
        ([], runs) => format!("{} failed with the base, which is green again", few(runs.iter().map(|run| &run.name))),
        (runs, _) => format!("{} failing", few(runs.iter().map(|run| &run.name))),
    };
    let head = &snapshot.pull.head_sha;
    let pieces = own.iter().chain(&recovered).flat_map(|run| {
        let by_name = run.causes().is_empty().then(|| run.name.as_str());
        run.causes().iter().map(|cause| cause.id.as_str()).chain(by_name).map(|id| format!("{head} {id}"))
    });
    Some((Reason::Failing, detail, pieces.collect()))
}

fn conflict(snapshot: &Snapshot) -> Option<Work> {
    let pull = &snapshot.pull;
    (snapshot.conflicts == Some(true))
        .then(|| (Reason::Conflict, format!("conflicts with {}", pull.base_ref), vec![pull.head_sha.clone()]))
}

fn feedback(snapshot: &Snapshot, followers: &[String], settings: &Settings) -> Option<Work> {
    let comments = unanswered(snapshot, followers, settings);
    let count =
        comments.iter().map(|comment| comment.thread_id().unwrap_or(&comment.id)).collect::<BTreeSet<_>>().len();
    let (noun, authors) =
        (if count == 1 { "comment" } else { "comments" }, few(comments.iter().map(|comment| &comment.author.login)));
    let pieces = comments.iter().map(|comment| format!("{} {}", comment.id, comment.text_key())).collect();
    (count > 0).then(|| (Reason::Feedback, format!("{count} {noun} from {authors} unanswered"), pieces))
}

fn restack(snapshot: &Snapshot) -> Option<Work> {
    // GitHub has restacked a PR of its own stacks already.
    let merge = snapshot.standing_parent_merge().filter(|merge| !merge.is_native).map(|merge| (merge, "merged"));
    let change = snapshot
        .standing_parent_change()
        .map(|change| (change, if change.is_closed { "was closed" } else { "was force-pushed" }));
    let (event, what) = merge.or(change)?;
    Some((
        Reason::Restack,
        format!("its parent #{} {what}", event.id),
        vec![format!("{} {what} {}", event.id, event.commit)],
    ))
}

fn behind(snapshot: &Snapshot) -> Option<Work> {
    let pull = &snapshot.pull;
    let detail = || format!("behind {}, which stops auto-merge", pull.base_ref);
    snapshot.has_turn().then(|| (Reason::Behind, detail(), vec![pull.head_sha.clone()]))
}

fn dequeued(snapshot: &Snapshot) -> Option<Work> {
    let removal = snapshot.standing_removal().filter(|removal| !removal.is_by_hand() && !removal.waits_on_base())?;
    let detail = match few(removal.checks.own_failures().map(|run| &run.name)) {
        names if names.is_empty() => "the merge queue dropped it".to_owned(),
        names => format!("the merge queue dropped it when {names} failed"),
    };
    Some((Reason::Dequeued, detail, vec![removal.id.clone()]))
}

fn broke_base(snapshot: &Snapshot) -> Option<Work> {
    let names: Vec<&Text> = snapshot.merge.as_ref()?.broken_checks().map(|run| &run.name).collect();
    let detail = format!("its merge broke {} on {}", few(names.iter().copied()), snapshot.pull.base_ref);
    (!names.is_empty()).then(|| (Reason::BrokeBase, detail, names.iter().map(ToString::to_string).collect()))
}

fn stranded(snapshot: &Snapshot, efforts: &Efforts) -> Option<Work> {
    let seen = snapshot.merge.as_ref()?.stranded.as_ref().filter(|_| !efforts.is_guest);
    let commit = seen.or(efforts.stranded.as_ref())?;
    let commit = short_commit(commit);
    Some((Reason::Stranded, format!("{commit} came too late for the merge"), vec![commit.to_owned()]))
}
