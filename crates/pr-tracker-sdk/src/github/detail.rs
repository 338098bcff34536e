//! The full read of one PR: every page of everything, and what explains its failures.

use std::cell::Cell;
use std::collections::BTreeSet;

use pr_tracker_core::base::limits;
use pr_tracker_core::base::text::Text;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::github::parse;
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::polling::read_failure::FailureCause;
use pr_tracker_core::polling::schedule::PollRate;
use pr_tracker_core::pr::checks::{Check, Outcome};
use pr_tracker_core::pr::snapshot::{Fetched, Part, Snapshot, State};
use pr_tracker_core::reference::PrRef;
use serde_json::{Value, json};

use super::client::Reply;
use super::query::{self, BASE, BASE_CHECKS, BASE_HISTORY, BRANCH_RULES, DETAIL, DIAGNOSIS, FINGERPRINT, QueryField};
use super::{Client, Failure, FailureScope, fingerprint};

/// A list longer than this many pages is reported as unread rather than followed for ever.
pub(super) const MAX_PAGES: usize = 100;
const DIAGNOSES_A_REQUEST: usize = 50;

/// A full read.
#[derive(Debug, Clone)]
pub(crate) struct FetchedWithFingerprint {
    pub(crate) fetched: Fetched,
    pub(crate) fingerprint: String,
    /// When the read began. Of two reads, the one that began later is the truth.
    pub(crate) began_at: Timestamp,
}

struct Fetch<'a> {
    client: &'a Client<'a>,
    variables: Value,
    priority: Priority,
    unavailable: BTreeSet<Part>,
    /// The pages after the first so far, and their bytes.
    paged: Cell<(usize, usize)>,
    /// The first page of the base's checks, if it came with the PR.
    base: Option<Value>,
}

impl Client<'_> {
    /// Reads a PR. With `allow_partial`, a failure whose explanation cannot be had goes without one.
    pub(crate) fn detail(
        &self,
        pr: &PrRef,
        earlier: Option<&Snapshot>,
        priority: Priority,
        allow_partial: bool,
    ) -> Result<FetchedWithFingerprint, Failure> {
        let was_failing =
            earlier.is_some_and(|earlier| earlier.checks.runs.iter().any(|run| run.outcome == Outcome::Failed));
        let (fetch, mut detail) = self.unexplained(pr, earlier, priority, was_failing)?;
        let priority = fetch.priority;
        let diagnose = |fetched: &mut Fetched| {
            earlier.into_iter().for_each(|earlier| fetched.reuse_diagnoses(earlier));
            self.diagnose(fetched.undiagnosed().collect(), priority)
        };
        match fetch.add_base(&mut detail.fetched, earlier).and_then(|()| diagnose(&mut detail.fetched)) {
            Err(Failure::Failed { cause: FailureCause::Outage, .. }) if allow_partial => {
                detail.fetched.fresh.unavailable.insert(Part::Other);
            }
            explained => explained?,
        }
        Ok(detail)
    }

    /// Reads a PR of which nothing is known, and leaves [`Client::diagnose`] to the caller, who can do many at once.
    pub(crate) fn undiagnosed_detail(&self, pr: &PrRef) -> Result<FetchedWithFingerprint, Failure> {
        let (fetch, mut detail) = self.unexplained(pr, None, Priority::Asked, true)?;
        fetch.add_base(&mut detail.fetched, None).map(|()| detail)
    }

    /// Adds the steps and annotations of failed runs.
    pub(crate) fn diagnose(&self, mut failed: Vec<&mut Check>, priority: Priority) -> Result<(), Failure> {
        for runs in failed.chunks_mut(DIAGNOSES_A_REQUEST) {
            let ids: Vec<_> = runs.iter().map(|run| &run.node_id).collect();
            let reply = self.post(DIAGNOSIS, &json!({"ids": ids}), priority, 1)?;
            for (index, run) in runs.iter_mut().enumerate() {
                run.diagnosis = parse::diagnosis(&reply.data["nodes"][index]);
            }
        }
        Ok(())
    }

    /// With `with_base`, the first request asks for the base's checks too, which saves one if the PR is failing.
    fn unexplained(
        &self,
        pr: &PrRef,
        earlier: Option<&Snapshot>,
        priority: Priority,
        with_base: bool,
    ) -> Result<(Fetch<'_>, FetchedWithFingerprint), Failure> {
        let began_at = self.tracker.now();
        let variables = json!({"owner": pr.repo().owner(), "name": pr.repo().name(), "number": pr.number()});
        let mut fetch = Fetch {
            client: self,
            variables,
            priority,
            unavailable: BTreeSet::new(),
            paged: Cell::default(),
            base: None,
        };
        let (mut repository, fields) = fetch.first_pages(pr, with_base)?;
        let pull = &mut repository["pullRequest"];
        let fingerprint = fingerprint::of(pull);
        // Having begun, it is cheaper to finish than to begin again.
        if priority != Priority::Asked {
            fetch.priority = Priority::Due(PollRate::Hot);
        }
        for field in fields {
            if field.part.is_none_or(|part| !fetch.unavailable.contains(&part)) && !fetch.later_pages(pull, field)? {
                fetch.unavailable.extend(field.part);
            }
        }
        if !fetch.long_threads(pull)? {
            fetch.unavailable.insert(Part::Threads);
        }

        let fresh = parse::snapshot(&repository, pr, fetch.unavailable.clone(), self.settings);
        let mut fresh = fresh.ok_or_else(|| Failure::outage("GitHub's reply does not describe that pull request"))?;
        if let Some(earlier) = earlier.filter(|earlier| !earlier.pull.node_id.is_empty())
            && earlier.pull.node_id != fresh.pull.node_id
            && earlier.pull.opened_at != fresh.pull.opened_at
        {
            return Err(Failure::new(
                FailureCause::Hidden,
                FailureScope::Request,
                "another repository has taken its name",
            ));
        }
        fetch.add_stack_rules(&mut fresh)?;
        let base_runs =
            fresh.merge.is_some().then(|| parse::runs(&repository["pullRequest"], parse::MERGE_PARENT_CHECKS));
        let mut fetched = Fetched { fresh, base_runs };
        earlier.into_iter().for_each(|earlier| fetched.reuse_diagnoses(earlier));
        Ok((fetch, FetchedWithFingerprint { fetched, fingerprint, began_at }))
    }
}

