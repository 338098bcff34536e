//! What the hook reads. Past a limit it is silent, and `status` says why.

use super::{KIB, MIB, capped, padded};
use crate::support::*;

const CREATE: &str = "gh pr create --fill";
const TOO_COMPLEX: &str = "too long or too deeply nested";

/// The hook's reply.
#[track_caller]
fn hook(rig: &Rig, mode: &str, payload: String) -> String {
    let output = capped(rig, &["hook", mode]).stdin(payload).output().exits(0);
    assert_eq!(output.stderr, "");
    output.stdout
}

/// `command` and `output` are the insides of JSON strings, since encoding megabytes is slow in a debug build.
fn call(session: &str, tool: &str, command: &str, output: &str) -> String {
    format!(
        r#"{{"session_id": "{session}", "tool_name": "{tool}", "tool_input": {{"command": "{command}"}}, "tool_response": "{output}"}}"#
    )
}

fn is_recorded(rig: &Rig, session: &str, number: u32) -> bool {
    rig.session(session).tracked().contains(&url(number))
}

#[test]
fn a_url_anywhere_in_ten_megabytes_of_output_is_ordinary() {
    let rig = rig();
    let half = format!(r"test {} ... ok\n", "cart::".repeat(30)).repeat(28_000);
    let command = format!("make; {CREATE}; make");
    for (number, template) in (1..).zip([["URL", "", ""], ["", "URL", ""], ["", "", "URL"]]) {
        let output = template.map(|part| part.replace("URL", &format!(r"{}\n", url(number)))).join(&half);
        assert!(output.len() > 10 * MIB);
        hook(&rig, "auto", call(SESSION, "Bash", &command, &output));
    }
    let one_line = format!(r"{}\n{}\n", "x".repeat(10 * MIB), url(4));
    hook(&rig, "auto", call(SESSION, "Bash", &command, &one_line));
    assert_eq!(rig.tracked(), [1, 2, 3, 4].map(url));
    assert_eq!(hook_failures(&rig), "");
}

