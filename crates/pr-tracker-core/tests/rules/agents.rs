//! Which agent runs a hook, whether a waiter may, and which session a new one replaces.

use std::time::Duration;

use pr_tracker_core::agent::hook::{Mode, Moment, Payload, Prompt, Reply};
use pr_tracker_core::agent::identity::{Variables, agent_of};
use pr_tracker_core::agent::session::{Candidate, Copies, Origin, Process, predecessor};
use pr_tracker_core::agent::table::{Waking, dialect};
use pr_tracker_core::agent::transcript::Transcript;
use pr_tracker_core::agent::waking::{Turn, WaiterWiring};
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::command::action::Action;
use serde_json::{Value, json};

const CLAUDE: &str = "CLAUDE_PID=7 CLAUDE_CODE_SESSION_ID=s1";
/// What another agent inherits when Claude Code starts it.
const INHERITED: &str = "CLAUDE_PID=7 CLAUDE_CODE_SESSION_ID=outer";
const QWEN: &str = "QWEN_CODE_SESSION_ID=s1 QWEN_CODE_MESSAGING_SOCKET=/s QWEN_CODE_MESSAGING_TOKEN=t";

fn variables(text: &str) -> Variables {
    Variables::read(|name| {
        text.split(' ').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    })
}

fn with_payload<T>(mut fields: Value, read: impl FnOnce(&Payload<'_>) -> T) -> T {
    fields["session_id"] = "s1".into();
    read(&Payload::parse(&fields.to_string()).unwrap())
}

fn at(seconds: i64) -> Timestamp {
    Timestamp::from_seconds(seconds)
}

#[test]
fn a_hook_answers_only_the_agent_that_it_was_wired_for() {
    let (claude, stamped) = (Some("claude"), || json!({"timestamp": "2027-01-01T00:00:00Z"}));
    for (wired, fields, set, answers) in [
        (None, json!({}), "", claude),
        (None, json!({"turn_id": "t"}), "COPILOT_CLI=1", Some("codex")),
        (None, stamped(), "COPILOT_CLI=1", Some("copilot")),
        (None, stamped(), QWEN, Some("qwen")),
        (None, json!({"hook_event_name": "stop"}), "", Some("cursor")),
        (claude, json!({}), "", claude),
        (claude, stamped(), &format!("{CLAUDE} COPILOT_CLI=1"), claude),
        (claude, json!({}), &format!("{INHERITED} COPILOT_CLI=1"), None),
        (claude, json!({"cursor_version": "3"}), "", None),
        (claude, stamped(), "", None),
        (claude, json!({}), "FACTORY_PROJECT_DIR=/app", None),
        (Some("copilot"), stamped(), "COPILOT_CLI=1 VSCODE_PID=3", Some("copilot")),
        (Some("copilot"), stamped(), "VSCODE_PID=3", None),
        (Some("pi"), json!({}), "COPILOT_CLI=1", Some("pi")),
        (Some("other"), stamped(), "", Some("other")),
    ] {
        let agent = with_payload(fields.clone(), |payload| agent_of(payload, wired, &variables(set)));
        assert_eq!(agent, answers, "{wired:?} {fields} {set}");
    }
}

#[test]
fn a_waiter_never_blocks_its_agent() {
    let by_hand = WaiterWiring::default();
    let named = |name| WaiterWiring { named: Some(name), ..by_hand };
    let strict = WaiterWiring { is_strict: true, ..named("claude") };
    let (headless, background) = ("CLAUDE_CODE_SESSION_ATTENDED=0", "CLAUDE_CODE_SESSION_ATTENDED=0 CLAUDE_JOB_DIR=/j");
    for (wiring, fields, set, waits_for) in [
        (by_hand, json!({}), "", Some("claude")),
        (by_hand, json!({}), INHERITED, Some("claude")),
        (by_hand, json!({}), "COPILOT_CLI=1", None),
        (by_hand, json!({"conversation_id": "s1"}), "", None),
        (strict, json!({}), CLAUDE, Some("claude")),
        (strict, json!({}), "CLAUDE_PID=7", Some("claude")),
        (strict, json!({}), "", None),
        (strict, json!({}), INHERITED, None),
        (named("pi"), json!({}), headless, Some("pi")),
        (named("pi"), json!({"turn_id": "t"}), "", None),
        (named("other"), json!({}), "", None),
        (named("copilot"), json!({}), "", None),
        (named("copilot"), json!({"host_pid": 7}), "VSCODE_PID=3", Some("copilot")),
        (named("qwen"), json!({}), "", None),
        (named("qwen"), json!({}), QWEN, Some("qwen")),
        (WaiterWiring { queues: true, ..by_hand }, json!({}), "", Some("codex")),
        (WaiterWiring { is_embedded: true, ..named("other") }, json!({}), "", Some("other")),
        (WaiterWiring { is_embedded: true, ..by_hand }, json!({"hook_event_name": "AfterAgent"}), "", None),
        (by_hand, json!({}), headless, None),
        (WaiterWiring { ignores_headless: true, ..by_hand }, json!({}), headless, Some("claude")),
        (by_hand, json!({}), background, Some("claude")),
        (by_hand, json!({}), &format!("{background} CLAUDE_CODE_ENTRYPOINT=sdk-cli"), None),
    ] {
        let plan = with_payload(fields.clone(), |payload| wiring.plan(payload, &variables(set)));
        assert_eq!(plan.map(|(agent, _)| agent), waits_for, "{wiring:?} {fields} {set}");
    }
}

#[test]
fn each_dialects_tool_call_is_read() {
    let url = "https://github.com/acme/web/pull/7";
    let creates = |mut fields: Value| {
        (fields["tool_name"], fields["tool_input"]) = ("Shell".into(), json!({"command": "gh pr create"}));
        with_payload(fields, |payload| {
            let call = payload.tool_call(Mode::Auto).unwrap();
            (call.output().trim().to_owned(), matches!(call.findings(None).actions[..], [Action::Created(_)]))
        })
    };
    let copilot = |text: &str| json!({"tool_result": {"text_result_for_llm": text}});
    for fields in [
        copilot(&format!("{url}\n<shellId: 0 completed with exit code 0>")),
        copilot(url),
        json!({"tool_output": json!({"exitCode": 0, "stdout": url}).to_string()}),
        json!({"tool_output": {"exitCode": 0, "output": url}}),
        json!({"tool_output": url}),
    ] {
        assert_eq!(creates(fields), (url.to_owned(), true));
    }
    assert_eq!(creates(copilot("no\n<shellId: 0 completed with exit code 1>")), ("no".to_owned(), false));
    assert_eq!(creates(json!({"hook_event_name": "postToolUseFailure", "error_message": "no"})), ("no".into(), false));
}

#[test]
fn each_dialects_turn_is_read_and_answered() {
    let cursor = r#"{"conversation_id": "c", "hook_event_name": "stop", "status": "aborted", "loop_count": 1,
                     "cwd": "", "workspace_roots": ["/app"]}"#;
    let payload = Payload::parse(cursor).unwrap();
    assert_eq!((payload.moment(Mode::Auto), payload.cwd()), (Some(Moment::Halt), Some("/app".into())));
    assert!(payload.session_id == "c" && payload.already_continued());

    let qwen = |more: Value| {
        let mut fields = json!({"hook_event_name": "UserPromptSubmit"});
        fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        with_payload(fields, |payload| (payload.is_empty_prompt("qwen"), payload.prompt("qwen")))
    };
    assert_eq!(qwen(json!({"prompt": "hi", "submitted_prompt": "hi"})), (false, Prompt::Typed));
    assert_eq!(qwen(json!({"prompt": "A hook's reason"})), (false, Prompt::Notice));
    assert!(qwen(json!({"prompt": ""})).0);

    let context = Reply::Context { event: "PostToolUse".into(), text: "x".into() };
    assert_eq!(context.to_json(dialect("copilot")), json!({"additionalContext": "x"}));
    assert_eq!(context.to_json(dialect("cursor")), json!({"additional_context": "x"}));
    assert_eq!(Reply::Block("x".into()).to_json(dialect("cursor")), json!({"followup_message": "x"}));
}

