//! Shows the world on the GitHub simulator, which answers whatever the product asks.

use serde_json::{Value, json};

use super::ci::{CauseId, CommitId, Job, Task, Why};
use super::reviews::{Place, STRANGER};
use super::{Policy, State, Time, World};

/// The world begins on 1 January 2100, after any real time at which the simulator was started.
pub(crate) const EPOCH: Time = 4_102_444_800_000;
const EXIT: &str = "##[error]Process completed with exit code 1.";

pub(crate) fn sha(commit: CommitId) -> String {
    format!("c{commit:06}{:a<33}", "")
}

/// The word that only this cause's output holds. It has no digits, since those may be taken for what varies between runs.
pub(super) fn marker(cause: CauseId) -> String {
    let letters: String = format!("{cause:04}").bytes().map(|digit| char::from(digit - b'0' + b'k')).collect();
    format!("cart_{letters}")
}

impl World {
    pub(super) fn show_time(&self) {
        self.github.post("config", json!({"now": EPOCH + self.now, "mergeableDelay": 3000}));
    }

    pub(super) fn show_weather(&mut self) {
        let faults = [json!({"kind": "http", "status": 502}), json!({"kind": "drop"}), json!({"kind": "rate_limit"})];
        match self.rng.choice(faults).filter(|_| self.is_down) {
            Some(fault) => self.github.fault(fault),
            None => self.github.clear_faults(),
        }
    }

    pub(super) fn show_main(&self, commit: CommitId) {
        let repo = self.repos[self.commits[commit].repo].name;
        self.github.post("commits", json!({"repo": repo, "sha": sha(commit), "branch": "main"}));
    }

    pub(super) fn show_commit(&mut self, id: CommitId) {
        let commit = &self.commits[id];
        let failed = commit.jobs.iter().find(|job| job.task != Task::Preview && !job.causes.is_empty());
        let checks: Vec<Value> = commit.jobs.iter().map(|job| self.check(job, failed)).collect();
        let shown = self
            .github
            .post("commits", json!({"repo": self.repos[commit.repo].name, "sha": sha(id), "checks": checks}));
        self.commits[id].run_id = shown["runs"][0].as_u64().expect("every commit has a workflow run");
    }

    fn check(&self, job: &Job, failed_in_run: Option<&Job>) -> Value {
        let gate_log = failed_in_run
            .filter(|_| job.task == Task::Gate)
            .map(|job| format!("Some jobs failed\n{}: failure", job.name));
        let errors: Vec<String> = job.causes.iter().map(|&cause| self.error(cause)).chain(gate_log).collect();
        let conclusion = job.ends_at.is_none().then_some(if errors.is_empty() { "success" } else { "failure" });
        if job.task == Task::Preview {
            let waits = job.causes.iter().any(|&cause| self.causes[cause].why == Why::Person);
            let description = if waits { "Authorization required to deploy." } else { "" };
            return json!({"name": job.name, "kind": "status", "conclusion": conclusion, "description": description});
        }
        let ending = if errors.is_empty() { "Done." } else { EXIT };
        json!({
            "name": job.name, "attempt": job.attempt, "conclusion": conclusion, "logReady": job.log_at.is_none(),
            "log": format!("##[group]Run make ci\n##[endgroup]\n{}\n{ending}", errors.join("\n")),
        })
    }

    /// What a cause prints. Its times differ from run to run.
    fn error(&self, id: CauseId) -> String {
        let (name, took) = (marker(id), self.now / 1000 % 97);
        match (self.causes[id].why, self.causes[id].task) {
            (Why::Runner, _) => "##[error]The hosted runner lost communication with the server.".to_owned(),
            (Why::Shared, _) => format!("ERROR: No matching distribution found for {name}"),
            (_, Task::Lint) => format!("src/shop.ts(12,5): error TS2304: Cannot find name '{name}'."),
            (_, Task::Unit) => {
                format!("FAILED tests/shop.py::test_{name} - AssertionError\n1 failed, 80 passed in {took}.2s")
            }
            _ => format!("--- FAIL: Test_{name} (0.{took:02}s)\n    shop_test.go:31: {name} is not shown\nFAIL"),
        }
    }

