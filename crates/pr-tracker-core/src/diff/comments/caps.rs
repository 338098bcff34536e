//! How often bots may wake a session. A bot reviews each push and answers each reply, so it could go on for ever.
//!
//! The tallies are facts that no event rests on, each a list of words.

use crate::diff::facts::{Facts, fact};
use crate::pr::comment::Comment;

const PREFIX: &str = "bot-wakes:";
const WAKES_A_THREAD: usize = 2;
const COMMITS: usize = 5;

/// The commits on which bots have woken the session.
pub(super) struct BotWakes<'a> {
    head: &'a str,
    commits: Vec<String>,
    /// The thread that was counted last, and its comments that have woken. A thread's comments come together.
    thread: Option<(String, Vec<String>)>,
}

impl<'a> BotWakes<'a> {
    pub(super) fn new(head: &'a str, facts: &mut Facts) -> Self {
        facts.remember_prefix(PREFIX);
        Self { head, commits: tally(facts, "commits"), thread: None }
    }

    /// Whether bots have woken on as many other commits as they may.
    pub(super) fn is_spent(&self) -> bool {
        self.commits.len() >= COMMITS && !self.commits.iter().any(|commit| commit == self.head)
    }

    /// Counts a wake for `finding`, unless a cap refuses it. `is_first` says that no text of it was delivered before.
    pub(super) fn admit(&mut self, finding: &Comment, is_first: bool, facts: &mut Facts) -> bool {
        if self.is_spent() {
            return false;
        }
        if let Some(id) = finding.thread_id() {
            self.thread.take_if(|(counted, _)| counted != id);
            let (_, woken) = self.thread.get_or_insert_with(|| (id.to_owned(), tally(facts, id)));
            let number = finding.number.to_string();
            // An event that was withdrawn woke nobody.
            woken.retain(|counted| !is_first || *counted != number);
            if woken.len() >= WAKES_A_THREAD {
                return false;
            }
            woken.push(number);
            store(facts, id, woken);
        }
        if !self.commits.iter().any(|commit| commit == self.head) {
            self.commits.push(self.head.to_owned());
            store(facts, "commits", &self.commits);
        }
        true
    }
}

fn tally(facts: &Facts, name: &str) -> Vec<String> {
    facts.reported(&format!("{PREFIX}{name}")).unwrap_or_default().split_whitespace().map(str::to_owned).collect()
}

fn store(facts: &mut Facts, name: &str, tally: &[String]) {
    facts.state(None, &fact(format!("{PREFIX}{name}"), tally.join(" ")));
}