impl Fetch<'_> {
    /// Asks until the PR comes back: an error in a field that cannot be null takes the whole PR with it.
    fn first_pages(&mut self, pr: &PrRef, with_base: bool) -> Result<(Value, Vec<&'static QueryField>), Failure> {
        let (mut refused, mut with_viewer) = (BTreeSet::new(), true);
        loop {
            let mut fields = self.client.supported(FINGERPRINT.iter().chain(DETAIL).chain(with_base.then_some(&BASE)));
            fields.retain(|field| !refused.contains(field.key));
            let mut reply =
                self.client.post(&query::detail(&fields, with_viewer), &self.variables, self.priority, 1)?;
            if self.client.learn_schema(&reply, &fields) {
                continue;
            }
            if with_viewer && reply.errors_under(&[json!("viewer")]).next().is_some() {
                with_viewer = false;
                continue;
            }
            let failed: Vec<&QueryField> = fields.iter().copied().filter(|field| has_failed(&reply, field)).collect();
            // The base is no part of the PR, and is asked for again if it is needed.
            let is_own = |field: &&QueryField| field.key != BASE.key;
            self.unavailable.extend(failed.iter().filter_map(|field| field.part));
            if reply.data["repository"]["pullRequest"].is_object() && !reply.has_stray_error() {
                let base = reply.data["repository"]["pullRequest"].get_mut(BASE.key).map(Value::take);
                self.base = base.filter(|_| !has_failed(&reply, &BASE)).map(|base| json!({BASE.key: base}));
                fields.retain(is_own);
                return Ok((reply.data["repository"].take(), fields));
            }
            if failed.is_empty() {
                return Err(self.why_absent(&reply, pr));
            }
            refused.extend(failed.iter().map(|field| field.key));
        }
    }

    fn why_absent(&self, reply: &Reply, pr: &PrRef) -> Failure {
        let account = &self.client.account;
        let login = reply.data["viewer"]["login"].as_str().unwrap_or(&account.name);
        let at = |path: Value| reply.errors.iter().find(|error| error["path"] == path);
        let whole_repository = |cause, what: &str| {
            account.forget_token(self.client.tracker);
            Failure::new(cause, FailureScope::Repository, &format!("{} {what} the login {login}", pr.repo()))
        };
        match (at(json!(["repository"])), at(json!(["repository", "pullRequest"]))) {
            (Some(error), _) if error["type"] == "NOT_FOUND" => {
                whole_repository(FailureCause::Hidden, "is gone, or hidden from")
            }
            (Some(error), _) if error["extensions"]["saml_failure"] == true => {
                whole_repository(FailureCause::Sso, "needs single sign-on (SAML) for")
            }
            (_, Some(error)) if error["type"] == "NOT_FOUND" => Failure::Missing,
            (Some(error), _) | (_, Some(error)) if error["type"] == "FORBIDDEN" => {
                whole_repository(FailureCause::Login, "is forbidden to")
            }
            _ => reply.failure(),
        }
    }

    /// One page of a piece, or `None` if an error touched it.
    fn page(&self, field: &QueryField, after: &Value) -> Result<Option<Value>, Failure> {
        let mut variables = self.variables.clone();
        variables["after"] = after.clone();
        self.fetch(&query::page(field), &variables, "/repository/pullRequest")
    }

    /// What a reply has at `pointer`; `None` if an error touched it, or this read has had its share of pages.
    fn fetch(&self, query: &str, variables: &Value, pointer: &str) -> Result<Option<Value>, Failure> {
        let (pages, bytes) = self.paged.get();
        if pages >= limits::PAGES_OF_A_READ || limits::REPLY.check(bytes).is_err() {
            return Ok(None);
        }
        let mut reply = self.client.post(query, variables, self.priority, 1)?;
        self.paged.set((pages + 1, bytes + reply.bytes));
        Ok(reply.data.pointer_mut(pointer).map(Value::take).filter(|_| reply.errors.is_empty()))
    }

    /// Adds a piece's later pages to `pull`. Returns whether it is now whole.
    fn later_pages(&self, pull: &mut Value, field: &QueryField) -> Result<bool, Failure> {
        let Some(pointer) = field.pages else { return Ok(true) };
        let commit = format!("/{}/nodes/0/commit/oid", field.key);
        let first_commit = pull.pointer(&commit).cloned();
        let Some(connection) = pull.pointer_mut(pointer) else { return Ok(true) };
        follow(connection, |after| {
            // A push between two pages would mix two commits' checks.
            let page = self.page(field, after)?.filter(|page| page.pointer(&commit) == first_commit.as_ref());
            Ok(page.and_then(|mut page| page.pointer_mut(pointer).map(Value::take)))
        })
    }

    fn long_threads(&self, pull: &mut Value) -> Result<bool, Failure> {
        let threads = pull.pointer_mut("/threads/nodes").and_then(Value::as_array_mut);
        for thread in threads.into_iter().flatten() {
            let id = thread["id"].clone();
            let Some(comments) = thread.get_mut("comments") else { continue };
            let is_whole = follow(comments, |after| {
                self.fetch(&query::thread_page(), &json!({"id": id, "after": after}), "/node/comments")
            })?;
            if !is_whole {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds the base's runs, if an open PR has a failure and they can be read.
    fn add_base(mut self, fetched: &mut Fetched, earlier: Option<&Snapshot>) -> Result<(), Failure> {
        let mut has_ci = false;
        if fetched.fresh.pull.state == State::Open
            && fetched.fresh.failures().next().is_some()
            && let Some(mut base) =
                self.base.take().map_or_else(|| self.page(&BASE, &Value::Null), |base| Ok(Some(base)))?
            && self.later_pages(&mut base, &BASE)?
        {
            let runs = parse::runs(&base, BASE_CHECKS);
            // Many repositories run nothing on the base, and its history would be asked for in vain at every failure.
            has_ci = !runs.is_empty() || base["base"]["target"]["parents"]["nodes"][0]["statusCheckRollup"].is_object();
            fetched.base_runs = Some(runs);
        }
        if has_ci
            && fetched.needs_base_history(earlier)
            && let Some(pull) = self.fetch(&query::page(&BASE_HISTORY), &self.variables, "/repository/pullRequest")?
        {
            let commits = parse::nodes(&pull, "/history/target/history").skip(1);
            fetched
                .add_base_history(commits.map(|commit| parse::runs(commit, "/statusCheckRollup/contexts")).collect());
        }
        Ok(())
    }

    /// GitHub judges each PR of its own stacks by the rules of the stack's base.
    fn add_stack_rules(&self, fresh: &mut Snapshot) -> Result<(), Failure> {
        let is_above_base = |branch: &Text| fresh.pull.state == State::Open && *branch != fresh.pull.base_ref;
        let Some(stack) = fresh.stack_base.as_mut().filter(|stack| is_above_base(&stack.branch)) else { return Ok(()) };
        let (owner, name) = (&self.variables["owner"], &self.variables["name"]);
        let variables = json!({"owner": owner, "name": name, "branch": format!("refs/heads/{}", stack.branch)});
        match self.fetch(BRANCH_RULES, &variables, "/repository")? {
            Some(repository) => stack.required = parse::required(&repository),
            None => drop(fresh.unavailable.insert(Part::Rules)),
        }
        Ok(())
    }
}

fn has_failed(reply: &Reply, field: &QueryField) -> bool {
    reply.errors_under(&[json!("repository"), json!("pullRequest"), json!(field.key)]).next().is_some()
}

/// Appends every later page to a connection's nodes. Returns whether it got them all.
pub(super) fn follow(
    connection: &mut Value,
    fetch: impl Fn(&Value) -> Result<Option<Value>, Failure>,
) -> Result<bool, Failure> {
    let mut info = connection["pageInfo"].clone();
    for _ in 0..MAX_PAGES {
        if info["hasNextPage"] != true {
            return Ok(true);
        }
        let Some(page) = fetch(&info["endCursor"])? else { break };
        let (Some(nodes), Some(more)) =
            (connection.get_mut("nodes").and_then(Value::as_array_mut), page["nodes"].as_array())
        else {
            break;
        };
        nodes.extend_from_slice(more);
        info = page["pageInfo"].clone();
    }
    Ok(false)
}
