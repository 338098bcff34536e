//! The table of tools. To teach pr-tracker a command, add a row; `Tool` explains the columns.
//!
//! The first row that fits a command decides, so the catch-all rows come last.

use super::columns::Prints::{Anything, ItsSubject, Lines, ManyPrs, NoPrs, OnePr, PushReport};
use super::columns::ToolEffect::{
    Adopts, Creates, Defers, Posts, Pushes, Reruns, SubmitsStack, Untracks, WatchesChecks, WatchesRun, Works,
};
use super::columns::When::{Flagged, Given, Mutation, NoOperands, PostTo, WriteTo};
use super::columns::{Tool, ToolEffect, When};

/// Options that take a value in any command of a program, and so may stand between its words.
pub(crate) const PROGRAM_OPTIONS: &[(&str, &str)] = &[
    ("gh", "-R --repo"),
    ("git", "-C -c --git-dir --work-tree --namespace"),
    ("gs", "-C --dir"),
    ("gt", "--cwd"),
    ("hub", "-C"),
    ("jj", "-R --repository --at-operation --at-op --color --config --config-file"),
];

/// Flags with which no command does its work.
pub(crate) const ALWAYS_OFF: &str = "--help -h --dry-run --web";

pub(crate) const POSTING_MUTATIONS: &str = "addComment addPullRequestReview addPullRequestReviewComment \
    addPullRequestReviewThread addPullRequestReviewThreadReply submitPullRequestReview";

const ROW: Tool = Tool {
    commands: &[],
    valued: "",
    off: "",
    head: "",
    makes_branch: false,
    when: When::Always,
    effects: &[],
    prints: Anything,
};

const GH_API: Tool = Tool {
    commands: &["gh api"],
    valued: "-X --method -f --raw-field -F --field -H --header -q --jq -t --template -p --preview --input --hostname --cache",
    ..ROW
};

const CURL: Tool = Tool {
    commands: &["curl"],
    valued: "-X --request -H --header -d --data --data-raw --data-binary --data-ascii --json --url -u --user \
        --oauth2-bearer -o --output -w --write-out -D --dump-header -A --user-agent -m --max-time --connect-timeout \
        --retry --retry-delay --retry-max-time -x --proxy --cacert -K --config -e --referer --netrc-file",
    ..ROW
};

const GH_POST: Tool = Tool { valued: "-b --body -F --body-file", effects: &[Posts, Works], prints: Lines(&[]), ..ROW };

const GH_WORK: Tool = Tool { effects: &[Works], prints: NoPrs, ..ROW };

const GH_API_POST: Tool = Tool { effects: &[Posts, Works], prints: Lines(&["*\"id\":*", "{number}"]), ..GH_API };

