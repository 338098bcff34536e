//! The report that `jj git push` prints.

/// A bookmark that jj added or moved on the remote.
pub(crate) struct Pushed<'a> {
    pub(crate) bookmark: &'a str,
    /// The commits that it moved between, unless it is new.
    pub(crate) moved: Option<(&'a str, &'a str)>,
    pub(crate) is_forced: bool,
}

/// Whether a line, without its indentation, is part of the report.
pub(crate) fn is_in_report(line: &str) -> bool {
    line.starts_with("Changes to push to ") || line == "Nothing changed." || change(line).is_some()
}

/// What a line of the report says was pushed. A deletion is not.
pub(crate) fn pushed(line: &str) -> Option<Pushed<'_>> {
    let (bookmark, how) = change(line)?;
    let says = |word: &str| how.iter().any(|said| said.eq_ignore_ascii_case(word));
    let moved = if let [.., "from", from, "to", to] = how[..] { Some((from, to)) } else { None };
    (!says("delete")).then(|| Pushed { bookmark, moved, is_forced: moved.is_some() && !says("forward") })
}

/// The bookmark and the other words, in `Add bookmark NAME to COMMIT` or the later `bookmark: NAME [add to COMMIT]`.
fn change(line: &str) -> Option<(&str, Vec<&str>)> {
    const STARTS: [&str; 5] = ["bookmark: ", "Add ", "Move ", "Force ", "Delete "];
    let line = Some(line).filter(|line| line.len() < 512 && STARTS.iter().any(|start| line.starts_with(start)))?;
    let mut words: Vec<_> = line.split(' ').map(|word| word.trim_matches(['[', ']'])).collect();
    let at = words.iter().take(3).position(|word| matches!(*word, "bookmark" | "bookmark:" | "branch"))?;
    let ends_in_commit =
        words.last().is_some_and(|last| last.len() >= 7 && last.bytes().all(|b| b.is_ascii_hexdigit()));
    (ends_in_commit && at + 2 < words.len()).then(|| (words.remove(at + 1), words))
}
