//! Recording that a session has answered feedback. Call these under the write lock.

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::diff::{Follower, Push};
use pr_tracker_core::event::StoredEvent;
use pr_tracker_core::feedback_queue::{Identity, Seen};
use pr_tracker_core::pr::authorship::SeenPost;
use pr_tracker_core::pr::comment::{Comment, SessionAnswer};
use pr_tracker_core::pr::feedback::answer;
use pr_tracker_core::pr::snapshot::Snapshot;
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::settings::Settings;

use crate::error::Result;
use crate::ledger::{Ledger, PrId};

/// A push answers all that its session has heard.
pub(crate) fn answer_by_push(
    ledger: &Ledger,
    settings: &Settings,
    id: PrId,
    session: &str,
    push: Option<&Push>,
    now: Timestamp,
) -> Result<()> {
    let Some((mut snapshot, (follower, queued))) = ledger.snapshot(id)?.zip(listener(ledger, id, session)?) else {
        return Ok(());
    };
    let head = snapshot.pull.head_sha.clone();
    let how = if push.is_some() { SessionAnswer::Push } else { SessionAnswer::Pushing { head, at: now } };
    let has_changed = answer(&mut snapshot.comments, &how, |comment| follower.has_heard(comment, &queued));
    if has_changed { store(ledger, settings, id, &snapshot) } else { Ok(()) }
}

/// A post outside the threads answers what its session has heard there. The caller stores `snapshot`.
pub(crate) fn answer_by_posts(ledger: &Ledger, id: PrId, snapshot: &mut Snapshot, posts: &[SeenPost]) -> Result<()> {
    for post in posts {
        let is_reply = |comment: &&Comment| post.matched.contains(&comment.id) && comment.is_general_reply();
        let Some(reply) = snapshot.comments.iter().find(is_reply).cloned() else { continue };
        let Some((follower, queued)) = listener(ledger, id, &post.session)? else { continue };
        answer(&mut snapshot.comments, &SessionAnswer::Reply, |comment| {
            comment.thread.is_none() && comment.precedes(&reply) && follower.has_heard(comment, &queued)
        });
    }
    Ok(())
}

/// An ack answers the very texts that it is about. `keys` name the entries of `seen` that it acknowledged.
pub(crate) fn answer_by_ack(
    ledger: &Ledger,
    settings: &Settings,
    pr: &PrRef,
    seen: &Seen,
    keys: &[String],
) -> Result<()> {
    let Some(row) = ledger.find_pr(pr)? else { return Ok(()) };
    let Some(mut snapshot) = ledger.snapshot(row.id)? else { return Ok(()) };
    let has_changed = answer(&mut snapshot.comments, &SessionAnswer::Ack, |comment| {
        let key = Identity::of(pr, comment).within_pr();
        keys.contains(&key) && seen.get(&key).is_some_and(|entry| entry.is_about(comment))
    });
    if has_changed { store(ledger, settings, row.id, &snapshot) } else { Ok(()) }
}

/// The session's side of a PR that it follows, and the events that have yet to reach it.
fn listener(ledger: &Ledger, id: PrId, session: &str) -> Result<Option<(Follower, Vec<StoredEvent>)>> {
    let queued = ledger.queued_about(id, session)?.into_iter().map(|queued| queued.event).collect();
    Ok(ledger.follower(id, session)?.map(|follower| (follower, queued)))
}

fn store(ledger: &Ledger, settings: &Settings, id: PrId, snapshot: &Snapshot) -> Result<()> {
    ledger.store_snapshot(id, snapshot)?;
    // An answer starts no work, so this time only dates the move that follows, and the last read's is near enough.
    let at = ledger.pr(id)?.and_then(|row| row.read_at).unwrap_or(snapshot.judged_at);
    super::situation::update(ledger, id, snapshot, settings, at)
}
