//! Why a check failed, in a form that can be compared between runs.

mod stable;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub(crate) use self::wording::{is_fixed_sentence, is_lost_runner, is_outage, is_vague};
use crate::base::digest::digest;
use crate::base::text::Text;

/// The most causes that one failure has. The last then stands for all the rest.
pub const MAX_CAUSES: usize = 100;

pub(crate) const MAX_LINE_CHARS: usize = 240;

/// A failing test with its error, an error line, or a step's last lines.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// A digest of the cause, less what varies between runs.
    pub id: String,
    /// One masked line that names it.
    pub line: Text,
    /// Whether it is CI's own fault, such as a lost runner or a download that timed out.
    pub is_ci_fault: bool,
}

/// Collects one failure's distinct causes.
#[derive(Debug, Default)]
pub(crate) struct Causes {
    found: Vec<Cause>,
    ids: BTreeSet<String>,
    /// For each diagnostic, the places in its file where it was reported.
    places: BTreeMap<String, BTreeSet<String>>,
    offered: usize,
    /// A hash of what there was no room to read.
    unread: Option<Sha256>,
}

impl Causes {
    /// Adds the cause that `lines` describe. If `counts_places`, the same words at another line are one more cause.
    pub(crate) fn add(&mut self, lines: &[String], line: Text, is_ci_fault: bool, counts_places: bool) {
        let mut key = lines.iter().map(|line| stable::form(line)).collect::<Vec<_>>().join("\n");
        if counts_places {
            let places = self.places.entry(id(&key)).or_default();
            places.insert(lines.iter().find_map(|line| stable::place(line)).unwrap_or_default().to_owned());
            if places.len() > 1 {
                key = format!("{key}\n{}", places.len());
            }
        }
        self.insert(&key, line, is_ci_fault);
    }

    /// Adds one cause for `lines`, whose order and repeats mean nothing.
    pub(crate) fn add_unordered(&mut self, lines: &[String], line: Text, is_ci_fault: bool) {
        let forms: BTreeSet<String> = lines.iter().map(|line| stable::form(line)).collect();
        self.insert(&Vec::from_iter(forms).join("\n"), line, is_ci_fault);
    }

    fn insert(&mut self, key: &str, line: Text, is_ci_fault: bool) {
        self.offered += 1;
        let id = id(key);
        if self.ids.insert(id.clone()) {
            self.found.push(Cause { id, line, is_ci_fault });
        }
    }

    /// Whether to `fold` whatever else comes, which keeps time and memory bounded.
    pub(crate) fn is_full(&self) -> bool {
        self.offered >= 10 * MAX_CAUSES
    }

    /// Makes `bytes` part of the cause that stands for the rest.
    pub(crate) fn fold(&mut self, bytes: &[u8]) {
        self.unread.get_or_insert_default().update(bytes);
    }

    /// The causes in the order that they came.
    pub(crate) fn into_list(self) -> Vec<Cause> {
        let Self { mut found, ids, unread, .. } = self;
        if found.len() <= MAX_CAUSES && unread.is_none() {
            return found;
        }
        // Choosing by id keeps the same causes whatever order they came in.
        let rest: BTreeSet<String> = ids.into_iter().skip(MAX_CAUSES - 1).collect();
        found.retain(|cause| !rest.contains(&cause.id));
        let unread = unread.map(|hasher| hasher.finalize().to_vec());
        let line = Text::line("more failures than can be listed", MAX_LINE_CHARS);
        found.push(Cause { id: id(&format!("{rest:?}{unread:?}")), line, is_ci_fault: false });
        found
    }
}

fn id(key: &str) -> String {
    digest(key)[..16].to_owned()
}
