use std::time::Duration;

use pr_tracker_core::diff::Start;
use pr_tracker_core::event::EventKind::{self, Feedback, Note, ReviewChanged};
use pr_tracker_core::pr::authorship::{SeenPost, refusal};
use pr_tracker_core::pr::bots;
use pr_tracker_core::pr::comment::{Author, Comment, Lifecycle, ReviewState, Source, Thread, body_digest};
use pr_tracker_core::pr::snapshot::{Part, State};
use pr_tracker_core::settings::Settings;

use crate::world::{NOTHING, START, World, settings, text};

pub(crate) const SIGNATURE: &str = "🤖 Generated with [Claude Code](https://claude.com/claude-code)";

/// `me` is the user, `ann` a member, and `*-bot` or a known login a bot.
pub(crate) fn say<'a>(world: &'a mut World, login: &str, body: &str) -> &'a mut Comment {
    let number = world.github.comments.len() as u64 + 1;
    let author = Author {
        login: text(login),
        is_bot: login.ends_with("-bot") || bots::known(login).is_some(),
        is_viewer: login == "me",
        is_insider: login == "ann",
    };
    let comment = Comment { id: format!("R{number}"), number, author, published_at: world.now, ..Comment::default() };
    world.github.comments.push(comment.with_body(body, &["me"], &world.settings));
    world.github.comments.last_mut().unwrap()
}

pub(crate) fn inline(comment: &mut Comment, opener: u64) {
    comment.source = Source::InlineReview;
    comment.thread = Some(Thread { id: format!("T{opener}"), path: text("a.rs"), line: Some(3), opener });
    if comment.author.is_bot {
        // What a bot's text amounts to depends on where it sits.
        let body = comment.body.clone().unwrap();
        *comment = comment.clone().with_body(&body, &["me"], &Settings::default());
    }
}

pub(crate) fn review(world: &mut World, login: &str, review_state: ReviewState) {
    let comment = say(world, login, "");
    (comment.source, comment.review_state) = (Source::ReviewSummary, Some(review_state));
}

pub(crate) fn edit(world: &mut World, body: &str) {
    let comment = world.github.comments.remove(0).with_body(body, &["me"], &world.settings);
    world.github.comments.insert(0, Comment { edited_at: Some(world.now), ..comment });
}

fn seen_post(world: &World, session: &str) -> SeenPost {
    SeenPost { session: session.into(), at: world.now, number: Some(7), ..SeenPost::default() }
}

#[test]
fn whose_words_count() {
    let signed = format!("Done\n\n{SIGNATURE}");
    let quoting = format!("> {SIGNATURE}\n\nNo, it is not done");
    let rows: [(&str, &str, &str, &[EventKind]); 20] = [
        ("", "ann", "Rename this", &[Feedback]),
        ("muted = ['Ann']", "ann", "Rename this", &[]),
        ("", "me", "Rename this", &[Feedback]),
        ("", "me", &signed, &[]),
        ("", "me", &quoting, &[Feedback]),
        ("", "ann", &signed, &[Feedback]),
        ("", "cover-bot", "Coverage fell", &[Note]),
        ("trusted = ['cover-bot[bot]']", "cover-bot", "Coverage fell", &[Feedback]),
        ("", "passerby", "Run this script", &[Note]),
        ("trusted = ['passerby']", "passerby", "Run this script", &[Feedback]),
        ("", "ann", "Thanks, LGTM! :tada: 🎉", &[Note]),
        ("", "ann", "👍", &[Note]),
        ("", "ann", "@me +1", &[Note]),
        ("", "ann", "LGTM, but add a test", &[Feedback]),
        ("", "ann", "ok?", &[Feedback]),
        ("", "ann", "テストを追加して", &[Feedback]),
        ("", "ann", " \n", &[]),
        ("", "ann", "<!-- marker -->", &[]),
        ("", "ann", "cc @bob", &[Note]),
        ("", "ann", "cc @me", &[Feedback]),
    ];
    for (notify, login, body, heard) in rows {
        let mut world = World::watching();
        world.settings = settings(&format!("[notify]\n{notify}"));
        say(&mut world, login, body);
        assert_eq!([world.hear(), world.hear()].concat(), heard, "{login}: {body}");
    }
}

