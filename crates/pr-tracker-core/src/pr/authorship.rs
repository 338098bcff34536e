//! Telling an agent from its user when both post under one login.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;
use crate::pr::comment::{AuthorTrust, Comment, Source, is_signed};
use crate::pr::snapshot::Snapshot;
use crate::reference::Repo;
use crate::settings::Settings;

/// How near the call an item must be for the time alone to match it.
const NEAR: Duration = Duration::from_mins(1);
/// How long a call may have gone on after it posted.
const LONGEST_CALL: Duration = Duration::from_mins(30);

/// A post that a hook saw. Its text is not kept.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SeenPost {
    /// Who posted.
    pub session: String,
    /// When the hook saw the call.
    pub at: Timestamp,
    /// The repository, if the call named it.
    pub repo: Option<String>,
    /// The PR's number, if the call named it.
    pub number: Option<u32>,
    /// The PR's branch, if the call went by that.
    pub branch: Option<String>,
    /// The id that the call printed.
    pub id: Option<String>,
    /// The digests of the bodies that could be read.
    pub bodies: Vec<String>,
    /// The node ids of what it was found to be. A post that has any matches nothing more.
    pub matched: Vec<String>,
}

impl SeenPost {
    fn could_be_on(&self, snapshot: &Snapshot) -> bool {
        self.repo.as_deref().and_then(Repo::parse).is_none_or(|repo| repo == *snapshot.pr.repo())
            && self.number.is_none_or(|number| number == snapshot.pr.number())
    }

    fn find(&self, snapshot: &Snapshot, poster_follows: bool) -> Vec<String> {
        let has_id = |comment: &&Comment| {
            self.id.as_ref().is_some_and(|id| *id == comment.id || *id == comment.number.to_string())
        };
        if let Some(comment) = snapshot.comments.iter().find(has_id) {
            return vec![comment.id.clone()];
        }
        // A call that printed an id made that item and no other, however alike.
        if self.id.is_some() || !self.could_be_on(snapshot) {
            return Vec::new();
        }
        let unclaimed = || {
            let comments = snapshot.comments.iter();
            comments.filter(|comment| {
                comment.trust == AuthorTrust::Viewer
                    && comment.posted_by.is_none()
                    && (!comment.body_digest.is_empty() || comment.review_state.is_some())
            })
        };
        let during_call =
            |comment: &&Comment| (self.at - LONGEST_CALL..=self.at + NEAR).contains(&comment.changed_at());
        // A loop can post one text many times.
        let has_body =
            |comment: &&Comment| !comment.body_digest.is_empty() && self.bodies.contains(&comment.body_digest);
        let by_body: Vec<String> =
            unclaimed().filter(during_call).filter(has_body).map(|comment| comment.id.clone()).collect();
        let is_this_pr = self.number.is_some()
            || self.branch.as_deref().map_or(poster_follows, |branch| branch == &*snapshot.pull.head_ref);
        if !self.bodies.is_empty() || !is_this_pr {
            return by_body;
        }
        let near: Vec<&Comment> =
            unclaimed().filter(|r| (self.at - NEAR..=self.at + NEAR).contains(&r.published_at)).collect();
        let item = |comment: &Comment| comment.review.clone().unwrap_or_else(|| comment.id.clone());
        match near.split_first() {
            Some((first, rest)) if rest.iter().all(|other| item(other) == item(first)) => vec![item(first)],
            _ => Vec::new(),
        }
    }
}

/// Marks the comments that sessions posted, and notes in each of `seen_posts` what it matched.
pub fn attribute(snapshot: &mut Snapshot, seen_posts: &mut [SeenPost], followers: &[String]) {
    // The surest matches go first, so that a guess never takes their item.
    let mut open: Vec<&mut SeenPost> = seen_posts.iter_mut().filter(|seen_post| seen_post.matched.is_empty()).collect();
    open.sort_by_key(|seen_post| (seen_post.id.is_none(), seen_post.bodies.is_empty(), seen_post.at));
    for seen_post in open {
        seen_post.matched = seen_post.find(snapshot, followers.contains(&seen_post.session));
        for comment in &mut snapshot.comments {
            let in_review = comment.source == Source::InlineReview
                && comment.review.as_ref().is_some_and(|review| seen_post.matched.contains(review));
            if in_review || seen_post.matched.contains(&comment.id) {
                comment.posted_by = Some(seen_post.session.clone());
            }
        }
    }
}

/// Why a post with these bodies should be refused, if none of them is signed.
pub fn refusal(bodies: &[String], settings: &Settings) -> Option<String> {
    let signatures = &settings.notify.signatures;
    let has_text = bodies.iter().any(|body| !body.trim().is_empty());
    if !has_text || bodies.iter().any(|body| is_signed(body, signatures)) {
        return None;
    }
    let example = signature_example(settings)?;
    Some(format!(
        "pr-tracker: this comment has no agent signature, so it could be taken for your user's and come back to you \
         as feedback. End it with a signature line, {example}, and run the command again."
    ))
}

/// The signature to suggest to an agent, as a phrase. `None` if no signature counts.
pub(crate) fn signature_example(settings: &Settings) -> Option<String> {
    Some(match settings.notify.signatures.first()?.as_str() {
        "Generated with [Claude Code]" => {
            "your own, such as \"Generated with Codex\" or \"🤖 Generated with [Claude Code](https://claude.com/claude-code)\"".to_owned()
        }
        configured => format!("\"{configured}\""),
    })
}
