//! Reading PRs, several to a request: the parts that are wanted of each, with every page.

use std::collections::BTreeSet;
use std::sync::Arc;

use pr_tracker_core::base::text::Text;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::github::fingerprint::Fingerprint;
use pr_tracker_core::github::reply::{ErrorType, GraphQlError};
use pr_tracker_core::github::{actions, parse};
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::polling::plan::Parts;
use pr_tracker_core::polling::read_failure::FailureCause;
use pr_tracker_core::pr::checks::Outcome;
use pr_tracker_core::pr::snapshot::{Fetched, Part, Snapshot, State};
use pr_tracker_core::reference::PrRef;
use serde_json::{Value, json};

use super::actions::Filled;
use super::client::Reply;
use super::explain::{self, Explanation};
use super::pages::Pager;
use super::query::{self, BASE, BRANCH_RULES, DETAIL, FINGERPRINT, PageSize, QueryField, Selected};
use super::{Client, Failure, FailureScope};

/// A PR to read.
#[derive(Debug, Clone)]
pub(crate) struct Ask {
    pub(crate) pr: PrRef,
    pub(crate) earlier: Option<Arc<Snapshot>>,
    pub(crate) parts: Parts,
    /// It is likely to be failing, so asking for its base at once saves a request.
    pub(crate) expects_failure: bool,
    /// Its query has timed out, so each long list is asked for by itself.
    pub(crate) in_pieces: bool,
}

/// A read of a PR.
#[derive(Debug, Clone)]
pub(crate) struct FetchedWithFingerprint {
    pub(crate) fetched: Fetched,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) parts: Parts,
    /// When the read began. Of two reads, the one that began later is the truth.
    pub(crate) began_at: Timestamp,
    /// Its query timed out, and was split.
    pub(crate) was_split: bool,
    pub(super) explanation: Explanation,
}

/// What the first reply had for one PR.
struct FirstPage {
    repository: Value,
    /// The fields that came, and may have more pages.
    fields: Vec<&'static QueryField>,
    unavailable: BTreeSet<Part>,
    /// Refusals left gaps in its checks or suites.
    has_gaps: bool,
    fingerprint: Fingerprint,
    base: Option<Value>,
}

type Each<T> = Vec<Result<T, Failure>>;

impl Ask {
    fn in_full(pr: &PrRef, earlier: Option<&Snapshot>, expects_failure: bool) -> Self {
        let earlier = earlier.cloned().map(Arc::new);
        Self { pr: pr.clone(), earlier, parts: Parts::ALL, expects_failure, in_pieces: false }
    }

    fn has_same_base(&self, other: &Self) -> bool {
        let bases = self.earlier.as_ref().zip(other.earlier.as_ref());
        self.pr.repo() == other.pr.repo() && bases.is_some_and(|(a, b)| a.pull.base_ref == b.pull.base_ref)
    }

    fn page_size(&self, is_alone: bool) -> PageSize {
        let inline =
            self.earlier.iter().flat_map(|earlier| &earlier.comments).filter_map(|found| found.thread.as_ref());
        match inline.map(|thread| &thread.id).collect::<BTreeSet<_>>().len() {
            _ if self.in_pieces => PageSize::Small,
            0..8 if !is_alone => PageSize::FewThreads,
            _ => PageSize::Full,
        }
    }
}

