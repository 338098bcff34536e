//! A pane's screen, with secrets planted in it, then the divider and what the classifier printed.

use pr_tracker_core::base::text::printable;
use pr_tracker_core::panes::{Frames, MAX_PRS, Question, Screen};

use crate::support::{DIVIDER, assert_canonical, assert_distinct, assert_safe_line, halves, plant_secrets, pr, read};

const ALLOWED_HOSTS: [&str; 2] = ["github.com", "git.acme.example"];

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (captured, output) = halves(&text);
    let (origin, screen) = (pr().repo().clone(), Screen::new(&plant_secrets(captured), 50));
    let question = Question { origin: Some(&origin), earlier: &Frames::default(), current: &screen };
    let read_answer = |output: &str| question.read_answer(output, |host| ALLOWED_HOSTS.contains(&host));

    let prompt = question.prompt();
    prompt.split('\n').for_each(assert_safe_line);
    let fence = prompt.lines().find(|line| line.starts_with("```")).expect("the screen is fenced");
    assert_eq!(prompt.matches(fence).count(), 2, "the screen can close its fence");
    assert!(read_answer(&prompt).is_err(), "the screen answered for a classifier that only echoes");

    let prs = read_answer(output).unwrap_or_default();
    assert!(prs.len() <= MAX_PRS);
    assert_distinct(&prs);
    for pr in &prs {
        assert_canonical(pr);
        assert!(ALLOWED_HOSTS.contains(&pr.repo().host()), "{pr} is on a host that is not allowed");
        let is_shown = printable(&prompt).to_lowercase().contains(&pr.repo().full_name().to_lowercase());
        assert!(is_shown, "{pr} is in a repository that the classifier made up");
    }
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let seed = |case: &str| {
        let (heading, screen) = case.split_once('\n')?;
        let labelled = heading.rsplit('|').next()?.split([' ', ',']).filter_map(|pr| pr.split_once('#'));
        let entries: Vec<_> = labelled.map(|(repo, n)| format!(r#"{{"repo": "{repo}", "number": {n}}}"#)).collect();
        Some(format!("{screen}\n@T@{DIVIDER}```json\n{{\"working_prs\": [{}]}}\n```", entries.join(", ")).into_bytes())
    };
    read("tests/panes/screens.txt").split("\n=== ").skip(1).filter_map(seed).collect()
}
