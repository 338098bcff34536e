//! Streaming failed jobs' logs down to the lines that matter.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use pr_tracker_core::pr::log_excerpt::{Excerpt, Output};
use pr_tracker_core::reference::Repo;

use super::{Account, Client};
use crate::Tracker;

/// How long an event waits for its logs.
const PATIENCE: Duration = Duration::from_millis(2500);
/// How long a download may go on after that. The failure is judged again when it ends.
const LIMIT: Duration = Duration::from_secs(20);
/// GitHub writes a log a second or two after its job ends.
const RETRY_PAUSE: Duration = Duration::from_millis(600);
const MAX_THREADS: usize = 8;

/// What logs say, by job.
pub(crate) type Logs = Vec<(u64, Output)>;

/// The logs to download for one PR.
#[derive(Debug, Default)]
pub(crate) struct WantedLogs {
    pub(crate) jobs: Vec<u64>,
    /// A job has only just failed, so a log that is not there is worth waiting for.
    pub(crate) are_new: bool,
}

/// One repository's logs, downloaded a few at a time.
#[derive(Clone)]
pub(crate) struct Downloads {
    /// `None` while nothing may be downloaded.
    source: Option<Arc<Source>>,
    progress: Arc<Mutex<Progress>>,
    ended: Arc<Mutex<mpsc::Receiver<Ended>>>,
    sender: mpsc::Sender<Ended>,
}

/// A job, and its log if that could be had.
type Ended = (u64, Option<Output>);

#[derive(Default)]
struct Progress {
    /// Each job that has not started, with the time until which a missing log is asked for again.
    waiting: VecDeque<(u64, Instant)>,
    /// The downloads whose end nobody has been told.
    outstanding: usize,
    threads: usize,
    deadline: Option<Instant>,
}

struct Source {
    tracker: Tracker,
    account: Account,
    agent: ureq::Agent,
    jobs_url: String,
    token: String,
    is_flowing: AtomicBool,
}

enum Miss {
    NotWritten,
    Other,
}

impl Client<'_> {
    pub(crate) fn downloads(&self, repo: &Repo) -> Downloads {
        let (sender, ended) = mpsc::channel();
        let source =
            self.api_root().ok().zip(self.account.token(self.tracker, self.settings).ok()).map(|(root, token)| {
                Source {
                    tracker: self.tracker.clone(),
                    account: self.account.clone(),
                    agent: self.agent(&root),
                    jobs_url: format!("{root}/repos/{}/actions/jobs", repo.full_name()),
                    token,
                    is_flowing: AtomicBool::new(false),
                }
            });
        Downloads { source: source.map(Arc::new), progress: Arc::default(), ended: Arc::new(Mutex::new(ended)), sender }
    }
}

impl Downloads {
    /// Starts downloading those that this process is not downloading already.
    pub(crate) fn add(&self, wanted: &WantedLogs) {
        let Some(source) = &self.source else { return };
        let (now, mut progress) = (Instant::now(), self.progress());
        for &job in &wanted.jobs {
            if !source.tracker.connections().memory().downloading.insert(source.url(job)) {
                continue;
            }
            progress.waiting.push_back((job, if wanted.are_new { now + PATIENCE } else { now }));
            progress.outstanding += 1;
            progress.deadline = Some(now + PATIENCE);
            if progress.threads < MAX_THREADS {
                progress.threads += 1;
                let (downloads, source) = (self.clone(), source.clone());
                thread::spawn(move || downloads.work(&source));
            }
        }
    }

    /// The logs that come in before their events must go out. A log that has expired arrives empty.
    pub(crate) fn in_time(&self) -> Logs {
        let deadline = self.progress().deadline.unwrap_or_else(Instant::now);
        std::iter::from_fn(|| self.next_by(deadline)).filter_map(arrived).collect()
    }

    /// The next of the logs that came too late, with any others that are in by then; `None` once all have ended.
    pub(crate) fn late(&self) -> Option<Logs> {
        let first = self.next_by(Instant::now() + LIMIT * 2)?;
        let soon = Instant::now() + RETRY_PAUSE;
        Some([first].into_iter().chain(std::iter::from_fn(|| self.next_by(soon))).filter_map(arrived).collect())
    }

    /// Whether the logs that are still to come are large or many, rather than stalled.
    pub(crate) fn is_flowing(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.is_flowing.load(Ordering::Relaxed))
    }

    fn next_by(&self, deadline: Instant) -> Option<Ended> {
        if self.progress().outstanding == 0 {
            return None;
        }
        let wait = deadline.saturating_duration_since(Instant::now());
        let ended = self.ended.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(wait).ok()?;
        self.progress().outstanding -= 1;
        Some(ended)
    }

    fn work(&self, source: &Source) {
        while let Some((job, retry_until)) = self.next_job() {
            let log = loop {
                match source.download(job) {
                    Err(Miss::NotWritten) if Instant::now() + RETRY_PAUSE < retry_until => thread::sleep(RETRY_PAUSE),
                    result => break result.ok(),
                }
            };
            source.is_flowing.fetch_or(log.is_some() && !self.progress().waiting.is_empty(), Ordering::Relaxed);
            source.tracker.connections().memory().downloading.remove(&source.url(job));
            let _ = self.sender.send((job, log));
        }
    }

    /// A thread that gets `None` is counted as ended.
    fn next_job(&self) -> Option<(u64, Instant)> {
        let mut progress = self.progress();
        let job = progress.waiting.pop_front();
        progress.threads -= usize::from(job.is_none());
        job
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn arrived((job, log): Ended) -> Option<(u64, Output)> {
    Some((job, log?))
}

impl Source {
    fn url(&self, job: u64) -> String {
        format!("{}/{job}/logs", self.jobs_url)
    }

    fn download(&self, job: u64) -> Result<Output, Miss> {
        let limited_until = self.tracker.connections().memory().rest_limited.get(&self.account).copied();
        if limited_until.is_some_and(|until| until > Instant::now()) {
            return Err(Miss::Other);
        }
        let request = self
            .agent
            .get(self.url(job))
            .config()
            .timeout_global(Some(LIMIT))
            .timeout_per_read(Some(Duration::from_secs(8)));
        // The link that GitHub redirects to is another host's, and must not get the token.
        let request = request.redirect_auth_headers(ureq::config::RedirectAuthHeaders::Never).max_redirects(3).build();
        let response =
            request.header("Authorization", format!("Bearer {}", self.token)).call().map_err(|_| Miss::Other)?;
        match response.status().as_u16() {
            200 => {}
            404 => return Err(Miss::NotWritten),
            410 => return Ok(Output::default()),
            403 | 429 => {
                let retry_after =
                    response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
                let is_spent = response.headers().get("x-ratelimit-remaining").is_some_and(|left| left == "0");
                let wait = Duration::from_secs(retry_after.unwrap_or(if is_spent { 3600 } else { 60 }).min(3600));
                self.tracker.connections().memory().rest_limited.insert(self.account.clone(), Instant::now() + wait);
                return Err(Miss::Other);
            }
            _ => return Err(Miss::Other),
        }
        let (mut body, mut excerpt) = (response.into_body().into_reader(), Excerpt::default());
        let (mut buffer, mut total) = (vec![0; 256 << 10], 0);
        loop {
            // The cause is near the end, so the start of a log that broke off would only mislead.
            match body.read(&mut buffer).map_err(|_| Miss::Other)? {
                0 => return Ok(excerpt.into_output()),
                count => {
                    excerpt.push(&buffer[..count]);
                    total += count;
                    self.is_flowing.fetch_or(total > 1 << 20, Ordering::Relaxed);
                }
            }
        }
    }
}