impl Client<'_> {
    /// Reads a PR in full for someone who is waiting, with what explains its failures.
    pub(crate) fn detail(&self, pr: &PrRef, earlier: Option<&Snapshot>) -> Result<FetchedWithFingerprint, Failure> {
        let was_failing =
            earlier.is_some_and(|earlier| earlier.checks.runs.iter().any(|run| run.outcome == Outcome::Failed));
        let ask = Ask::in_full(pr, earlier, was_failing);
        self.with_login_for(pr.repo(), |client| {
            let mut detail = client.one_detail(&ask, Priority::Asked)?;
            client.explain(&mut [&mut detail], Priority::Asked).map(|()| detail)
        })
    }

    /// Reads a PR of which nothing is known, and leaves [`Client::explain`] to the caller, who can do many at once.
    pub(crate) fn unexplained_detail(&self, pr: &PrRef) -> Result<FetchedWithFingerprint, Failure> {
        self.with_login_for(pr.repo(), |client| client.one_detail(&Ask::in_full(pr, None, true), Priority::Asked))
    }

    /// Reads each PR, and leaves [`Client::explain`] to the caller. The outer failure is that of their shared request.
    pub(crate) fn details(&self, asks: &[&Ask], priority: Priority) -> Result<Each<FetchedWithFingerprint>, Failure> {
        match (self.read_together(asks, priority), asks) {
            (Err(failure), [ask]) if failure.has_timed_out() && !ask.in_pieces => {
                let mut reads = self.read_together(&[&Ask { in_pieces: true, ..(*ask).clone() }], priority)?;
                reads.iter_mut().flatten().for_each(|read| read.was_split = true);
                Ok(reads)
            }
            (reads, _) => reads,
        }
    }

    fn one_detail(&self, ask: &Ask, priority: Priority) -> Result<FetchedWithFingerprint, Failure> {
        self.details(&[ask], priority)?.swap_remove(0)
    }

    fn read_together(&self, asks: &[&Ask], priority: Priority) -> Result<Each<FetchedWithFingerprint>, Failure> {
        let began_at = self.tracker.now();
        let pages = self.first_pages(asks, priority)?;
        let finish = |(ask, page): (&&Ask, Result<FirstPage, Failure>)| self.finish(ask, page?, began_at, priority);
        let mut reads: Each<_> = asks.iter().zip(pages).map(finish).collect();
        let is_hidden =
            |read: &Result<_, _>| matches!(read, Err(Failure::Failed { scope: FailureScope::Repository, .. }));
        let hidden = asks.iter().zip(&reads).filter(|(_, read)| is_hidden(read)).map(|(ask, _)| ask.pr.repo());
        BTreeSet::from_iter(hidden).into_iter().for_each(|repo| self.note_hidden(repo));
        explain::share_bases(&mut reads.iter_mut().flatten().collect::<Vec<_>>());
        Ok(reads)
    }

    /// Asks until each PR comes back: an error in a field that cannot be null takes the whole PR with it.
    fn first_pages(&self, asks: &[&Ask], priority: Priority) -> Result<Each<FirstPage>, Failure> {
        let mut found: Vec<Option<Result<FirstPage, Failure>>> = asks.iter().map(|_| None).collect();
        let mut refused: Vec<Vec<&QueryField>> = vec![Vec::new(); asks.len()];
        let mut with_viewer = true;
        loop {
            let wanted: Vec<usize> = (0..asks.len()).filter(|&i| found[i].is_none()).collect();
            if wanted.is_empty() {
                return Ok(found.into_iter().flatten().collect());
            }
            let select = |&i: &usize| {
                let (ask, wants_base) = (asks[i], |ask: &Ask| ask.expects_failure && ask.parts.base && !ask.in_pieces);
                let with_base =
                    wants_base(ask) && !asks[..i].iter().any(|other| wants_base(other) && other.has_same_base(ask));
                let mut fields = self.supported(FINGERPRINT.iter().chain(DETAIL).chain(with_base.then_some(&BASE)));
                fields.retain(|field| field.is_among(ask.parts) && !(ask.in_pieces && field.is_large()));
                fields.retain(|field| refused[i].iter().all(|other| other.key != field.key));
                Selected { pr: &ask.pr, fields, size: ask.page_size(asks.len() == 1) }
            };
            let selected: Vec<Selected<'_>> = wanted.iter().map(select).collect();
            let (query, variables) = query::detail(&selected, with_viewer);
            let mut reply = self.post(&query, &variables, priority, wanted.len().div_ceil(3) as u64)?;
            if self.learn_schema(&reply, &selected.iter().flat_map(|pr| pr.fields.clone()).collect::<Vec<_>>()) {
                continue;
            } else if with_viewer && reply.errors_under(&[json!("viewer")]).next().is_some() {
                with_viewer = false;
                continue;
            } else if reply.has_stray_error() || reply.data.is_null() {
                return Err(reply.failure());
            }
            for (place, (i, Selected { pr, fields, .. })) in wanted.into_iter().zip(selected).enumerate() {
                let key = query::numbered("repository", place);
                let failed: Vec<_> =
                    fields.iter().filter(|field| !errors_in(&reply, &key, field.key).is_empty()).collect();
                if reply.data[&key]["pullRequest"].is_object() {
                    found[i] = Some(Ok(FirstPage::take(&mut reply, &key, fields, &refused[i])));
                } else if failed.is_empty() {
                    found[i] = Some(Err(self.why_absent(&reply, &key, pr)));
                } else {
                    refused[i].extend(failed);
                }
            }
        }
    }

    fn why_absent(&self, reply: &Reply, key: &str, pr: &PrRef) -> Failure {
        let login = reply.data["viewer"]["login"].as_str().unwrap_or(&self.account.name);
        let at = |path: &[&str]| reply.errors.iter().find(|error| error.path() == path);
        let whole_repository = |cause, what: &str, words: &str| {
            Failure::new(cause, FailureScope::Repository, &format!("{} {what} the login {login}{words}", pr.repo()))
        };
        let is_absent = |error: &GraphQlError| error.kind == Some(ErrorType::NotFound);
        match (at(&[key]), at(&[key, "pullRequest"])) {
            (Some(error), _) if is_absent(error) => {
                whole_repository(FailureCause::Hidden, "is gone, or hidden from", "")
            }
            (Some(error), _) if error.needs_sso() => {
                whole_repository(FailureCause::Sso, "needs single sign-on (SAML) for", "")
            }
            (_, Some(error)) if is_absent(error) => Failure::Missing,
            (Some(error), _) | (_, Some(error)) if error.is_refusal() => {
                let words = format!("; GitHub says: {}", error.message);
                whole_repository(FailureCause::Refused, "is forbidden to", &words)
            }
            _ => reply.failure(),
        }
    }

    /// Fetches the rest of one PR, and parses it.
    fn finish(
        &self,
        ask: &Ask,
        page: FirstPage,
        began_at: Timestamp,
        priority: Priority,
    ) -> Result<FetchedWithFingerprint, Failure> {
        let FirstPage { mut repository, mut fields, mut unavailable, has_gaps, fingerprint, base } = page;
        let (pull, earlier) = (&mut repository["pullRequest"], ask.earlier.as_deref());
        let pager = Pager::new(self, &ask.pr, priority, ask.page_size(true));
        let apart = |field: &&QueryField| ask.in_pieces && field.is_large() && field.is_among(ask.parts);
        for field in self.supported(DETAIL.iter().filter(apart)) {
            match pager.page(field, &Value::Null)? {
                Some(mut page) => pull[field.key] = page[field.key].take(),
                None => unavailable.extend(field.part),
            }
            fields.push(field);
        }
        for field in fields {
            if field.part.is_none_or(|part| !unavailable.contains(&part)) && !pager.later_pages(pull, field)? {
                unavailable.extend(field.part);
            }
        }
        if !pager.long_threads(pull)? {
            unavailable.insert(Part::Threads);
        }
        let mut filled = Filled::default();
        if (has_gaps || pager.has_gaps.get()) && !unavailable.contains(&Part::Checks) {
            match self.fill_checks(ask.pr.repo(), pull)? {
                Some(found) => filled = found,
                None => drop(unavailable.insert(Part::Checks)),
            }
            unavailable.extend((!filled.is_whole && !unavailable.contains(&Part::Checks)).then_some(Part::SomeChecks));
        }

        let fresh = parse::snapshot(&repository, &ask.pr, unavailable, self.settings);
        let mut fresh = fresh.ok_or_else(|| Failure::outage("GitHub's reply does not describe that pull request"))?;
        if let Some(earlier) = earlier.filter(|earlier| !earlier.pull.node_id.is_empty())
            && earlier.pull.node_id != fresh.pull.node_id
            && earlier.pull.opened_at != fresh.pull.opened_at
        {
            let why = "another repository has taken its name";
            return Err(Failure::new(FailureCause::Hidden, FailureScope::Request, why));
        }
        if !ask.parts.fit(&fresh, earlier) {
            return self.one_detail(&Ask { parts: Parts::ALL, ..ask.clone() }, priority);
        }
        actions::add_steps(&mut fresh.checks, &filled.jobs);
        if ask.parts.checks {
            add_stack_rules(&pager, &mut fresh)?;
        }
        earlier.into_iter().for_each(|earlier| ask.parts.complete(&mut fresh, earlier));
        let base_runs =
            fresh.merge.is_some().then(|| parse::runs(&repository["pullRequest"], parse::MERGE_PARENT_CHECKS));
        let mut read = FetchedWithFingerprint::new(Fetched { fresh, base_runs }, fingerprint, ask, began_at);
        if let Some(base) = base.filter(|_| read.lacks_base()) {
            read.add_base(&pager, base)?;
        }
        Ok(read)
    }
}

