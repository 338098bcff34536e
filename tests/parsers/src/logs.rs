//! A failed job's log. The input is the log, with secrets planted in it.

use pr_tracker_core::base::text::Text;
use pr_tracker_core::event::{EventKind, Quote, StoredEvent};
use pr_tracker_core::pr::log_excerpt::Excerpt;

use crate::support::{assert_safe_line, checked_message, files_under, plant_secrets_in_bytes, pr, repository};

const BUDGET: usize = 1600;

pub fn check(input: &[u8]) {
    let log = plant_secrets_in_bytes(input);
    let lines = excerpt(&log, usize::MAX);
    assert_eq!(excerpt(&log, input.len() % 97 + 1), lines, "the size of the chunks changed the excerpt");
    assert!(lines.iter().map(|line| line.len() + 1).sum::<usize>() <= BUDGET);
    lines.iter().for_each(|line| assert_safe_line(line));

    let evidence = vec![Quote { log: lines, ..Quote::default() }];
    checked_message(
        &[StoredEvent { evidence, ..StoredEvent::new(EventKind::ChecksFailed, "checks failing on #7".into()) }],
        &pr(),
    );
}

fn excerpt(log: &[u8], chunk_bytes: usize) -> Vec<Text> {
    let mut excerpt = Excerpt::default();
    log.chunks(chunk_bytes).for_each(|chunk| excerpt.push(chunk));
    excerpt.finish(BUDGET)
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let head = b"2026-07-08T08:48:20.9216603Z ##[group]Run make\nmake\n##[endgroup]\n";
    let tail = b"error: @T@ @C@ @K@\n##[error]Process completed with exit code 1.\nPost job cleanup.\n";
    let outputs = files_under(&repository().join("crates/pr-tracker-core/tests/input/logs"));
    outputs.iter().map(|output| [&head[..], output, tail].concat()).collect()
}
