//! `sessions.auto_resume`, with a stand-in for the agent's program.

use std::path::PathBuf;

use crate::support::*;

/// A session that opened #1 from its checkout, and was closed a while ago.
fn closed(pr: Value) -> (Rig, PathBuf) {
    let mut rig = rig();
    rig.program("claude", r#"echo "$PWD|$CLAUDE_CODE_SESSION_ID|$*" >> "$HOME/calls""#);
    let notify = rig.program("notify", r#"echo "$1" >> "$HOME/notified""#);
    rig.settings(format!("sessions.auto_resume = true\nnotify.command = [{notify:?}]\n"));
    let folder = rig.checkout("web", REPO, "topic");
    rig.agent().within(&folder).watch(1, merge(json!({"head": "topic"}), pr));
    rig.agent().end();
    age(&rig);
    rig.set_env("CLAUDE_CODE_SESSION_ID", "whichever-started-the-watcher");
    (rig, folder)
}

/// Moves the session's end and its resume two minutes back.
pub(crate) fn age(rig: &Rig) {
    let sql = "UPDATE sessions SET ended_at = ended_at - 120000, resumed_at = resumed_at - 120000;
               UPDATE events SET created_at = created_at - 120000";
    rusqlite::Connection::open(rig.state().join("prs.db")).unwrap().execute_batch(sql).unwrap();
}

fn resumes(rig: &Rig) -> usize {
    rig.read("notified").matches("was resumed").count()
}

#[test]
fn each_piece_of_work_resumes_once_within_the_limit() {
    let (rig, folder) = closed(json!({}));
    rig.change(1, checks([red("odd-job-name")]));
    eventually("the agent starts", || rig.read("calls").ends_with('\n'));
    let start = format!("{}||--bg --permission-mode default --resume s1 [pr-tracker]", folder.display());
    rig.read("calls").has(&start).lacks("odd-job-name");
    assert_eq!(rig.read("notified").has("`claude attach s1`").lines().count(), 1);

    age(&rig);
    rig.refresh();
    assert_eq!((resumes(&rig), &rig.rows()[0]["next_move"]["reason"]), (1, &json!("unattended")));
    for text in ["Please add a test", "Please add two"] {
        rig.change(1, comment("ann", text));
        age(&rig);
        assert_eq!(resumes(&rig), 2);
    }
}

#[test]
fn a_folder_that_is_dirty_elsewhere_or_in_use_holds_the_resume_back() {
    let (rig, folder) = closed(json!({}));
    let stray = rig.write("web/notes.txt", "mine");
    rig.change(1, checks([red("test")]));
    std::fs::remove_file(stray).unwrap();
    rig.git(&folder, &["switch", "-qc", "other"]);
    rig.refresh();
    rig.git(&folder, &["switch", "-q", "topic"]);
    rig.session("s2").within(&folder).watch(2, json!({}));
    assert_eq!(resumes(&rig), 0);
    rig.session("s2").end();
    rig.refresh();
    assert_eq!(resumes(&rig), 1);
}

#[test]
fn never_for_a_bots_text_good_news_or_another_authors_pr() {
    let (rig, _) = closed(json!({}));
    rig.change(1, checks([green("test")]));
    rig.change(1, json!({"comments": [{"author": "claude[bot]", "body": "### Must fix\nA refund skips the check."}]}));
    rig.queued().has("A refund skips");
    assert_eq!(resumes(&rig), 0);

    let (rig, _) = closed(json!({"author": "ann"}));
    rig.change(1, checks([red("test")]));
    assert_eq!(resumes(&rig), 0);
}

#[test]
fn a_session_without_a_pr_that_moved_into_the_folder_holds_the_resume_back() {
    let (rig, folder) = closed(json!({}));
    rig.session("s2").start();
    rig.session("s2").within(&folder).prompt("look around");
    rig.change(1, checks([red("test")]));
    assert_eq!(resumes(&rig), 0);
    rig.session("s2").end();
    rig.refresh();
    assert_eq!(resumes(&rig), 1);
}