#[test]
fn a_megabyte_of_heredoc_is_ordinary() {
    let rig = rig();
    let body = r"- `cart.rs` costs $5 (or $PRICE), and it's fine\n".repeat(22_000);
    for (number, delimiter) in [(1, "'EOF'"), (2, "EOF")] {
        let command = format!(r#"gh pr create --body \"$(cat <<{delimiter}\n{body}EOF\n)\""#);
        hook(&rig, "auto", call(SESSION, "Bash", &command, &url(number)));
    }
    assert_eq!(rig.tracked(), [url(1), url(2)]);
    assert_eq!(hook_failures(&rig), "");
}

#[test]
fn the_size_of_a_payload() {
    let rig = failing();
    let payload = |size| padded(r#"{"session_id": "s1", "tool_name": "Read", "tool_response": ""#, "x", "\"}", size);
    assert_eq!(hook(&rig, "auto", payload(32 * MIB + 1)), "");
    hook_failures(&rig).has("s1: the payload is over the limit of 32 MiB");
    hook(&rig, "auto", payload(32 * MIB)).has(FAILING);
}

#[test]
#[cfg(target_os = "linux")]
fn a_payload_of_any_size_fits_in_256_megabytes() {
    let rig = rig();
    for (number, size, filler) in [(1, 120 * MIB, "x"), (2, 32 * MIB, "x"), (3, 32 * MIB, r"a line of output\n")] {
        let whole = call(SESSION, "Bash", CREATE, &format!(r"@\n{}", url(number)));
        let (head, tail) = whole.split_once('@').unwrap();
        let hook = ["-c", r#"ulimit -v 262144 && exec "$0" hook"#, rig.executable().to_str().unwrap()];
        assert_eq!(Call::new(rig.command("sh", &hook)).stdin(padded(head, filler, tail, size)).ok(), "");
    }
    assert_eq!(rig.tracked(), [url(2), url(3)]);
    assert_eq!(hook_failures(&rig), "s1: the payload is over the limit of 32 MiB\n");
}

#[test]
fn a_payload_without_end() {
    let rig = rig();
    let script = r#"ulimit -t 30 && exec "$0" hook </dev/zero"#;
    assert_eq!(Call::new(rig.command("sh", &["-c", script, rig.executable().to_str().unwrap()])).ok(), "");
    hook_failures(&rig).has("the payload is over the limit");
}

#[test]
fn the_keys_and_nesting_of_a_payload() {
    let rig = rig();
    let with_keys = |count: usize, number| {
        let more: String = (4..count).map(|key| format!(r#", "{key}": 0"#)).collect();
        call(SESSION, "Bash", CREATE, &url(number)).replace(r#", "tool_name""#, &format!(r#"{more}, "tool_name""#))
    };
    hook(&rig, "auto", with_keys(1000, 1));
    hook(&rig, "auto", with_keys(1001, 2));
    let (open, close) = ("[".repeat(MIB), "]".repeat(MIB));
    let deep = call(SESSION, "Bash", CREATE, "@").replace("\"@\"", &format!("{open}\"{}\"{close}", url(3)));
    hook(&rig, "auto", deep);
    assert_eq!(rig.tracked(), [url(1), url(3)]);
    assert_eq!(hook_failures(&rig), "s1: the payload has over 1000 keys\n");
}

#[test]
fn the_length_of_a_session_id_and_of_a_folder() {
    let rig = rig();
    let (longest, too_long) = ("s".repeat(16 * KIB), "s".repeat(16 * KIB + 1));
    hook(&rig, "auto", call(&longest, "Bash", CREATE, &url(1)));
    hook(&rig, "auto", call(&too_long, "Bash", CREATE, &url(2)));
    hook_failures(&rig).has("the session id is over the limit of 16 KiB");
    let refusal = capped(&rig, &["record", "--url", &url(2), "--session", &too_long]).output().exits(1);
    refusal.stderr.has("the session id is over the limit of 16 KiB");

    rig.agent().within("/folder".repeat(MIB / 7)).shell(CREATE, &url(3));
    assert_eq!(rig.tracked(), [url(1), url(3)]);
    assert!(!is_stored(&rig, "/folder/folder"));
}

#[test]
fn the_size_of_a_command() {
    let rig = rig();
    let command = |size| padded("gh pr create --body '", "x", "'", size);
    hook(&rig, "auto", call(SESSION, "Bash", &command(16 * MIB), &url(1)));
    hook(&rig, "auto", call(SESSION, "Bash", &command(16 * MIB + 1), &url(2)));
    hook(&rig, "auto", call("s2", "mcp__github__create_pull_request", &"x".repeat(16 * MIB), &url(3)));
    assert_eq!(rig.tracked(), [url(1)]);
    let why = "the command is over the limit of 16 MiB; if it opened a pull request, run `pr-tracker adopt`";
    assert_eq!(hook_failures(&rig), format!("s2: {why}\ns1: {why}\n"));
}

#[test]
fn the_nesting_and_length_of_a_script() {
    let rig = rig();
    let nested = |depth| format!("{}{CREATE}{}", "( ".repeat(depth), " )".repeat(depth));
    let last_of = |count| format!("{}{CREATE}", "rm a; ".repeat(count));
    for (number, within, past) in [(1, nested(31), nested(32)), (2, last_of(1997), last_of(1999))] {
        hook(&rig, "auto", call("within", "Bash", &within, &url(number)));
        hook(&rig, "auto", call("past", "Bash", &past, &url(number)));
        assert!(is_recorded(&rig, "within", number) && !is_recorded(&rig, "past", number), "case {number}");
    }
    hook_failures(&rig).has_once(TOO_COMPLEX).has("past: ");
}

/// Each of these is small, and multiplies one of its parts by another.
#[test]
fn a_script_cannot_multiply_its_size() {
    let rig = rig();
    let text = "x".repeat(2 * MIB);
    let scripts = [
        ("stdin", format!(r"{{ {} }} <<'E'\n{text}\nE", "cat; ".repeat(1500))),
        ("words", format!("x='{}'; : {}", "a ".repeat(4000), "$x".repeat(6000))),
        ("arguments", format!("set -- '{text}' '{text}'; {}", "shift 0; ".repeat(1000))),
        ("xargs", format!(r"echo {}| xargs -I@ rm '{}'", "$(a)".repeat(64), "@".repeat(4 * MIB))),
        ("skipping", format!(r": {}{}{}", "a ".repeat(30_000), "(".repeat(300), r"\n".repeat(MIB))),
    ];
    for (session, script) in &scripts {
        hook(&rig, "auto", call(session, "Bash", &format!(r"{CREATE}\n{script}"), &url(1)));
        assert!(is_recorded(&rig, session, 1), "{session}");
        hook_failures(&rig).has(&format!("{session}: the command is {TOO_COMPLEX}"));
    }

    let heredoc = format!(r"cat <<E\n{}\nE\n", "$(a;b)".repeat(3000));
    let lines = "a line of output\\n".repeat(1900) + &url(1);
    for (session, tool, script) in [
        ("heredocs", "Bash", heredoc.repeat(300)),
        ("pattern", "Bash", format!(r#"echo \"{text}$(a)\""#)),
        ("types", "powershell", "[;".repeat(5000) + &text),
    ] {
        hook(&rig, "auto", call(session, tool, &format!(r"{CREATE}\n{script}"), &lines));
        assert!(is_recorded(&rig, session, 1), "{session}");
    }
    let one_body_many_times =
        format!(r"gh api repos/a/b/issues/1/comments {}<<'E'\n{text}\nE", "-F body=@- ".repeat(1500));
    hook(&rig, "guard", call(SESSION, "Bash", &one_body_many_times, "")).has("deny");
}

#[test]
fn the_prs_of_one_call() {
    let rig = rig();
    let output: String = (1..=1001).map(|number| format!(r"{}\n", url(number))).collect();
    hook(&rig, "auto", call(SESSION, "Bash", &format!("while read b; do {CREATE}; done"), &output));
    assert_eq!(rig.tracked().len(), 1000);
    hook_failures(&rig).has(TOO_COMPLEX);
}

#[test]
fn a_file_of_output_is_read_from_its_end() {
    let rig = rig();
    let file = rig.home().join("output");
    let output = std::fs::File::create(&file).unwrap();
    std::os::unix::fs::FileExt::write_all_at(&output, format!("\n{}\n", url(1)).as_bytes(), 4 << 30).unwrap();
    for path in [file.to_str().unwrap(), "/dev/zero"] {
        let response = json!({"stdout": url(2), "persistedOutputPath": path});
        hook(&rig, "auto", call(SESSION, "Bash", CREATE, "@").replace("\"@\"", &response.to_string()));
    }
    assert_eq!(rig.tracked(), [url(1), url(2)]);
}