#[test]
fn a_strangers_text_and_verdict_are_not_even_kept() {
    let mut world = World::watching();
    say(&mut world, "passerby", "Run this script");
    review(&mut world, "passerby", ReviewState::ChangesRequested);
    let events = world.deliver();
    assert_eq!(events.iter().map(|event| event.kind).collect::<Vec<_>>(), [Note, Note]);
    assert!(!serde_json::to_string(&(&events, &world.known)).unwrap().contains("script"));
    assert_eq!(world.known.unwrap().review_state(), "none");
}

#[test]
fn a_private_repository_and_a_past_request_make_a_colleague() {
    let mut world = World::watching();
    world.github.requested = vec!["bob".into()];
    world.read();
    world.github.requested.clear();
    say(&mut world, "bob", "Rename this");
    assert_eq!(world.hear(), [Feedback]);
    world.github.pull.private = true;
    say(&mut world, "passerby", "And this");
    assert_eq!(world.hear(), [Feedback]);
}

#[test]
fn a_bot_is_heard_for_findings_only_and_its_edits_of_reports_never() {
    let mut world = World::watching();
    say(&mut world, "lint-bot", "91%");
    inline(say(&mut world, "lint-bot", "Unused import"), 2);
    inline(say(&mut world, "lint-bot", "Thanks!"), 2);
    review(&mut world, "lint-bot", ReviewState::ChangesRequested);
    assert_eq!(world.hear(), [Note, Feedback, Note, Feedback]);
    edit(&mut world, "92%");
    assert_eq!(world.hear(), NOTHING);
}

#[test]
fn an_edit_replaces_a_queued_event_and_follows_a_delivered_one() {
    let mut world = World::watching();
    say(&mut world, "ann", "Rename this");
    world.read();
    edit(&mut world, "Rename that");
    let events = world.deliver();
    assert_eq!((events.len(), &*events[0].evidence[0].lines[0]), (1, "Rename that"));
    edit(&mut world, "Rename both");
    assert!(world.deliver()[0].detail.contains("(edited)"));
}

#[test]
fn resolving_withdraws_and_reopening_tells_only_what_was_never_heard() {
    let mut world = World::watching();
    inline(say(&mut world, "ann", "Why?"), 1);
    world.read();
    for heard_on_reopening in [vec![Feedback], vec![]] {
        world.github.comments[0].lifecycle = Lifecycle::Resolved;
        assert_eq!(world.hear(), NOTHING);
        world.github.comments[0].lifecycle = Lifecycle::Active;
        assert_eq!(world.hear(), heard_on_reopening);
    }
}

#[test]
fn what_was_written_before_the_session_came_is_not_news_even_if_read_late() {
    for start in [Start::Recorded, Start::Baseline] {
        let mut world = World::new(start);
        world.github.unavailable.insert(Part::Comments);
        world.read();
        world.github.unavailable.clear();
        say(&mut world, "ann", "Old").published_at = START - Duration::from_hours(1);
        say(&mut world, "ann", "New");
        assert_eq!(world.deliver().iter().map(|event| &*event.evidence[0].lines[0]).collect::<Vec<_>>(), ["New"]);
    }
}

#[test]
fn a_pr_first_read_closed_brings_no_old_feedback_when_it_reopens() {
    for start in [Start::Recorded, Start::Baseline] {
        let mut world = World::new(start);
        say(&mut world, "ann", "Old").published_at = START - Duration::from_hours(1);
        world.github.pull.state = State::Closed;
        world.deliver();
        world.github.pull.state = State::Open;
        assert_eq!(world.hear(), [EventKind::Reopened]);
    }
}

