//! Reading the records of some PRs. One PR's or source's failure never hides another's records.

use std::collections::{BTreeMap, BTreeSet};

use pr_tracker_core::feedback_queue::{Annotation, Origin, Record, annotation_records, comment_records};
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::pr::authorship::attribute;
use pr_tracker_core::pr::checks::{Check, Outcome};
use pr_tracker_core::pr::comment::Recipient;
use pr_tracker_core::pr::snapshot::{Part, Snapshot};
use pr_tracker_core::reference::{PrRef, Repo};
use pr_tracker_core::settings::Settings;

use super::FeedbackError;
use crate::Tracker;
use crate::account::repository_key;
use crate::error::{Error, ErrorKind, Result};
use crate::github::{Account, Client, Failure, FailureScope, FetchedWithFingerprint, my_open_prs};
use crate::ledger::Ledger;
use crate::report::show::fetch_and_apply;

pub(super) const DISCOVERY: &str = "discovery";
/// After this many failed requests in a row, a repository's other PRs are not waited for.
const REPOSITORY_STRIKES: u32 = 2;

/// A snapshot, and its followers if it is tracked.
type Read = Result<(Snapshot, Option<Vec<String>>), Failure>;

/// Whose annotations are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Runs {
    None,
    /// No other run has one that is actionable.
    Failed,
    Finished,
}

impl Runs {
    /// Those of a PR's runs, each with its node id.
    fn of(self, snapshot: &Snapshot) -> impl Iterator<Item = (&Check, &str)> {
        let is_wanted = move |run: &&Check| match self {
            Self::None => false,
            Self::Failed => run.outcome == Outcome::Failed || run.abandoned,
            Self::Finished => !matches!(run.outcome, Outcome::Pending | Outcome::Skipped),
        };
        snapshot.checks.runs.iter().filter(is_wanted).filter_map(|run| Some((run, run.node_id.as_deref()?)))
    }
}

/// What was read of one PR.
pub(super) struct Surveyed {
    pub(super) pr: PrRef,
    pub(super) snapshot: Option<Snapshot>,
    pub(super) records: Vec<Record>,
    pub(super) unavailable: BTreeMap<Origin, Error>,
    /// GitHub says that there is no such PR.
    pub(super) is_missing: bool,
}

impl Surveyed {
    pub(super) fn errors(&self) -> impl Iterator<Item = FeedbackError> {
        self.unavailable.iter().map(|(origin, error)| FeedbackError {
            repo: self.pr.repo().to_string(),
            pr: Some(self.pr.clone()),
            source: origin.name().to_owned(),
            message: error.to_string(),
        })
    }

    /// Takes the next item of `found` for each of its runs.
    fn add_annotations(&mut self, runs: Runs, found: &mut impl Iterator<Item = Vec<Annotation>>) {
        let Some(snapshot) = &self.snapshot else { return };
        let mut named = BTreeSet::new();
        for ((run, _), annotations) in runs.of(snapshot).zip(found) {
            let records = annotation_records(snapshot, run, &annotations);
            // A workflow that runs on both push and pull_request says everything twice.
            self.records.extend(records.into_iter().filter(|record| named.insert(record.identity.within_pr())));
        }
    }
}

