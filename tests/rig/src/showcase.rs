//! A made-up afternoon's work, with one of everything that a screen can show.

use serde_json::{Value, json};

use crate::{Process, Rig, eventually, green, merge, red, running, url};

/// The session that has the stack.
pub const SHOWCASE_SESSION: &str = "7f3a9c1e";

const LOG: &str = "\
running 14 tests
test retry::waits_longer_each_time ... FAILED
thread 'retry::waits_longer_each_time' panicked at src/retry.rs:41:9:
assertion `left == right` failed: the third attempt should wait 400 ms
##[error]Process completed with exit code 101.";

impl Rig {
    /// Fills the ledger through the hooks. [`SHOWCASE_SESSION`] listens for as long as the result lives.
    pub fn showcase(&self) -> Process {
        let passing = json!([green("build"), green("lint"), green("test")]);
        let (web, api) = ("acme/web", "acme/api");
        let (first, second, third) = ((SHOWCASE_SESSION, "claude"), ("019b53c2", "codex"), ("c94b17d5", "pi"));
        let review = |state, body| json!([{"author": "ann", "state": state, "body": body}]);
        let test = json!({"name": "test", "conclusion": "failure", "required": true, "log": LOG});
        let question = json!([{"author": "ann", "body": "Can this overflow after 64 attempts?"}]);
        let scene = [
            (
                first,
                (web, 412),
                "Split the upload client out",
                json!({"head": "upload-client"}),
                json!({"checks": passing, "reviews": review("approved", "")}),
            ),
            (
                first,
                (web, 413),
                "Retry failed uploads",
                json!({"head": "retry", "base": "upload-client"}),
                json!({"checks": [green("build"), green("lint"), test],
                    "threads": [{"path": "src/retry.rs", "line": 18, "comments": question}]}),
            ),
            (
                first,
                (web, 414),
                "Show upload progress",
                json!({"head": "progress", "base": "retry", "draft": true}),
                json!({"checks": [green("build"), running("test"), {"name": "deploy", "conclusion": "skipped"}]}),
            ),
            (first, (web, 398), "Drop the old cookie banner", json!({}), json!({"checks": passing, "state": "merged"})),
            (
                second,
                (web, 420),
                "Keep the cart across sign-in",
                json!({"head": "cart"}),
                json!({"checks": passing, "mergeable": "conflicting"}),
            ),
            (
                second,
                (api, 87),
                "Paginate the orders endpoint",
                json!({"head": "paginate"}),
                json!({"checks": passing, "reviews": review("changes_requested", "Please use a cursor.")}),
            ),
            (
                third,
                (api, 91),
                "Rate-limit by API key",
                json!({"head": "limits", "base": "auth-rework"}),
                json!({"checks": [green("build"), running("test")], "reviewDecision": "review_required"}),
            ),
            (third, (api, 76), "Try a new JSON parser", json!({}), json!({"checks": [red("test")], "state": "closed"})),
        ];
        let call = |(id, agent): (&str, &str), repo: &str, more: Value| {
            let folder = self.home().join("src").join(repo.trim_start_matches("acme/"));
            self.hook(&["--agent", agent], &self.session(id).within(folder).payload("PostToolUse", more));
        };
        for (session, pr, title, branches, _) in &scene {
            self.github(*pr, merge(json!({"title": title, "checks": [running("test")]}), branches.clone()));
            let create =
                json!({"tool_name": "Bash", "tool_input": {"command": "gh pr create"}, "tool_response": url(*pr)});
            call(*session, pr.0, create);
        }
        self.github(413, json!({"body": "Uploads that fail with a 5xx are tried again, with exponential back-off."}));
        self.refresh();
        for (_, pr, _, _, later) in scene {
            self.github(pr, later);
        }
        // Green takes two reads.
        self.refresh();
        self.refresh();
        let listener = self.session(SHOWCASE_SESSION);
        listener.woken();
        call(third, api, json!({"tool_name": "Read"}));
        let waiter = listener.waiter();
        eventually("the waiter listens", || self.cli(&["who", "413", "--json"]).contains(r#""listening":true"#));
        waiter
    }
}
