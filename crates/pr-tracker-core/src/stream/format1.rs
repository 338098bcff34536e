//! Recovers `data` for an event that format 1 stored without any. What it did not keep stays empty.

use serde_json::{Value, json};

use crate::delivery::message::evidence_lines;
use crate::event::{EventKind, StoredEvent};

pub(super) fn data_of(event: &StoredEvent) -> Value {
    let version = event.facts.first().map_or("", |fact| fact.version.as_str());
    // A fact about a commit has the key `TOPIC:COMMIT:CHECK\n`, or no check's name.
    let about_commit = || event.facts.iter().filter_map(|fact| fact.key.split_once(':')?.1.split_once(':'));
    let commit = about_commit().next().map_or("", |(commit, _)| commit);
    let says = |words: &str| event.detail.contains(words);
    match event.kind {
        EventKind::ChecksFailed | EventKind::ChecksBlocked | EventKind::BaseRecovered => {
            let checks = about_commit().map(|(_, name)| json!({"name": name.trim_end_matches('\n')}));
            json!({"commit": commit, "checks": checks.collect::<Value>()})
        }
        EventKind::ChecksPassed => json!({"commit": commit}),
        EventKind::Pushed => json!({"commit": version}),
        EventKind::Feedback | EventKind::Note => {
            let quoted: Vec<&str> = event.evidence.iter().flat_map(evidence_lines).collect();
            let body = (!quoted.is_empty()).then(|| quoted.join("\n"));
            json!({"author": event.author.as_deref().unwrap_or_default(), "body": body})
        }
        EventKind::ReviewChanged => {
            let state = if says("review: approved") { "approved" } else { "changes_requested" };
            json!({"author": event.author, "state": state})
        }
        EventKind::Conflict => json!({"base_ref": version, "state": "conflict"}),
        EventKind::MergeState => json!({"commit": commit, "state": if says("is behind") { "behind" } else { "ready" }}),
        EventKind::ParentMerged => json!({"state": "merged"}),
        EventKind::Request => json!({"text": event.detail.split_once(": ").map_or("", |(_, text)| text)}),
        _ => json!({}),
    }
}
