//! Refusing an unsigned comment before it is posted.

use pr_tracker_core::agent::hook::{Mode, Moment, Payload, Reply};
use pr_tracker_core::command::planned_posts;
use pr_tracker_core::pr::authorship::refusal;

use super::record::post_bodies;
use crate::Tracker;
use crate::delivery::claim::Claim;

/// Refuses a call that would post an unsigned comment. A body that cannot be read is allowed: a false refusal stalls
/// work, and a miss costs at most one wake.
pub(super) fn guard_post(tracker: &Tracker, payload: &Payload<'_>, agent: &str) -> Option<Claim> {
    let posts = planned_posts(&payload.command(Mode::Auto)?);
    let settings = (!posts.is_empty()).then(|| tracker.settings())?;
    let reason =
        posts.iter().find_map(|post| refusal(&post_bodies(tracker, post, payload.cwd().as_deref())?, &settings))?;
    let event = payload.event_name(Moment::BeforeTool).to_owned();
    Some(Claim::unleased(reason).answer_with(agent, |reason| Reply::Deny { event, reason }))
}
