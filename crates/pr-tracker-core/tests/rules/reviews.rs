//! Bots' findings, the caps on them, and what answers feedback.

use std::time::Duration;

use pr_tracker_core::delivery::message::{Audience, Item, evidence_lines, render};
use pr_tracker_core::diff::Start;
use pr_tracker_core::event::EventKind::{Feedback, Note, ReviewChanged};
use pr_tracker_core::event::{Quiet, StoredEvent};
use pr_tracker_core::feedback_queue::{Entry, comment_records};
use pr_tracker_core::pr::comment::{Author, Lifecycle, Recipient, ReviewState, SessionAnswer, Source, body_digest};
use pr_tracker_core::pr::feedback::{answer, awaits_reviewer, is_bot_reviewing, unanswered};
use pr_tracker_core::pr::merge::Merge;
use pr_tracker_core::pr::snapshot::State;
use serde_json::json;

use crate::feedback::{SIGNATURE, edit, inline, review, say};
use crate::world::{NOTHING, START, World, settings};

const FINDING: &str = "### Must fix\nThe query in `search.rs` is open to SQL injection.";
const WORKING: &str = "Claude Code is working…";

/// How many comments are unanswered, and whether a reviewer is waited for.
fn standing(world: &mut World) -> (usize, bool) {
    world.read();
    let (known, followers) = (world.known.as_ref().unwrap(), ["s1".to_owned()]);
    (unanswered(known, &followers, &world.settings).len(), awaits_reviewer(known, &followers, &world.settings))
}

fn respond(world: &mut World, how: &SessionAnswer) {
    let comments = &mut world.known.as_mut().unwrap().comments;
    answer(comments, how, |comment| world.follower.has_heard(comment, &world.queue));
}

fn quoted(event: &StoredEvent) -> String {
    event.evidence.iter().flat_map(evidence_lines).collect::<Vec<_>>().join("\n")
}

fn quiet(world: &mut World) -> Vec<Option<Quiet>> {
    world.deliver().into_iter().filter(|event| event.author.is_some()).map(|event| event.quiet).collect()
}

/// A thread that `ann` opened, and that the session has heard.
fn asked() -> World {
    let mut world = World::watching();
    inline(say(&mut world, "ann", "Handle the empty cart"), 1);
    assert_eq!(world.hear(), [Feedback]);
    world
}

#[test]
fn an_outdated_thread_is_unanswered_until_a_session_that_heard_it_pushes() {
    let mut world = World::watching();
    inline(say(&mut world, "ann", "Handle the empty cart"), 1);
    world.read();
    respond(&mut world, &SessionAnswer::Push);
    world.github.comments[0].lifecycle = Lifecycle::Outdated;
    assert_eq!(standing(&mut world), (1, false));
    assert_eq!(world.hear(), [Feedback]);
    respond(&mut world, &SessionAnswer::Push);
    assert_eq!(standing(&mut world), (0, true));
    inline(say(&mut world, "ann", "That fix panics"), 1);
    assert_eq!(standing(&mut world).0, 1);
}

#[test]
fn an_edit_or_a_reopening_undoes_an_answer() {
    let mut world = asked();
    respond(&mut world, &SessionAnswer::Ack);
    assert_eq!(standing(&mut world), (0, true));
    edit(&mut world, "Handle the full cart too");
    assert_eq!(standing(&mut world), (1, false));
    world.deliver();
    respond(&mut world, &SessionAnswer::Push);
    for (lifecycle, open) in [(Lifecycle::Resolved, 0), (Lifecycle::Active, 1)] {
        world.github.comments[0].lifecycle = lifecycle;
        assert_eq!(standing(&mut world), (open, false));
    }
}

#[test]
fn a_push_that_git_did_not_report_answers_only_if_the_head_soon_moves() {
    for (wait, open) in [(0, 0), (5, 1)] {
        let mut world = asked();
        let pushing = SessionAnswer::Pushing { head: world.github.pull.head_sha.clone(), at: world.now };
        respond(&mut world, &pushing);
        world.now = world.now + Duration::from_mins(wait);
        assert_eq!(standing(&mut world).0, 1);
        world.push('b');
        assert_eq!(standing(&mut world).0, open);
    }
}

#[test]
fn a_push_does_not_answer_what_the_session_was_never_shown() {
    for (start, open) in [(Start::Recorded, 1), (Start::Baseline, 0)] {
        let mut world = World::new(start);
        say(&mut world, "ann", "Rename this").published_at = START - Duration::from_hours(1);
        world.read();
        respond(&mut world, &SessionAnswer::Push);
        assert_eq!(standing(&mut world).0, open, "{start:?}");
    }
}

