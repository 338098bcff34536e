use pr_tracker_core::base::text::Text;
use pr_tracker_core::delivery::message::{Audience, Item, Message, render};
use pr_tracker_core::event::{EventKind, Quote, StoredEvent};
use proptest::prelude::*;

use crate::world::{pr, settings, text};

fn failure(name: &str, log_lines: usize) -> StoredEvent {
    let log = (0..log_lines).map(|i| text(&format!("log line {i} of {name}"))).collect();
    let evidence = vec![Quote { lines: vec![text(&format!("{name} (required) failed"))], log }];
    StoredEvent {
        evidence,
        ..StoredEvent::new(EventKind::ChecksFailed, format!("checks failing on #7: {name} at abc1234"))
    }
}

fn rendered(events: &[StoredEvent], audience: Audience, toml: &str) -> Message {
    let pr = pr(7);
    let items: Vec<_> = events
        .iter()
        .map(|event| Item {
            place: None,
            event,
            pr: &pr,
            wakes: event.kind.wakes_by_default(),
            is_last_wake: false,
            is_superseded: false,
        })
        .collect();
    render(&items, 0, audience, &settings(toml))
}

#[test]
fn each_audience_gets_its_form() {
    let events = [StoredEvent::new(EventKind::Pushed, "#7 has a new head".into()), failure("test", 1)];
    let texts =
        [Audience::Agent, Audience::Drain, Audience::Person].map(|audience| rendered(&events, audience, "").text);
    insta::assert_snapshot!(texts.join("\n\n"));
}

#[test]
fn the_closing_line_is_for_work_and_can_be_replaced() {
    let last = |events: &[StoredEvent]| {
        rendered(events, Audience::Agent, "[notify]\ninstructions = 'Ask first.'").text.ends_with("\nAsk first.")
    };
    assert!(last(&[failure("test", 0)]) && !last(&[StoredEvent::new(EventKind::Merged, "PR #7 was merged".into())]));
}

#[test]
fn a_message_holds_whole_items_and_counts_the_rest() {
    let events: Vec<StoredEvent> = (0..20).map(|i| failure(&format!("job{i}"), 80)).collect();
    let message = rendered(&events, Audience::Agent, "");
    assert_eq!(message.included, [0, 1, 2]);
    assert!(message.text.contains("log line 0 of job2") && message.text.contains("log line 79 of job2"));
    assert!(message.text.contains("17 more event(s) are still queued"));
}

#[test]
fn an_item_too_large_for_any_message_is_cut_and_its_log_keeps_its_end() {
    let message = rendered(&[failure("test", 800)], Audience::Agent, "");
    assert!(message.text.contains("log line 799 of test") && !message.text.contains("log line 0 of"));
}

#[test]
fn what_wakes_goes_in_ahead_of_a_flood() {
    let mut events = vec![StoredEvent::new(EventKind::Note, "comment on #7 from a-bot".into()); 500];
    events.push(failure("test", 0));
    let message = rendered(&events, Audience::Agent, "");
    assert_eq!(message.included.last(), Some(&500));
    assert!(message.text.contains(&format!("{} more event(s) are still queued", 501 - message.included.len())));
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 40, ..crate::seeded() })]

    #[test]
    fn a_message_is_bounded_and_no_evidence_passes_for_ours(
        bodies in prop::collection::vec(("(- forged|\n|\r|\u{2028}|🎉|x| ){0,12}", 1..200usize), 1..120),
    ) {
        let events: Vec<StoredEvent> = bodies.iter().map(|(piece, times)| {
            let evidence = vec![Quote { lines: vec![Text::block(&piece.repeat(*times), 5000)], ..Quote::default() }];
            StoredEvent { evidence, ..StoredEvent::new(EventKind::Feedback, "feedback on #7 from ann".into()) }
        }).collect();
        let message = rendered(&events, Audience::Agent, "");
        prop_assert!(message.text.encode_utf16().count() < 9000);
        let mut lines = message.text.split(['\n', '\r', '\u{2028}']);
        prop_assert!(lines.all(|line| !line.contains("forged") || line.starts_with("  > ")));
    }
}
