//! Everything that is promised, as the sorted lists in `surface/`.
//! `docs/reference/stability.md` says how they are kept.

mod command;
mod json;
mod node;
mod rust;
mod servers;
mod source;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use pr_tracker_rig::Rig;

const UPDATE: &str = "INSTA_UPDATE=always cargo xtask test --test generated --test surface";

type Lines = BTreeSet<String>;

#[test]
fn rust() {
    check("rust", &rust::promised());
}

#[test]
fn commands() {
    check("commands", &command::commands(&rig()));
}

#[test]
fn variables() {
    check("variables", &command::variables());
}

#[test]
fn settings() {
    check("settings", &json::described(|name| name == "settings"));
}

#[test]
fn json() {
    check("json", &json::described(|name| name != "settings"));
}

#[test]
fn mcp() {
    check("mcp", &servers::tools(&rig()));
}

#[test]
fn routes() {
    check("routes", &servers::routes(&rig()));
}

#[test]
fn python() {
    let script = in_repository("tests/surface/list_python.py");
    check("python", &rig().python(&[script.to_str().unwrap()]).ok().lines().map(str::to_owned).collect());
}

#[test]
fn node() {
    check("node", &node::declared());
}

/// The workspace always has the feature on, so only an installation would find a use of it that is not gated.
#[test]
fn the_crates_need_schemars_only_with_their_feature() {
    for (path, text) in ["core", "sdk"].into_iter().flat_map(source::files_of) {
        let uses = text.lines().filter(|line| line.contains("schemars") || line.contains("JsonSchema"));
        let ungated: Vec<&str> = uses.filter(|line| !line.contains(r#"feature = "unstable-schemas""#)).collect();
        assert!(ungated.is_empty(), "{}: put {ungated:?} in a `cfg_attr`, as the other results do", path.display());
    }
}

#[test]
fn the_switch_accepts_an_addition_and_never_a_break() {
    let lines = |words: &str| words.split(' ').map(str::to_owned).collect::<Lines>();
    let verdict = |now, accepts| judge("x", &lines("a b"), &lines(now), accepts);
    assert_eq!((verdict("a b", false), verdict("a b c", true)), (Ok(()), Ok(())));
    assert!(verdict("a b c", false).is_err_and(|why| why.contains("+ c") && !why.contains("BREAK")));
    for (now, accepts) in [("a", false), ("a", true), ("a B", true)] {
        assert!(verdict(now, accepts).is_err_and(|why| why.contains("BREAK") && why.contains("- b")), "{now}");
    }
}

fn check(name: &str, found: &Lines) {
    assert!(!found.is_empty(), "nothing was found for {name}");
    let file = format!("surface/{name}.txt");
    let promised = fs::read_to_string(in_repository(&file)).unwrap_or_default().lines().map(str::to_owned).collect();
    match judge(&file, &promised, found, env::var("INSTA_UPDATE").as_deref() == Ok("always")) {
        Err(why) => panic!("\n{why}\n"),
        Ok(()) if promised == *found => {}
        Ok(()) => {
            fs::write(in_repository(&file), found.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
        }
    }
}

fn judge(file: &str, promised: &Lines, found: &Lines, accepts_additions: bool) -> Result<(), String> {
    let only = |sign, of: &Lines, not: &Lines| of.difference(not).map(|line| format!("\n  {sign} {line}")).collect();
    let (gone, added): (String, String) = (only('-', promised, found), only('+', found, promised));
    if !gone.is_empty() {
        Err(format!(
            "This is a BREAK: {file} promises what is gone or has changed.{gone}{added}\n\
             Keep the old form working. No switch accepts this; see docs/reference/stability.md."
        ))
    } else if added.is_empty() || accepts_additions {
        Ok(())
    } else {
        Err(format!("{file} lacks these.{added}\nIf they can be kept for ever, run `{UPDATE}`."))
    }
}

fn rig() -> Rig {
    Rig::new(env!("CARGO_BIN_EXE_pr-tracker"))
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