impl FirstPage {
    /// Takes the PR under `key` out of a reply. `refused` are the fields that it was asked for without.
    fn take(reply: &mut Reply, key: &str, mut fields: Vec<&'static QueryField>, refused: &[&QueryField]) -> Self {
        let errors = |field: &QueryField| errors_in(reply, key, field.key);
        let has_failed = |field: &&QueryField| !errors(field).iter().all(|error| field.is_gap(error, 2));
        let failed: Vec<&QueryField> =
            fields.iter().copied().filter(has_failed).chain(refused.iter().copied()).collect();
        let has_gaps = fields.iter().any(|field| field.is_of_head() && !errors(field).is_empty());
        let has_checks = errors_in(reply, key, "headCommit").is_empty();

        let mut repository = reply.data[key].take();
        let pull = &mut repository["pullRequest"];
        // The base is no part of the PR, and is asked for again if it is needed.
        let base = pull.get_mut(BASE.key).map(Value::take).filter(|_| failed.iter().all(|field| field.key != BASE.key));
        fields.retain(|field| field.key != BASE.key);
        Self {
            fingerprint: Fingerprint::of(pull, has_checks),
            unavailable: failed.iter().filter_map(|field| field.part).collect(),
            base: base.map(|base| json!({BASE.key: base})),
            repository,
            fields,
            has_gaps,
        }
    }
}

fn errors_in<'a>(reply: &'a Reply, key: &str, field: &str) -> Vec<&'a GraphQlError> {
    reply
        .errors
        .iter()
        .filter(|error| error.path().get(..3).is_some_and(|path| path == [key, "pullRequest", field]))
        .collect()
}

/// GitHub judges each PR of its own stacks by the rules of the stack's base.
fn add_stack_rules(pager: &Pager<'_>, fresh: &mut Snapshot) -> Result<(), Failure> {
    let is_above_base = |branch: &Text| fresh.pull.state == State::Open && *branch != fresh.pull.base_ref;
    let Some(stack) = fresh.stack_base.as_mut().filter(|stack| is_above_base(&stack.branch)) else { return Ok(()) };
    let repo = fresh.pr.repo();
    let variables =
        json!({"owner": repo.owner(), "name": repo.name(), "branch": format!("refs/heads/{}", stack.branch)});
    match pager.fetch(BRANCH_RULES, &variables, "/repository", &|_| false)? {
        Some(repository) => stack.required = parse::required(&repository),
        None => drop(fresh.unavailable.insert(Part::Rules)),
    }
    Ok(())
}
