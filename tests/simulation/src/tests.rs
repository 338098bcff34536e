//! The slice that CI plays, and the faults that the oracle must catch.

use crate::plant::Plant;
use crate::play::play;
use crate::tally::Fault;
use crate::{first_faults, simulate};

#[test]
fn nothing_is_missed_false_or_stale() {
    let tally = simulate(1..3).unwrap();
    assert!(tally.findings.is_empty(), "{}", first_faults(&tally));
    for kind in ["Failing", "Blocked", "Green", "Remark", "Verdict", "Conflict", "Merged"] {
        assert!(tally.kinds.contains_key(kind), "nobody heard of {kind}:\n{tally}");
    }
}

/// The first seed is the start of a world that the test above finds clean.
#[track_caller]
fn is_caught(plant: Plant, fault: Fault) {
    let caught = (1..=6).any(|seed| play(seed, 600, Some(plant)).unwrap().faults(fault) > 0);
    assert!(caught, "{plant:?} was not found {fault:?}");
}

#[test]
fn a_lost_event_is_missed() {
    is_caught(Plant::Ledger("DELETE FROM events WHERE status = 'queued' AND id % 10 = 0"), Fault::Missed);
}

#[test]
fn a_pr_that_is_no_longer_read_is_missed() {
    is_caught(Plant::Ledger("UPDATE prs SET due_at = due_at + 86400000 WHERE number = 1"), Fault::Missed);
}

#[test]
fn an_event_that_is_not_withdrawn_is_stale() {
    is_caught(Plant::Ledger("UPDATE events SET status = 'queued' WHERE status = 'withdrawn'"), Fault::Stale);
}

#[test]
fn a_claim_that_is_never_acknowledged_is_repeated() {
    is_caught(Plant::NoAcknowledgement, Fault::Repeated);
}

#[test]
fn waking_the_earliest_follower_is_a_false_wake() {
    is_caught(Plant::Ledger("UPDATE links SET turn = -created_at"), Fault::FalseWake);
}

#[test]
fn a_failure_read_as_a_pass_is_a_false_green() {
    is_caught(Plant::Reply("FAILURE", "SUCCESS"), Fault::FalseGreen);
}

#[test]
fn a_sessions_own_comment_is_false() {
    is_caught(Plant::Payload("gh pr comment", "echo"), Fault::False);
}

#[test]
fn a_stranger_taken_for_a_member_is_a_leak() {
    is_caught(Plant::Reply("NONE", "MEMBER"), Fault::Leak);
}
