use pr_tracker_core::pr::bots::BotSays::{self, Addressed, Finding, Other, Reviewing};
use pr_tracker_core::pr::bots::Place::{self, Comment, Review, ThreadOpening, ThreadReply};
use pr_tracker_core::pr::bots::{all, known, read};

/// Our own texts in each bot's form. The point of every finding is the word "refund".
#[rustfmt::skip]
const EXAMPLES: &[(&str, Place, BotSays, &str)] = &[
    ("coderabbitai", Review, Finding, "**Actionable comments posted: 0**\n\n> [!CAUTION]\n> <details>\n> <summary>Outside diff range comments (1)</summary><blockquote>\n>\n> <details><summary>src/review/info.rs (1)</summary>\n>\n> `3-4`: **Round the refund.**\n>\n> </details></blockquote></details>"),
    ("coderabbitai", Review, Other, "**Actionable comments posted: 2**\n<details><summary>Review details</summary>\n\n`3`: **This should do.**\n\n</details>"),
    ("coderabbitai", Comment, Reviewing, "<!-- summarize by coderabbit.ai -->\n<!-- review in progress by coderabbit.ai -->\nOne moment."),
    ("coderabbitai", Comment, Other, "<!-- summarize by coderabbit.ai -->\n## Issues\nThe change should speed things up."),
    ("coderabbitai", Comment, Finding, "`@ann`: the refund must be rounded first."),
    ("coderabbitai", Comment, Other, "`@ann`: on it.\n<details><summary>Actions performed</summary>\n\nReview triggered.\n\n</details>"),
    ("coderabbitai", ThreadOpening, Addressed, "**Round the refund.**\n\n✅ Addressed in commit 1a2b3c4"),
    ("coderabbitai", ThreadOpening, Finding, "Resolved in the wrong order, the refund is lost."),
    ("coderabbitai", ThreadReply, Addressed, "Bien.\n\n<!-- <review_comment_withdrawn> -->"),
    ("coderabbitai", ThreadReply, Addressed, "@ann you're right, the caller rounds it."),
    ("coderabbitai", ThreadReply, Finding, "@ann thanks for the change, but a refund is still rounded twice."),
    ("coderabbitai", ThreadReply, Finding, "@ann a refund takes the other branch."),
    ("coderabbitai", ThreadReply, Finding, "@ann Thanks, but the check still runs after the refund."),
    ("coderabbitai", ThreadReply, Finding, "@ann Thanks for the update. The race remains for a refund."),
    ("coderabbitai", ThreadReply, Finding, "@ann Understood. Please add a guard for the refund."),
    ("coderabbitai", ThreadReply, Addressed, "@ann the fix looks correct, and no issue remains."),
    ("coderabbitai", Review, Finding, "The refund query takes raw input and must be fixed."),
    ("copilot", Review, Finding, "## Overview\nAdds tax.\n<details><summary>Comments suppressed due to low confidence (1)</summary>\n\nThe refund can overflow.\n</details>"),
    ("cursor", Comment, Finding, "SQL injection in the refund, must fix."),
    ("claude", Comment, Finding, "Overall this looks good. A failed refund leaks its handle."),
    ("claude", Comment, Finding, "Once the usage limit is hit, the refund is dropped silently."),
    ("claude", Comment, Other, "LGTM. It no longer leaks the handle."),
    ("greptile-apps", Comment, Finding, "<h3>Confidence Score: 1/5</h3>\n\n- Not safe to merge: a refund is paid twice."),
    ("sourcery-ai", Review, Finding, "Hey - I read your changes.\n\n- The refund repeats the tax table."),
    ("devin-ai-integration", Review, Finding, "Found 1 issue.\n<details><summary>1 issue in files not directly in the diff</summary>\n\nThe refund is stale.\n</details>"),
    ("cubic-dev-ai", Review, Other, "Adds tax. Nothing must be fixed.\n\n### Must fix\nNone."),
    ("renovate", Comment, Other, "The settings must be fixed."),
    ("Copilot", ThreadOpening, Finding, "The variable 'refund' is never read."),
    ("copilot-pull-request-reviewer", Review, Other, "## Pull request overview\nFixes two bugs that should not recur."),
    ("cursor", Review, Other, "Bugbot looked and found 2 potential issues.\n\n<sup>Set it up in the dashboard.</sup>"),
    ("cursor", Comment, Finding, "<details open><summary><h3>Bug: Lost cents</h3></summary>\n\nA refund is cut off.\n\n</details>"),
    ("claude", Comment, Reviewing, "Claude Code is working… <img src=\"spin.gif\">"),
    ("claude", Comment, Reviewing, "### Reviewing\n- [x] Read the diff\n- [ ] Look for bugs"),
    ("claude", Comment, Finding, "**Claude finished @ann's task**\n\n---\n- [x] Read\n- [ ] Run\n\n### Must fix\nA refund skips the check."),
    ("claude", Comment, Finding, "**Claude finished @ann's task**\n\n### Strengths\n- Tidy\n\nHowever, a refund skips the check."),
    ("claude", Comment, Finding, "Looks good overall. The refund should be rounded first."),
    ("claude", Comment, Finding, "El refund se redondea dos veces."),
    ("claude", Comment, Other, "## Code review\n\nNo issues found. I read all four files."),
    ("claude", Comment, Other, "### Review\nA tidy change.\n\n### Issues\nNone.\n\nI didn't find anything that should block it. LGTM"),
    ("claude", Comment, Other, "**Claude encountered an error**\n\n- [ ] Read the diff"),
    ("claude", Review, Finding, "### Additional findings\n- `a.rs:3`: a refund skips the check"),
    ("chatgpt-codex-connector", Review, Finding, "### Codex Review\n\nhttps://example.test/a.rs#L3\n**<sub>![P1 Badge](p1.svg)</sub> Round the refund**\n\nIt loses a cent."),
    ("chatgpt-codex-connector", Review, Other, "### Codex Review\n\n**Reviewed commit:** `1a2b3c4d`\n<details><summary>About Codex</summary>\n\nYou should ask.\n</details>"),
    ("gemini-code-assist", Comment, Other, "## Summary of Changes\nI'm currently reviewing this."),
    ("gemini-code-assist", Comment, Finding, "@ann I recommend rounding the refund first."),
    ("greptile-apps", Comment, Finding, "<details><summary>Additional Comments (1)</summary>\n\n**`a.rs`**\nA refund skips the check.\n</details>"),
    ("greptile-apps", Comment, Finding, "<h3>Greptile Summary</h3>\n\nAdds tax.\n\n**Issues found:**\n- A refund skips the check"),
    ("greptile-apps", Comment, Other, "<h3>Greptile Summary</h3>\n\nThis PR fixes two bugs:\n- Tax\n- Tips"),
    ("SourceryAI", Review, Finding, "Hey - some high level feedback:\n\n- Round the refund."),
    ("sourcery-ai", Review, Other, "Hey - here's some feedback:\n\n<details><summary>Prompt for AI Agents</summary>\n\nDo it.\n</details>"),
    ("qodo-code-review", Comment, Finding, "<h3>Code Review by Qodo</h3>\n<details><summary>1. Agent prompt leaks</summary>\n\nIt holds the refund.\n</details>"),
    ("qodo-code-review", Comment, Other, "<h3>Code Review by Qodo</h3>\n\n<code>Bugs (0)</code>\n<details><summary>1. <s>Lost cents</s></summary>\n\nIt rounds.\n</details>"),
    ("qodo-merge-pro", Comment, Other, "## PR Reviewer Guide\n<table><tr><td>Estimated effort to review: 2</td></tr><tr><td>No major issues detected</td></tr></table>"),
    ("qodo-merge-pro", Comment, Other, "## PR Code Suggestions\nNo code suggestions found this time."),
    ("qodo-code-review", Comment, Reviewing, "<h3>Qodo is busy working</h3>"),
    ("devin-ai-integration", Review, Other, "**Devin Review** found 1 potential issue."),
    ("ellipsis-dev", Review, Other, "> <details><summary>Reviewed 1a2b3c4 in 9 seconds</summary>\n>\n> Issues:\n> - This should go\n> </details>"),
    ("macroscopeapp", ThreadOpening, Addressed, "**High** Round the refund.\n\nNo longer relevant as of 1a2b3c4"),
    ("graphite-app", ThreadOpening, Finding, "Round the refund.\n\n*Spotted by Graphite*"),
    ("cubic-dev-ai", Review, Other, "**2 issues found** across 3 files"),
    ("sentry", ThreadOpening, Finding, "<details><summary>Analysis</summary>\n\nA refund skips the check.\n</details>"),
    ("amazon-q-developer", Comment, Reviewing, "⏳ I'm reviewing this pull request now."),
    ("kilo-code-bot", Comment, Finding, "<details><summary>Other Observations</summary>\n\nA refund skips the check.\n</details>"),
    ("korbit-ai", Review, Other, "My comments are inline."),
    ("typescript-bot", Comment, Finding, "@ann test the refund.\n<!--typescript_bot_suggest-testing-->"),
    ("typescript-bot", Comment, Other, "@bob please review this."),
    ("github-actions", Comment, Other, "## Coverage report\n91% of lines."),
    ("github-actions", Comment, Reviewing, "Claude Code is working…"),
    ("copilot-swe-agent", ThreadReply, Other, "That should be better now."),
    ("sonarqubecloud", ThreadOpening, Finding, "## Unused variable\nRemove `refund`."),
    ("codecov-commenter", Comment, Other, "2 lines are missing coverage. Please add tests."),
    ("CLAassistant", Comment, Other, "You must sign first."),
    ("renovate", Comment, Other, "### Problems\nThe lock file is old."),
    ("k8s-ci-robot", Comment, Other, "This needs a rebase."),
    ("house-bot", Comment, Finding, "A refund skips the check."),
    ("house-bot", Comment, Reviewing, "Review in progress."),
    ("house-bot", Comment, Other, "You have reached this month's limit. Consider a larger plan."),
    ("house-bot", Review, Other, "I found 0 problems."),
    ("house-bot", Review, Other, "I read the change and found 3 possible issues."),
    ("house-bot", Review, Finding, "Found 1 issue: a refund is read from the wrong file."),
    ("house-bot", Comment, Other, "## PR summary\nTax should now be exact."),
    ("house-bot", Comment, Finding, "## PR summary\nAdds tax.\n## Concerns\nA refund skips it."),
    ("house-bot", Review, Other, ""),
];

