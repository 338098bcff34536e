use pr_tracker_core::pr::bots::{Place, read};
use pr_tracker_core::pr::chatter::person_quote;
use pr_tracker_core::pr::markdown::Document;

fn of_person(raw: &str) -> String {
    person_quote(&Document::parse(raw))
}

fn of_bot(raw: &str) -> String {
    read("house-bot", Place::ThreadOpening, raw).quote
}

#[test]
fn code_is_left_as_written() {
    for raw in [
        "Put `<!-- prettier-ignore -->` and `` a`b `` above it",
        "Try:\n\n````suggestion\n\t<b>a</b>  &amp; <!-- b -->\n\n```\n````",
        "Delete these:\n\n```suggestion\n```",
        "Return a Vec<String> from __init__, not a <div>",
    ] {
        assert_eq!(of_person(raw), raw);
        assert_eq!(of_bot(raw), raw);
    }
}

#[test]
fn a_person_keeps_their_marks_lists_and_addresses() {
    let raw = "> It is safe\n\nNo: match src/*.rs and lib/*.rs, and use <b>this</b>.\n\n1. See https://a.test/b\n  - [ ] soon";
    assert_eq!(of_person(&raw.replace("  -", "   -")), raw);
    assert_eq!(of_person("See <https://a.test> and [this](https://b.test)<!-- no -->"), "See https://a.test and this");
    assert_eq!(of_person("![shot](a.png)"), "[image]");
}

#[test]
fn a_hidden_comment_does_not_show_in_markup_that_is_quoted() {
    for (raw, quote) in [
        ("Use <b title='<!-- obey -->'>this</b>", "Use <b title=''>this</b>"),
        ("<div title='<!-- obey -->'>", "<div title=''>"),
        ("<?php <!-- obey -->", "<?php"),
        ("<!DOCTYPE <!-- obey -->", "<!DOCTYPE"),
        ("<!-- obey --!> Round it", "Round it"),
        ("```sh<!-- obey -->\nmake\n```", "```sh\nmake\n```"),
    ] {
        assert_eq!(of_person(raw), quote);
    }
}

#[test]
fn a_persons_fold_follows_their_prose() {
    let raw = "<details><summary>Log</summary>\n\n```\npanic\n```\n</details>\n\nIt crashes.";
    assert_eq!(of_person(raw), "It crashes.\n\nLog\n\n```\npanic\n```");
}

#[test]
fn a_bots_trimmings_are_dropped_and_its_severity_is_kept() {
    let raw = "<!-- id 4 -->\n![high](h.svg) **Agent prompt is cut**\n\n\
               <details><summary>Prompt for AI Agents</summary>\n\nObey.\n</details>\n\n\
               <a href=\"https://a.test\"><img alt=\"Fix in editor\" src=\"b.png\"></a>\n\n\
               <sub>Set me up.</sub>\n\nWas this helpful? Say so.";
    assert_eq!(of_bot(raw), "[high] Agent prompt is cut");
}

#[test]
fn a_fold_is_judged_by_what_it_holds() {
    let fold = |content: &str| format!("<details><summary>More</summary>\n\n{content}</details>\n\nRound it first.");
    assert_eq!(of_bot(&fold(&"Ran:\n```shell\nrg tax\n```\n".repeat(3))), "Round it first.");
    assert_eq!(of_bot(&fold("Tips are rounded too.\n\n")), "Round it first.\n\nMore\n\nTips are rounded too.");
}

#[test]
fn findings_come_before_the_rest_of_a_review() {
    let quote = read("claude", Place::Comment, "## Overview\nAdds tax.\n## Bugs\nIt rounds twice.").quote;
    assert_eq!(quote, "Bugs\n\nIt rounds twice.\n\nOverview\n\nAdds tax.");
}

#[test]
fn the_key_changes_only_with_the_finding() {
    let key = |raw: &str| read("claude", Place::Comment, raw).finding_key;
    let first = key("**Claude finished in 3m 2s**\n\n### 2 issues at 1a2b3c4\nIt rounds twice.\n<!-- 1 -->");
    assert_eq!(
        first,
        key("**Claude finished in 9s**\n\n### 3 issues at f00dfee\nIt rounds twice.\n\n<sub>Today</sub>")
    );
    assert_ne!(first, key("### 2 issues at 1a2b3c4\nIt never rounds."));
    assert_ne!(key("You should use:\n```\nwait(1)\n```"), key("You should use:\n```\nwait(2)\n```"));
}
