//! The full read of one PR: every page of everything, and what explains its failures.

use std::cell::Cell;
use std::collections::BTreeSet;

use pr_tracker_core::base::limits;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::github::parse;
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::polling::read_failure::Cause;
use pr_tracker_core::polling::schedule::Heat;
use pr_tracker_core::pr::checks::{Check, Outcome};
use pr_tracker_core::pr::snapshot::{Part, Reading, Snapshot, State};
use pr_tracker_core::reference::PrRef;
use serde_json::{Value, json};

use super::client::Reply;
use super::query::{self, BASE, BASE_CHECKS, DETAIL, DIAGNOSIS, PRINT, Piece};
use super::{Client, Failure, Reach, fingerprint};

/// A list longer than this many pages is reported as unread rather than followed for ever.
pub(super) const MAX_PAGES: usize = 100;
const DIAGNOSES_A_REQUEST: usize = 50;

/// A full read.
#[derive(Debug, Clone)]
pub(crate) struct Detail {
    pub(crate) reading: Reading,
    pub(crate) fingerprint: String,
    /// When the read began. Of two reads, the one that began later is the truth.
    pub(crate) began_at: Timestamp,
}

impl Detail {
    /// The failed runs of an open PR.
    fn failures(&mut self) -> impl Iterator<Item = &mut Check> {
        let Snapshot { pull, checks, .. } = &mut self.reading.fresh;
        checks.runs.iter_mut().filter(|run| pull.state == State::Open && run.outcome == Outcome::Failed)
    }

    /// The failures whose steps and annotations have yet to be read.
    pub(crate) fn undiagnosed(&mut self) -> impl Iterator<Item = &mut Check> {
        self.failures().filter(|run| run.diagnosis.is_none() && run.node_id.is_some())
    }
}

struct Read<'a> {
    client: &'a Client<'a>,
    variables: Value,
    priority: Priority,
    unread: BTreeSet<Part>,
    /// The pages after the first so far, and their bytes.
    paged: Cell<(usize, usize)>,
    /// The first page of the base's checks, if it came with the PR.
    base: Option<Value>,
}

impl Client<'_> {
    /// Reads a PR. With `settle_for_less`, a failure whose explanation cannot be had goes without one.
    pub(crate) fn detail(
        &self,
        pr: &PrRef,
        earlier: Option<&Snapshot>,
        priority: Priority,
        settle_for_less: bool,
    ) -> Result<Detail, Failure> {
        let was_failing =
            earlier.is_some_and(|earlier| earlier.checks.runs.iter().any(|run| run.outcome == Outcome::Failed));
        let (read, mut detail) = self.unexplained(pr, earlier, priority, was_failing)?;
        match self.diagnose(detail.undiagnosed().collect(), read.priority).and_then(|()| read.add_base(&mut detail)) {
            Err(Failure::Failed { cause: Cause::Outage, .. }) if settle_for_less => {
                detail.reading.fresh.unread.insert(Part::Other);
            }
            explained => explained?,
        }
        Ok(detail)
    }

    /// Reads a PR of which nothing is known, and leaves [`Client::diagnose`] to the caller, who can do many at once.
    pub(crate) fn undiagnosed_detail(&self, pr: &PrRef) -> Result<Detail, Failure> {
        let (read, mut detail) = self.unexplained(pr, None, Priority::Asked, true)?;
        read.add_base(&mut detail).map(|()| detail)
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
    ) -> Result<(Read<'_>, Detail), Failure> {
        let began_at = self.tracker.now();
        let variables = json!({"owner": pr.repo().owner(), "name": pr.repo().name(), "number": pr.number()});
        let mut read =
            Read { client: self, variables, priority, unread: BTreeSet::new(), paged: Cell::default(), base: None };
        let (mut repository, pieces) = read.first_pages(pr, with_base)?;
        let pull = &mut repository["pullRequest"];
        let fingerprint = fingerprint::of(pull);
        // Having begun, it is cheaper to finish than to begin again.
        if priority != Priority::Asked {
            read.priority = Priority::Due(Heat::Hot);
        }
        for piece in pieces {
            if !read.unread.contains(&piece.part) && !read.later_pages(pull, piece)? {
                read.unread.insert(piece.part);
            }
        }
        if !read.long_threads(pull)? {
            read.unread.insert(Part::Threads);
        }

        let fresh = parse::snapshot(&repository, pr, read.unread.clone(), self.settings);
        let mut fresh = fresh.ok_or_else(|| Failure::outage("GitHub's reply does not describe that pull request"))?;
        if let Some(earlier) = earlier.filter(|earlier| !earlier.pull.node_id.is_empty()) {
            if earlier.pull.node_id != fresh.pull.node_id && earlier.pull.opened_at != fresh.pull.opened_at {
                return Err(Failure::new(Cause::Hidden, Reach::Request, "another repository has taken its name"));
            }
            fresh.checks.inherit(&earlier.checks);
        }
        Ok((read, Detail { reading: Reading { fresh, base_runs: None }, fingerprint, began_at }))
    }
}

