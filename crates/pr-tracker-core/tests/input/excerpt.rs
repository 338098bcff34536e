use pr_tracker_core::pr::log_excerpt::{EXCERPT_BYTES, Excerpt};
use proptest::prelude::*;

use crate::{github_token, private_key, seeded};

const EXIT: &str = "##[error]Process completed with exit code 1.";

fn excerpt_in_chunks(log: &[u8], chunk: usize) -> String {
    let mut excerpt = Excerpt::default();
    log.chunks(chunk).for_each(|chunk| excerpt.push(chunk));
    let text: String = excerpt.into_output().excerpt.iter().map(|line| format!("{line}\n")).collect();
    assert!(text.len() <= EXCERPT_BYTES, "{text}");
    text
}

fn excerpt(log: &str) -> String {
    excerpt_in_chunks(log.as_bytes(), 8192)
}

/// Passing tests, warnings and logged errors.
fn noise(lines: usize) -> String {
    let line = |n: usize| match n % 6 {
        0 => format!("test api::test_error_handling_{n} ... ok\n"),
        1 => format!("warning: call {n} may fail with an error\n"),
        2 => format!("12:00:01 ERROR pool: connection {n} failed, retrying\n"),
        3 => format!("tests/test_failures.py::test_exception[{n}] PASSED\n"),
        4 => format!("  ✓ throws TypeError: bad input {n}\n"),
        _ => format!("--- PASS: TestPanic{n} (0.00s)\n"),
    };
    (0..lines).map(line).collect()
}

fn step(command: &str, output: &str) -> String {
    let preamble = format!("\x1b[36;1m{command}\x1b[0m\nshell: /usr/bin/bash -e {{0}}\nenv:\n  PREAMBLE: error: none");
    format!("##[group]Run {command}\n{preamble}\n##[endgroup]\n{output}\n")
}

/// The log of a job whose second step prints `output` and fails.
fn job(output: &str) -> String {
    let as_the_runner_logs = |line: &str| match line.strip_prefix("::error ").and_then(|rest| rest.split_once("::")) {
        Some((_, message)) => format!("##[error]{}\n", message.replace("%0A", "\n")),
        None => format!("{line}\n"),
    };
    let output: String = output.lines().map(as_the_runner_logs).collect();
    let log = [
        step("./setup", "error: EARLIER step recovered from this"),
        step("./check", &format!("{}{output}{EXIT}", noise(600))),
        step("./upload", "LATER step ran anyway"),
        "Post job cleanup.\nfatal: CLEANUP found no repository\nCleaning up orphan processes".to_owned(),
    ];
    let stamped: String = log.concat().lines().map(|line| format!("2026-07-08T08:48:20.9216603Z {line}\r\n")).collect();
    format!("\u{FEFF}{stamped}")
}

fn assert_shows(excerpt: &str, wanted: &[&str]) {
    for part in wanted {
        assert!(excerpt.contains(part), "{part:?} is missing from:\n{excerpt}");
    }
    for part in ["EARLIER", "PREAMBLE", "LATER", "CLEANUP", "2026-07-08T", "\x1b", "\u{FEFF}"] {
        assert!(!excerpt.contains(part), "{part:?} is in:\n{excerpt}");
    }
}

/// Each file in `logs/` is a tool's real output, with paths as on a hosted runner.
macro_rules! tools {
    ($($name:ident: $wanted:expr;)*) => {$(
        #[test]
        fn $name() {
            let output = include_str!(concat!("logs/", stringify!($name), ".log"));
            let at_the_end = excerpt(&job(output));
            insta::assert_snapshot!(at_the_end);
            assert_shows(&at_the_end, &$wanted);
            assert_shows(&excerpt(&job(&format!("{output}{}", noise(3000)))), &$wanted);
        }
    )*};
}

tools! {
    cargo_test: ["src/lib.rs:7:37", "left: 41", "right: 42", "src/lib.rs:8:57", "InvalidDigit"];
    rustc: ["mismatched types", "src/lib.rs:4:20", "found `usize`", "no field `discount`", "src/lib.rs:5:16"];
    pytest: ["assert 41 == 42", "test_cart.py:8", "KeyError: 'de'", "cart.py:5"];
    node_test: ["adds every price", "cart.test.js:3:", "41 !== 42"];
    jest: ["adds every price", "cart.test.js:4:37", "-   \"total\": 42", "+   \"total\": 41"];
    vitest: ["adds every price", "cart.test.js:4:14", "expected 41 to be 42"];
    tsc: ["src/cart.ts(3,9): error TS2322", "src/cart.ts(4,15): error TS2339: Property 'discount'"];
    gcc: ["cart.c:5:20: error: ‘totl’ undeclared", "cart.c:6:13: error: expected ‘;’"];
    go_test: ["cart_test.go:5: Total() = 41, want 42", "FAIL: TestTotal"];
    javac: ["Cart.java:3: error: incompatible types", "Cart.java:4: error: cannot find symbol", "variable discount"];
    cargo_backtrace: ["src/lib.rs:2:", "index out of bounds: the len is 0 but the index is 3"];
    clippy: ["src/lib.rs:2:5", "unneeded `return` statement"];
    unittest: ["test_tax.py\", line 6", "'Cart' != 'cart'", "tax.py\", line 2", "ZeroDivisionError"];
    pytest_import: ["test_db.py:1", "No module named 'psycopg'"];
    mypy: ["tax.py:2: error: Incompatible return value type"];
    ruff: ["tax.py:1:8", "`os` imported but unused"];
    eslint: ["src/cart.js", "2:10", "'totl' is not defined"];
    mocha: ["cart.spec.js:4", "Cannot read properties of undefined"];
    node_crash: ["main.js:2", "Cannot find module './missing'"];
    go_build: ["main.go:4:2", "undefined: totl"];
    go_panic: ["cart_test.go:5", "assignment to entry in nil map"];
    linker: ["main.c:2", "undefined reference to `total'"];
    cpp_template: ["main.cpp:5", "no match for ‘operator<’"];
    java_exception: ["Cart.java:3", "For input string: \"two\""];
}