pub(crate) const TOOLS: &[Tool] = &[
    // Commands that create PRs.
    Tool {
        commands: &["gh pr create|new"],
        valued: "-a --assignee -B --base -b --body -F --body-file -H --head -l --label -m --milestone -p --project \
            -r --reviewer -T --template -t --title --recover",
        off: "-w",
        head: "-H --head",
        effects: &[Creates],
        prints: OnePr(&["ok created*{url}"]),
        ..ROW
    },
    Tool { when: PostTo(&["pulls"]), effects: &[Creates], prints: OnePr(&[]), ..GH_API },
    Tool { when: Mutation("createPullRequest"), effects: &[Creates], prints: OnePr(&[]), ..GH_API },
    Tool {
        commands: &["gh pr revert"],
        valued: "-b --body -F --body-file -t --title",
        makes_branch: true,
        effects: &[Creates],
        prints: OnePr(&[]),
        ..ROW
    },
    Tool {
        commands: &["gh stack submit|link|push"],
        valued: "--remote --base",
        effects: &[SubmitsStack],
        prints: ManyPrs(&[
            "*Created PR #{number}",
            "*Updated PR #{number}",
            "*Updated base branch for PR #{number}",
            "*PR #{number} is up to date",
            "*Created *{url}",
        ]),
        ..ROW
    },
    Tool {
        commands: &["gt submit|ss|s", "gt stack|downstack|upstack|branch|ds|us|b submit|s"],
        valued: "--branch --reviewers --team-reviewers --target-trunk",
        off: "-w",
        head: "--branch",
        effects: &[Creates],
        prints: ManyPrs(&["*: {url} (*)"]),
        ..ROW
    },
    Tool {
        commands: &[
            "gs branch|b|stack|s|upstack|us|downstack|ds submit|s",
            "gs bs|ss|uss|dss",
            "git spice branch|b|stack|s|upstack|us|downstack|ds submit|s",
            "git spice bs|ss|uss|dss",
        ],
        valued: "--title --body --branch -l --label -r --reviewer -a --assign --nav-comment --dir",
        off: "-n -w",
        head: "--branch",
        effects: &[Creates],
        prints: ManyPrs(&[
            "*Created #*: {url}",
            "*Updated #*: {url}",
            "* is up-to-date: {url}",
            "*Created {url}",
            "*Updated {url}",
        ]),
        ..ROW
    },
    Tool {
        commands: &["git town propose"],
        valued: "-t --title -b --body -f --body-file",
        effects: &[Creates],
        prints: ManyPrs(&["{url}", "*open in a browser: {url}", "*open {url}"]),
        ..ROW
    },
    Tool {
        commands: &["hub pull-request"],
        valued: "-m --message -F --file -i --issue -b --base -h --head -r --reviewer -a --assign -M --milestone -l --labels",
        off: "--noop",
        head: "-h --head",
        effects: &[Creates],
        prints: OnePr(&[]),
        ..ROW
    },
    Tool {
        commands: &["spr diff"],
        valued: "-m --message",
        effects: &[Creates],
        prints: ManyPrs(&["*Pull Request #*: {url}"]),
        ..ROW
    },
    Tool {
        commands: &["git spr update|up|u", "spr update"],
        valued: "-r --reviewer --count",
        effects: &[Creates],
        prints: ManyPrs(&["[*] {url} : *", "[*] {url}"]),
        ..ROW
    },
    Tool { commands: &["ghstack submit"], ..GHSTACK },
    Tool { commands: &["ghstack"], when: NoOperands, ..GHSTACK },
    Tool { when: PostTo(&["pulls"]), effects: &[Creates], prints: OnePr(&[]), ..CURL },
    Tool { when: Mutation("createPullRequest"), effects: &[Creates], prints: OnePr(&[]), ..CURL },
    // Commands that push, or start checks again.
    Tool {
        commands: &["git push"],
        valued: "-o --push-option --repo --receive-pack --exec",
        off: "-n -d --delete",
        effects: &[Pushes],
        prints: PushReport,
        ..ROW
    },
    Tool {
        commands: &["jj git push"],
        valued: "--remote -b --bookmark --branch -r --revision --revisions -c --change --named -o --option",
        effects: &[Pushes],
        prints: PushReport,
        ..ROW
    },
    Tool { commands: &["gh run rerun"], valued: "-j --job", effects: &[Reruns], prints: NoPrs, ..ROW },
    Tool {
        when: PostTo(&["actions/*/rerun", "actions/*/rerun-failed-jobs", "check-*/rerequest"]),
        effects: &[Reruns],
        prints: NoPrs,
        ..GH_API
    },
    // Commands that post.
    Tool { commands: &["gh pr comment"], off: "-w --delete-last", ..GH_POST },
    Tool { commands: &["gh issue comment"], off: "-w --delete-last", effects: &[Posts], ..GH_POST },
    Tool { commands: &["gh pr review"], ..GH_POST },
    Tool { commands: &["gh pr close|reopen"], valued: "-c --comment", when: Given("-c --comment"), ..GH_POST },
    Tool {
        when: PostTo(&[
            "issues/*/comments",
            "pulls/*/comments",
            "pulls/*/replies",
            "pulls/*/reviews",
            "pulls/*/events",
        ]),
        ..GH_API_POST
    },
    Tool { when: Mutation(POSTING_MUTATIONS), ..GH_API_POST },
    // Other work on a PR.
    Tool {
        commands: &["gh pr edit"],
        valued: "-B --base -b --body -F --body-file -m --milestone -t --title --add-assignee --add-label --add-project \
            --add-reviewer --remove-assignee --remove-label --remove-project --remove-reviewer",
        effects: &[Works],
        prints: ItsSubject,
        ..ROW
    },
    Tool { commands: &["gh pr checkout|co", "gh co"], valued: "-b --branch", ..GH_WORK },
    Tool {
        commands: &["gh pr merge"],
        valued: "-A --author-email -b --body -F --body-file -t --subject --match-head-commit",
        ..GH_WORK
    },
    Tool { commands: &["gh pr ready|update-branch"], ..GH_WORK },
    Tool {
        commands: &["gh pr checks"],
        valued: "-i --interval --json -q --jq -t --template",
        when: Flagged("--watch"),
        effects: &[WatchesChecks],
        ..GH_WORK
    },
    Tool { commands: &["gh run watch"], valued: "-i --interval", effects: &[WatchesRun], ..ROW },
    Tool { when: WriteTo(&["pulls/*"]), effects: &[Works], ..GH_API },
    // Our own commands, which cannot write the ledger from inside a sandbox.
    Tool {
        commands: &["pr-tracker adopt"],
        valued: "--session --cwd",
        off: "--mine --no-session",
        effects: &[Adopts],
        prints: Lines(&["tracking *#*"]),
        ..ROW
    },
    Tool {
        commands: &["pr-tracker untrack"],
        valued: "--session --cwd",
        effects: &[Untracks],
        prints: Lines(&["untracked *#*", "untracked * pull request*", "*#* was not tracked"]),
        ..ROW
    },
    Tool {
        commands: &["pr-tracker defer"],
        valued: "--session --until",
        off: "--json",
        effects: &[Defers],
        prints: Lines(&["deferred; *"]),
        ..ROW
    },
    // Commands that do nothing to record. Knowing them keeps their output, and their arguments, from being misread.
    Tool { commands: &["gh pr view"], valued: "--json -q --jq -t --template", off: "-w", prints: ItsSubject, ..ROW },
    Tool {
        commands: &[
            "gh pr checks|close|lock|reopen|unlock",
            "gh issue create|edit|close",
            "gh auth|label|workflow",
            "git add|branch|checkout|cherry-pick|clone|commit|fetch|merge|pull|rebase|reset|restore|rev-parse|stash",
            "git status|switch|tag|worktree",
        ],
        prints: NoPrs,
        ..ROW
    },
    GH_API,
    CURL,
    Tool {
        commands: &[
            "gh alias|browse|gist|help|issue|pr|release|repo|run|search|stack|status",
            "git blame|cat-file|config|diff|grep|help|log|notes|show|spice|spr|town",
            "git describe|for-each-ref|ls-files|ls-remote|ls-tree|range-diff|reflog|remote|rev-list|shortlog|show-ref",
            "git cherry|format-patch|whatchanged",
            "gh cache|dash|extension|org|project|ruleset",
            "gs branch|log|ls|ll",
            "gt info|log|ls|pr",
            "hub api|browse|pr",
            "pr-tracker list|log|record|resume|show|status|tell|who",
        ],
        ..ROW
    },
];

