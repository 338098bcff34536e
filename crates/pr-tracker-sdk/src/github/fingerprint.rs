//! Fetching fingerprints: the cheap request that only says whether a PR has changed.

use pr_tracker_core::base::digest::digest;
use pr_tracker_core::polling::budget::Priority;
use serde_json::{Value, json};

use super::query::{self, FINGERPRINT, FINGERPRINT_SCALARS};
use super::{Client, Failure};

/// PRs in one request.
pub(crate) const BATCH: usize = 50;

pub(super) fn of(pull: &Value) -> String {
    let keys = FINGERPRINT_SCALARS.into_iter().chain(FINGERPRINT.iter().map(|field| field.key));
    digest(&keys.map(|key| pull[key].to_string()).collect::<Vec<_>>().join("\n"))
}

impl Client<'_> {
    /// A fingerprint for each node id, or `None` where an error touched it.
    pub(crate) fn fingerprints(&self, ids: &[&str], priority: Priority) -> Result<Vec<Option<String>>, Failure> {
        let points = ((ids.len() as u64 * 4 + 50) / 100).max(1);
        let reply = loop {
            let fields = self.supported(FINGERPRINT);
            let reply = self.post(&query::fingerprints(&fields), &json!({"ids": ids}), priority, points)?;
            if !self.learn_schema(&reply, &fields) {
                break reply;
            }
        };
        let nodes = reply.data["nodes"].as_array().filter(|nodes| nodes.len() == ids.len() && !reply.has_stray_error());
        let is_whole = |index: usize, node: &Value| {
            node["id"].is_string() && reply.errors_under(&[json!("nodes"), json!(index)]).next().is_none()
        };
        let nodes = nodes.ok_or_else(|| reply.failure())?.iter().enumerate();
        Ok(nodes.map(|(index, node)| is_whole(index, node).then(|| of(node))).collect())
    }
}
