//! Reading the records of some PRs. One PR's or source's failure never hides another's records.

use std::collections::{BTreeMap, BTreeSet};

use pr_tracker_core::checks::{Check, Outcome};
use pr_tracker_core::feedback::{Origin, Record, annotation_records, remark_records};
use pr_tracker_core::posts::attribute;
use pr_tracker_core::reference::{GITHUB_COM, PrRef};
use pr_tracker_core::remark::Reader;
use pr_tracker_core::settings::Settings;
use pr_tracker_core::snapshot::{Part, Snapshot};

use super::FeedbackError;
use crate::Tracker;
use crate::error::{Error, ErrorKind, Result};
use crate::github::{Account, Client, Failure, Reach};
use crate::ledger::Ledger;

pub(super) const DISCOVERY: &str = "discovery";
/// After this many failed requests in a row, a repository's other PRs are not waited for.
const REPOSITORY_STRIKES: u32 = 2;

/// Whose annotations are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Runs {
    None,
    /// No other run has one that is actionable.
    Failed,
    Finished,
}

/// What was read of one PR.
pub(super) struct Surveyed {
    pub(super) pr: PrRef,
    pub(super) snapshot: Option<Snapshot>,
    pub(super) records: Vec<Record>,
    pub(super) unread: BTreeMap<Origin, Error>,
    /// GitHub says that there is no such PR.
    pub(super) is_missing: bool,
}

impl Surveyed {
    pub(super) fn errors(&self) -> impl Iterator<Item = FeedbackError> {
        self.unread.iter().map(|(origin, error)| FeedbackError {
            repo: self.pr.repo().to_string(),
            pr_url: Some(self.pr.clone()),
            source: origin.name().to_owned(),
            message: error.to_string(),
        })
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

    pub(super) fn client(&mut self, account: Account) -> &Client<'a> {
        let new = || Client::new(self.tracker, self.settings, self.ledger, account.clone());
        self.clients.entry(account.clone()).or_insert_with(new)
    }

    /// The open PRs of every login that is set up, and the hosts where some may be missing.
    pub(super) fn discover(&mut self) -> Result<(Vec<PrRef>, Vec<FeedbackError>)> {
        let github = &self.settings.github;
        let hosts = github.hosts.iter().cloned().chain(self.tracker.logged_in_hosts());
        let mut accounts: BTreeSet<Account> = hosts.map(|host| Account { host, name: String::new() }).collect();
        accounts.extend(github.accounts.iter().map(|(owner, name)| Account {
            host: owner.rsplit_once('/').map_or(GITHUB_COM, |(host, _)| host).to_owned(),
            name: name.clone(),
        }));
        // Someone who only uses an Enterprise host has no login here, and that is no failure.
        let usual = Account { host: GITHUB_COM.to_owned(), name: String::new() };
        if accounts.is_empty() || self.client(usual.clone()).has_token() {
            accounts.insert(usual);
        }
        let (mut found, mut errors) = (Vec::new(), Vec::new());
        for account in accounts {
            let repo = account.host.clone();
            if let Err(failure) = self.client(account).my_open_prs(&mut found) {
                let message = remote(failure)?.into_error("your open pull requests", &repo).to_string();
                errors.push(FeedbackError { repo, pr_url: None, source: DISCOVERY.to_owned(), message });
            }
        }
        Ok((found, errors))
    }

    /// Reads each PR once, under its current name.
    pub(super) fn read(&mut self, prs: &[PrRef], runs: Runs) -> Result<Vec<Surveyed>> {
        let mut surveyed: Vec<Surveyed> = Vec::new();
        for pr in prs {
            if surveyed.iter().all(|known| known.pr != *pr) {
                let read = self.read_remarks(pr)?;
                surveyed.retain(|known| known.pr != read.pr);
                surveyed.push(read);
            }
        }
        let mut by_repository: BTreeMap<String, Vec<&mut Surveyed>> = BTreeMap::new();
        for read in surveyed.iter_mut().filter(|read| !read.unread.contains_key(&Origin::CheckAnnotation)) {
            by_repository.entry(repository(&read.pr)).or_default().push(read);
        }
        by_repository.into_values().try_for_each(|reads| self.read_annotations(reads, runs))?;
        Ok(surveyed)
    }