pub(super) struct Survey<'a> {
    tracker: &'a Tracker,
    ledger: Option<&'a Ledger>,
    settings: &'a Settings,
    session: Option<&'a str>,
    clients: BTreeMap<Account, Client<'a>>,
    failed_accounts: BTreeMap<Account, Failure>,
    failed_repositories: BTreeMap<String, (u32, Failure)>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(
        tracker: &'a Tracker,
        ledger: Option<&'a Ledger>,
        settings: &'a Settings,
        session: Option<&'a str>,
    ) -> Self {
        let (clients, failed_accounts, failed_repositories) = Default::default();
        Self { tracker, ledger, settings, session, clients, failed_accounts, failed_repositories }
    }

    pub(super) fn account(&self, repo: &Repo) -> Account {
        Account::for_repo(repo, self.settings).reading(repo, self.tracker.connections())
    }

    pub(super) fn client(&mut self, account: Account) -> &Client<'a> {
        let new = || Client::new(self.tracker, self.settings, self.ledger, account.clone());
        self.clients.entry(account.clone()).or_insert_with(new)
    }

    /// As [`my_open_prs`], with each failure as the queue reports it.
    pub(super) fn discover(&mut self) -> Result<(Vec<PrRef>, Vec<FeedbackError>)> {
        let (found, errors) = my_open_prs(self.tracker, self.settings, self.ledger)?;
        let describe = |(repo, error): (String, Error)| FeedbackError {
            repo,
            pr: None,
            source: DISCOVERY.to_owned(),
            message: error.to_string(),
        };
        Ok((found, errors.into_iter().map(describe).collect()))
    }

    /// Reads each PR once, under its current name.
    pub(super) fn read(&mut self, prs: &[PrRef], runs: Runs) -> Result<Vec<Surveyed>> {
        let mut surveyed: Vec<Surveyed> = Vec::new();
        for (pr, read) in self.read_snapshots(prs)? {
            let read = self.with_comments(pr, read)?;
            surveyed.retain(|known| known.pr != read.pr);
            surveyed.push(read);
        }
        let mut by_account: BTreeMap<Account, Vec<&mut Surveyed>> = BTreeMap::new();
        for read in surveyed.iter_mut().filter(|read| !read.unavailable.contains_key(&Origin::CheckAnnotation)) {
            by_account.entry(self.account(read.pr.repo())).or_default().push(read);
        }
        for (account, reads) in by_account {
            read_annotations(self.client(account), reads, runs)?;
        }
        Ok(surveyed)
    }

    fn read_snapshots<'p>(&mut self, prs: &'p [PrRef]) -> Result<Vec<(&'p PrRef, Read)>> {
        let (tracker, ledger, settings) = (self.tracker, self.ledger, self.settings);
        let (mut reads, mut untracked) =
            (BTreeMap::new(), BTreeMap::<Account, Vec<(usize, FetchedWithFingerprint)>>::new());
        for (place, pr) in prs.iter().enumerate().filter(|&(place, pr)| !prs[..place].contains(pr)) {
            if let Some(row) = ledger.map(|ledger| ledger.find_pr(pr)).transpose()?.flatten() {
                let read = self.attempt(pr, |client| {
                    fetch_and_apply(tracker, client, ledger, settings, pr, true, |_| Ok(Some(row.id)))
                });
                reads.insert(place, read.map(|read| (read.snapshot, read.followers)));
                continue;
            }
            // An untracked PR raises no event, so its read is not applied and needs no logs.
            match self.attempt(pr, |client| client.unexplained_detail(pr)) {
                Ok(detail) => untracked.entry(self.account(pr.repo())).or_default().push((place, detail)),
                Err(failure) => drop(reads.insert(place, Err(failure))),
            }
        }
        for (account, mut details) in untracked {
            if details.len() > 1 {
                // Whatever this leaves out is asked for below, one PR at a time.
                let mut all: Vec<_> = details.iter_mut().map(|(_, detail)| detail).collect();
                let _ = self.client(account).explain(&mut all, Priority::Asked);
            }
            for (place, mut detail) in details {
                let diagnosed = match detail.is_explained() {
                    true => Ok(()),
                    false => self.attempt(&prs[place], |client| client.explain(&mut [&mut detail], Priority::Asked)),
                };
                let read = || (Snapshot::advance(None, detail.fetched, settings, tracker.now()), None);
                reads.insert(place, diagnosed.map(|()| read()));
            }
        }
        Ok(reads.into_iter().map(|(place, read)| (&prs[place], read)).collect())
    }

    fn with_comments(&self, pr: &PrRef, read: Read) -> Result<Surveyed> {
        let (mut snapshot, followers) = match read {
            Ok(read) => read,
            Err(failure) => {
                let is_missing = matches!(failure, Failure::Missing);
                let error = remote(failure)?.into_error(&pr.to_string(), pr.repo().host());
                let unavailable = Origin::ALL.into_iter().map(|origin| (origin, error.clone())).collect();
                return Ok(Surveyed { pr: pr.clone(), snapshot: None, records: Vec::new(), unavailable, is_missing });
            }
        };
        // Only a tracked PR's comments have been matched with the posts that hooks saw.
        if let Some(ledger) = self.ledger.filter(|_| followers.is_none()) {
            let mut seen_posts: Vec<_> = ledger.seen_posts()?.into_iter().map(|(_, seen_post)| seen_post).collect();
            attribute(&mut snapshot, &mut seen_posts, &[]);
        }
        let lacking = |origin: Origin| {
            let part = origin.source().map_or(Part::Checks, Part::of);
            let message = format!(
                "GitHub did not give the {} of {}; if that lasts, check the token's permissions",
                part.label(),
                snapshot.pr
            );
            (!snapshot.knows(part)).then(|| (origin, Error::new(ErrorKind::Network, message)))
        };
        let unavailable: BTreeMap<Origin, Error> = Origin::ALL.into_iter().filter_map(lacking).collect();
        let followers = followers.unwrap_or_default();
        let settings = self.settings.for_repo(snapshot.pr.repo());
        let recipient = Recipient {
            session: self.session,
            followers: &followers,
            comments: &snapshot.comments,
            settings: &settings,
        };
        let mut records = comment_records(&snapshot.pr, &recipient);
        // The snapshot holds these from an earlier read.
        records.retain(|record| !unavailable.contains_key(&record.identity.origin));
        Ok(Surveyed { pr: snapshot.pr.clone(), snapshot: Some(snapshot), records, unavailable, is_missing: false })
    }

    /// Asks about a PR, unless earlier failures show that it would be in vain.
    fn attempt<T>(&mut self, pr: &PrRef, ask: impl FnOnce(&Client<'a>) -> Result<T, Failure>) -> Result<T, Failure> {
        let account = self.account(pr.repo());
        let strikes = self.failed_repositories.get(&repository_key(pr.repo()));
        let given_up = strikes.filter(|(count, _)| *count >= REPOSITORY_STRIKES).map(|(_, failure)| failure);
        if let Some(failure) = self.failed_accounts.get(&account).or(given_up) {
            return Err(failure.clone());
        }
        let strikes = strikes.map_or(0, |(count, _)| *count);
        let read = ask(self.client(account.clone()));
        match &read {
            Ok(_) => drop(self.failed_repositories.remove(&repository_key(pr.repo()))),
            Err(failure @ (Failure::Denied(_) | Failure::Failed { scope: FailureScope::Account, .. })) => {
                self.failed_accounts.insert(account, failure.clone());
            }
            Err(failure @ Failure::Failed { scope, .. }) => {
                let strikes = if *scope == FailureScope::Repository { REPOSITORY_STRIKES } else { strikes + 1 };
                self.failed_repositories.insert(repository_key(pr.repo()), (strikes, failure.clone()));
            }
            Err(_) => {}
        }
        read
    }
}

