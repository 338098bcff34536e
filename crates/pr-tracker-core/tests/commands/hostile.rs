//! Input that is huge, deep or random. Test threads have a 2 MB stack.

use pr_tracker_core::command::action::Action;
use pr_tracker_core::command::{CommandLine, classify, planned_posts};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{URL, bash, pr, ran};

const CREATE: &str = "gh pr create --fill";

#[test]
fn deep_nesting_does_not_hide_the_command_before_it() {
    for (open, close) in [
        ("$(", ")"),
        ("\"$(echo ", ")\""),
        ("(", ")"),
        ("{ ", "; }"),
        ("${x:-", "}"),
        ("if x; then ", "; fi"),
        ("eval ", ""),
    ] {
        let script = format!("{CREATE}\n{}true{}", open.repeat(20_000), close.repeat(20_000));
        assert_eq!(ran(&script, URL), [Action::Created(pr())], "{open}");
    }
    for open in ["$(", "{", "\"$(", "@(", "$a = ", "if ("] {
        let script = CommandLine::PowerShell(format!("{CREATE}\n{}", open.repeat(20_000)));
        assert_eq!(classify(&script, URL, false), [Action::Created(pr())], "{open}");
    }
}

#[test]
fn scripts_that_multiply_are_cut_short() {
    let doubling = format!("a=xxxxxxxx; {}", "a=$a$a; ".repeat(60));
    let loops = format!("{}ls{}", "for i in 1 2 3 4 5 6 7 8; do ".repeat(12), "; done".repeat(12));
    for rest in
        ["f() { f; f; }; f", "e='eval $e; eval $e'; eval $e", "t='trap \"$t\" EXIT'; eval \"$t\"", &doubling, &loops]
    {
        assert_eq!(ran(&format!("{CREATE}; {rest}"), URL), [Action::Created(pr())], "{rest}");
    }
}

#[test]
fn ten_megabytes_of_body_or_output() {
    let filler = "some words, and (more) of them\n".repeat(340_000);
    let created = [Action::Created(pr())];
    assert_eq!(ran(&format!("gh pr create -b \"$(cat <<'EOF'\n{filler}EOF\n)\""), URL), created);
    assert_eq!(ran(&format!("{CREATE}\n{}", "ls -l a b\n".repeat(1_000_000)), URL), created);
    assert_eq!(ran(&format!("make; {CREATE}; make"), &format!("{filler}{URL}\n{filler}")), created);
}

fn jumble(pieces: &'static str) -> impl Strategy<Value = String> {
    let piece = prop_oneof![9 => proptest::sample::select(pieces.split('¦').collect::<Vec<_>>()).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    proptest::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

const SCRIPT: &str = "gh pr create ¦gh pr comment -b ¦gh api graphql -f query=¦git push ¦ ¦ ¦\n¦;¦&&¦||¦|¦&¦(¦)¦$(¦${¦}¦{ ¦`¦'¦\"¦\\¦$¦$x¦x=¦x=(¦\
    <<E¦\nE\n¦<<<¦>¦2>&1¦#¦if ¦then ¦fi¦for x in ¦do ¦done¦while ¦case ¦esac¦f() ¦echo ¦printf %¦eval ¦sh -c ¦xargs ¦-¦é¦@'¦@\"¦,¦\u{100002}¦\u{e000}";
const OUTPUT: &str =
    "https://github.com/a/b/pull/1¦\n¦\n¦\r¦\x1b[¦\x1b]8;;¦m¦\"¦error: ¦To a:b¦ -> ¦#issuecomment-1¦é¦ ";

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_script_records_only_what_was_printed(script in jumble(SCRIPT), output in jumble(OUTPUT), failed: bool) {
        for command in [bash(&script), CommandLine::PowerShell(script.clone())] {
            prop_assert!(planned_posts(&command).iter().all(|post| post.id.is_none()));
            let records = classify(&command, &output, failed).iter().any(|action| matches!(action, Action::Created(_)));
            prop_assert!(!records || output.contains("/pull/"));
        }
    }

    #[test]
    fn a_quoted_script_does_nothing(script in jumble(SCRIPT)) {
        let script = format!("{CREATE}; {script}");
        prop_assert_eq!(ran(&format!("echo '{}'", script.replace('\'', "'\\''")), URL), []);
        prop_assert_eq!(ran(&format!("cat <<'END'\n{script}\nEND"), URL), []);
        let quoted = CommandLine::PowerShell(format!("echo '{}'", script.replace('\'', "''")));
        prop_assert_eq!(classify(&quoted, URL, false), []);
    }
}