#[test]
fn a_transcript_shows_a_turn_that_was_cut_short() {
    let ended = |form: Transcript, lines: &[Value]| {
        let stamp = |line: &Value| line.to_string().replacen('{', r#"{"timestamp":"2027-01-01T00:00:00.5Z","#, 1);
        let tail = format!("of a line}}\n{}\n{{\"half", lines.iter().map(stamp).collect::<Vec<_>>().join("\n"));
        form.turn_end(&tail).map(|end| end.was_interrupted)
    };
    let user = |text: &str| json!({"type": "user", "message": {"content": [{"type": "text", "text": text}]}});
    let escape = || user("[Request interrupted by user for tool use]");
    assert_eq!(ended(Transcript::Messages, &[escape(), json!({"type": "pr-link"})]), Some(true));
    assert_eq!(ended(Transcript::Messages, &[escape(), user("carry on")]), None);
    assert_eq!(ended(Transcript::Messages, &[json!({"type": "assistant", "isApiErrorMessage": true})]), Some(false));
    let event = |kind: &str| json!({"type": "event_msg", "payload": {"type": kind}});
    assert_eq!(ended(Transcript::Events, &[event("turn_aborted"), event("token_count")]), Some(true));
    assert_eq!(ended(Transcript::Events, &[event("turn_aborted"), event("task_started")]), None);
    assert_eq!(ended(Transcript::Events, &[event("task_complete")]), Some(false));
}

#[test]
fn a_running_turn_gets_a_minute_to_take_its_news_without_a_wake() {
    let turn = Turn { began_at: at(10), began_in_turn: true, is_watched: true, ..Turn::default() };
    let hold = |turn: Turn, now| turn.hold(Waking::Exit, at(100), at(now));
    assert_eq!((hold(turn, 110), hold(turn, 160)), (Duration::from_secs(50), Duration::ZERO));
    assert_eq!(hold(Turn { ended_at: at(50), ..turn }, 110), Duration::ZERO);
    assert_eq!(hold(Turn { is_watched: false, ..turn }, 110), Duration::ZERO);
}

#[test]
fn a_fork_takes_over_only_from_the_session_that_it_ended() {
    let [ours, theirs] = [1, 2].map(|pid| Process { pid, started: String::new() });
    let new =
        Candidate { agent: "claude", process: Some(&ours), folders: [Some("/app"), None], ..Candidate::default() };
    let beside = Candidate { process: Some(&theirs), ended_at: Some(at(99)), ..new };
    let takes = |origin, old| predecessor(origin, &new, &[old], at(100)).is_some();
    assert!(takes(Origin::Fork, new) && takes(Origin::Fork, beside));
    assert!(takes(Origin::Fork, Candidate { folders: [Some("/app/src"), Some("/app")], ..beside }));
    for old in [
        Candidate { ended_at: None, ..beside },
        Candidate { ended_at: Some(at(9)), ..beside },
        Candidate { ended_at: Some(at(9)), ..new },
        Candidate { folders: [Some("/other"), None], ..beside },
        Candidate { agent: "codex", ..beside },
    ] {
        assert!(!takes(Origin::Fork, old), "{old:?}");
    }
    let left = Candidate { ended_at: Some(at(98)), ..new };
    assert_eq!(predecessor(Origin::Fork, &new, &[left, beside], at(100)), Some(0));
    assert!(takes(Origin::Switch, left) && !takes(Origin::Switch, new) && !takes(Origin::Switch, beside));
    assert!(!takes(Origin::Startup, left) && !takes(Origin::Resume, left));
}

#[test]
fn a_session_ends_with_its_last_copy() {
    let [first, second] = [1, 2].map(|pid| Process { pid, started: String::new() });
    let both = Copies::default().with(&first).with(&second).with(&first);
    assert_eq!(both.clone().without(Some(&second)).0, std::slice::from_ref(&first));
    assert_eq!(both.clone().without(Some(&first)).0, [second]);
    assert_eq!(both.without(None).0, []);
}
