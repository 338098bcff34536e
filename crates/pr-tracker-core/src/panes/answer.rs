//! Parses and validates the classifier's answer. Text on a screen can steer a model, so the answer is not trusted.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::question::{CLOSING, Question};
use crate::reference::{GITHUB_COM, PrRef, Repo, canonical_host};

/// The most PRs that a pane keeps, and that one answer can name.
pub const MAX_PRS: usize = 64;
/// Entries of one answer that are looked at, valid or not.
const MAX_ENTRIES: usize = 4 * MAX_PRS;
/// The mentions of one repository that are looked at, from the bottom of the screen.
const MAX_MENTIONS: usize = 100;
/// Places in the output where the answer is looked for, from the end.
const MAX_ATTEMPTS: usize = 16;

/// Output that holds no answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("it printed no JSON object with a working_prs list")]
pub struct BadAnswer;

#[derive(Deserialize)]
struct Answer {
    working_prs: Vec<Value>,
}

impl Question<'_> {
    /// The valid PRs that `output` names, once each. Prose or a code fence around the JSON is passed over.
    ///
    /// A repository must be the origin, or be written in full on a screen that was sent, on a host that `is_allowed`.
    pub fn read_answer(&self, output: &str, is_allowed: impl Fn(&str) -> bool) -> Result<Vec<PrRef>, BadAnswer> {
        let entries = last_answer(output).ok_or(BadAnswer)?.working_prs;
        let shown = self.screens().collect::<Vec<_>>().join("\n").to_ascii_lowercase();
        let mut prs = Vec::new();
        for entry in entries.iter().take(MAX_ENTRIES) {
            let pr = || {
                let number = u32::try_from(entry.get("number")?.as_u64()?).ok()?;
                self.repository(entry.get("repo")?.as_str()?, &shown, &is_allowed)?.pull(number)
            };
            prs.extend(pr().filter(|pr| !prs.contains(pr)));
        }
        prs.truncate(MAX_PRS);
        Ok(prs)
    }

    fn repository(&self, name: &str, shown: &str, is_allowed: impl Fn(&str) -> bool) -> Option<Repo> {
        let usual_host = self.origin.map_or(GITHUB_COM, Repo::host);
        let named = Repo::new(usual_host, name)?;
        if self.origin == Some(&named) {
            return self.origin.cloned();
        }
        let lower = name.to_ascii_lowercase();
        let mentions = shown
            .rmatch_indices(&lower)
            .filter_map(|(start, _)| host_of_mention(&shown[..start], &shown[start + lower.len()..], usual_host));
        let hosts = mentions.take(MAX_MENTIONS).collect::<BTreeSet<_>>().into_iter().filter(|host| is_allowed(host));
        // Prefer a host that a URL named to the usual host, which a bare `OWNER/NAME` only implies.
        Repo::new(&hosts.min_by_key(|host| host == usual_host)?, name)
    }
}

/// The last JSON answer in `output`, since a model that thinks aloud gives its real answer last.
fn last_answer(output: &str) -> Option<Answer> {
    let output = output.rsplit(CLOSING).next()?;
    let key = output.rfind("\"working_prs\"")?;
    let mut starts = output[..key].rmatch_indices('{').take(MAX_ATTEMPTS);
    starts.find_map(|(start, _)| {
        let mut values = serde_json::Deserializer::from_str(&output[start..]).into_iter();
        values.next()?.ok().filter(|_| start + values.byte_offset() > key)
    })
}

/// The host of the `OWNER/NAME` between `before` and `after`; `None` if that is part of a longer name, or of a path.
fn host_of_mention(before: &str, after: &str, usual_host: &str) -> Option<String> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let after = after.strip_prefix(".git").unwrap_or(after).trim_start_matches('.');
    if before.ends_with(is_name) || after.starts_with(is_name) {
        return None;
    }
    let Some(lead) = before.strip_suffix(['/', ':']) else { return Some(usual_host.to_owned()) };
    match lead.rsplit(|c| !is_name(c)).next()? {
        host if host.contains('.') => canonical_host(host),
        segment => (segment == "repos" || before.ends_with(':')).then(|| usual_host.to_owned()),
    }
}
