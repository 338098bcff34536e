//! The name that a person knows a session by.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::text::Text;

const MAX_CHARS: usize = 40;
/// The least of an id that is shown.
const ID_CHARS: usize = 4;

/// What is known of a session that could name it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clues<'a> {
    /// Its id, which no other session has.
    pub id: &'a str,
    /// The name that someone gave its tmux window.
    pub window: Option<&'a str>,
    /// Its folder.
    pub cwd: Option<&'a str>,
    /// The branch of its latest PR.
    pub branch: Option<&'a str>,
}

impl Clues<'_> {
    /// Its window, folder and branch, as far as it has them.
    fn words(&self) -> [Option<String>; 3] {
        let folder = self.cwd.and_then(|cwd| Path::new(cwd).file_name()?.to_str());
        [self.window, folder, self.branch].map(|word| Some(clean(word?)).filter(|word| !word.is_empty()))
    }
}

fn clean(word: &str) -> String {
    Text::line(word.trim(), MAX_CHARS).to_string()
}

/// A name for each session, in order: its window, else its folder, else its branch. Sessions that would share one get
/// a colon and the first thing that tells them apart.
pub fn names(sessions: &[Clues<'_>]) -> Vec<String> {
    let words: Vec<[Option<String>; 3]> = sessions.iter().map(Clues::words).collect();
    let mut alike: BTreeMap<Option<&String>, Vec<usize>> = BTreeMap::new();
    for (index, words) in words.iter().enumerate() {
        alike.entry(words.iter().flatten().next()).or_default().push(index);
    }
    let name = |(index, session): (usize, &Clues<'_>)| {
        let first = words[index].iter().flatten().next();
        let others = || alike[&first].iter().copied().filter(|&other| other != index);
        let id = || id_ending(session.id, || others().map(|other| sessions[other].id));
        let Some(first) = first else { return id() };
        if others().next().is_none() {
            return first.clone();
        }
        let own = words[index].iter().enumerate().find_map(|(place, word)| {
            word.clone().filter(|own| own != first && others().all(|other| words[other][place] != *word))
        });
        format!("{first}:{}", own.unwrap_or_else(id))
    };
    sessions.iter().enumerate().map(name).collect()
}

/// The shortest end of `id` that no other has. Ids that begin with the time differ only towards their end.
fn id_ending<'a, I: Iterator<Item = &'a str>>(id: &str, others: impl Fn() -> I) -> String {
    let mut endings = id.char_indices().rev().skip(ID_CHARS - 1).map(|(at, _)| &id[at..]);
    clean(endings.find(|ending| !others().any(|other| other.ends_with(ending))).unwrap_or(id))
}
