//! Runs the rules for each session that follows a PR.

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::diff::{Context, diff};
use pr_tracker_core::event::StoredEvent;
use pr_tracker_core::pr::authorship::attribute;
use pr_tracker_core::pr::snapshot::Snapshot;
use pr_tracker_core::settings::Settings;

use super::answers::answer_by_posts;
use super::situation::{self, is_guest};
use crate::error::Result;
use crate::ledger::{Ledger, PrRow};

/// Queues, updates and withdraws each follower's events. Call this under the write lock. Returns the events queued.
///
/// A follower's first read must be a fresh one, so it is left out unless `is_fresh`.
pub(super) fn tell_followers(
    ledger: &Ledger,
    row: &PrRow,
    mut snapshot: Snapshot,
    is_fresh: bool,
    settings: &Settings,
    now: Timestamp,
) -> Result<u32> {
    let settings = &settings.for_repo(snapshot.pr.repo());
    let mut links = ledger.links(row.id)?;
    let followers: Vec<String> = links.iter().map(|link| link.session.clone()).collect();
    let (ids, mut seen_posts): (Vec<i64>, Vec<_>) = ledger.seen_posts()?.into_iter().unzip();
    attribute(&mut snapshot, &mut seen_posts, &followers);
    let matched: Vec<i64> =
        ids.into_iter().zip(&seen_posts).filter(|(_, s)| !s.matched.is_empty()).map(|(id, _)| id).collect();
    if !matched.is_empty() {
        matched.into_iter().try_for_each(|id| ledger.delete_seen_post(id))?;
        answer_by_posts(ledger, row.id, &mut snapshot, &seen_posts)?;
        ledger.store_snapshot(row.id, &snapshot)?;
    }

    let mut count = 0;
    for link in links.iter_mut().filter(|link| is_fresh || !link.follower.is_new()) {
        let (session, mut follower) = (&link.session, link.follower.clone());
        let rows = ledger.queued_about(row.id, session)?;
        let queued: Vec<StoredEvent> = rows.iter().map(|row| row.event.clone()).collect();
        let claimed: Vec<usize> =
            (0..rows.len()).filter(|&i| rows[i].leased_until.is_some_and(|until| until > now)).collect();
        let context = Context {
            last_read_at: row.read_at,
            claimed: &claimed,
            is_guest: is_guest(link, &snapshot),
            ..Context::new(session, &followers, settings)
        };
        let changes = diff(&snapshot, &mut follower, &queued, &context);
        for position in changes.withdrawn {
            ledger.withdraw(rows[position].id, "it was no longer true", now)?;
            ledger.tidy_marker(session);
        }
        for (position, event) in &changes.updated {
            ledger.update_event(&rows[*position], event)?;
        }
        for (event, why) in &changes.suppressed {
            ledger.suppress(row.id, session, event, why, now)?;
        }
        ledger.enqueue(row.id, session, &changes.raised, now)?;
        if follower != link.follower {
            ledger.save_follower(row.id, session, &follower)?;
            link.follower = follower;
        }
        count += changes.raised.len() as u32;
    }
    situation::update_with(ledger, row.id, &snapshot, &links, settings, now)?;
    Ok(count)
}