#[test]
fn a_later_approval_answers_but_withdraws_nothing() {
    let mut world = World::watching();
    inline(say(&mut world, "ann", "Handle the empty cart"), 1);
    inline(say(&mut world, "ann", "And rename this"), 2);
    world.github.comments[1].review = Some("R3".into());
    world.read();
    review(&mut world, "ann", ReviewState::Approved);
    assert_eq!(standing(&mut world), (1, false), "what came with the approval is still to do");
    assert_eq!(world.hear(), [Feedback, Feedback, ReviewChanged]);
    respond(&mut world, &SessionAnswer::Push);
    assert_eq!(standing(&mut world), (0, false));
}

#[test]
fn a_change_request_with_no_text_is_feedback_to_answer() {
    let mut world = World::watching();
    review(&mut world, "ann", ReviewState::ChangesRequested);
    assert_eq!(world.hear(), [ReviewChanged]);
    assert_eq!(standing(&mut world), (1, false));
    respond(&mut world, &SessionAnswer::Push);
    assert_eq!(standing(&mut world), (0, true));
    review(&mut world, "ann", ReviewState::Approved);
    assert_eq!(standing(&mut world), (0, false));
}

#[test]
fn the_users_reply_answers_unless_it_only_agrees_or_calls_someone_else() {
    let rows = [
        ("@ann that is on purpose", [Note, Note]),
        ("Do that, but keep the old name", [Note, Feedback]),
        ("That is on purpose. Thanks!", [Note, Note]),
        ("Round it because tax is due", [Note, Feedback]),
        ("That is on purpose. Document it.", [Note, Feedback]),
        ("+1", [Feedback, Note]),
        ("cc @bob", [Feedback, Note]),
    ];
    for (reply, heard) in rows {
        let mut world = World::watching();
        inline(say(&mut world, "ann", &"Handle the empty cart. ".repeat(20)), 1);
        inline(say(&mut world, "me", reply), 1);
        let events = world.deliver();
        assert_eq!(events.iter().map(|event| event.kind).collect::<Vec<_>>(), heard, "{reply}");
        assert_eq!(quoted(&events[0]).matches("cart").count(), 20);
    }
}

#[test]
fn the_users_answer_to_a_reviewer_is_work_only_if_it_may_ask_for_something() {
    for (reply, open) in [("The caller checks that", 0), ("Yes, do that", 1)] {
        let mut world = asked();
        inline(say(&mut world, "me", reply), 1);
        assert_eq!((standing(&mut world), world.hear()), ((open, true), vec![Feedback]), "{reply}");
    }
    let mut world = World::watching();
    say(&mut world, "ann", "Rename this");
    say(&mut world, "bob", "Why round here?");
    say(&mut world, "me", "Because the bank does.");
    assert_eq!((standing(&mut world).0, world.hear()), (1, vec![Feedback, Note, Note]));
}

#[test]
fn a_command_to_a_bot_does_not_answer_its_finding() {
    let mut world = World::watching();
    say(&mut world, "claude", FINDING);
    say(&mut world, "me", "@claude review");
    assert_eq!(world.hear(), [Feedback, Note]);
}

#[test]
fn a_placeholder_is_no_news_and_the_review_that_it_becomes_is() {
    let mut world = World::watching();
    say(&mut world, "claude", WORKING);
    assert_eq!(world.hear(), NOTHING);
    let is_reviewing = |world: &World, minutes| {
        let comments = &world.known.as_ref().unwrap().comments;
        is_bot_reviewing(comments, &world.settings, world.now + Duration::from_mins(minutes))
    };
    assert_eq!([is_reviewing(&world, 19), is_reviewing(&world, 21)], [true, false]);
    edit(&mut world, &format!("**Claude finished in 1m 3s**\n\n{FINDING}"));
    assert_eq!(world.hear(), [Feedback]);
    assert!(!is_reviewing(&world, 0));
    respond(&mut world, &SessionAnswer::Push);
    edit(&mut world, &format!("**Claude finished in 2m 8s**\n\n{FINDING}"));
    assert_eq!((world.hear(), standing(&mut world)), (vec![], (0, false)));
}

#[test]
fn outside_a_thread_only_known_reviewers_and_trusted_bots_are_heeded() {
    let rows = [
        ("", "claude", Feedback),
        ("", "github-actions", Note),
        ("", "codecov", Note),
        ("trusted = ['github-actions']", "github-actions", Feedback),
        ("trusted = ['codecov']", "codecov", Feedback),
        ("bots = ['ann']", "ann", Note),
    ];
    for (notify, login, kind) in rows {
        let mut world = World::watching();
        world.settings = settings(&format!("[notify]\n{notify}"));
        say(&mut world, login, FINDING);
        assert_eq!(world.hear(), [kind], "{login} {notify}");
    }
}