#[test]
fn the_last_lines_are_kept_even_if_they_look_innocent() {
    let log = format!("{}- all checks passing\nusing {}\n##[error]boom", noise(60), github_token());
    assert_shows(&excerpt(&log), &["- all checks passing\nusing [masked]\n##[error]boom\n"]);
}

#[test]
fn a_gap_is_marked_and_a_blank_line_is_no_gap() {
    let passes = "test a ... ok\n".repeat(500);
    let text = excerpt(&format!("error: first\n\n  detail\n{passes}one\ntwo\n{EXIT}\n"));
    assert_eq!(text, format!("error: first\n  detail\n…\none\ntwo\n{EXIT}\n"));
}

#[test]
fn a_log_that_ends_early_still_shows_its_cause_or_its_last_words() {
    let log = job(&format!("a.c:1:2: error: no such type\n{}", noise(3000)));
    assert_shows(&excerpt_in_chunks(&log.as_bytes()[..log.len() / 2], 999), &["a.c:1:2: error: no such type"]);
    let cut_in_a_preamble = step("make", "linking") + "##[group]Run next\nnext\nenv:\n  PREAMBLE: 1";
    assert_eq!(excerpt(&cut_in_a_preamble), "linking\n");
    assert_eq!(excerpt(""), "");
}

#[test]
fn a_group_that_a_script_prints_is_not_a_preamble() {
    let log = job("##[group]Run the tests\nerror: inside a group\n##[endgroup]\ndone");
    assert_shows(&excerpt(&log), &["error: inside a group"]);
}

#[test]
fn a_silent_step_shows_its_script_and_not_the_output_of_the_one_before() {
    assert_eq!(
        excerpt(&(step("./setup", "error: EARLIER") + &step("false", EXIT))),
        format!("##[group]Run false\n{EXIT}\n")
    );
}

#[test]
fn each_failed_step_has_its_say() {
    let flood: String = (0..5000).map(|n| format!("a.c:{n}:1: error: tolerated\n")).collect();
    let log = step("lint", &(flood + EXIT)) + &step("test", &format!("TypeError: the real one\n{}{EXIT}", noise(90)));
    assert_shows(&excerpt(&log), &["a.c:0:1: error", "TypeError: the real one"]);
}

#[test]
fn a_failed_clean_up_shows_only_its_error() {
    let log = step("make", "EARLIER") + "Post job cleanup.\nCLEANUP\n##[error]Cache upload failed\nCLEANUP\n";
    assert_eq!(excerpt(&log), "##[error]Cache upload failed\n");
}

#[test]
fn no_line_of_a_private_key_is_shown() {
    let key = private_key();
    for prefix in ["", "web-1  | ", "\x1b[31mE   "] {
        for end in [key.len(), key.len() - 1, 10] {
            let lines: String = key[..end].iter().map(|line| format!("{prefix}{line}\n")).collect();
            let text = excerpt(&job(&lines));
            assert!(!text.contains("Qk9E") && text.contains("[masked]"), "{text}");
        }
    }
    let mention = format!("expected {}\nerror: bad key file\n", key[0]);
    assert_shows(&excerpt(&job(&mention)), &["error: bad key file"]);
}

#[test]
fn a_secret_across_a_bound_shows_no_part() {
    let token = github_token();
    for padding in 200..260 {
        assert!(!excerpt(&format!("{} {token}\n{EXIT}", "x".repeat(padding))).contains("ghp_"));
    }
    for colours in 1010..1026 {
        assert!(!excerpt(&format!("{}see {token}\n{EXIT}", "\x1b[0m".repeat(colours))).contains("ghp_"));
    }
    assert_eq!(excerpt("cloning https://me:hunte"), "cloning …\n");
}

#[test]
fn an_endless_line_is_cut_and_the_next_is_read() {
    let mut excerpt = Excerpt::default();
    let megabyte = b"data \xff\xfe ".repeat(1 << 17);
    (0..50).for_each(|_| excerpt.push(&megabyte));
    excerpt.push(b"\nerror: after the flood\n");
    let lines = excerpt.into_output().excerpt;
    assert!(lines[0].is_cut());
    assert_eq!(lines[1].as_str(), "error: after the flood");
}

fn any_log() -> impl Strategy<Value = Vec<u8>> {
    let pieces =
        ["\n", "\n", "\r\n", "error: ", "failed", EXIT, "##[error]", "##[group]Run x", "##[endgroup]", "\x1b[", "é"];
    let piece = prop_oneof![
        8 => prop::sample::select(pieces.to_vec()).prop_map(|piece| piece.as_bytes().to_vec()),
        4 => prop::collection::vec(any::<u8>(), 0..12),
        1 => (4080..4110usize).prop_map(|length| b"ab ".iter().copied().cycle().take(length).collect()),
    ];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn chunk_boundaries_change_nothing(log in any_log(), chunk in 1..200usize) {
        prop_assert_eq!(excerpt_in_chunks(&log, chunk), excerpt_in_chunks(&log, usize::MAX));
    }
}