    /// The id of the head's workflow run.
    pub(crate) fn run_id(&self, pr: usize) -> u64 {
        self.commits[self.prs[pr].head].run_id
    }

    fn update(&self, pr: usize, mut fields: Value) {
        (fields["repo"], fields["number"]) = (self.repo_of(pr).name.into(), (pr + 1).into());
        self.github.post("prs", fields);
    }

    pub(super) fn show_push(&self, pr: usize, commit: CommitId) {
        self.update(pr, json!({"sha": sha(commit), "forcePush": self.commits[commit].is_forced, "checks": []}));
    }

    pub(super) fn show_removal(&self, pr: usize, cause: CauseId) {
        let check =
            json!({"name": "integration", "conclusion": "failure", "log": format!("{}\n{EXIT}", self.error(cause))});
        self.update(pr, json!({"queueChecks": [check], "mergeQueue": null, "dequeueReason": "failed_checks"}));
    }

    pub(super) fn show_pr(&self, index: usize) {
        let pr = &self.prs[index];
        let mut fields = json!({
            "state": match pr.state { State::Open => "open", State::Merged(_) => "merged", State::Closed(_) => "closed" },
            "head": format!("topic-{}", index + 1),
            "base": pr.parent.map_or("main".to_owned(), |parent| format!("topic-{}", parent + 1)),
            "sha": sha(pr.stranded.map_or(pr.head, |(commit, _)| commit)),
            "mergeable": if pr.conflicts { "conflicting" } else { "mergeable" },
            "mergeStateStatus": (self.is_behind(index) && !pr.conflicts).then_some("behind"),
            "reviewDecision": self.review_decision(index),
            "requiredChecks": self.required_checks(index),
            "autoMerge": self.has_auto_merge(index),
            "mergeQueue": pr.queued_until.map(|_| json!({"state": "awaiting_checks"})),
            "comments": self.remarks(index, |place| place == Place::Conversation),
            "reviews": self.remarks(index, |place| matches!(place, Place::Review(_))),
            "threads": self.threads(index),
        });
        if self.commits[pr.head].jobs.is_empty() {
            fields["checks"] = json!([]);
        }
        if let Some(commit) = pr.merge_commit {
            fields["mergeSha"] = sha(commit).into();
        }
        self.update(index, fields);
    }

    fn required_checks(&self, pr: usize) -> Vec<String> {
        match self.repo_of(pr) {
            repo if repo.policy == Policy::Unprotected || self.prs[pr].parent.is_some() => Vec::new(),
            repo if repo.has_gate => vec!["all-green".to_owned(), "preview".to_owned()],
            _ => self.job_names(self.prs[pr].repo).into_iter().map(|(name, _)| name).collect(),
        }
    }

    fn remarks(&self, pr: usize, is_wanted: impl Fn(Place) -> bool) -> Vec<Value> {
        let wanted = self.prs[pr].remarks.iter().enumerate().filter(|(_, remark)| is_wanted(remark.place));
        wanted
            .map(|(index, remark)| {
                let mut shown = json!({"id": Self::remark_id(pr, index), "author": remark.author, "body": remark.body});
                if let Place::Review(state) = remark.place {
                    shown["state"] = state.into();
                } else if remark.author == STRANGER {
                    shown["association"] = "none".into();
                }
                shown
            })
            .collect()
    }

    fn threads(&self, pr: usize) -> Vec<Value> {
        let openers =
            self.prs[pr].remarks.iter().enumerate().filter(|(index, remark)| remark.place == Place::Thread(*index));
        openers
            .map(|(index, opener)| {
                json!({
                    "id": format!("thread {index}"), "path": "src/shop.rs", "line": 7 + index,
                    "resolved": opener.is_resolved, "outdated": opener.is_outdated,
                    "comments": self.remarks(pr, |place| place == opener.place),
                })
            })
            .collect()
    }
}