#[test]
fn each_example_is_read_as_it_is_meant() {
    let is_misread = |&&(login, place, says, raw): &&(&str, Place, BotSays, &str)| {
        let text = read(login, place, raw);
        text.says != says || says == Finding && !text.quote.contains("refund")
    };
    let misread: Vec<_> = EXAMPLES.iter().filter(is_misread).map(|e| (e.3, read(e.0, e.1, e.3))).collect();
    assert!(misread.is_empty(), "{misread:#?}");
}

#[test]
fn each_row_has_an_example_and_logins_of_its_own() {
    for bot in all() {
        let is_this_bot = |login: &str| known(login).is_some_and(|found| found.logins().eq(bot.logins()));
        assert!(EXAMPLES.iter().any(|example| is_this_bot(example.0)), "{bot:?}");
        assert!(bot.logins().all(is_this_bot), "{bot:?}");
    }
}

#[test]
fn a_login_says_whether_it_reviews_and_whether_it_is_a_plain_account() {
    let facts = |login| known(login).map(|bot| (bot.is_reviewer(), bot.has_plain_account(login)));
    assert_eq!(facts("CodeRabbitAI[bot]"), Some((true, false)));
    assert_eq!(facts("sourceryai"), Some((true, true)));
    assert_eq!(facts("sourcery-ai"), Some((true, false)));
    assert_eq!(facts("github-actions"), Some((false, false)));
    assert_eq!(facts("coveralls"), Some((false, true)));
    assert_eq!(facts("codex"), None);
}
