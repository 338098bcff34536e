//! The picker, driven through a real terminal.

use insta::assert_snapshot;
use pr_tracker_rig::{Call, Pane, Rig, SHOWCASE_SESSION, Tmux, eventually, green, json, red, url};

const PRS: &str = env!("CARGO_BIN_EXE_prs");

fn rig() -> Rig {
    let mut rig = Rig::new(env!("CARGO_BIN_EXE_pr-tracker"));
    rig.set_env("PR_TRACKER_THEME", "dark");
    for opener in ["open", "xdg-open"] {
        rig.program(opener, r#"echo "$1" >>~/opened"#);
    }
    rig.program("pbcopy", "cat >~/copied");
    rig
}

/// A stack of #1 and #2, and #3 by itself, all of the session `s1`.
fn three() -> Rig {
    let rig = rig();
    rig.create(1, json!({"title": "First", "head": "one"}));
    rig.create(2, json!({"title": "Second", "head": "two", "base": "one"}));
    rig.watch(3, json!({"title": "Just quiet", "head": "three"}));
    rig
}

fn prs<'a>(tmux: &'a Tmux<'a>, words: &[&str]) -> Pane<'a> {
    // tmux can miss the status of a pane's own process, so a shell reports it.
    let shell = ["sh", "-c", r#""$0" "$@"; echo "exited with $?"; cat"#, PRS];
    let pane = tmux.open((80, 24), &[&shell[..], words].concat());
    pane.sees("q quit");
    pane
}

#[track_caller]
fn cursor_on(pane: &Pane<'_>, text: &str) -> String {
    pane.until(text, |screen| screen.lines().any(|line| line.starts_with('▌') && line.contains(text)))
}

#[track_caller]
fn gone(pane: &Pane<'_>, text: &str) -> String {
    pane.until(&format!("{text} to go"), |screen| !screen.contains(text))
}

#[track_caller]
fn exits(pane: &Pane<'_>) {
    pane.sees("exited with 0");
}

#[test]
fn screens() {
    let rig = rig();
    let (_listener, tmux) = (rig.showcase(), rig.tmux());
    assert_snapshot!("printed", Call::new(rig.command(PRS, &[])).ok());
    let pane = prs(&tmux, &[]);
    // The footer is the last to be painted, so a change to it shows that the frame is whole.
    assert_snapshot!("small", pane.press(&["j", "j", "p", "p"]).sees("unpaused acme/web#413"));
    assert_snapshot!("help", pane.press(&["?"]).sees("Any key goes back"));
    pane.resize(130, 50);
    pane.until("the new size", |screen| screen.lines().nth(49) == Some("Any key goes back"));
    assert_snapshot!("large", pane.press(&["x"]).sees("q quit"));

    let own = prs(&tmux, &["--session", SHOWCASE_SESSION]);
    assert!(!own.sees(" · open: 3").contains("Paginate"));
    own.press(&["s"]).sees("all sessions · open: 6");
    own.sees("Paginate");
    for view in ["needs you: ", "merged or closed: 2", "all: 8", "open: 6"] {
        own.press(&["a"]).sees(view);
    }
    cursor_on(own.press(&["s", "g", "n", "n"]), "#412");
}

#[test]
fn moving_and_folding() {
    let rig = three();
    let tmux = rig.tmux();
    let pane = prs(&tmux, &[]);
    for (key, row) in [("j", "#1"), ("Down", "#2"), ("k", "#1"), ("Up", "stack"), ("NPage", "#3"), ("PPage", "stack")] {
        cursor_on(pane.press(&[key]), row);
    }
    let (wheel_down, wheel_up, click) = ("\x1b[<65;5;3M", "\x1b[<64;5;3M", "\x1b[<0;5;4M");
    for (mouse, row) in [(wheel_down, "#1"), (wheel_up, "stack"), (click, "#2")] {
        cursor_on(pane.type_text(mouse), row);
    }
    cursor_on(pane.press(&["h"]), "▸ stack of 2");
    gone(&pane, "Second");
    pane.press(&["Enter"]).sees("Second");
    cursor_on(pane.press(&["Enter", "j"]), "#3");
    exits(pane.press(&["q"]));
    assert_eq!(rig.read("opened"), "");
}

#[test]
fn marking_opening_and_copying() {
    let rig = three();
    let tmux = rig.tmux();
    let pane = prs(&tmux, &[]);
    pane.press(&["G", "y"]).sees("copied 1 URL");
    assert_eq!(rig.read("copied"), url(3));
    pane.press(&["g", "Space", "G", "y"]).sees("copied 2 URLs");
    assert_eq!(rig.read("copied"), format!("{}\n{}", url(1), url(2)));
    pane.press(&["Space", "k", "Space", "Enter"]);
    eventually("both open", || rig.read("opened").lines().count() == 2);
    assert!(rig.read("opened").contains(&url(1)) && rig.read("opened").contains(&url(3)));
    gone(pane.press(&["Escape"]), "marked");
    exits(pane.press(&["Escape"]));
}

#[test]
fn over_ssh_the_terminal_is_asked_to_copy() {
    let mut rig = three();
    rig.set_env("SSH_TTY", "/dev/pts/9");
    let tmux = rig.tmux();
    let pane = tmux.open((80, 24), &["-u", "TMUX", PRS]);
    tmux.run(&["set", "-s", "set-clipboard", "on"]);
    pane.sees("q quit");
    pane.press(&["G", "y"]).sees("terminal's clipboard");
    assert_eq!((tmux.run(&["show-buffer"]), rig.read("copied")), (url(3), String::new()));
}

#[test]
fn in_a_search_keys_type_letters() {
    let rig = three();
    let tmux = rig.tmux();
    let pane = prs(&tmux, &[]);
    for (typed, row) in [("just q", "#3"), ("WEB pr 2", "#2"), ("frst", "#1")] {
        pane.press(&["/"]).type_text(typed).sees(&format!("/{typed}   1 found"));
        pane.press(&["Escape"]).sees("q quit");
        cursor_on(&pane, row);
    }
    pane.press(&["/", "z", "z"]).sees("Nothing here matches");
    pane.press(&["BSpace", "C-u"]).sees("stack of 2");
    pane.press(&["Escape"]).sees("q quit");
    pane.type_text("\x1b[200~Rq\x1b[201~").sees("/Rq");
}

#[test]
fn refreshing_and_flushing() {
    let rig = three();
    rig.session("s2").watch(4, json!({}));
    let tmux = rig.tmux();
    let pane = prs(&tmux, &["--session", "s1"]);
    rig.github(3, json!({"checks": [red("test")]}));
    rig.github(4, json!({"checks": [red("test")]}));
    pane.press(&["r"]).sees("refreshed 4 pull requests");
    pane.resize(130, 24);
    pane.sees("0/1");
    pane.press(&["R"]).sees("marked 1 event delivered");
    pane.sees("1/1");
    assert_eq!(rig.queued(), "");
    assert!(rig.session("s2").queued().contains("checks failing on #4"));
}

#[test]
fn it_updates_live_and_keeps_its_place() {
    let rig = rig();
    let tmux = rig.tmux();
    let pane = prs(&tmux, &[]);
    pane.sees("pr-tracker setup");
    rig.create(5, json!({"title": "Fifth"}));
    rig.watch(6, json!({"title": "Sixth"}));
    pane.sees("Sixth");
    cursor_on(pane.press(&["Space", "j"]), "#6");
    rig.watch(1, json!({"title": "Earlier"}));
    pane.sees("Earlier");
    cursor_on(&pane, "#6");
    pane.sees(" * ● #5");
    rig.change(6, json!({"checks": [{"name": "test", "conclusion": "failure", "log": "error: it broke"}]}));
    pane.sees("│ error: it broke");
}

#[test]
fn pausing_untracking_and_going_to_a_session() {
    let rig = three();
    rig.program("claude", r#"printf '%s\n' "resumed $* in $PWD" >~/resumed"#);
    rig.session("s2").shell(&format!("gh pr checkout {}", url(2)), "");
    rig.session("s2").end();
    let tmux = rig.tmux();
    let pane = prs(&tmux, &[]);
    pane.press(&["G", "p"]).sees("paused acme/web#3");
    rig.change(3, json!({"checks": [red("test")]}));
    assert_eq!(rig.told(), "");
    pane.press(&["u"]).sees("Untrack acme/web#3 for every session? y/n");
    pane.press(&["n"]).sees("q quit");
    assert_eq!(rig.tracked().len(), 3);
    pane.press(&["u", "y"]).sees("untracked acme/web#3");
    assert_eq!(rig.tracked(), [url(1), url(2)]);

    pane.press(&["G", "w"]).sees("(claude s2) worked on it");
    pane.press(&["1"]).sees("claude s1 is still running");
    exits(pane.press(&["w", "2"]));
    assert_eq!(rig.read("resumed"), format!("resumed --resume s2 in {}\n", rig.home().display()));
}

#[test]
fn an_empty_view_widens_its_state_before_its_session() {
    let rig = rig();
    assert!(rig.cli(&["pick"]).contains("pr-tracker setup") && !rig.state().exists());
    rig.agent().within("/work/one").watch(1, json!({}));
    rig.session("s2").within("/work/two").watch(2, json!({}));
    rig.change(1, json!({"checks": [green("test")], "state": "merged"}));
    let heading =
        |session| rig.call(&["pick"]).env("PR_TRACKER_SESSION_ID", session).ok().lines().next().unwrap().to_owned();
    assert_eq!(heading("s1"), "prs · session one · all: 1");
    assert_eq!(heading("unknown"), "prs · all sessions · open: 1");
    assert_eq!(heading("/home/ann/.pi/sessions/2026-01-02T03-04-05_s2.jsonl"), "prs · session two · open: 1");
}

#[test]
fn a_merged_pr_that_needs_the_person_is_in_the_opening_view() {
    let rig = three();
    rig.agent().end();
    rig.change(3, json!({"state": "merged", "baseChecks": [green("smoke")], "mergeChecks": [red("smoke")]}));
    let printed = Call::new(rig.command(PRS, &[])).ok();
    assert!(printed.contains("open: 3") && printed.contains("Just quiet"), "{printed}");
}

#[test]
fn a_pr_that_is_not_being_read_goes_stale() {
    let rig = three();
    assert!(!rig.cli(&["pick"]).contains("stale"));
    rig.settings("[refresh]\ninterval_seconds = 1\nstale_after_multiple = 1\n");
    eventually("it is marked", || rig.cli(&["pick"]).contains("stale"));
}

#[test]
fn it_starts_the_watcher() {
    let rig = three();
    rig.settings("[refresh]\nautostart = true\n");
    let tmux = rig.tmux();
    let _pane = prs(&tmux, &[]);
    eventually("a watcher runs", || rig.watcher().is_some());
}

#[test]
fn any_size_and_any_title() {
    let rig = three();
    rig.change(3, json!({"title": "修正🎉 \u{1b}]0;owned\u{7}\u{1b}[2J\u{202e}cafe\u{301} ".repeat(9)}));
    let tmux = rig.tmux();
    let pane = prs(&tmux, &[]);
    for (width, height) in [(1, 1), (2, 30), (30, 2), (7, 4), (19, 14), (250, 60), (171, 3)] {
        pane.resize(width, height);
        pane.press(&["G", "v", "J", "v", "v", "?", "j", "x", "u", "n"]);
    }
    pane.resize(80, 24);
    pane.press(&["g", "y"]).sees("copied 2 URLs");
    let is_whole = |row: &str| row.contains("#3 修正🎉") && row.contains('…') && row.contains("running");
    pane.until("the row to fit", |screen| screen.lines().any(is_whole));
    assert!(!pane.show("#{pane_title}").contains("owned"));
}

#[test]
fn themes_and_icons() {
    let mut rig = three();
    rig.unset_env("PR_TRACKER_THEME");
    let tmux = rig.tmux();
    let colours = |variable| {
        let pane = tmux.open((80, 24), &[variable, PRS]);
        pane.sees("q quit");
        pane.colours()
    };
    let (light, dark) = ("48;5;254", "48;5;237");
    assert!(!colours("NO_COLOR=1").contains("8;5;"));
    if cfg!(target_os = "linux") {
        tmux.run(&["set", "-g", "window-style", "fg=#000000,bg=#ffffff"]);
        assert!(colours("A=1").contains(light), "the terminal is asked");
    }
    rig.write(".local/share/theme-monitor/theme-change.trigger", "dark");
    assert!(colours("A=1").contains(dark));
    rig.settings("[picker]\ntheme = 'light'\nicons = 'nerd'\n");
    assert!(colours("A=1").contains(light));
    let screen = colours("PR_TRACKER_THEME=dark");
    assert!(screen.contains(dark) && screen.contains('\u{f407}'));
}

#[test]
fn the_terminal_is_restored_on_a_signal() {
    let rig = three();
    let tmux = rig.tmux();
    let script = r#"sh -c 'echo $$ >pid; exec "$0"' "$0"; echo ended; read -r line; echo "read $line"; cat"#;
    let pane = tmux.open((80, 24), &["sh", "-c", script, PRS]);
    pane.sees("q quit");
    Call::new(rig.command("sh", &["-c", "kill -TERM $(cat pid)"])).ok();
    pane.sees("ended");
    assert_eq!(pane.show("#{alternate_on} #{mouse_any_flag} #{cursor_flag}"), "0 0 1");
    pane.press(&["a", "b", "BSpace", "Enter"]).sees("a\nread a\n");
}

#[test]
fn completions_and_man_pages_come_from_the_commands() {
    let rig = rig();
    let script =
        rig.cli(&["completions", "bash"]) + "\nCOMP_WORDS=(prs --pr); COMP_CWORD=1; _prs prs --pr prs; echo $COMPREPLY";
    assert_eq!(Call::new(rig.command("bash", &[])).stdin(script).ok(), "--print\n");
    assert!(rig.cli(&["man"]).contains("resume"));
    rig.cli(&["man", "--dir", "man1"]);
    assert!(rig.read("man1/prs.1").contains("print") && rig.read("man1/pr-tracker-who.1").contains("json"));
}

#[test]
fn prs_gives_its_own_name_with_the_version() {
    let rig = rig();
    let printed = Call::new(rig.command(PRS, &["--version"])).ok();
    assert_eq!(printed, format!("prs {}\n", env!("CARGO_PKG_VERSION")));
}
