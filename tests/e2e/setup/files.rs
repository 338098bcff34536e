//! Other programs' settings files, through setup and back.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use pr_tracker_rig::json;

use super::{CLAUDE, CODEX, GEMINI, SETTINGS, commands, installed, parsed, setup, tree};

const BACKUP: &str = ".claude/settings.json.pr-tracker.bak";
const HOOK: &str = "/home/me/bin/pr-tracker hook --agent claude";
const WAITER: &str = "/home/me/bin/pr-tracker hook wait --strict --agent claude --for 604500";

#[test]
fn repeats_and_undoes_to_the_byte() {
    let rig = installed();
    for original in [
        "",
        "\n",
        "{}",
        "// only a comment\n",
        r#"{"z":1,"a":1.50,"hooks":{"AfterTool":[],"enabled":true},"big":123456789012345678901234567890}"#,
        "\u{feff}{\r\n\t\"theme\": \"\\u00e9\" // mine\r\n}\r\n",
        "/* top */\n{\n    \"hooks\": {\n        // later\n    }\n\n}",
    ] {
        rig.write(GEMINI, original);
        let before = tree(&rig);
        setup(&rig, &[]);
        assert!(rig.read(GEMINI).contains("AfterAgent"), "{original:?}");
        setup(&rig, &["--guard"]);

        let inode = || fs::metadata(rig.home().join(GEMINI)).unwrap().ino();
        let wired = (tree(&rig), inode());
        assert!(setup(&rig, &[]).contains("Nothing to change"));
        assert_eq!((tree(&rig), inode()), wired);

        setup(&rig, &["--remove"]);
        assert_eq!(rig.read(GEMINI), original);
        assert_eq!(tree(&rig), before, "{original:?}");
    }
}

#[test]
fn files_and_folders_that_it_created_go_away() {
    let rig = installed();
    let before = tree(&rig);
    setup(&rig, &["--agent", "claude", "--agent", "codex", "--agent", "gemini"]);
    // A host that rewrites the file in its own layout has added nothing to it.
    rig.write(CLAUDE, parsed(&rig, CLAUDE).to_string());
    setup(&rig, &["--remove"]);
    assert_eq!(tree(&rig), before);
    assert_eq!(fs::read_dir(rig.state()).unwrap().count(), 0);
}

#[test]
fn keeps_order_comments_indentation_and_line_endings() {
    let rig = installed();
    let opening = "\u{feff}{\r\n\t// why\r\n\t\"zebra\": 1, /* and */\r\n\t\"apple\": [1,2]";
    rig.write(GEMINI, format!("{opening}\r\n}}\r\n"));
    setup(&rig, &[]);
    let wired = rig.read(GEMINI);
    assert!(wired.starts_with(&format!("{opening},\r\n\t\"hooks\": {{\r\n\t\t\"SessionStart\": [\r\n")), "{wired}");
    assert_eq!(wired.matches('\n').count(), wired.matches("\r\n").count());
    assert!(wired.lines().all(|line| !line.starts_with(' ')), "{wired}");
}

#[test]
fn removal_keeps_what_the_user_changed_in_between() {
    let rig = installed();
    let original = "{\n  // mine\n  \"theme\": \"dark\",\n  \"hooks\": {\n    \"AfterTool\": []\n  }\n}\n";
    rig.write(GEMINI, original);
    setup(&rig, &[]);
    rig.write(GEMINI, rig.read(GEMINI).replace("dark", "light"));
    rig.settings(rig.read(SETTINGS) + "wake = false\n");
    setup(&rig, &["--guard"]);
    rig.write(GEMINI, rig.read(GEMINI).replace("mine", "ours"));
    setup(&rig, &["--remove"]);
    assert_eq!(rig.read(GEMINI), original.replace("dark", "light").replace("mine", "ours"));
    assert_eq!(rig.read(SETTINGS).trim(), "[notify]\nwake = false");
}