/// The PRs share their requests. If those fail, each repository is tried alone.
fn read_annotations(client: &Client<'_>, reads: Vec<&mut Surveyed>, runs: Runs) -> Result<()> {
    let snapshots = reads.iter().flat_map(|read| &read.snapshot);
    let ids: Vec<&str> = snapshots.flat_map(|snapshot| runs.of(snapshot)).map(|(_, id)| id).collect();
    let failure = match client.annotations(&ids) {
        Ok(found) => {
            let mut found = found.into_iter();
            reads.into_iter().for_each(|read| read.add_annotations(runs, &mut found));
            return Ok(());
        }
        Err(failure) => remote(failure)?,
    };
    let mut by_repository: BTreeMap<String, Vec<&mut Surveyed>> = BTreeMap::new();
    for read in reads.into_iter().filter(|read| read.snapshot.iter().any(|snapshot| runs.of(snapshot).next().is_some()))
    {
        by_repository.entry(repository_key(read.pr.repo())).or_default().push(read);
    }
    if by_repository.len() > 1 {
        return by_repository.into_values().try_for_each(|reads| read_annotations(client, reads, runs));
    }
    for read in by_repository.into_values().flatten() {
        let repo = read.pr.repo();
        let error = failure.clone().into_error(&format!("the check annotations of {repo}"), repo.host());
        read.unavailable.insert(Origin::CheckAnnotation, error);
    }
    Ok(())
}

/// GitHub's failures are partial data. This machine's end the call.
fn remote(failure: Failure) -> Result<Failure> {
    match failure {
        Failure::Local(error) => Err(error),
        failure => Ok(failure),
    }
}