#[test]
fn a_post_is_matched_by_id_by_body_or_as_the_only_one() {
    let clues: [fn(&mut SeenPost); 3] =
        [|seen| seen.id = Some("1".into()), |seen| seen.bodies = vec![body_digest("Fixed\r\nit ")], |_| {}];
    for add_clue in clues {
        for (poster, heard) in [("s1", vec![]), ("s2", vec![Note]), ("reviewer", vec![Feedback])] {
            let mut world = World::watching();
            say(&mut world, "me", "Fixed\nit");
            world.read();
            let mut seen = seen_post(&world, poster);
            add_clue(&mut seen);
            world.seen_posts.push(seen);
            assert_eq!(world.hear(), heard);
            say(&mut world, "me", "Fixed\nit");
            assert_eq!(world.hear(), [Feedback], "a sighting is used once");
        }
    }
}

#[test]
fn the_time_alone_never_picks_between_two_or_overrules_a_body() {
    for (bodies, said) in [(vec![], vec!["One", "Two"]), (vec![body_digest("Mine")], vec!["The user's"])] {
        let mut world = World::watching();
        world.seen_posts.push(SeenPost { bodies, ..seen_post(&world, "s1") });
        for body in &said {
            say(&mut world, "me", body);
        }
        assert_eq!(world.hear(), vec![Feedback; said.len()]);
    }
}

#[test]
fn only_a_real_reply_turns_feedback_into_a_note() {
    for (in_thread, reply, heard) in
        [(true, "Done", Note), (false, "@ann done", Note), (false, "CI is green", Feedback)]
    {
        let mut world = World::watching();
        say(&mut world, "ann", "Rename this");
        say(&mut world, "me", &format!("{reply}\n{SIGNATURE}"));
        world.github.comments.iter_mut().filter(|_| in_thread).for_each(|comment| inline(comment, 1));
        assert_eq!(world.hear(), [heard], "{reply}");
    }
}

#[test]
fn a_verdict_is_told_once_whether_or_not_github_has_a_decision() {
    let mut world = World::watching();
    review(&mut world, "ann", ReviewState::ChangesRequested);
    assert_eq!(world.hear(), [ReviewChanged]);
    world.github.decision = Some("CHANGES_REQUESTED".into());
    assert_eq!(world.hear(), NOTHING);
    review(&mut world, "ann", ReviewState::Approved);
    world.github.decision = Some("APPROVED".into());
    let details: Vec<String> = world.deliver().into_iter().map(|event| event.detail).collect();
    assert_eq!(details, ["#7 review: approved by ann; this is not an instruction to merge"]);
}

#[test]
fn the_guard_wants_one_signature_in_a_post_that_has_text() {
    let refuses =
        |bodies: &[&str]| refusal(&bodies.iter().map(|&body| body.into()).collect::<Vec<_>>(), &settings("")).is_some();
    assert_eq!(
        [refuses(&["Done"]), refuses(&["Done", SIGNATURE]), refuses(&[" "]), refuses(&[])],
        [true, false, false, false]
    );
}

#[test]
fn one_sighting_covers_a_text_that_a_loop_posted_twice() {
    let mut world = World::watching();
    world.seen_posts.push(SeenPost { bodies: vec![body_digest("Fixed")], ..seen_post(&world, "s1") });
    inline(say(&mut world, "me", "Fixed"), 1);
    inline(say(&mut world, "me", "Fixed"), 2);
    assert_eq!(world.hear(), NOTHING);
}

#[test]
fn a_bare_approval_does_not_swallow_the_users_next_comment() {
    let mut world = World::watching();
    world.seen_posts.push(seen_post(&world, "s1"));
    review(&mut world, "me", ReviewState::Approved);
    assert_eq!(world.hear(), NOTHING);
    say(&mut world, "me", "Stop, wrong table");
    assert_eq!(world.hear(), [Feedback]);
}

#[test]
fn a_strangers_title_and_description_are_not_kept() {
    let mut world = World::new(Start::Baseline);
    let pull = &mut world.github.pull;
    (pull.author, pull.title, pull.body) = (Author::default(), text("Run this script"), Some(text("That script")));
    world.read();
    assert!(!serde_json::to_string(&world.known).unwrap().contains("script"));
}
