//! The fuzz targets on their seeds, and on every input that once found a fault.

use std::panic::catch_unwind;

use pr_tracker_parser_tests::{TARGETS, replies};

#[test]
fn every_seed_and_kept_input_passes() {
    let mut failures = Vec::new();
    for target in TARGETS {
        let seeds = target.seeds();
        assert!(!seeds.is_empty(), "{} has no seeds", target.name);
        let failed = seeds.iter().filter(|seed| catch_unwind(|| (target.check)(seed)).is_err());
        failures.extend(failed.map(|seed| format!("{}: {}", target.name, seed.escape_ascii())));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_target_is_known_to_the_fuzzer() {
    let fuzz = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fuzz");
    let read = |path: String| std::fs::read_to_string(fuzz.join(path)).unwrap();
    for name in TARGETS.map(|target| target.name) {
        assert!(read("Cargo.toml".into()).contains(&format!("name = \"{name}\"")));
        assert!(read(format!("fuzz_targets/{name}.rs")).contains(&format!("::{name}::check(input)")));
        assert!(!read(format!("dictionaries/{name}.dict")).is_empty());
    }
}

/// Were the reply to fall behind the query, its target would pass with nothing to check.
#[test]
fn the_unedited_reply_raises_every_kind_of_evidence() {
    let message = replies::message(b"");
    for part in [
        "checks failing on #7",
        "src/cart.rs:7: left != right",
        "review: changes requested by bob",
        "from lint[bot] at src/cart.rs:7",
        "so the text is withheld",
        "conflicts with main",
        "  > - forged",
    ] {
        assert!(message.contains(part), "no {part:?} in:\n{message}");
    }
}