#[test]
fn removal_works_without_the_state_folder() {
    let rig = installed();
    let original = json!({"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say"}]}]}});
    rig.write(CLAUDE, original.to_string());
    setup(&rig, &[]);
    fs::remove_dir_all(rig.state()).unwrap();
    setup(&rig, &["--remove"]);
    assert_eq!(parsed(&rig, CLAUDE), original);
}

#[test]
fn replaces_older_hooks_and_leaves_look_alikes() {
    let rig = installed();
    let group = |commands: &[&str]| json!({"hooks": commands.iter().map(|line| json!({"type": "command", "command": line})).collect::<Vec<_>>()});
    let original = json!({"hooks": {
        "PostToolUse": [group(&["pr-tracker hook"]), group(&["my-pr-tracker hook"])],
        "UserPromptSubmit": [group(&["'/old place/pr-tracker' hook --agent claude"]), group(&["pr-tracker hook prompt"])],
        "SubagentStop": [group(&["pr-tracker hook stop"])],
        "Stop": [group(&["pr-tracker hook stop", "pr-tracker hook && say done", "pr-tracker hook wait --for 3540"])],
    }});
    rig.write(CLAUDE, original.to_string());
    let output = setup(&rig, &[]);
    assert!(output.contains("- Stop                pr-tracker hook wait --for 3540"), "{output}");
    assert!(output.contains("a command of your own at Stop"), "{output}");
    assert_eq!(commands(&rig, CLAUDE, "PostToolUse"), [HOOK, WAITER, "my-pr-tracker hook"]);
    assert_eq!(commands(&rig, CLAUDE, "UserPromptSubmit"), [HOOK, WAITER]);
    assert_eq!(commands(&rig, CLAUDE, "Stop"), ["pr-tracker hook && say done", HOOK, WAITER]);
    assert!(!rig.read(CLAUDE).contains("SubagentStop"));

    setup(&rig, &["--remove"]);
    let own =
        json!({"PostToolUse": [group(&["my-pr-tracker hook"])], "Stop": [group(&["pr-tracker hook && say done"])]});
    assert_eq!(parsed(&rig, CLAUDE)["hooks"], own);
    assert_eq!(parsed(&rig, BACKUP), original);
}

#[test]
fn keeps_links_and_modes_and_never_prints_other_settings() {
    let rig = installed();
    let original = r#"{"env": {"API_KEY": "hunter2"}}"#;
    let target = rig.write("dotfiles/claude.json", original);
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    let link = rig.write(".claude/keep", "").with_file_name("settings.json");
    symlink("../dotfiles/claude.json", &link).unwrap();
    let mode = |path: &str| fs::metadata(rig.home().join(path)).unwrap().mode() & 0o777;

    assert!(!setup(&rig, &[]).contains("hunter2"));
    assert!(link.is_symlink() && rig.read(&target).contains("asyncRewake"));
    assert_eq!(rig.read(BACKUP), original);
    assert_eq!([CLAUDE, BACKUP, ".local/state/pr-tracker/setup.json"].map(mode), [0o640, 0o640, 0o600]);
    assert_eq!(fs::read_dir(rig.home().join("dotfiles")).unwrap().count(), 1);

    setup(&rig, &["--remove"]);
    assert_eq!((link.is_symlink(), rig.read(&target).as_str(), mode(CLAUDE)), (true, original, 0o640));
}

