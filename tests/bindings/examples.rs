//! Runs each Python and JavaScript block of a page. It must print the `text` block that follows it.

use std::fs;

use pr_tracker_rig::{json, red};

use crate::{in_repository, rig};

#[test]
fn the_python_page_is_true() {
    run_examples("docs/libraries/python.md");
}

#[test]
fn the_node_page_is_true() {
    run_examples("docs/libraries/node.md");
}

#[test]
fn the_adapters_page_is_true() {
    run_examples("docs/libraries/adapters.md");
}

fn run_examples(page: &str) {
    let text = fs::read_to_string(in_repository(page)).unwrap();
    let blocks: Vec<_> = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect();
    let examples = blocks.iter().enumerate().filter(|(_, (language, _))| ["python", "js"].contains(language));
    let mut count = 0;
    for (position, (language, code)) in examples {
        let rig = rig();
        rig.settings("notify.desktop = false");
        rig.github(42, json!({"title": "Speed up the cart", "sha": "1a2b3c4d".repeat(5), "checks": [red("test")]}));
        let script = |name| rig.write(name, code).display().to_string();
        let call = match *language {
            "python" => rig.python(&[&script("example.py")]),
            _ if code.contains("require(") => rig.node(&[&script("example.cjs")]),
            _ => rig.node(&[&script("example.mjs")]),
        };
        let printed = call.ok();
        assert_eq!(Some(&("text", printed.as_str())), blocks.get(position + 1), "{page}:\n{code}");
        count += 1;
    }
    assert!(count > 0, "{page} has no example");
}