impl Read<'_> {
    /// Asks until the PR comes back: an error in a field that cannot be null takes the whole PR with it.
    fn first_pages(&mut self, pr: &PrRef, with_base: bool) -> Result<(Value, Vec<&'static Piece>), Failure> {
        let (mut refused, mut with_viewer) = (BTreeSet::new(), true);
        loop {
            let mut pieces = self.client.supported(PRINT.iter().chain(DETAIL).chain(with_base.then_some(&BASE)));
            pieces.retain(|piece| !refused.contains(piece.key));
            let mut reply =
                self.client.post(&query::detail(&pieces, with_viewer), &self.variables, self.priority, 1)?;
            if self.client.learn_schema(&reply, &pieces) {
                continue;
            }
            if with_viewer && reply.errors_under(&[json!("viewer")]).next().is_some() {
                with_viewer = false;
                continue;
            }
            let failed: Vec<&Piece> = pieces.iter().copied().filter(|piece| has_failed(&reply, piece)).collect();
            // The base is no part of the PR, and is asked for again if it is needed.
            let is_own = |piece: &&Piece| piece.key != BASE.key;
            self.unread.extend(failed.iter().copied().filter(is_own).map(|piece| piece.part));
            if reply.data["repository"]["pullRequest"].is_object() && !reply.has_stray_error() {
                let base = reply.data["repository"]["pullRequest"].get_mut(BASE.key).map(Value::take);
                self.base = base.filter(|_| !has_failed(&reply, &BASE)).map(|base| json!({BASE.key: base}));
                pieces.retain(is_own);
                return Ok((reply.data["repository"].take(), pieces));
            }
            if failed.is_empty() {
                return Err(self.why_absent(&reply, pr));
            }
            refused.extend(failed.iter().map(|piece| piece.key));
        }
    }

    fn why_absent(&self, reply: &Reply, pr: &PrRef) -> Failure {
        let account = &self.client.account;
        let login = reply.data["viewer"]["login"].as_str().unwrap_or(&account.name);
        let at = |path: Value| reply.errors.iter().find(|error| error["path"] == path);
        let whole_repository = |cause, what: &str| {
            account.forget_token(self.client.tracker);
            Failure::new(cause, Reach::Repository, &format!("{} {what} the login {login}", pr.repo()))
        };
        match (at(json!(["repository"])), at(json!(["repository", "pullRequest"]))) {
            (Some(error), _) if error["type"] == "NOT_FOUND" => {
                whole_repository(Cause::Hidden, "is gone, or hidden from")
            }
            (Some(error), _) if error["extensions"]["saml_failure"] == true => {
                whole_repository(Cause::Sso, "needs single sign-on (SAML) for")
            }
            (_, Some(error)) if error["type"] == "NOT_FOUND" => Failure::Missing,
            (Some(error), _) | (_, Some(error)) if error["type"] == "FORBIDDEN" => {
                whole_repository(Cause::Login, "is forbidden to")
            }
            _ => reply.failure(),
        }
    }

    /// One page of a piece, or `None` if an error touched it.
    fn page(&self, piece: &Piece, after: &Value) -> Result<Option<Value>, Failure> {
        let mut variables = self.variables.clone();
        variables["after"] = after.clone();
        self.fetch(&query::page(piece), &variables, "/repository/pullRequest")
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
    fn later_pages(&self, pull: &mut Value, piece: &Piece) -> Result<bool, Failure> {
        let Some(pointer) = piece.pages else { return Ok(true) };
        let commit = format!("/{}/nodes/0/commit/oid", piece.key);
        let first_commit = pull.pointer(&commit).cloned();
        let Some(connection) = pull.pointer_mut(pointer) else { return Ok(true) };
        follow(connection, |after| {
            // A push between two pages would mix two commits' checks.
            let page = self.page(piece, after)?.filter(|page| page.pointer(&commit) == first_commit.as_ref());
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

    /// Adds the base's runs, if anything has failed and they can be read.
    fn add_base(mut self, detail: &mut Detail) -> Result<(), Failure> {
        if detail.failures().next().is_some()
            && let Some(mut base) =
                self.base.take().map_or_else(|| self.page(&BASE, &Value::Null), |base| Ok(Some(base)))?
            && self.later_pages(&mut base, &BASE)?
        {
            detail.reading.base_runs = Some(parse::runs(&base, BASE_CHECKS));
        }
        Ok(())
    }
}

fn has_failed(reply: &Reply, piece: &Piece) -> bool {
    reply.errors_under(&[json!("repository"), json!("pullRequest"), json!(piece.key)]).next().is_some()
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
