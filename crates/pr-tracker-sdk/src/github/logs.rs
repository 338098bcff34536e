//! Streaming failed jobs' logs down to the lines that matter.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use pr_tracker_core::pr::log_excerpt::{Excerpt, Output, Window};
use pr_tracker_core::reference::Repo;

use super::Client;
use super::rest::{Miss, Rest};
use crate::os::poll::Bell;

/// How long an event waits for its logs.
const PATIENCE: Duration = Duration::from_millis(2500);
/// GitHub writes a log a second or two after its job ends.
const RETRY_PAUSE: Duration = Duration::from_millis(600);
const MAX_THREADS: usize = 8;
const REMEMBERED_LOGS: usize = 100;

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
    rest: Rest,
    is_flowing: AtomicBool,
    /// Rung as each download ends.
    bell: Option<Bell>,
}

impl Client<'_> {
    pub(crate) fn downloads(&self, repo: &Repo) -> Downloads {
        self.downloads_with_bell(repo, None)
    }

    /// Downloads one job's log now, for the lines around its failure. An error says why there is none.
    pub(crate) fn log_window(&self, repo: &Repo, job: u64) -> Result<Vec<String>, &'static str> {
        const FAILED: &str = "its download failed; try again";
        let rest = self.rest(repo).map_err(|_| FAILED)?;
        let body = rest.get(&log_url(&rest, job)).map_err(|miss| match miss {
            Miss::NotFound => "GitHub writes it a few seconds after the job ends",
            Miss::Expired => "it has expired",
            Miss::Refused => "this login may not read it",
            Miss::Other => FAILED,
        })?;
        let mut window = Window::default();
        stream(body, |chunk| window.push(chunk)).map_err(|_| FAILED)?;
        Ok(window.finish())
    }

    pub(crate) fn downloads_with_bell(&self, repo: &Repo, bell: Option<Bell>) -> Downloads {
        let (sender, ended) = mpsc::channel();
        let source = self.rest(repo).ok().map(|rest| Source { rest, is_flowing: AtomicBool::new(false), bell });
        Downloads { source: source.map(Arc::new), progress: Arc::default(), ended: Arc::new(Mutex::new(ended)), sender }
    }
}

impl Downloads {
    /// Starts downloading those that this process is not downloading already.
    pub(crate) fn add(&self, wanted: &WantedLogs) {
        let Some(source) = &self.source else { return };
        let (now, mut progress) = (Instant::now(), self.progress());
        for &job in &wanted.jobs {
            if !source.rest.connections().memory().downloading.insert(source.url(job)) {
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

    /// The logs that have come in since the last call. It does not wait.
    pub(crate) fn arrived(&self) -> Logs {
        std::iter::from_fn(|| self.next_by(Instant::now())).filter_map(arrived).collect()
    }

    /// Until when events should wait for the logs that are still to come; `None` if there are none.
    pub(crate) fn awaited_until(&self) -> Option<Instant> {
        let progress = self.progress();
        progress.deadline.filter(|_| progress.outstanding > 0)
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
                    Err(Miss::NotFound) if Instant::now() + RETRY_PAUSE < retry_until => thread::sleep(RETRY_PAUSE),
                    result => break result.ok(),
                }
            };
            source.is_flowing.fetch_or(log.is_some() && !self.progress().waiting.is_empty(), Ordering::Relaxed);
            source.rest.connections().memory().downloading.remove(&source.url(job));
            let _ = self.sender.send((job, log));
            source.bell.iter().for_each(Bell::ring);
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
        log_url(&self.rest, job)
    }

    fn download(&self, job: u64) -> Result<Output, Miss> {
        let url = self.url(job);
        if let Some((_, log)) = self.rest.connections().memory().logs.iter().find(|(known, _)| *known == url) {
            return Ok(log.clone());
        }
        let log = match self.rest.get(&url) {
            Err(Miss::Expired) => Output::default(),
            body => self.excerpt(body?)?,
        };
        let logs = &mut self.rest.connections().memory().logs;
        logs.truncate(REMEMBERED_LOGS - 1);
        logs.push_front((url, log.clone()));
        Ok(log)
    }

    fn excerpt(&self, body: ureq::Body) -> Result<Output, Miss> {
        let (mut excerpt, mut total) = (Excerpt::default(), 0);
        stream(body, |chunk| {
            excerpt.push(chunk);
            total += chunk.len();
            self.is_flowing.fetch_or(total > 1 << 20, Ordering::Relaxed);
        })?;
        Ok(excerpt.into_output())
    }
}

fn log_url(rest: &Rest, job: u64) -> String {
    rest.url(&format!("actions/jobs/{job}/logs"))
}

fn stream(body: ureq::Body, mut take: impl FnMut(&[u8])) -> Result<(), Miss> {
    let (mut body, mut buffer) = (body.into_reader(), vec![0; 256 << 10]);
    loop {
        // The cause is near the end, so the start of a log that broke off would only mislead.
        match body.read(&mut buffer).map_err(|_| Miss::Other)? {
            0 => return Ok(()),
            count => take(&buffer[..count]),
        }
    }
}