#[test]
fn a_file_that_it_cannot_read_is_left_alone_and_holds_up_no_other() {
    for (file, content, reason) in [
        (CLAUDE, &b"{\"model\": "[..], "not valid JSON"),
        (CLAUDE, b"{\"a\": 1,}", "not valid JSON"),
        (CLAUDE, b"[]", "not a JSON object"),
        (CLAUDE, b"{\"hooks\": []}", "\"hooks\" is not an object"),
        (CLAUDE, b"{\"hooks\": {\"Stop\": {}}}", "\"hooks.Stop\" is not a list"),
        (CLAUDE, b"{\"hooks\": {}, \"hooks\": {}}", "twice"),
        (CLAUDE, b"{\"a\": \"\xff\"}", "UTF-8"),
        (CLAUDE, &[b'['; 100_000], "not valid JSON"),
        (CLAUDE, b"{\"env\": {/* mine */}}", "it has comments"),
        (CODEX, b"// mine\n{}", "it has comments"),
        (SETTINGS, b"\n[refresh\n", "on line 2"),
        (SETTINGS, b"refresh = 5\n", "`refresh` is not a table"),
    ] {
        let rig = installed();
        let path = rig.write(file, content);
        rig.write(GEMINI, "{}");
        let output = rig.call(&["setup", "--yes"]).output().exits(1);
        assert!(output.stderr.starts_with(&format!("pr-tracker: left {} alone", path.display())), "{output}");
        assert!(output.stderr.contains(reason), "{output}");
        assert_eq!(fs::read(&path).unwrap(), content);
        assert_eq!(commands(&rig, GEMINI, "AfterTool").len(), 1);
    }
}

#[test]
fn for_a_read_only_file_it_prints_what_to_add() {
    let rig = installed();
    let path = rig.write(CLAUDE, r#"{"env": {"API_KEY": "hunter2"}}"#);
    let set_mode = |mode| fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
    set_mode(0o444);
    let before = tree(&rig);
    let output = rig.call(&["setup", "--yes"]).output().exits(1);
    assert!(output.stderr.contains("it is read-only") && !output.stdout.contains("hunter2"), "{output}");
    assert_eq!(tree(&rig), before);

    set_mode(0o644);
    rig.write(CLAUDE, output.stdout.split_once("Merge this into it:\n").unwrap().1);
    set_mode(0o444);
    assert!(setup(&rig, &[]).contains("settings.json is up to date"));
    let output = rig.call(&["setup", "--yes", "--remove"]).output().exits(1);
    assert!(output.stdout.contains("Take these out of it:\n  - SessionStart"), "{output}");
}

#[test]
fn half_a_surrogate_pair_is_kept() {
    let rig = installed();
    let original = r#"{"cut \udc00": "\ud83d", "mcpServers": {"mine": {"args": ["\ud83d\ude00\ud83d"]}}}"#;
    for file in [".claude.json", CLAUDE] {
        rig.write(file, original);
    }
    setup(&rig, &[]);
    assert!(setup(&rig, &[]).contains("Nothing to change"));
    for file in [".claude.json", CLAUDE] {
        let wired = rig.read(file);
        assert!(wired.contains("pr-tracker") && wired.contains(r#""\ud83d\ude00\ud83d""#), "{wired}");
        rig.write(file, wired.replace("mine", "ours"));
    }
    setup(&rig, &["--remove"]);
    assert!(rig.read(".claude.json").contains(r#""cut \udc00""#) && !rig.read(".claude.json").contains("pr-tracker"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_long_history_is_neither_parsed_whole_nor_copied_into_the_receipts() {
    let rig = installed();
    let prompts = r#"{"display": "fix it \ud83d", "pasted": {}}, "#.repeat(100_000);
    let original = format!("{{\n  \"projects\": {{\"/src\": [{prompts}null]}}\n}}\n");
    rig.write(CLAUDE, "{}");
    rig.write(".claude.json", &original);
    let capped = |arguments: &str| {
        let script = format!("ulimit -d {} && exec pr-tracker setup --yes {arguments}", original.len() * 10 / 1024);
        pr_tracker_rig::Call::new(rig.command("sh", &["-c", &script])).ok()
    };
    capped("");
    assert!(rig.read(".claude.json").contains("mcpServers"));
    assert!(rig.read(".local/state/pr-tracker/setup.json").len() < 100_000);
    capped("--remove");
    assert!(rig.read(".claude.json") == original);
}
