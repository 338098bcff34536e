//! A failed job's log. The input is the log, with secrets planted in it.

use pr_tracker_core::event::{EventKind, Quote, StoredEvent};
use pr_tracker_core::pr::cause::MAX_CAUSES;
use pr_tracker_core::pr::log_excerpt::{EXCERPT_BYTES, Excerpt, Output};

use crate::support::{assert_safe_line, checked_message, files_under, plant_secrets_in_bytes, pr, repository};

pub fn check(input: &[u8]) {
    let log = plant_secrets_in_bytes(input);
    let output = read(&log, usize::MAX);
    assert_eq!(read(&log, input.len() % 97 + 1), output, "the size of the chunks changed the output");
    assert!(output.causes.len() <= MAX_CAUSES);
    output.causes.iter().for_each(|cause| assert_safe_line(&cause.line));
    output.gate_names.iter().flatten().for_each(|name| assert_safe_line(name));
    let lines = output.excerpt;
    assert!(lines.iter().map(|line| line.len() + 1).sum::<usize>() <= EXCERPT_BYTES);
    lines.iter().for_each(|line| assert_safe_line(line));

    let evidence = vec![Quote { log: lines, ..Quote::default() }];
    checked_message(
        &[StoredEvent { evidence, ..StoredEvent::new(EventKind::ChecksFailed, "checks failing on #7".into()) }],
        &pr(),
    );
}

fn read(log: &[u8], chunk_bytes: usize) -> Output {
    let mut excerpt = Excerpt::default();
    log.chunks(chunk_bytes).for_each(|chunk| excerpt.push(chunk));
    excerpt.into_output()
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let head = b"2026-07-08T08:48:20.9216603Z ##[group]Run make\nmake\n##[endgroup]\n";
    let tail = b"error: @T@ @C@ @K@\n##[error]Process completed with exit code 1.\nPost job cleanup.\n";
    let mut outputs = files_under(&repository().join("crates/pr-tracker-core/tests/input/logs"));
    let forms = include_str!("../../../crates/pr-tracker-core/tests/input/forms.txt");
    outputs.extend(forms.split("\n@@ ").map(|form| format!("{form}\n").into_bytes()));
    outputs.iter().map(|output| [&head[..], output, tail].concat()).collect()
}
