//! Results fit a model, and nothing is lost by that.

use std::collections::BTreeSet;

use pr_tracker_rig::{Mcp, Rig, Value, green, json, red, url};

use super::{pr, rig};

fn threads(is_resolved: bool) -> Vec<Value> {
    let thread = |n| {
        let comment =
            json!({"id": 100 + n, "author": "ann", "association": "MEMBER", "body": "Rename this. ".repeat(90)});
        json!({"id": format!("t{n}"), "path": "a.rs", "line": n, "resolved": is_resolved, "comments": [comment]})
    };
    (1..=60).map(thread).collect()
}

fn large(rig: &Rig) -> Mcp {
    let checks: Vec<Value> = (0..150).map(|n| if n == 99 { red("test") } else { green(&format!("job {n}")) }).collect();
    rig.github(1, json!({"checks": checks, "threads": threads(false)}));
    rig.mcp()
}

fn call(mcp: &mut Mcp, tool: &str, arguments: Value) -> Value {
    let result = mcp.call(tool, arguments);
    assert!(result.to_string().len() < 16_000, "{tool}");
    result
}

fn column(result: &Value, list: &str, key: &str) -> Vec<String> {
    result[list].as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_pages_of_show_go_on_from_the_baseline() {
    let rig = rig();
    let mut mcp = large(&rig);
    let first = call(&mut mcp, "subscribe", pr(1));
    assert_eq!(first["baseline"]["checks"][0]["name"], "CI / test");
    let (mut page, mut next, mut seen) =
        (first["baseline"].clone(), first["omitted"]["next_offset"].clone(), Vec::new());
    loop {
        assert!(column(&page, "checks", "state").iter().filter(|state| *state == "passed").count() <= 10);
        seen.extend([column(&page, "checks", "name"), column(&page, "feedback", "url")].concat());
        if next.is_null() {
            break;
        }
        page = call(&mut mcp, "show", json!({"pr": url(1), "comments": true, "offset": next}));
        next = page["omitted"]["next_offset"].clone();
    }
    assert_eq!((seen.len(), BTreeSet::from_iter(&seen).len()), (210, 210));
}

#[test]
fn what_a_tick_leaves_out_comes_with_the_next() {
    let rig = rig();
    let mut mcp = large(&rig);
    call(&mut mcp, "subscribe", pr(1));
    for list in ["queue", "transitions"] {
        let mut seen = Vec::new();
        loop {
            let tick = call(&mut mcp, "feedback_tick", json!({}));
            seen.extend(column(&tick, list, "identity").into_iter().filter(|id| id.contains("inline")));
            if tick["omitted"][list].is_null() {
                break;
            }
        }
        assert_eq!((seen.len(), BTreeSet::from_iter(&seen).len()), (60, 60), "{list}");
        rig.github(1, json!({"threads": threads(true)}));
    }
}

#[test]
fn a_long_body_is_read_in_parts() {
    let (rig, body) = (rig(), "Rename \"this\" 🦀. ".repeat(2000) + "End.");
    rig.github(1, json!({"comments": [{"id": 11, "author": "ann", "association": "MEMBER", "body": body}]}));
    let (mut mcp, mut read) = (rig.mcp(), String::new());
    while !read.ends_with("End.") {
        let arguments = json!({"identity": "acme/web/1/comment/11", "body_offset": read.chars().count()});
        read += call(&mut mcp, "feedback_show", arguments)["record"]["body"].as_str().unwrap().trim_end_matches('…');
    }
    assert_eq!(read, body);
}
