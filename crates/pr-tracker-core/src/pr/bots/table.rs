//! What is known of each bot. To add one, add a row here and an example to `tests/comments/bots.rs`.

use super::sign::Sign::{Hidden, Opens, Says};
use super::{Bot, Prose, Role};

/// How a bot that has no row is read.
pub(super) const UNKNOWN: Bot = Bot {
    apps: &[],
    accounts: &[],
    aliases: &[],
    role: Role::Unknown,
    codes: false,
    comments: Prose::Review,
    reviews: Prose::Review,
    reviewing: &[],
    addressed: &[],
    notices: &[],
    requests: &[],
    findings: &[],
    noise: &[],
    boilerplate: &[],
};

/// A review bot whose findings are threads, unless a heading or a badge marks them elsewhere.
const REVIEWER: Bot = Bot { role: Role::Reviewer, comments: Prose::Headed, reviews: Prose::Headed, ..UNKNOWN };

/// A review bot that mostly sums up outside threads, apart from the findings that its row names.
const SUMMARISER: Bot = Bot { comments: Prose::Summary, reviews: Prose::Summary, ..REVIEWER };

/// A bot that reports. A thread that it opens is still a finding.
const REPORTER: Bot = Bot { role: Role::Reporter, ..SUMMARISER };

#[rustfmt::skip]
pub(super) const BOTS: &[Bot] = &[
    Bot {
        apps: &["coderabbitai"],
        aliases: &["coderabbit"],
        comments: Prose::Answer,
        reviewing: &[Hidden("review in progress by coderabbit")],
        addressed: &[Hidden("review_comment_addressed"), Hidden("review_comment_withdrawn")],
        notices: &[Hidden("summarize by coderabbit"), Hidden("rate limited by coderabbit"), Hidden("walkthrough_start")],
        findings: &[
            "critical comments", "outside diff range", "comments failed to post", "major comments", "minor comments",
            "other comments", "duplicate comments", "nitpick comments",
        ],
        noise: &[
            "analysis chain", "review details", "review info", "additional comments", "additional context used",
            "learnings added", "learnings used", "actions performed", "action performed", "finishing touches",
        ],
        boilerplate: &[
            "for best results initiate chat", "important carefully review the code", "committable suggestion skipped",
            "actionable comments posted", "some comments are outside the diff",
        ],
        ..SUMMARISER
    },
    Bot {
        apps: &["copilot-pull-request-reviewer", "copilot"],
        codes: true,
        findings: &["comments suppressed", "suppressed comments"],
        ..SUMMARISER
    },
    Bot {
        apps: &["cursor", "cursor-com"],
        aliases: &["bugbot", "cursoragent"],
        codes: true,
        notices: &[Hidden("BUGBOT_AUTOFIX_COMMENT"), Opens("bugbot autofix"), Opens("pr summary")],
        boilerplate: &["was this report helpful", "comment cursor review", "bugbot free trial"],
        ..REVIEWER
    },
    Bot {
        apps: &["claude"],
        codes: true,
        comments: Prose::Review,
        reviews: Prose::Review,
        reviewing: &[Opens("claude code is working"), Opens("claude is working")],
        notices: &[Opens("claude encountered an error"), Opens("claude code review this repository is configured")],
        boilerplate: &["claude finished"],
        ..REVIEWER
    },
    Bot {
        apps: &["chatgpt-codex-connector"],
        aliases: &["codex"],
        codes: true,
        noise: &["about codex"],
        boilerplate: &["here are some automated review suggestions"],
        ..REVIEWER
    },
    Bot {
        apps: &["gemini-code-assist"],
        aliases: &["gemini", "gemini-cli"],
        comments: Prose::Answer,
        // Its summary promises a review and is never edited, so it is no sign of work in progress.
        notices: &[Opens("summary of changes")],
        findings: &["trouble creating individual review comments", "summary of findings"],
        ..SUMMARISER
    },
    Bot {
        apps: &["greptile-apps", "greptile-apps-staging"],
        aliases: &["greptile", "greptileai"],
        findings: &["additional comments", "comments outside diff"],
        ..REVIEWER
    },
    Bot {
        apps: &["sourcery-ai"],
        accounts: &["SourceryAI"],
        reviews: Prose::Listed,
        notices: &[Hidden("review_guide")],
        findings: &[
            "blocking issues", "security issues", "high level feedback", "general comments", "overall comments",
            "general suggestions", "heres some feedback",
        ],
        noise: &["sourcery is free", "heres what i looked at"],
        ..SUMMARISER
    },
    Bot {
        apps: &[
            "qodo-code-review", "qodo-merge-pro", "qodo-merge-pro-for-open-source", "qodo-free-for-open-source-projects",
            "codiumai-pr-agent-pro", "codiumai-pr-agent-free",
        ],
        aliases: &["qodo"],
        reviewing: &[Says("check back in a few"), Opens("preparing review"), Opens("qodo is busy"), Opens("generating pr")],
        findings: &["code review by qodo", "pr reviewer guide", "pr code suggestions", "pr compliance guide"],
        noise: &[
            "suggestion importance", "no ticket provided", "codebase context is not defined", "status legend",
            "no security concerns", "no custom compliance", "no issues found", "previous suggestions",
            "previous compliance checks", "previous review results", "tool usage guide", "tip of the day",
            "context sources", "context used",
        ],
        boilerplate: &[
            "here are some key observations", "estimated effort to review", "no relevant tests", "pr contains tests",
            "explore these optional", "below is a summary", "apply chat", "apply this suggestion",
            "learn more about managing", "latest suggestions up to", "compliance updated until", "review updated until",
            "bugs no", "bugs #", "the new review experience",
        ],
        ..SUMMARISER
    },
    Bot { apps: &["devin-ai-integration"], aliases: &["devin"], codes: true, ..SUMMARISER },
    Bot {
        apps: &["ellipsis-dev"],
        aliases: &["ellipsis"],
        // The drafts that it discarded read like findings.
        noise: &["reviewed everything up to", "reviewed # in"],
        ..SUMMARISER
    },
    Bot { apps: &["macroscopeapp"], aliases: &["macroscope", "macroscope-app"], ..SUMMARISER },
    Bot { apps: &["graphite-app"], boilerplate: &["spotted by"], ..SUMMARISER },
    Bot { apps: &["cubic-dev-ai"], aliases: &["cubic"], ..SUMMARISER },
    Bot { apps: &["sentry", "seer-by-sentry"], ..SUMMARISER },
    Bot {
        apps: &["amazon-q-developer"],
        reviewing: &[Says("im reviewing this pull request"), Says("code review in progress")],
        ..REVIEWER
    },
    Bot { apps: &["kilo-code-bot", "kiloconnect"], findings: &["other observations"], ..SUMMARISER },
    Bot { apps: &["augmentcode", "korbit-ai", "codeant-ai", "bito-code-review", "baz-reviewer"], ..SUMMARISER },
    Bot {
        apps: &["typescript-automation"],
        accounts: &["typescript-bot"],
        requests: &[Hidden("typescript_bot_suggest-testing")],
        ..SUMMARISER
    },
    // Any workflow can write as this app, and can repeat a stranger's words.
    Bot { apps: &["github-actions"], ..UNKNOWN },
    // Coding agents, which report on their own work.
    Bot {
        apps: &["copilot-swe-agent", "google-labs-jules", "openhands-ai"],
        aliases: &["jules", "openhands", "opencode"],
        codes: true,
        ..REPORTER
    },
    // Static analysis, whose findings are threads.
    Bot {
        apps: &[
            "github-advanced-security", "github-code-quality", "deepsource-io", "codescene-delta-analysis", "sonarcloud",
            "sonarqubecloud", "codacy-production", "socket-security", "gitguardian",
        ],
        ..REPORTER
    },
    // Coverage, deployments and releases.
    Bot {
        apps: &["codecov", "vercel", "netlify", "cloudflare-workers-and-pages", "changeset-bot", "pkg-pr-new"],
        accounts: &["codecov-commenter", "codecov-io", "coveralls", "snyk-bot"],
        ..REPORTER
    },
    // Contributor agreements.
    Bot {
        apps: &["cla-assistant", "cla-bot", "google-cla", "linux-foundation-easycla", "meta-cla"],
        accounts: &["CLAassistant", "googlebot"],
        ..REPORTER
    },
    // Updates and merge queues.
    Bot {
        apps: &["dependabot", "renovate", "mergify", "pre-commit-ci"],
        accounts: &["renovate-bot", "bors", "bors-servo"],
        aliases: &["mergifyio"],
        ..REPORTER
    },
    // The automation of large projects.
    Bot {
        apps: &["openshift-ci", "pytorch-bot", "rust-bors", "azure-pipelines"],
        accounts: &[
            "k8s-ci-robot", "k8s-triage-robot", "rustbot", "rust-timer", "rust-log-analyzer", "rust-highfive",
            "pytorchbot", "pytorchmergebot", "facebook-github-bot", "openshift-ci-robot", "openshift-merge-robot",
            "openshift-bot", "dotnet-bot", "elasticmachine", "kibanamachine", "nodejs-github-bot", "llvmbot",
            "istio-testing", "swift-ci", "gopherbot", "cockroach-teamcity", "flinkbot", "hadoop-yetus", "ansibot",
            "bedevere-bot", "miss-islington", "HuggingFaceDocBuilderDev",
        ],
        ..REPORTER
    },
];
