//! Streaming failed jobs' logs down to the lines that matter.

use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use pr_tracker_core::base::text::Text;
use pr_tracker_core::pr::log_excerpt::Excerpt;
use pr_tracker_core::reference::Repo;

use super::{Account, Client};
use crate::Tracker;

/// How long an event waits for its logs.
const PATIENCE: Duration = Duration::from_millis(2500);
/// How long a download may go on after that. Its lines still reach an event that is not yet delivered.
const LIMIT: Duration = Duration::from_secs(20);
const EXCERPT_BYTES: usize = 1600;

/// Logs on their way, each with its job's id.
pub(crate) struct Downloads {
    finished: mpsc::Receiver<(u64, Vec<Text>)>,
    deadline: Instant,
    is_flowing: Arc<AtomicBool>,
}

impl Downloads {
    /// The logs that come in before their event must go out.
    pub(crate) fn in_time(&self) -> Vec<(u64, Vec<Text>)> {
        std::iter::from_fn(|| self.finished.recv_timeout(self.deadline.saturating_duration_since(Instant::now())).ok())
            .collect()
    }

    /// Whether a log is large rather than stalled.
    pub(crate) fn is_flowing(&self) -> bool {
        self.is_flowing.load(Ordering::Relaxed)
    }

    /// The rest, as they come in.
    pub(crate) fn late(self) -> impl Iterator<Item = (u64, Vec<Text>)> {
        self.finished.into_iter()
    }
}

struct Download {
    tracker: Tracker,
    account: Account,
    agent: ureq::Agent,
    url: String,
    token: String,
    is_flowing: Arc<AtomicBool>,
}

impl Client<'_> {
    /// Starts downloading. A log that cannot be had never arrives, and one that has expired arrives empty.
    pub(crate) fn download_logs(&self, repo: &Repo, jobs: &[u64]) -> Downloads {
        let (sender, finished) = mpsc::channel();
        let is_flowing = Arc::new(AtomicBool::new(false));
        let limited_until = self.tracker.connections().memory().rest_limited.get(&self.account).copied();
        if !jobs.is_empty()
            && limited_until.is_none_or(|until| until <= Instant::now())
            && let (Ok(root), Ok(token)) = (self.api_root(), self.account.token(self.tracker, self.settings))
        {
            for &job in jobs {
                let download = Download {
                    tracker: self.tracker.clone(),
                    account: self.account.clone(),
                    agent: self.agent(&root),
                    url: format!("{root}/repos/{}/actions/jobs/{job}/logs", repo.full_name()),
                    token: token.clone(),
                    is_flowing: is_flowing.clone(),
                };
                let sender = sender.clone();
                thread::spawn(move || download.run().map(|lines| sender.send((job, lines))));
            }
        }
        Downloads { finished, deadline: Instant::now() + PATIENCE, is_flowing }
    }
}

impl Download {
    fn run(&self) -> Option<Vec<Text>> {
        let request = self
            .agent
            .get(&self.url)
            .config()
            .timeout_global(Some(LIMIT))
            .timeout_per_read(Some(Duration::from_secs(8)));
        // The link that GitHub redirects to is another host's, and must not get the token.
        let request = request.redirect_auth_headers(ureq::config::RedirectAuthHeaders::Never).max_redirects(3).build();
        let response = request.header("Authorization", format!("Bearer {}", self.token)).call().ok()?;
        match response.status().as_u16() {
            200 => {}
            410 => return Some(Vec::new()),
            403 | 429 => {
                let retry_after =
                    response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
                let is_spent = response.headers().get("x-ratelimit-remaining").is_some_and(|left| left == "0");
                let wait = Duration::from_secs(retry_after.unwrap_or(if is_spent { 3600 } else { 60 }).min(3600));
                self.tracker.connections().memory().rest_limited.insert(self.account.clone(), Instant::now() + wait);
                return None;
            }
            _ => return None,
        }
        let (mut body, mut excerpt) = (response.into_body().into_reader(), Excerpt::default());
        let (mut buffer, mut total) = (vec![0; 256 << 10], 0);
        loop {
            // The cause is near the end, so the start of a log that broke off would only mislead.
            match body.read(&mut buffer).ok()? {
                0 => return Some(excerpt.finish(EXCERPT_BYTES)),
                count => {
                    excerpt.push(&buffer[..count]);
                    total += count;
                    self.is_flowing.fetch_or(total > 1 << 20, Ordering::Relaxed);
                }
            }
        }
    }
}
