//! Fetching the pages of one PR that did not fit in its first reply.

use std::cell::Cell;

use pr_tracker_core::base::limits;
use pr_tracker_core::github::reply::GraphQlError;
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::reference::PrRef;
use serde_json::{Value, json};

use super::query::{self, PageSize, QueryField};
use super::{Client, Failure};

/// A list longer than this many pages is reported as unread rather than followed for ever.
pub(super) const MAX_PAGES: usize = 100;

/// The further requests of one read of one PR.
pub(super) struct Pager<'a> {
    client: &'a Client<'a>,
    pr: &'a PrRef,
    priority: Priority,
    size: PageSize,
    /// The pages so far, and their bytes.
    paged: Cell<(usize, usize)>,
    /// A page of the head's checks or suites had gaps, where the token was refused.
    pub(super) has_gaps: Cell<bool>,
}

impl<'a> Pager<'a> {
    pub(super) fn new(client: &'a Client<'a>, pr: &'a PrRef, priority: Priority, size: PageSize) -> Self {
        Self { client, pr, priority, size, paged: Cell::default(), has_gaps: Cell::default() }
    }

    /// A PR with one page of `field`, or `None` if an error touched it.
    pub(super) fn page(&self, field: &QueryField, after: &Value) -> Result<Option<Value>, Failure> {
        let (repo, number) = (self.pr.repo(), self.pr.number());
        let variables = json!({"owner": repo.owner(), "name": repo.name(), "number": number, "after": after});
        let is_gap = |error: &GraphQlError| {
            let is_gap = field.is_gap(error, 2);
            self.has_gaps.set(self.has_gaps.get() || is_gap && field.is_of_head());
            is_gap
        };
        self.fetch(&query::page(field, self.size), &variables, "/repository/pullRequest", &is_gap)
    }

    /// What a reply has at `pointer`; `None` if it has an error that matters, or this read has had its share of pages.
    pub(super) fn fetch(
        &self,
        query: &str,
        variables: &Value,
        pointer: &str,
        is_harmless: &dyn Fn(&GraphQlError) -> bool,
    ) -> Result<Option<Value>, Failure> {
        let (pages, bytes) = self.paged.get();
        if pages >= limits::PAGES_OF_A_READ || limits::REPLY.check(bytes).is_err() {
            return Ok(None);
        }
        let mut reply = self.client.post(query, variables, self.priority, 1)?;
        self.paged.set((pages + 1, bytes + reply.bytes));
        let is_sound = reply.errors.iter().all(is_harmless);
        Ok(reply.data.pointer_mut(pointer).map(Value::take).filter(|found| is_sound && found.is_object()))
    }

    /// Adds a field's later pages to `pull`. Returns whether it is now whole.
    pub(super) fn later_pages(&self, pull: &mut Value, field: &QueryField) -> Result<bool, Failure> {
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

    /// Adds the later comments of each thread. Returns whether all are now whole.
    pub(super) fn long_threads(&self, pull: &mut Value) -> Result<bool, Failure> {
        let threads = pull.pointer_mut("/threads/nodes").and_then(Value::as_array_mut);
        for thread in threads.into_iter().flatten() {
            let id = thread["id"].clone();
            let Some(comments) = thread.get_mut("comments") else { continue };
            let is_whole = follow(comments, |after| {
                self.fetch(&query::thread_page(), &json!({"id": id, "after": after}), "/node/comments", &|_| false)
            })?;
            if !is_whole {
                return Ok(false);
            }
        }
        Ok(true)
    }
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
