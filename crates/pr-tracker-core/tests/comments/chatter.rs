use pr_tracker_core::pr::chatter::is_chatter;
use pr_tracker_core::pr::markdown::Document;

fn misjudged<'a>(comments: &[&'a str], are_chatter: bool) -> Vec<&'a str> {
    let judge = |raw: &str| is_chatter(&Document::parse(raw), &["me"], &["builder".to_owned()]);
    comments.iter().copied().filter(|raw| judge(raw) != are_chatter).collect()
}

#[test]
#[rustfmt::skip]
fn thanks_commands_and_talk_with_others_are_chatter() {
    let comments = [
        "", "LGTM", "Works for me, thanks!", "👍🏽", ":+1:", "+1", "**Nice work** @me 🎉", "Thanks for the quick fix!",
        "> I rounded it\n\nThank you", "LGTM ![gif](a.gif)",
        "Agreed", "I see. Thanks!", "Confirmed, this fixes it for me", "Looks good to me too", "retest this please",
        "/retest", "/lgtm\n/approve", "/assign @bob", "/test unit-linux", "/gemini review", "/hold cancel",
        "@codex review", "@claude please review this PR", "bors r+", "bors merge", "@dependabot rebase",
        "Thanks @me!\n@builder retry",
        "cc @bob", "cc @acme/web", "r? @bob", "@bob can you take a look?", "Could you take a look, @bob?",
        "Hi @bob, this touches your module. Do you mind?",
    ];
    assert_eq!(misjudged(&comments, true), [""; 0]);
}

#[test]
#[rustfmt::skip]
fn no_request_is_taken_for_chatter() {
    let comments = [
        "👎", ":-1:", "-1", "?", "ok?", "Not ok", "Yes", "Thanks 😕", "@me", "![shot](a.png)", "> Round it",
        "LGTM, but rename it", "Thanks for the fix, update the docs", "Thanks for the fix. Fix the tests",
        "LGTM\n\n```suggestion\n```", "LGTM\n<details><summary>Nits</summary>\n\nRename it\n</details>",
        "> I rounded it\nRound it down\n\nThanks", "> [!WARNING]\n> Do not merge\n\nThanks",
        "/api/users returns 500", "/health hangs", "/test is broken", "/hold until the docs land", "/retest\nRename it",
        "@claude fix the null check", "@codex review and fix the tests", "@copilot please merge",
        "@ME can you take a look?", "@bob and @me, take a look", "cc @bob this needs a test",
        "@bob take a look. This also needs a test.", "@bob take a look\nIt crashes", "@bob is right, rename it",
        "@bob I agree, rename it", "Do it as @bob says", "@Override would help", "@types/node is too old",
        "@Entity goes on the class", "I see a crash", "Confirmed, it hangs", "This too", "Retest this on Windows",
        "Danke, bitte umbenennen", "@bob 请改名",
    ];
    assert_eq!(misjudged(&comments, false), [""; 0]);
}
