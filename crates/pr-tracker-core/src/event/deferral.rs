//! The event that ends a deferral.

use super::{EventKind, Quote, StoredEvent};
use crate::base::text::Text;

/// Tells the session that deferred PR `number` with `text` that `other` was merged or closed, as `outcome` says.
pub fn deferral_ended(number: u32, other: &str, outcome: &str, text: &str) -> StoredEvent {
    let detail = format!("deferral ended on #{number}: {other}, which it waited for, was {outcome}");
    let evidence =
        vec![Quote { lines: vec![Text::line(&format!("Deferred because: {text}"), 400)], ..Quote::default() }];
    StoredEvent { evidence, ..StoredEvent::new(EventKind::DeferralEnded, detail) }
}