const GHSTACK: Tool = Tool {
    valued: "-m --message -B --base --reviewer --label",
    off: "--version -V",
    effects: &[Creates],
    prints: ManyPrs(&["- Created {url}", "- Updated {url}", "- Skipped {url}"]),
    ..ROW
};

/// The tools of GitHub's MCP servers, by the end of their names.
pub(crate) const MCP_TOOLS: &[(ToolEffect, &str)] = &[
    (Creates, "create_pull_request"),
    (Pushes, "push_files create_or_update_file"),
    (
        Reruns,
        "rerun_workflow_run rerun_failed_jobs rerun_failed_workflow_run_jobs rerun_workflow_job actions_run_trigger",
    ),
    (
        Posts,
        "add_issue_comment add_comment_to_issue add_comment_to_pending_review add_pull_request_review_comment \
        add_pull_request_review_comment_to_pending_review add_reply_to_pull_request_comment add_review_to_pr \
        create_and_submit_pull_request_review create_pull_request_review pull_request_review_write \
        reply_to_review_comment submit_pending_pull_request_review",
    ),
    (
        Works,
        "enable_auto_merge mark_pull_request_ready_for_review merge_pull_request request_copilot_review \
        request_pull_request_reviewers update_pull_request update_pull_request_body update_pull_request_branch \
        update_pull_request_draft_state update_pull_request_title",
    ),
];
