//! Comments, reviews and review threads in GitHub's JSON.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{author, name, nodes, time, word};
use crate::pr::comment::{Comment, Lifecycle, ReviewState, Source, Thread};
use crate::settings::Settings;

pub(super) fn comments(json: &Value, settings: &Settings) -> Vec<Comment> {
    let is_sent = |node: &&Value| node["state"] != "PENDING";
    let mut found: Vec<(Comment, &str)> =
        nodes(json, "/comments").filter_map(|node| comment(node, Source::Conversation)).collect();

    let hidden = nodes(json, "/hiddenReviews").filter(|node| node["isMinimized"] == true);
    let hidden: BTreeSet<Option<&str>> = hidden.map(|node| node["id"].as_str()).collect();
    found.extend(nodes(json, "/reviews").filter(is_sent).filter_map(|node| {
        let (review_state, lifecycle) = match node["state"].as_str()? {
            "DISMISSED" => (None, Lifecycle::Dismissed),
            _ if hidden.contains(&node["id"].as_str()) => (None, Lifecycle::Hidden),
            "APPROVED" => (Some(ReviewState::Approved), Lifecycle::Active),
            "CHANGES_REQUESTED" => (Some(ReviewState::ChangesRequested), Lifecycle::Active),
            _ => (None, Lifecycle::Active),
        };
        let (review, raw) = comment(node, Source::ReviewSummary)?;
        Some((Comment { review_state, lifecycle, ..review }, raw))
    }));

    for node in nodes(json, "/threads") {
        let comments = nodes(node, "/comments").filter(is_sent);
        let comments: Vec<_> = comments.filter_map(|node| comment(node, Source::InlineReview)).collect();
        let thread = Thread {
            id: word(&node["id"]).unwrap_or_default(),
            path: name(&node["path"]),
            line: node["line"].as_u64().or(node["originalLine"].as_u64()),
            opener: comments.first().map_or(0, |(first, _)| first.number),
        };
        found.extend(comments.into_iter().map(|(comment, raw)| {
            let lifecycle = match (node["isResolved"] == true, node["isOutdated"] == true) {
                (true, _) => Lifecycle::Resolved,
                (_, true) if comment.lifecycle.stands() => Lifecycle::Outdated,
                _ => comment.lifecycle,
            };
            (Comment { lifecycle, thread: Some(thread.clone()), ..comment }, raw)
        }));
    }

    // An organisation's private members look like outsiders, except on their reviews.
    let can_push = nodes(json, "/reviews").filter(|node| node["authorCanPushToRepository"] == true);
    let can_push: BTreeSet<_> = can_push.map(author).map(|author| (author.login, author.is_bot)).collect();
    for author in found.iter_mut().map(|(comment, _)| &mut comment.author) {
        author.is_insider |= can_push.contains(&(author.login.clone(), author.is_bot));
    }

    // The watching login shows only in what it has written. Until then, any mention may be of it.
    let opener = author(json);
    let authors = found.iter().map(|(comment, _)| &comment.author);
    let viewer = authors.chain([&opener]).find(|author| author.is_viewer).map(|author| author.login.clone());
    let us: Vec<&str> = viewer.iter().flat_map(|viewer| [viewer.as_str(), opener.login.as_str()]).collect();
    found.into_iter().map(|(comment, raw)| comment.with_body(raw, &us, settings)).collect()
}

/// A comment, and its text as it was posted.
fn comment(node: &Value, source: Source) -> Option<(Comment, &str)> {
    // The link is the one place that has the id in every schema, and in full.
    let number = node["url"].as_str()?.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    let comment = Comment {
        id: word(&node["id"])?,
        number,
        source,
        author: author(node),
        published_at: ["submittedAt", "publishedAt", "createdAt"].iter().find_map(|key| time(&node[key]))?,
        edited_at: time(&node["lastEditedAt"]),
        lifecycle: if node["isMinimized"] == true { Lifecycle::Hidden } else { Lifecycle::Active },
        review: word(&node["pullRequestReview"]["id"]),
        ..Comment::default()
    };
    Some((comment, node["body"].as_str()?))
}
