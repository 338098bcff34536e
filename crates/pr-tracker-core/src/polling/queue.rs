//! One account's requests: which PRs share one, which goes out next, and what becomes of one that fails or hangs.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::polling::load::Traffic;
use crate::polling::plan::Urgency;

/// Requests on their way at once. One that is overdue no longer counts.
const CONCURRENCY: usize = 4;
/// Of those, the ones that can wait, so that there is always room for the others.
const BACKGROUND_CONCURRENCY: usize = 2;
/// This many failed requests in a row are an outage, and not one repository's fault.
const OUTAGE_FAILURES: u32 = 8;
/// This many failed requests about single PRs are the fault of their repository.
const REPOSITORY_FAILURES: u32 = 2;
/// A request that hangs is sent again as at most this many.
const MAX_PIECES: usize = 8;
/// The least time after which a request counts as hanging.
const HANG_AFTER: Duration = Duration::from_millis(2500);
/// Fingerprints in smaller batches than this would cost too much to keep up.
const SMALLEST_REMEMBERED: usize = 5;

/// What a request asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Fingerprints.
    Fingerprint,
    /// PRs, or parts of them.
    Read,
    /// What explains their failures: steps, annotations, and the base's results.
    Explain,
}

/// How many PRs go in one request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct BatchSizes {
    fingerprints: usize,
    reads: usize,
}

impl Default for BatchSizes {
    fn default() -> Self {
        Self { fingerprints: 50, reads: 10 }
    }
}

impl BatchSizes {
    fn of(self, stage: Stage) -> usize {
        if stage == Stage::Fingerprint { self.fingerprints.max(1) } else { self.reads.max(1) }
    }
}

/// What fingerprints of `count` PRs cost. Each has four connections, and a point buys about a hundred.
pub fn fingerprint_points(count: usize, sizes: BatchSizes) -> usize {
    let requests = count.div_ceil(sizes.of(Stage::Fingerprint)).max(1);
    requests * ((count.div_ceil(requests) * 4 + 50) / 100).max(1)
}

/// How many more PRs the fingerprints of `count` can take along, for no further request or point.
pub fn free_places(count: usize, sizes: BatchSizes) -> usize {
    let size = sizes.of(Stage::Fingerprint);
    // One place is left for the bases, which have a connection each.
    let is_free = |all: usize| fingerprint_points(all + 1, sizes) == fingerprint_points(count, sizes);
    (count + 1..=count.next_multiple_of(size)).take_while(|&all| is_free(all)).count()
}

/// One PR's place in a request.
#[derive(Debug, Clone)]
pub struct Item<T> {
    /// Its repository, in lower case.
    pub repo: String,
    /// How urgent it is.
    pub urgency: Urgency,
    /// How many ordinary PRs it counts for.
    pub weight: usize,
    /// Its requests have failed, so it shares one only with its own repository's PRs, and waits for the healthy.
    pub is_suspect: bool,
    /// What the caller needs to ask for it.
    pub work: T,
}

/// PRs that are asked for together.
#[derive(Debug, Clone)]
pub struct Request<T> {
    /// What is asked.
    pub stage: Stage,
    /// About whom.
    pub items: Vec<Item<T>>,
    /// It is a piece of one that hung, so it should not be waited for as long.
    pub follows_hang: bool,
    /// How many requests in a row had failed when it went out.
    failures_before: u32,
}

/// How a request as a whole failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setback {
    /// For all that is known, only this request is affected.
    Error,
    /// GitHub gave up on it.
    TimedOut,
    /// Nothing came back.
    Hung,
    /// Everything with this account will fail.
    Account,
}

impl<T> Request<T> {
    fn urgency(&self) -> Urgency {
        self.items.iter().map(|item| item.urgency).min().unwrap_or(Urgency::Spare)
    }

    fn is_background(&self) -> bool {
        self.urgency() >= Urgency::Backlog || self.items.iter().all(|item| item.is_suspect)
    }

    /// What it counts as against the secondary limits.
    pub fn traffic(&self) -> Traffic {
        match self.stage {
            _ if self.is_background() => Traffic::Background,
            Stage::Fingerprint => Traffic::Fingerprints,
            _ => Traffic::Reads,
        }
    }

