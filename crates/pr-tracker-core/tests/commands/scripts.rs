//! Scripts of the user's own, which count by what they print, and pushes by jj.

use pr_tracker_core::command::action::Action::{Pushed, ScriptPrinted, ScriptPushed};
use pr_tracker_core::command::output_may_matter;
use pr_tracker_core::diff::Push;

use super::*;

const REPORT: &str = "To github.com:acme/web.git\n * [new branch]      topic -> topic\n";

fn both() -> String {
    format!("{REPORT}Opened {URL}\n")
}

#[test]
fn a_script_counts_by_its_report_and_its_link() {
    for (script, dir) in [
        ("make pr", ""),
        ("make -C web pr", "web"),
        ("cd web && npm run ship", "web"),
        ("node scripts/open-pr.mjs --title 'Show the log'", ""),
        ("./ship.sh fix-log-level 2>&1 | tail -5", ""),
        ("timeout 60 bash tools/pr.sh", ""),
        ("just pr > out.log 2>&1; cat out.log", ""),
        ("git add -A && git commit -qm x && git log --oneline -1 && ls && git publish", ""),
        ("cat body.md | av pr", ""),
        ("python -c 'import subprocess; subprocess.call([\"./pr\"])'", ""),
        ("node -r dotenv/config pr.js", ""),
        ("python3 pr.py -c 'print(1)'", ""),
        ("out=$(python3 pr.py 2>&1); echo \"$out\"", ""),
    ] {
        let printed = ScriptPrinted { place: place(dir, "", ""), prs: vec![pr()] };
        assert_eq!(ran(script, &both()), [ScriptPushed(place(dir, "topic", "acme/web")), printed], "{script}");
    }
}

#[test]
fn what_only_prints_searches_or_lists_never_counts() {
    for script in [
        "cat notes.txt",
        "tail -20 ci.log",
        "timeout 5 tail -f ci.log",
        "sudo journalctl -u deploy",
        "rg -i 'pull' logs",
        "git log -3",
        "git reflog",
        "gh pr list",
        "gh run view 9 --log",
        "docker compose logs web",
        "tmux capture-pane -p",
        "./scripts/list-prs.sh",
        "npm run pr:status",
        "jj log",
        "pr-tracker board",
        "gunzip -c ci.log.gz",
        "curl -s https://example.com/log",
        "wget -qO- https://example.com/log",
        "find . -name '*.log' -exec cat {} +",
        "python -c 'print(open(\"ci.txt\").read())'",
        "uv run python3.13 -u -c 'import json; print(json.load(open(\"a\"))[\"out\"])'",
        "node -e 'console.log(fs.readFileSync(\"ci.txt\", \"utf8\"))'",
        "make -n pr",
        "./ship.sh --dry-run",
        "make test; cat last-run.log",
        "make pr >/dev/null 2>&1",
        "ssh build 'make pr'",
    ] {
        assert_eq!(ran(script, &both()), [], "{script}");
    }
}

#[test]
fn a_link_that_something_else_explains_is_not_the_scripts() {
    for script in ["make test && gh pr view --json url -q .url", &format!("./review.sh {URL}"), "make; git log -1"] {
        assert_eq!(ran(script, URL), [], "{script}");
    }
    assert_eq!(ran("make test && gh pr create -f", URL), [Action::Created(pr())]);
    assert_eq!(ran("make test && git push", REPORT), [Pushed(place("", "topic", "acme/web"))]);
    assert_eq!(ran("make pr", &format!("{URL}#issuecomment-1\n{URL}/files")), []);
    let after_a_miss = ran("gh pr view || make pr", &format!("no pull requests found for branch \"topic\"\n{URL}"));
    assert_eq!(after_a_miss, [ScriptPrinted { place: Place::default(), prs: vec![pr()] }]);
}

#[test]
fn a_push_that_moved_nothing_on_a_server_does_not_count() {
    for report in [
        "To github.com:acme/web.git\n ! [rejected]        topic -> topic (fetch first)\n",
        "To github.com:acme/web.git\n * [new tag]         v1 -> v1\n",
        "To /tmp/fixture.git\n * [new branch]      topic -> topic\n",
        "From github.com:acme/web\n * [new branch]      topic -> origin/topic\n",
    ] {
        assert_eq!(ran("make release", report), [], "{report}");
    }
}

#[test]
fn everyday_output_is_not_decoded() {
    for output in ["test a ... ok", "To fix this, run: cargo fix", "see https://example.com/docs", "fn f() -> u8"] {
        assert!(!output_may_matter(output), "{output}");
    }
    assert!(output_may_matter(&serde_json::json!(REPORT).to_string()));
}

#[test]
fn jj_pushes_the_bookmarks_in_its_report() {
    let heading = "Changes to push to origin:\n";
    for (change, moves) in [
        ("Add bookmark topic to 831deb89628c", false),
        ("Move forward bookmark topic from 9410db49f9ba to ad6b9b149f88", true),
        ("Move sideways bookmark topic from 9410db49f9ba to ad6b9b149f88", true),
        ("bookmark: topic [move forward from 9410db49f9ba to ad6b9b149f88]", true),
    ] {
        let report = format!("{heading}  {change}\n  Delete bookmark old from e1a239a57eb1\n");
        assert_eq!(ran("jj -R web git push", &report), [Pushed(place("web", "topic", ""))], "{change}");
        assert_eq!(Push::all_in(&report).iter().any(|push| push.commit() == "ad6b9b149f88"), moves, "{change}");
        assert_eq!(ran("jj git push --dry-run", &report), []);
        assert_eq!(ran("jj git push", &format!("{report}Error: Failed to push some bookmarks\n")), []);
    }
    assert_eq!(ran("jj git push -b topic", "Nothing changed.\n"), []);
    assert_eq!(ran("jj git push --quiet -b topic", ""), [Pushed(place("", "topic", ""))]);
}

#[test]
fn curl_without_its_reply_leaves_a_note_and_a_revert_does_not() {
    let post = |url| format!("curl -so /dev/null {url} -d '{{\"head\": \"fix\"}}'");
    let unseen = |repo| [Action::CreatedUnseen(place("", "fix", repo))];
    assert_eq!(ran(&post("https://api.github.com/repos/acme/web/pulls"), ""), unseen("acme/web"));
    assert_eq!(ran(&post("https://git.corp/api/v3/repos/acme/web/pulls"), ""), unseen("git.corp/acme/web"));
    assert_eq!(ran(&post("http://localhost:3000/repos/acme/web/pulls"), ""), []);
    let refused = r#"{"message": "Bad credentials", "documentation_url": "https://docs.github.com/rest"}"#;
    assert_eq!(ran("curl -s https://api.github.com/repos/acme/web/pulls -d @pr.json", refused), []);
    assert_eq!(ran("gh pr revert 3 >/dev/null", ""), []);
}
