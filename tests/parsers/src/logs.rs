//! What a failed check printed. The input's first byte picks a reader, and the rest is its text, with secrets planted.

use pr_tracker_core::base::text::Text;
use pr_tracker_core::event::{EventKind, Quote, StoredEvent};
use pr_tracker_core::github::parse;
use pr_tracker_core::pr::cause::MAX_CAUSES;
use pr_tracker_core::pr::log_excerpt::{EXCERPT_BYTES, Excerpt, Output, Window};
use serde_json::{Value, json};

use crate::support::{
    DIVIDER, assert_distinct, assert_safe_line, checked_message, files_under, halves, plant_secrets,
    plant_secrets_in_bytes, plant_secrets_in_markdown, pr, repository,
};

pub fn check(input: &[u8]) {
    let Some((reader, bytes)) = input.split_first() else { return };
    let (text, size) = (String::from_utf8_lossy(bytes), input.len() % 97 + 1);
    match reader {
        b'w' => check_window(&plant_secrets_in_bytes(bytes), size),
        b'a' => check_annotations(&plant_secrets(&text)),
        b'r' => check_report(&plant_secrets_in_markdown(&text)),
        b'm' => check_masking(&plant_secrets(&text), size),
        _ => check_log(&plant_secrets_in_bytes(bytes), size),
    }
}

fn check_log(log: &[u8], chunk_bytes: usize) {
    let read = |chunk_bytes| {
        let mut excerpt = Excerpt::default();
        log.chunks(chunk_bytes).for_each(|chunk| excerpt.push(chunk));
        excerpt.into_output()
    };
    let output = read(usize::MAX);
    assert_eq!(read(chunk_bytes), output, "the size of the chunks changed the output");
    check_output(output, Vec::new());
}

fn check_window(log: &[u8], chunk_bytes: usize) {
    let read = |chunk_bytes| {
        let mut window = Window::default();
        log.chunks(chunk_bytes).for_each(|chunk| window.push(chunk));
        window.finish()
    };
    let lines = read(usize::MAX);
    assert_eq!(read(chunk_bytes), lines, "the size of the chunks changed the window");
    assert!(lines.iter().filter(|line| !line.starts_with('…')).count() <= 200);
    assert!(json!(lines).to_string().len() < 13_500);
    lines.iter().for_each(|line| assert_safe_line(line));
}

fn check_annotations(text: &str) {
    let annotation = |(message, path)| json!({"annotationLevel": "FAILURE", "path": path, "message": message, "location": {"start": {"line": 7}}});
    let annotations = Vec::from_iter(text.split(DIVIDER).zip(["", "src/cart.rs"].into_iter().cycle()).map(annotation));
    check_run(&json!({"annotations": {"nodes": annotations}}));
}

fn check_report(text: &str) {
    let (summary, title) = halves(text);
    check_run(&json!({"title": title, "summary": summary}));
}

fn check_run(run: &Value) {
    let diagnosis = parse::diagnosis(run).expect("it is an object");
    assert_eq!(parse::diagnosis(run).as_ref(), Some(&diagnosis), "a second reading differs");
    check_output(diagnosis.output, diagnosis.annotations.into_iter().chain(diagnosis.summary).collect());
}

fn check_output(Output { excerpt, causes, gate_names }: Output, lines: Vec<Text>) {
    assert!(causes.len() <= MAX_CAUSES);
    assert_distinct(&Vec::from_iter(causes.iter().map(|cause| &cause.id)));
    assert!(excerpt.iter().map(|line| line.len() + 1).sum::<usize>() <= EXCERPT_BYTES);
    for line in causes.iter().map(|cause| &cause.line).chain(&excerpt).chain(&lines) {
        assert!(line.chars().count() <= 600);
        assert_safe_line(line);
    }
    gate_names.iter().flatten().for_each(|name| assert_safe_line(name));

    let evidence = vec![Quote { lines, log: excerpt }];
    checked_message(
        &[StoredEvent { evidence, ..StoredEvent::new(EventKind::ChecksFailed, "checks failing on #7".into()) }],
        &pr(),
    );
}

/// A bound that falls inside a secret shows none of it.
fn check_masking(text: &str, short_bound: usize) {
    for bound in [short_bound, 8000] {
        let (line, block) = (Text::line(text, bound), Text::block(text, bound));
        assert!(line.chars().count() <= bound && block.chars().count() <= bound);
        block.split('\n').chain([line.as_str()]).for_each(assert_safe_line);
    }
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    const HEAD: &str = "2026-07-08T08:48:20.9216603Z ##[group]Run make\nmake\n##[endgroup]\n";
    const TAIL: &str = "error: @T@ @C@ @K@\n##[error]Process completed with exit code 1.\n";
    let mut outputs = files_under(&repository().join("crates/pr-tracker-core/tests/input/logs"));
    let forms = include_str!("../../../crates/pr-tracker-core/tests/input/forms.txt");
    outputs.extend(forms.split("\n@@ ").map(|form| format!("{form}\n").into_bytes()));
    // Each passes a bound that mutation would seldom reach.
    let floods = [
        (0..520).map(|number| format!("E: {number}\n")).collect(),
        (0..110).map(|number| format!("FAIL: t{number}\n")).collect(),
        format!("##[error]no\n{HEAD}").repeat(10),
        format!("{}@T@\n", "word ".repeat(814)),
    ];
    outputs.extend(floods.map(String::into_bytes));

    let log = |reader: u8, output: &[u8]| [&[reader], HEAD.as_bytes(), output, TAIL.as_bytes()].concat();
    let other = |(output, reader): (&Vec<u8>, &u8)| match reader {
        b'w' => log(b'w', output),
        _ => [&[*reader], &output[..], b"@T@ @K@", DIVIDER.as_bytes(), b"The job failed"].concat(),
    };
    let gate =
        b"l##[group]Run test failure = success\ntest failure = success\n##[endgroup]\nJob unit failed\n##[error]no\n";
    let others = outputs.iter().zip(b"warm".iter().cycle()).map(other);
    outputs.iter().map(|output| log(b'l', output)).chain(others).chain([gate.to_vec()]).collect()
}
