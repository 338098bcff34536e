//! The command as a frontend: a request becomes arguments, and what is printed becomes a result.

use pr_tracker_rig::{Output, Rig};
use pr_tracker_sdk::WatchEnd;
use serde_json::{Value, json};

use super::Request;

/// The arguments that have no flag, in their order.
const POSITIONAL: [&str; 6] = ["mode", "reference", "references", "identity", "identities", "query"];

type Read = fn(&str) -> Value;

pub(super) fn run(rig: &Rig, request: &Request<'_>) -> Value {
    let usual = format!("{} --json", request.name.replace('_', " "));
    let (words, read): (&str, Read) = match request.name {
        // The command has acknowledged whatever it has printed.
        "acknowledge" => return json!({"ok": null}),
        "hook" => ("hook", parse),
        "claim_hook" => ("hook", |out| claim("reply", parse(out))),
        "wait" => ("hook wait", |out| claim("text", text(out))),
        "claim" => ("drain", |out| claim("text", text(out))),
        "drain" => ("drain", text),
        "peek" => ("drain --peek", text),
        "flush" => ("flush", |out| parse(out.split(' ').nth(1).unwrap())),
        "record" => ("record", |out| json!(urls(out))),
        "adopt" => ("adopt", |out| json!({"url": urls(out)[0]})),
        "adopt_mine" => ("adopt --mine", |out| json!({"urls": urls(out)})),
        "untrack" => ("untrack", |out| json!({"url": urls(out)[0], "was_tracked": out.starts_with("untracked")})),
        "untrack_all" => ("untrack --all", |out| json!(urls(out))),
        "check_log" => ("show --json", parse),
        "list" => ("list", parse),
        "refresh" => ("refresh", |_| json!({})),
        "watch" => ("refresh --watch", watch_end),
        "scan_panes" => ("panes --json", parse),
        "summary" => ("statusline", counts),
        "pause" | "unpause" => (request.name, |out| json!(urls(out).first())),
        "events" => ("events", |out| out.lines().map(parse).collect()),
        "wait_until" => ("wait --json", parse),
        "overview" => ("pick --json", parse),
        "init" => ("init", text),
        _ => (&usual, parse),
    };
    let arguments = arguments(words, request);
    let call = rig.call(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
    let Output { code, stdout, stderr, .. } =
        call.stdin(request.payload.map(Value::to_string).unwrap_or_default()).output();
    match code {
        Some(0) => json!({"ok": read(&stdout)}),
        Some(2) if request.name == "wait" => json!({"ok": read(&stdout)}),
        Some(3 | 124) if request.name == "wait_until" => json!({"ok": read(&stdout)}),
        Some(1) if request.name == "who" && !stdout.is_empty() => json!({"ok": read(&stdout)}),
        _ => json!({"error": {"message": stderr.trim_start_matches("pr-tracker: ").trim_end()}}),
    }
}

fn arguments(words: &str, request: &Request<'_>) -> Vec<String> {
    let values = |value: &Value| {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
        items.map(|item| item.as_str().map_or_else(|| item.to_string(), str::to_owned)).collect::<Vec<_>>()
    };
    let mut arguments: Vec<String> = words.split(' ').map(str::to_owned).collect();
    arguments.extend(POSITIONAL.iter().filter_map(|name| request.arguments.get(*name)).flat_map(values));
    for (name, value) in request.arguments.iter().filter(|(name, _)| !POSITIONAL.contains(&name.as_str())) {
        let flag = match name.as_str() {
            "text" if matches!(request.name, "tell" | "defer") => {
                arguments.extend(values(value));
                continue;
            }
            // That is what the command does without `--session`.
            "all_sessions" if request.name == "flush" => continue,
            "urls" => "--url".to_owned(),
            "kinds" => "--kind".to_owned(),
            "timeout" if request.name == "wait_until" => "--timeout".to_owned(),
            "timeout" | "duration" => "--for".to_owned(),
            name => format!("--{}", name.replace('_', "-")),
        };
        match value {
            Value::Bool(is_set) => arguments.extend(is_set.then_some(flag)),
            _ => arguments.extend(values(value).iter().map(|value| format!("{flag}={value}"))),
        }
    }
    arguments
}

fn parse(out: &str) -> Value {
    if out.is_empty() { Value::Null } else { serde_json::from_str(out).unwrap() }
}

fn text(out: &str) -> Value {
    json!(out.strip_suffix('\n'))
}

fn claim(key: &str, value: Value) -> Value {
    if value.is_null() { value } else { json!({key: value}) }
}

/// Each `OWNER/REPO#7`, as its URL.
fn urls(out: &str) -> Vec<String> {
    let names = out.split_whitespace().filter_map(|word| word.split_once('#'));
    names.map(|(repo, number)| format!("https://github.com/{repo}/pull/{number}")).collect()
}

fn watch_end(out: &str) -> Value {
    if out.trim_end() == WatchEnd::AlreadyRunning.reason() { json!(WatchEnd::AlreadyRunning) } else { text(out) }
}

/// Reads the counts in `agent: web#1 failing 5m · 2 PRs · 1 failing`.
fn counts(out: &str) -> Value {
    let mut counts = json!({"open": 0, "text": out.trim_end()});
    let parts = out.trim_end().split(" · ").filter(|part| !part.contains(':'));
    for (count, label) in parts.filter_map(|part| part.split_once(' ')) {
        let key = match label {
            "PR" | "PRs" => "open",
            "need you" => "needs you",
            _ => label.trim_start_matches("with "),
        };
        counts[key.replace(' ', "_")] = parse(count);
    }
    counts
}
