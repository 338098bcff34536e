//! Which request goes out next, and what becomes of one that fails.

use std::time::Duration;

use pr_tracker_core::polling::load::Traffic;
use pr_tracker_core::polling::plan::Urgency;
use pr_tracker_core::polling::queue::{BatchSizes, Item, Queue, Request, Setback, Stage, free_places};

fn items(numbers: std::ops::Range<u32>, urgency: Urgency) -> Vec<Item<u32>> {
    numbers.map(|work| Item { repo: format!("r{}", work % 10), urgency, weight: 1, is_suspect: false, work }).collect()
}

fn queue(count: u32, sizes: BatchSizes) -> Queue<u32> {
    let mut queue = Queue::default();
    queue.add(Stage::Fingerprint, items(0..count, Urgency::Change), sizes);
    queue
}

/// Sends everything. Returns the size of each request, and the PRs that were given up.
fn play(queue: &mut Queue<u32>, fails: impl Fn(&Request<u32>) -> Option<Setback>) -> (Vec<usize>, Vec<u32>) {
    let (mut sizes, mut lost) = (Vec::new(), Vec::new());
    while let Some(request) = queue.next(&[], |_| true) {
        sizes.push(request.items.len());
        match fails(&request) {
            Some(setback) => {
                lost.extend(queue.failed(request, setback, BatchSizes::default()).iter().map(|pr| pr.work))
            }
            None => queue.succeeded(Duration::ZERO),
        }
    }
    lost.sort_unstable();
    (sizes, lost)
}

#[test]
fn fingerprints_are_spread_evenly_over_the_fewest_requests() {
    assert_eq!(play(&mut queue(60, BatchSizes::default()), |_| None).0, [30, 30]);
}

#[test]
fn a_place_is_free_if_it_adds_no_point_and_no_request() {
    assert_eq!([1, 30, 37, 40, 50].map(|count| free_places(count, BatchSizes::default())), [35, 6, 0, 10, 0]);
}

#[test]
fn a_failure_goes_first_then_the_newest_pr_and_a_backlog_leaves_them_room() {
    let mut queue = Queue::default();
    for (number, urgency) in
        (0..).zip([Urgency::Backlog, Urgency::Change, Urgency::New, Urgency::New, Urgency::Failure])
    {
        queue.add(Stage::Read, items(number..number + 1, urgency), BatchSizes::default());
    }
    let beside_a_backlog = std::iter::from_fn(|| queue.next(&[Traffic::Background; 2], |_| true));
    assert_eq!(Vec::from_iter(beside_a_backlog.map(|request| request.items[0].work)), [4, 3, 2, 1]);
    assert!(queue.next(&[Traffic::Reads; 4], |_| true).is_none() && queue.next(&[], |_| false).is_none());
    assert!(queue.next(&[], |_| true).is_some());
}

#[test]
fn a_size_that_timed_out_is_not_sent_again_and_is_remembered() {
    let too_large = |request: &Request<u32>| (request.items.len() > 12).then_some(Setback::TimedOut);
    let mut first = queue(150, BatchSizes::default());
    let (sizes, lost) = play(&mut first, too_large);
    assert!(lost.is_empty() && sizes.iter().filter(|&&size| size > 12).count() <= 3, "{sizes:?}");
    assert!(play(&mut queue(150, first.rest().unwrap()), too_large).0.iter().all(|&size| size <= 12));
}

#[test]
fn one_repository_that_fails_takes_no_other_along_and_teaches_no_size() {
    for setback in [Setback::Error, Setback::TimedOut, Setback::Hung] {
        let mut queue = queue(30, BatchSizes::default());
        let (_, lost) = play(&mut queue, |request| request.items.iter().any(|pr| pr.repo == "r3").then_some(setback));
        assert_eq!((lost, queue.rest()), (vec![3, 13, 23], None), "{setback:?}");
    }
}

#[test]
fn an_outage_is_given_up_after_a_few_requests() {
    for (setback, most) in [(Setback::Error, 8), (Setback::Hung, 8), (Setback::Account, 1)] {
        let (sizes, lost) = play(&mut queue(500, BatchSizes::default()), |_| Some(setback));
        assert_eq!((sizes.len(), lost.len()), (most, 500), "{setback:?}");
    }
}