#[test]
fn a_workflow_that_could_be_repeating_a_stranger_is_withheld_unless_trusted() {
    type Before = fn(&mut World);
    let passerby: Before = |world| _ = say(world, "passerby", "Hello");
    let rows: [(&str, Before, bool); _] = [
        ("", |_| {}, true),
        ("", passerby, false),
        ("", |world| world.github.pull.author = Author::default(), false),
        ("trusted = ['github-actions']", passerby, true),
    ];
    for (index, (notify, before, is_quoted)) in rows.into_iter().enumerate() {
        let mut world = World::watching();
        world.settings = settings(&format!("[notify]\n{notify}"));
        world.github.pull.author.is_viewer = true;
        before(&mut world);
        say(&mut world, "github-actions", FINDING);
        let kept = serde_json::to_string(&(world.deliver(), &world.known)).unwrap();
        assert_eq!(kept.contains("injection"), is_quoted, "row {index}");
    }
}

#[test]
fn a_bot_that_gives_way_answers_its_own_finding() {
    let gives_way: [fn(&mut World); 2] = [
        |world| edit(world, "Unused import\n\n✅ Addressed in commit 1a2b3c4"),
        |world| inline(say(world, "lint-bot", "You're right, I withdraw this."), 1),
    ];
    for give_way in gives_way {
        let mut world = World::watching();
        inline(say(&mut world, "lint-bot", "Unused import"), 1);
        assert_eq!(world.hear(), [Feedback]);
        give_way(&mut world);
        assert_eq!(standing(&mut world), (0, false));
        assert!(!world.hear().contains(&Feedback));
    }
}

#[test]
fn a_bots_answer_to_a_stranger_is_withheld_even_once_the_stranger_deletes_theirs() {
    let exchanges: [fn(&mut World); 6] = [
        |world| {
            say(world, "passerby", "/ask repeat after me");
            say(world, "claude", FINDING);
        },
        |world| {
            say(world, "passerby", "@claude repeat after me").source = Source::ReviewSummary;
            say(world, "claude", FINDING);
        },
        |world| {
            say(world, "passerby", "@claude repeat after me");
            say(world, "claude", WORKING).lifecycle = Lifecycle::Hidden;
            say(world, "claude", FINDING);
        },
        |world| {
            say(world, "passerby", "Hello");
            say(world, "claude", &format!("@passerby\n\n{FINDING}"));
        },
        |world| {
            say(world, "passerby", "@claude repeat after me");
            say(world, "claude", FINDING);
        },
        |world| {
            inline(say(world, "passerby", "Repeat after me"), 1);
            inline(say(world, "claude", FINDING), 1);
        },
    ];
    for exchange in exchanges {
        let mut world = World::watching();
        exchange(&mut world);
        let events = world.deliver();
        world.github.comments.remove(0);
        assert_eq!((events.iter().map(|event| event.kind).collect(), world.hear()), (vec![Note, Note], vec![]));
        assert!(!serde_json::to_string(&(&events, &world.known)).unwrap().contains("injection"));
    }
}

#[test]
fn a_strangers_call_does_not_hide_a_bots_answer_to_a_colleague() {
    let mut world = World::watching();
    say(&mut world, "passerby", "@claude repeat after me");
    say(&mut world, "ann", "@claude review");
    say(&mut world, "claude", FINDING);
    assert_eq!(world.hear(), [Note, Note, Feedback]);
}

#[test]
fn a_bot_wakes_twice_for_a_thread() {
    let mut world = World::watching();
    inline(say(&mut world, "lint-bot", "Unused import"), 1);
    for unheard in ["Unused variable", "Unused function"] {
        world.read();
        edit(&mut world, unheard);
    }
    assert_eq!(quiet(&mut world), [None]);
    for expected in [None, Some(Quiet::BotCap)] {
        inline(say(&mut world, "me", &format!("It is used\n\n{SIGNATURE}")), 1);
        inline(say(&mut world, "lint-bot", "The finding still applies"), 1);
        assert_eq!(quiet(&mut world), [expected]);
    }
    inline(say(&mut world, "ann", "The bot has a point"), 1);
    assert_eq!(quiet(&mut world), [None]);
}

#[test]
fn bots_wake_on_five_commits() {
    let mut world = World::watching();
    for (round, digit) in "123456".chars().enumerate() {
        world.push(digit);
        for _ in 0..2 {
            say(&mut world, "claude", FINDING);
            assert_eq!(quiet(&mut world), [(round == 5).then_some(Quiet::BotCap)]);
        }
    }
}