    fn read_remarks(&mut self, pr: &PrRef) -> Result<Surveyed> {
        let (mut snapshot, followers) = match self.read_snapshot(pr) {
            Ok(read) => read,
            Err(failure) => {
                let is_missing = matches!(failure, Failure::Missing);
                let error = remote(failure)?.into_error(&pr.to_string(), pr.repo().host());
                let unread = Origin::ALL.into_iter().map(|origin| (origin, error.clone())).collect();
                return Ok(Surveyed { pr: pr.clone(), snapshot: None, records: Vec::new(), unread, is_missing });
            }
        };
        // No `apply` has matched an untracked PR's remarks with the posts that hooks saw.
        if let Some(ledger) = self.ledger.filter(|_| followers.is_none()) {
            let mut sightings: Vec<_> = ledger.sightings()?.into_iter().map(|(_, sighting)| sighting).collect();
            attribute(&mut snapshot, &mut sightings, &[]);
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
        let unread: BTreeMap<Origin, Error> = Origin::ALL.into_iter().filter_map(lacking).collect();
        let followers = followers.unwrap_or_default();
        let reader = Reader {
            session: self.session,
            followers: &followers,
            remarks: &snapshot.remarks,
            settings: self.settings,
        };
        let mut records = remark_records(&snapshot.pr, &reader);
        // The snapshot holds these from an earlier read.
        records.retain(|record| !unread.contains_key(&record.identity.origin));
        Ok(Surveyed { pr: snapshot.pr.clone(), snapshot: Some(snapshot), records, unread, is_missing: false })
    }

    /// The snapshot, and its followers if it is tracked.
    fn read_snapshot(&mut self, pr: &PrRef) -> Result<(Snapshot, Option<Vec<String>>), Failure> {
        let account = Account::for_repo(pr.repo(), self.settings);
        let strikes = self.failed_repositories.get(&repository(pr));
        let given_up = strikes.filter(|(count, _)| *count >= REPOSITORY_STRIKES).map(|(_, failure)| failure);
        if let Some(failure) = self.failed_accounts.get(&account).or(given_up) {
            return Err(failure.clone());
        }
        let strikes = strikes.map_or(0, |(count, _)| *count);
        let (tracker, ledger, settings) = (self.tracker, self.ledger, self.settings);
        let row = ledger.map(|ledger| ledger.find_pr(pr)).transpose()?.flatten().map(|row| row.id);
        // Logs are for the events that this read may raise, and an untracked PR raises none.
        let read =
            tracker.read_and_apply(self.client(account.clone()), ledger, settings, pr, row.is_some(), |_| Ok(row));
        match &read {
            Ok(_) => drop(self.failed_repositories.remove(&repository(pr))),
            Err(failure @ (Failure::Denied(_) | Failure::Failed { reach: Reach::Account, .. })) => {
                self.failed_accounts.insert(account, failure.clone());
            }
            Err(failure @ Failure::Failed { reach, .. }) => {
                let strikes = if *reach == Reach::Repository { REPOSITORY_STRIKES } else { strikes + 1 };
                self.failed_repositories.insert(repository(pr), (strikes, failure.clone()));
            }
            Err(_) => {}
        }
        read.map(|read| (read.snapshot, read.followers))
    }

    /// One repository's PRs share their requests.
    fn read_annotations(&mut self, reads: Vec<&mut Surveyed>, runs: Runs) -> Result<()> {
        let is_wanted = |run: &&Check| {
            run.node_id.is_some()
                && match runs {
                    Runs::None => false,
                    Runs::Failed => run.outcome == Outcome::Failed || run.abandoned,
                    Runs::Finished => !matches!(run.outcome, Outcome::Pending | Outcome::Skipped),
                }
        };
        let Some(repo) = reads.first().map(|read| read.pr.repo().clone()) else { return Ok(()) };
        let all_runs = reads.iter().flat_map(|read| &read.snapshot).flat_map(|snapshot| &snapshot.checks.runs);
        let ids: Vec<&str> = all_runs.filter(is_wanted).filter_map(|run| run.node_id.as_deref()).collect();
        let mut found = match self.client(Account::for_repo(&repo, self.settings)).annotations(&ids) {
            Ok(found) => Ok(found.into_iter()),
            Err(failure) => Err(remote(failure)?.into_error(&format!("the check annotations of {repo}"), repo.host())),
        };
        for read in reads {
            let Some(snapshot) = &read.snapshot else { continue };
            let mut named = BTreeSet::new();
            for run in snapshot.checks.runs.iter().filter(is_wanted) {
                match &mut found {
                    Ok(found) => {
                        let records = annotation_records(snapshot, run, &found.next().unwrap_or_default());
                        // A workflow that runs on both push and pull_request says everything twice.
                        read.records.extend(records.into_iter().filter(|r| named.insert(r.identity.within_pr())));
                    }
                    Err(error) => drop(read.unread.insert(Origin::CheckAnnotation, error.clone())),
                }
            }
        }
        Ok(())
    }
}

/// GitHub's failures are partial data. This machine's end the call.
fn remote(failure: Failure) -> Result<Failure> {
    match failure {
        Failure::Local(error) => Err(error),
        failure => Ok(failure),
    }
}

pub(super) fn repository(pr: &PrRef) -> String {
    pr.repo().to_string().to_ascii_lowercase()
}