    /// Whether it is about more than one repository, so that one of them hanging would delay another.
    pub fn spans_repositories(&self) -> bool {
        self.items.iter().any(|item| item.repo != self.items[0].repo)
    }

    /// Moves its PRs to a request of their own, and leaves it with none.
    pub fn take(&mut self) -> Self {
        let items = std::mem::take(&mut self.items);
        self.with(items)
    }

    fn with(&self, items: Vec<Item<T>>) -> Self {
        Self { stage: self.stage, items, follows_hang: self.follows_hang, failures_before: 0 }
    }

    /// Cuts it near the middle, and between two repositories if it has several.
    fn halves(mut self) -> [Self; 2] {
        let (items, middle) = (&self.items, self.items.len() / 2);
        let borders = (1..items.len()).filter(|&i| items[i].repo != items[i - 1].repo);
        let second = self.items.split_off(borders.min_by_key(|&i| i.abs_diff(middle)).unwrap_or(middle));
        let second = self.with(second);
        [self, second]
    }
}

/// The requests that one account has yet to send.
#[derive(Debug)]
pub struct Queue<T> {
    /// In the order that they go out, among those that are equally urgent.
    waiting: Vec<Request<T>>,
    /// Smaller sizes, on trial since a request timed out.
    trial_sizes: Option<BatchSizes>,
    failures_in_a_row: u32,
    failures_by_repository: BTreeMap<String, u32>,
    /// The longest that a request has lately taken to succeed.
    slowest: Duration,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        let (waiting, failures_by_repository) = Default::default();
        Self { waiting, trial_sizes: None, failures_in_a_row: 0, failures_by_repository, slowest: Duration::ZERO }
    }
}

impl<T> Queue<T> {
    /// Whether nothing waits.
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Packs `items` into as few requests as `sizes` allow. Repositories go out in the order that they come in.
    pub fn add(&mut self, stage: Stage, mut items: Vec<Item<T>>, sizes: BatchSizes) {
        let mut places: BTreeMap<String, usize> = BTreeMap::new();
        for (place, item) in items.iter().enumerate() {
            places.entry(item.repo.clone()).or_insert(place);
        }
        items.sort_by_cached_key(|item| (item.is_suspect, item.urgency, places[&item.repo]));
        let (most, count) = (sizes.of(stage), items.iter().filter(|item| !item.is_suspect).count().max(1));
        // Two requests of 30 cost two points, and one of 50 with one of 10 cost three.
        let room = if stage == Stage::Fingerprint { count.div_ceil(count.div_ceil(most)) } else { most };
        let mut packed: Vec<Request<T>> = Vec::new();
        for item in items {
            let has_room = |request: &&mut Request<T>| {
                let first = &request.items[0];
                let used: usize = request.items.iter().map(|item| item.weight).sum();
                match item.is_suspect {
                    true => first.is_suspect && first.repo == item.repo && used + item.weight <= most,
                    false => used + item.weight <= room,
                }
            };
            match packed.last_mut().filter(has_room) {
                Some(request) => request.items.push(item),
                None => packed.push(Request { stage, items: vec![item], follows_hang: false, failures_before: 0 }),
            }
        }
        self.waiting.extend(packed);
    }

    /// The request to send now, beside those of `in_flight` that are not overdue, if `admits` lets its kind through.
    pub fn next(&mut self, in_flight: &[Traffic], admits: impl Fn(Traffic) -> bool) -> Option<Request<T>> {
        // While requests fail, one at a time finds out why at the least cost.
        if in_flight.len() >= if self.failures_in_a_row > 0 { 1 } else { CONCURRENCY } {
            return None;
        }
        let background = in_flight.iter().filter(|&&traffic| traffic == Traffic::Background).count();
        let may_go = |request: &Request<T>| {
            admits(request.traffic()) && (!request.is_background() || background < BACKGROUND_CONCURRENCY)
        };
        // What has been begun is finished first. Of the new PRs, the newest is the one that an agent waits on.
        let rank = |(place, request): &(usize, &Request<T>)| {
            let newest = Reverse(if request.urgency() == Urgency::New { *place } else { 0 });
            (request.is_background(), request.urgency(), request.stage != Stage::Explain, newest, *place)
        };
        let (place, _) = self.waiting.iter().enumerate().filter(|(_, request)| may_go(request)).min_by_key(rank)?;
        let mut request = self.waiting.remove(place);
        if let Some(most) = self.trial_sizes.map(|sizes| sizes.of(request.stage)).filter(|&n| n < request.items.len()) {
            let rest = request.items.split_off(most);
            self.waiting.insert(place, request.with(rest));
        }
        Some(Request { failures_before: self.failures_in_a_row, ..request })
    }

