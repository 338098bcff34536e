//! One set of cases, run through every frontend. `README.md` describes them.

mod case;
mod compare;
mod drivers;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use pr_tracker_bridge::{FUNCTIONS, METHODS};
use serde_json::Value;

use self::case::Case;
use self::drivers::Frontend;

/// The methods of `Tracker` that the bindings lack, each with the reason.
const RUST_ONLY: [(&str, &str); 10] = [
    ("builder", "their constructors take the same options"),
    ("from_env", "their constructors do that by default"),
    ("current_session", "a session that is left out is that one"),
    ("ledger_path", "`status` has it"),
    ("settings_path", "`status` has it"),
    ("state_dir", "it is the folder of `ledger_path`"),
    ("log_path", "it is `pr-tracker.log` beside the ledger, unless the caller's own environment moves it"),
    ("settings", "a caller has the file, and `list` has those that a display needs"),
    ("revision", "it has no JSON form, and only saves a screen from calling `overview`"),
    ("watch_panes", "it takes a callback; call `scan_panes` in a loop"),
];

/// Each case, with what Rust gave for each of its calls.
static CASES: LazyLock<Vec<(Case, Vec<Value>)>> = LazyLock::new(|| {
    let with_outcomes = |case: Case| {
        let outcomes = case.play(Frontend::Rust);
        (case, outcomes)
    };
    Case::all().into_iter().map(with_outcomes).collect()
});

#[test]
fn rust_gives_what_the_cases_expect() {
    let mut faults = Vec::new();
    for (case, outcomes) in CASES.iter() {
        for (call, outcome) in case.calls().zip(outcomes) {
            if !pr_tracker_rig::fits(&call.expected(), outcome) {
                faults.push(format!(
                    "{}: {}\n  expected {}\n  and got  {outcome}",
                    case.name,
                    call.call,
                    call.expected()
                ));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn the_command_gives_what_rust_does() {
    agrees_with_rust(Frontend::Cli);
}

#[test]
fn python_gives_what_rust_does() {
    agrees_with_rust(Frontend::Python);
}

#[test]
fn node_gives_what_rust_does() {
    agrees_with_rust(Frontend::Node);
}

/// `tests/surface` holds that list to the source.
#[test]
fn the_bindings_have_all_that_rust_promises() {
    let promised = std::fs::read_to_string(drivers::folder().join("../../surface/rust.txt")).unwrap();
    let functions = |owner: &'static str| {
        let names = promised.lines().filter_map(move |line| Some(line.strip_prefix(owner)?.split_once(": fn")?.0));
        names.filter(|name| !name.contains("::")).collect::<BTreeSet<_>>()
    };
    let mut methods = BTreeSet::from_iter(METHODS.iter().map(|method| method.name));
    for (name, why) in RUST_ONLY {
        assert!(methods.insert(name), "{name} is said to be Rust's alone, because {why}");
    }
    assert_eq!(functions("sdk::Tracker::"), methods, "give each a row in the bridge, or a reason in RUST_ONLY");
    assert_eq!(functions("core::"), FUNCTIONS.iter().map(|function| function.name).collect());
}

/// A driver fails on an operation that its frontend lacks, so with this no frontend can be left behind.
#[test]
fn every_frontend_is_asked_for_every_operation() {
    let cases = Case::all();
    for frontend in [Frontend::Rust, Frontend::Cli, Frontend::Python, Frontend::Node] {
        let calls = cases.iter().filter(|case| case.suits(frontend)).flat_map(|case| case.calls());
        let asked: BTreeSet<&str> = calls.filter(|call| call.fails.is_none()).map(|call| call.call.as_str()).collect();
        let names = METHODS.iter().map(|method| method.name).chain(FUNCTIONS.iter().map(|function| function.name));
        let missed: Vec<&str> = names.filter(|name| frontend.offers(name) && !asked.contains(name)).collect();
        assert!(missed.is_empty(), "no case runs {missed:?} through {frontend:?}");
    }
}

fn agrees_with_rust(frontend: Frontend) {
    let mut faults = Vec::new();
    for (case, from_rust) in CASES.iter().filter(|(case, _)| case.suits(frontend)) {
        for ((call, rust), ours) in case.calls().zip(from_rust).zip(case.play(frontend)) {
            // The command prints a line of text for some operations, which holds only a part of the result.
            let agrees = if frontend == Frontend::Cli { pr_tracker_rig::is_part(&ours, rust) } else { ours == *rust };
            if !agrees {
                faults.push(format!("{}: {}\n  Rust gave {rust}\n  and {frontend:?} {ours}", case.name, call.call));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
