//! The npm package, from its declarations. tsc checks that the code has what they declare.

use serde_json::Value;

use crate::{Lines, in_repository, one_line, read, source};

const HOSTS: &str = "crates/pr-tracker-node/hosts";

pub(crate) fn declared() -> Lines {
    let mut lines = Lines::new();
    let text = read("crates/pr-tracker-node/index.d.ts") + &read("crates/pr-tracker-node/session.d.mts");
    let code: String = text.split("/**").map(|part| part.split_once("*/").map_or(part, |(_, code)| code)).collect();
    for statement in statements(&code) {
        if let Some(declaration) = statement.strip_prefix("export ").filter(|rest| !rest.starts_with("type *")) {
            describe("", declaration, &mut lines);
        }
    }
    // Their keys are in `json.txt`.
    let results = read("crates/pr-tracker-node/types.d.ts");
    let names = results.lines().filter_map(|line| line.strip_prefix("export ")?.split(' ').nth(1));
    lines.extend(names.map(|name| format!("{name}: a result's type")));
    let manifest: Value = serde_json::from_str(&read("package.json")).unwrap();
    for part in ["bin", "exports"] {
        lines.extend(manifest[part].as_object().unwrap().keys().map(|key| format!("package.json {part}: {key}")));
    }
    // What `setup` wrote into a host's folder goes on loading these after an upgrade.
    for (_, text) in source::files_of("cli") {
        let adapters =
            text.split('"').filter(|name| name.ends_with(".mjs") && in_repository(HOSTS).join(name).is_file());
        lines.extend(adapters.map(|name| format!("the file {HOSTS}/{name}")));
    }
    lines
}

/// Whatever can be added without a break gets a line of its own: a class's member, an option, a listed value.
fn describe(owner: &str, declaration: &str, lines: &mut Lines) {
    let head = declaration.split(['(', ':', '=', '{', '?']).next().unwrap();
    let name = format!("{owner}{}", head.split(" extends ").next().unwrap().split_whitespace().last().unwrap());
    let (mut line, mut rest) = (String::new(), declaration);
    while let Some(open) = rest.find('{') {
        let close = open + at_top_level(&rest[open..]).next().unwrap();
        let is_optional = |member: &String| member.split(':').next().unwrap().ends_with('?');
        let members = statements(&rest[open + 1..close]).into_iter();
        let (own, required): (Vec<_>, Vec<_>) = members.partition(|it| head.starts_with("class ") || is_optional(it));
        own.iter().for_each(|member| describe(&format!("{name}."), member, lines));
        line += &format!("{}{{{}}}", &rest[..open], required.join("; "));
        rest = &rest[close + 1..];
    }
    line += rest;
    let pieces = || line.split('"');
    lines.extend(pieces().skip(1).step_by(2).map(|value| format!("{name} has \"{value}\"")));
    let outside: Vec<&str> = pieces().step_by(2).filter(|piece| *piece != " | ").collect();
    lines.insert(format!("{name}: {}", outside.join("\"…\"")));
}

/// A statement ends with a semicolon, or with the brace that closes a class or an interface.
fn statements(code: &str) -> Vec<String> {
    let ends = at_top_level(code).filter(|&at| code[at..].starts_with(';') || code[at..].starts_with("}\n"));
    let mut start = 0;
    let all = ends.map(|at| at + 1).chain([code.len()]).map(|end| &code[std::mem::replace(&mut start, end)..end]);
    // How the lines are wrapped is no part of it.
    let tidy = |text: &str| one_line(text).trim_end_matches(';').replace("( ", "(").replace(", )", ")");
    all.map(tidy).filter(|statement| !statement.is_empty()).collect()
}

/// The positions after which no brace or parenthesis is open.
fn at_top_level(code: &str) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    code.char_indices().filter_map(move |(at, c)| {
        depth += i32::from("{(".contains(c)) - i32::from("})".contains(c));
        (depth == 0).then_some(at)
    })
}
