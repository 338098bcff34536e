//! The event that ends a deferral.

use super::data::OtherPrData;
use super::{EventKind, Quote, StoredEvent};
use crate::base::text::Text;

/// Tells the session that deferred PR `number` with `text` that `other`, at `url`, was merged or closed, as `outcome` says.
pub fn deferral_ended(number: u32, (other, url): (&str, String), outcome: &str, text: &str) -> StoredEvent {
    let detail = format!("deferral ended on #{number}: {other}, which it waited for, was {outcome}");
    let evidence =
        vec![Quote { lines: vec![Text::line(&format!("Deferred because: {text}"), 400)], ..Quote::default() }];
    let data = OtherPrData { url, state: outcome.to_owned(), commit: None };
    StoredEvent { evidence, ..StoredEvent::new(EventKind::DeferralEnded, detail).with(data) }
}
