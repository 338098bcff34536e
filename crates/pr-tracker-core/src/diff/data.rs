//! Builds an event's `data` from a snapshot.

use crate::base::text::Text;
use crate::event::data::{BaseData, CheckData, ChecksData, CommentData, CommitData, OtherPrData};
use crate::pr::checks::{Check, Checks, Heard, Verdict, verdict};
use crate::pr::comment::Comment;
use crate::pr::feedback::Identity;
use crate::pr::snapshot::Snapshot;
use crate::pr::stack::ParentEvent;

/// Once the checks of one event have this much text, each further one has only its first causes.
const TEXT_BYTES: usize = 64 << 10;
const FIRST_CAUSES: usize = 3;

/// `runs` at `commit`, each with its verdict.
pub(super) fn judged<'a>(commit: &str, runs: impl IntoIterator<Item = (&'a Check, Option<Verdict>)>) -> ChecksData {
    let mut bytes = 0;
    let describe = |(run, verdict): (&Check, Option<Verdict>)| {
        let (most_causes, most_lines) = if bytes < TEXT_BYTES { (usize::MAX, usize::MAX) } else { (FIRST_CAUSES, 0) };
        let causes: Vec<String> = run.causes().iter().take(most_causes).map(|cause| cause.line.to_string()).collect();
        let evidence: Vec<String> = evidence_of(run).take(most_lines).map(str::to_owned).collect();
        bytes += causes.iter().chain(&evidence).map(String::len).sum::<usize>();
        CheckData {
            name: run.name.to_string(),
            url: run.url.as_ref().map(Text::to_string),
            required: run.required,
            run_id: run.workflow_run,
            verdict: verdict.map(|verdict| verdict.name().to_owned()),
            causes,
            evidence,
        }
    };
    ChecksData { commit: commit.to_owned(), checks: runs.into_iter().map(describe).collect() }
}

/// `runs`, which are among `all` the checks of `commit`.
pub(crate) fn checks(commit: &str, runs: &[&Check], all: &Checks) -> ChecksData {
    judged(commit, runs.iter().map(|&run| (run, verdict(run, all, Heard::default()))))
}

pub(super) fn head_checks(snapshot: &Snapshot, runs: &[&Check]) -> ChecksData {
    checks(&snapshot.pull.head_sha, runs, &snapshot.checks)
}

fn evidence_of(run: &Check) -> impl Iterator<Item = &str> {
    let diagnosis = run.diagnosis.as_ref();
    let log = run.log.as_ref().map(|log| &log.excerpt).filter(|lines| !lines.is_empty());
    let log = log.or(diagnosis.map(|diagnosis| &diagnosis.output.excerpt));
    let said = diagnosis.into_iter().flat_map(|diagnosis| diagnosis.annotations.iter().chain(&diagnosis.summary));
    said.chain(log.into_iter().flatten()).flat_map(|text| text.lines())
}

pub(super) fn commit(commit: &str) -> CommitData {
    CommitData { commit: commit.to_owned() }
}

pub(super) fn base(snapshot: &Snapshot, state: &str) -> BaseData {
    let pull = &snapshot.pull;
    BaseData { commit: pull.head_sha.clone(), base_ref: pull.base_ref.to_string(), state: state.to_owned() }
}

pub(super) fn parent(snapshot: &Snapshot, event: &ParentEvent, state: &str) -> OtherPrData {
    let parent = event.id.parse().ok().and_then(|number| snapshot.pr.repo().pull(number));
    OtherPrData {
        url: parent.map(|parent| parent.url()).unwrap_or_default(),
        state: state.to_owned(),
        commit: Some(event.commit.clone()).filter(|commit| !commit.is_empty()),
    }
}

pub(super) fn comment(snapshot: &Snapshot, comment: &Comment) -> CommentData {
    // An outsider may have named the file too.
    let place = comment.thread.as_ref().filter(|_| comment.body.is_some());
    CommentData {
        author: comment.author.login.to_string(),
        path: place.map(|thread| thread.path.to_string()),
        line: place.and_then(|thread| thread.line),
        body: comment.body.as_ref().map(Text::to_string),
        identity: Identity::of(&snapshot.pr, comment).to_string(),
        thread_id: comment.thread_id().map(str::to_owned),
        reply_to: comment.reply_id(),
        url: comment.url(&snapshot.pr),
    }
}
