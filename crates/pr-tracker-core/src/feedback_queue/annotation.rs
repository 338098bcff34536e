//! Records from the notes that checks leave on lines.

use std::collections::{BTreeMap, BTreeSet};

use super::{Identity, KEY_CHARS, Origin, Record};
use crate::base::digest::digest;
use crate::base::text::Text;
use crate::pr::checks::Check;
use crate::pr::comment::Lifecycle;
use crate::pr::feedback::FeedbackKind;
use crate::pr::snapshot::Snapshot;

/// How much a check makes of an annotation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// A failure or a warning.
    Problem,
    /// A notice.
    Notice,
}

/// A check's note on a line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Annotation {
    /// The file.
    pub path: Text,
    /// The line.
    pub line: Option<u64>,
    /// How much the check makes of it.
    pub level: Level,
    /// Its heading, which may be empty.
    pub title: Text,
    /// What it says.
    pub message: Text,
}

impl Annotation {
    /// The runner files its own remarks under `.github`.
    fn is_about_a_file(&self) -> bool {
        !matches!(self.path.as_str(), ".github" | "")
    }
}

/// The records among one run's annotations. Only those of a failure that the PR could fix are actionable.
pub fn annotation_records(snapshot: &Snapshot, run: &Check, annotations: &[Annotation]) -> Vec<Record> {
    // An annotation has no id that outlasts a re-run, so it goes by its place, and by its text only among neighbours.
    let mut places: BTreeMap<String, BTreeSet<&Text>> = BTreeMap::new();
    let place = |note: &Annotation| format!("{}\n{}\n{:?}\n{}", run.name, note.path, note.line, note.title);
    let is_exit_code =
        |note: &Annotation| !note.is_about_a_file() && note.message.starts_with("Process completed with exit code");
    let notes: Vec<&Annotation> = annotations
        .iter()
        .filter(|note| !is_exit_code(note) && places.entry(place(note)).or_default().insert(&note.message))
        .collect();
    let key = |text: String| digest(&text)[..KEY_CHARS].to_owned();
    let record = |note: &Annotation| {
        let is_alone = places[&place(note)].len() == 1;
        let id = key(if is_alone { place(note) } else { format!("{}\n{}", place(note), note.message) });
        let actionable = run.is_own_failure() && note.level == Level::Problem;
        let text = [note.title.as_str(), note.message.as_str()].join("\n");
        Record {
            identity: Identity { pr: snapshot.pr.clone(), origin: Origin::CheckAnnotation, id },
            // The same complaint about a new commit means that the fix did not work, which is news.
            update_key: key(format!("{}\n{}", snapshot.pull.head_sha, note.message)),
            former_key: None,
            state_key: if actionable { "active" } else { "noted" }.to_owned(),
            author: run.name.clone(),
            lifecycle: Lifecycle::Active,
            kind: if actionable { FeedbackKind::Finding } else { FeedbackKind::Info },
            actionable,
            is_pushed_over: false,
            path: note.is_about_a_file().then(|| note.path.clone()),
            line: note.line.filter(|_| note.is_about_a_file()),
            url: format!("{}/checks?check_run_id={}", snapshot.pr.url(), run.run),
            reply_to: None,
            body: Some(Text::block(text.trim(), super::WHOLE_CHARS)),
            written_at: run.changed_at.unwrap_or_default(),
        }
    };
    notes.into_iter().map(record).collect()
}
