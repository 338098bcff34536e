//! What a person knows a session by.

use pr_tracker_core::agent::name::{Clues, names};

/// Each session is `id window folder branch`, with `-` for what it lacks.
fn named(sessions: &[&str]) -> Vec<String> {
    let clues = sessions.iter().map(|session| {
        let words: Vec<Option<&str>> = session.split(' ').map(|word| Some(word).filter(|word| *word != "-")).collect();
        Clues { id: words[0].unwrap(), window: words[1], cwd: words[2], branch: words[3] }
    });
    names(&clues.collect::<Vec<_>>())
}

#[test]
fn a_session_has_the_first_name_that_tells_it_apart() {
    let rows: [(&[&str], &[&str]); 9] = [
        (&["a billing /src/web fix"], &["billing"]),
        (&["a - /src/web fix", "b - /src/api fix"], &["web", "api"]),
        (&["a - / fix", "0123456789 - - -"], &["fix", "6789"]),
        (&["a - /src/web fix", "b - /old/web tidy"], &["web:fix", "web:tidy"]),
        (&["a work /src/web fix", "b work /src/api fix"], &["work:web", "work:api"]),
        (&["a web /src/api fix", "b - /src/web tidy"], &["web:api", "web:tidy"]),
        (&["019b-aaaa - /web fix", "019b-bbbb - /web fix", "c - /web tidy"], &["web:aaaa", "web:bbbb", "web:tidy"]),
        (&["x-one-1234 - /web -", "y-two-1234 - /web -"], &["web:e-1234", "web:o-1234"]),
        (&["a \x1b[2J /src/we\u{202e}b -"], &["web"]),
    ];
    for (sessions, expected) in rows {
        assert_eq!(named(sessions), expected);
    }
}
