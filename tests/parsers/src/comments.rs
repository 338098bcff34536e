//! A comment, followed to the message.
//!
//! The input's first line is the author and the place, as in `claude review`. The rest is the text, with secrets planted
//! in it, and a hidden comment for each `@H@`.

use std::sync::LazyLock;

use pr_tracker_core::base::text::Text;
use pr_tracker_core::event::{EventKind, Quote, StoredEvent};
use pr_tracker_core::pr::bots;
use pr_tracker_core::pr::comment::{Author, AuthorTrust, Comment, Recipient, Relevance, Says, Source, Thread};
use pr_tracker_core::pr::markdown::{Document, plain_text};
use pr_tracker_core::settings::Settings;
use pulldown_cmark::{Event, Options, Parser};

use crate::support::{DIVIDER, assert_safe_line, checked_message, plant_secrets_in_markdown, pr};

/// Its `X` keeps the fuzzer from spelling it.
const HIDDEN: &str = "hiddenX";
const REQUEST: &str = "Please round the refund.";
/// The watching login, which is the one person among the authors.
const USER: &str = "me";

static SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::default);

pub fn check(input: &[u8]) {
    let input = String::from_utf8_lossy(input);
    let Some((heading, text)) = input.split_once('\n') else { return };
    let raw = plant_secrets_in_markdown(text).replace("@H@", &format!("<!-- {HIDDEN} -->"));
    let comment = posted(heading, &raw);
    let body = comment.body.clone().expect("it has been read");
    assert!(body.chars().count() <= 8000);
    body.split('\n').for_each(assert_safe_line);

    let plain = plain_text(&raw);
    assert!(plain.len() <= 4 * raw.len(), "the text grew to {plain:?}");
    if body.contains(HIDDEN) || plain.contains(HIDDEN) {
        assert!(page_shows_hidden(&raw), "a hidden comment shows in {body:?} or {plain:?}");
    }
    let is_login = |login: &String| login.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    assert!(Document::parse(&raw).mentions().iter().all(is_login));

    let gist = |comment: &Comment| {
        (comment.says(), comment.body.clone(), comment.reading.as_ref().and_then(|read| read.finding_key.clone()))
    };
    let edited = format!("<!-- run 7 -->\n\n{raw}").replace("\r\n", "\n").replace(['\r', '\n'], "\r\n");
    assert_eq!(gist(&posted(heading, &edited)), gist(&comment), "a hidden comment or the line ends changed it");

    if !comment.author.is_bot {
        let request = posted(heading, &format!("{REQUEST}\n\n{raw}"));
        assert!(request.body.as_ref().is_some_and(|body| body.starts_with(REQUEST)), "the request is not quoted");
        assert_eq!(relevance_as_answer(request), Relevance::Feedback, "what follows a request took it back");
        let is_request = comment.says() == Says::Request;
        assert!(is_request || relevance_as_answer(comment) != Relevance::Feedback, "chatter is feedback");
    }

    let evidence = vec![Quote { lines: vec![body], ..Quote::default() }];
    checked_message(&[StoredEvent { evidence, ..StoredEvent::new(EventKind::ChecksFailed, "#7".into()) }], &pr());
}

fn posted(heading: &str, raw: &str) -> Comment {
    let (login, place) = heading.split_once(' ').unwrap_or((heading, ""));
    let thread = |opener| Some(Thread { opener, ..Thread::default() });
    let (source, thread) = match place {
        "review" => (Source::ReviewSummary, None),
        "thread" => (Source::InlineReview, thread(2)),
        "reply" => (Source::InlineReview, thread(1)),
        _ => (Source::Conversation, None),
    };
    let is_viewer = login == USER;
    let author = Author { login: Text::line(login, 100), is_bot: !is_viewer, is_viewer, is_insider: is_viewer };
    let trust = if is_viewer { AuthorTrust::Viewer } else { AuthorTrust::Bot };
    // A signature would make it the agent's own.
    let read =
        Comment { number: 2, source, thread, author, trust, ..Comment::default() }.with_body(raw, &[USER], &SETTINGS);
    Comment { signed: false, ..read }
}

/// What the user's comment is to the agent when it follows a reviewer's request.
fn relevance_as_answer(answer: Comment) -> Relevance {
    let asked =
        Comment { number: 1, thread: answer.thread.clone(), trust: AuthorTrust::Collaborator, ..Comment::default() };
    let comments = [asked.with_body(REQUEST, &[USER], &SETTINGS), answer];
    comments[1].relevance(&Recipient { session: None, followers: &[], comments: &comments, settings: &SETTINGS })
}

/// Whether a planted comment is mere text to Markdown, as it is in code or after a backslash.
fn page_shows_hidden(raw: &str) -> bool {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_GFM;
    let raw = raw.replace("\r\n", "\n").replace('\r', "\n");
    Parser::new_ext(&raw, options)
        .any(|event| matches!(event, Event::Text(text) | Event::Code(text) if text.contains(HIDDEN)))
}

/// Our own texts, and a finding from each bot.
pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let finding = |login| format!("{login} review\n### Must fix\n@H@ It logs @T@.\n");
    let findings = bots::all().iter().filter_map(|bot| bot.logins().next()).map(finding);
    let wide_table = format!("{USER}\n@H@ @T@\n\n{}\n{}\n{}", "|a".repeat(400), "|-".repeat(400), "a\n".repeat(400));
    let texts = include_str!("comments.txt").split(DIVIDER).map(str::to_owned);
    texts.chain(findings).chain([wide_table]).map(Vec::from).collect()
}