    /// How long a request may take before it counts as hanging.
    pub fn patience(&self) -> Duration {
        HANG_AFTER.max(self.slowest * 2)
    }

    /// Notes that GitHub answered a request, after `took`.
    pub fn succeeded(&mut self, took: Duration) {
        self.failures_in_a_row = 0;
        self.slowest = took.max(self.slowest.mul_f64(0.95));
    }

    /// Sends a hanging request again in pieces, so that only the repository at fault goes on waiting.
    pub fn split_by_repository(&mut self, mut request: Request<T>) {
        let mut by_repository: BTreeMap<String, Vec<Item<T>>> = BTreeMap::new();
        for item in std::mem::take(&mut request.items) {
            by_repository.entry(item.repo.clone()).or_default().push(item);
        }
        let mut pieces: Vec<Request<T>> = Vec::new();
        for (index, items) in by_repository.into_values().enumerate() {
            match pieces.get_mut(index % MAX_PIECES) {
                Some(piece) => piece.items.extend(items),
                None => pieces.push(Request { follows_hang: true, ..request.with(items) }),
            }
        }
        self.waiting.splice(0..0, pieces);
    }

    /// Notes a failed request, and queues its pieces if they may do better. Returns the PRs that cannot be read now.
    pub fn failed(&mut self, request: Request<T>, setback: Setback, sizes: BatchSizes) -> Vec<Item<T>> {
        // Requests that were on their way together count as one failure. Each hang counts, since it costs GitHub's time.
        let is_another = setback == Setback::Hung || request.failures_before >= self.failures_in_a_row;
        self.failures_in_a_row += u32::from(is_another);
        if setback == Setback::Account || self.failures_in_a_row >= OUTAGE_FAILURES {
            self.trial_sizes = None;
            let waiting = std::mem::take(&mut self.waiting);
            return [request].into_iter().chain(waiting).flat_map(|request| request.items).collect();
        }
        let count = request.items.len();
        if setback == Setback::Hung && request.spans_repositories() {
            self.split_by_repository(request);
        } else if setback != Setback::Hung && count > 1 {
            if setback == Setback::TimedOut {
                let sizes = self.trial_sizes.get_or_insert(sizes);
                let is_fingerprint = request.stage == Stage::Fingerprint;
                let size = if is_fingerprint { &mut sizes.fingerprints } else { &mut sizes.reads };
                *size = count.div_ceil(2).min(*size);
            }
            self.waiting.splice(0..0, request.halves());
        } else {
            // One PR alone has failed, so size was not the trouble.
            self.trial_sizes = None;
            let mut items = request.items;
            let Some(repo) = items.first().map(|item| item.repo.clone()) else { return items };
            let failures = self.failures_by_repository.entry(repo.clone()).or_default();
            *failures += 1;
            if *failures >= REPOSITORY_FAILURES || setback == Setback::Hung {
                items.extend(self.withdraw(&repo));
            }
            return items;
        }
        Vec::new()
    }

    /// Takes a repository's PRs out of the waiting requests.
    pub fn withdraw(&mut self, repo: &str) -> Vec<Item<T>> {
        let requests = self.waiting.iter_mut();
        let items = requests.flat_map(|request| request.items.extract_if(.., |item| item.repo == repo)).collect();
        self.waiting.retain(|request| !request.items.is_empty());
        items
    }

    /// Forgets the failures once every request has ended. Returns the smaller sizes that proved to work, if any.
    pub fn rest(&mut self) -> Option<BatchSizes> {
        self.failures_in_a_row = 0;
        self.failures_by_repository.clear();
        let sizes = self.trial_sizes.take()?;
        Some(BatchSizes { fingerprints: sizes.fingerprints.max(SMALLEST_REMEMBERED), ..sizes })
    }
}