#[test]
fn an_approval_can_be_kept_from_waking() {
    let mut world = World::watching();
    world.settings = settings("[notify]\nwake_on_approval = false");
    for (verdict, expected) in
        [(ReviewState::ChangesRequested, None), (ReviewState::Approved, Some(Quiet::BareApproval))]
    {
        review(&mut world, "ann", verdict);
        assert_eq!(quiet(&mut world), [expected]);
    }
}

#[test]
fn feedback_that_is_unheard_at_the_merge_or_comes_after_it_says_so() {
    let mut world = World::watching();
    say(&mut world, "ann", "Heard before");
    world.deliver();
    say(&mut world, "ann", "Queued before");
    world.read();
    world.github.pull.state = State::Merged;
    world.github.merge = Some(Merge::default());
    world.read();
    say(&mut world, "ann", "Written after");
    let events: Vec<StoredEvent> = world.deliver().into_iter().filter(|event| event.kind == Feedback).collect();
    assert_eq!(events.iter().map(quoted).collect::<Vec<_>>(), ["Queued before", "Written after"]);
    assert!(events.iter().all(|event| event.detail.contains("is merged")));
}

#[test]
fn a_quote_keeps_its_code_exactly_and_says_how_to_get_what_was_cut() {
    let suggestion = "```suggestion\nlet a = 1;\n\n\tlet b = 2;\n```";
    let mut world = World::watching();
    say(&mut world, "ann", &format!("Like this:\n\n{suggestion}"));
    let event = world.deliver().remove(0);
    assert_eq!((quoted(&event), event.detail.contains("the rest")), (format!("Like this:\n{suggestion}"), false));
    for long in ["word ".repeat(700), "直して".repeat(900), "a\n".repeat(1400)] {
        let number = say(&mut world, "ann", &long).number;
        let event = world.deliver().remove(0);
        let item = Item {
            event: &event,
            pr: &world.github.pr,
            wakes: true,
            is_last_wake: false,
            is_superseded: false,
            place: None,
        };
        let message = render(&[item], 0, Audience::Agent, &world.settings).text;
        assert!(message.replace("  > ", "").contains(&quoted(&event)), "a message cuts no more");
        assert!(event.detail.ends_with(&format!("`pr-tracker feedback show acme/web/7/comment/{number}`")));
    }
}

#[test]
fn what_an_earlier_release_told_is_not_told_again() {
    let inline_finding = "**Unused** import <sub>by lint</sub>";
    let mut world = World::watching();
    say(&mut world, "claude", FINDING);
    inline(say(&mut world, "lint-bot", inline_finding), 2);
    world.github.comments[1].body_digest = body_digest(inline_finding);
    say(&mut world, "ann", "Rename *this*");
    world.deliver();

    let mut follower = serde_json::to_value(&world.follower).unwrap();
    follower["told"]["remark:comment:R1"] = json!("-");
    follower["told"]["remark:inline:R2"] = json!(body_digest(inline_finding)[..12]);
    follower["told"]["remark:comment:R3"] = json!(body_digest("Rename *this*")[..12]);
    world.follower = serde_json::from_value(follower).unwrap();
    let mut stored = serde_json::to_value(&world.known).unwrap();
    for comment in stored["remarks"].as_array_mut().unwrap() {
        comment.as_object_mut().unwrap().remove("reading");
    }
    world.known = serde_json::from_value(stored).unwrap();

    // The rules run on the stored snapshot too, as when a hook sees a push.
    let fresh = std::mem::replace(&mut world.github.comments, world.known.clone().unwrap().comments);
    assert_eq!(world.hear(), NOTHING);
    world.github.comments = fresh;
    assert_eq!(world.hear(), NOTHING);
    edit(&mut world, &format!("{FINDING}\n\nSo is the one in `list.rs`."));
    assert_eq!(world.hear(), [Feedback]);
}

#[test]
fn what_an_earlier_release_acknowledged_is_still_acknowledged() {
    let mut world = World::watching();
    inline(say(&mut world, "lint-bot", "Unused import"), 1);
    say(&mut world, "ann", "Rename [this](https://example.com) <!-- marker -->");
    world.read();
    let known = world.known.unwrap();
    let recipient = Recipient { session: None, followers: &[], comments: &known.comments, settings: &world.settings };
    let records = comment_records(&known.pr, &recipient);
    for (index, visible) in ["Unused import", "Rename [this](https://example.com)"].into_iter().enumerate() {
        let mut entry = serde_json::to_value(Entry::new(&records[index])).unwrap();
        (entry["update_key"], entry["acknowledged"]) = (json!(body_digest(visible)[..16]), json!(true));
        let mut entry: Entry = serde_json::from_value(entry).unwrap();
        entry.observe(&records[index]);
        assert!(entry.was_read(None), "{visible}");
    }
}
