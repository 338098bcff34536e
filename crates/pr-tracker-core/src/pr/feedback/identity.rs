//! The name of one comment, review or annotation, by which commands find it again.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::pr::comment::{Comment, Source};
use crate::reference::{PrRef, Repo};

/// Where on a PR something was written. Each can fail to be read by itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema), schemars(rename = "FeedbackSource"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// A thread on the diff.
    InlineReview,
    /// A review's own text.
    ReviewSummary,
    /// The conversation tab.
    #[default]
    Conversation,
    /// A check's note on a line. Only the feedback queue has these.
    CheckAnnotation,
}

#[doc(hidden)]
impl Origin {
    /// All four.
    pub const ALL: [Self; 4] = [Self::InlineReview, Self::ReviewSummary, Self::Conversation, Self::CheckAnnotation];

    /// The name used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::InlineReview => "inline_review",
            Self::ReviewSummary => "review_summary",
            Self::Conversation => "conversation",
            Self::CheckAnnotation => "check_annotation",
        }
    }

    /// The source of its remarks; annotations have none.
    pub fn source(self) -> Option<Source> {
        [Source::InlineReview, Source::ReviewSummary, Source::Conversation].into_iter().find(|&s| Self::from(s) == self)
    }

    fn tag(self) -> &'static str {
        match self {
            Self::InlineReview => "inline",
            Self::ReviewSummary => "review",
            Self::Conversation => "comment",
            Self::CheckAnnotation => "check",
        }
    }
}

#[doc(hidden)]
impl From<Source> for Origin {
    fn from(source: Source) -> Self {
        match source {
            Source::InlineReview => Self::InlineReview,
            Source::ReviewSummary => Self::ReviewSummary,
            Source::Conversation => Self::Conversation,
        }
    }
}

/// Names one record, as `acme/web/7/inline/123`. It holds its PR, so that it can be looked up with no state,
/// and nothing that a shell would expand.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// The PR.
    pub pr: PrRef,
    /// The source.
    pub origin: Origin,
    pub(crate) id: String,
}

impl Identity {
    /// The name of a comment on `pr`.
    pub fn of(pr: &PrRef, comment: &Comment) -> Self {
        Self { pr: pr.clone(), origin: comment.source.into(), id: comment.number.to_string() }
    }

    /// Reads what `to_string` wrote.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.trim().rsplitn(4, '/');
        let (id, tag, number, repo) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
        let origin = Origin::ALL.into_iter().find(|origin| origin.tag() == tag)?;
        let pr = Repo::parse(repo)?.pull(number.parse().ok()?)?;
        let is_id = (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        is_id.then(|| Self { pr, origin, id: id.to_owned() })
    }

    /// Reads a comment's link.
    pub fn from_url(url: &str) -> Option<Self> {
        let (page, anchor) = url.trim().split_once('#')?;
        let anchors = [
            ("discussion_r", Origin::InlineReview),
            ("r", Origin::InlineReview),
            ("pullrequestreview-", Origin::ReviewSummary),
            ("issuecomment-", Origin::Conversation),
        ];
        let (id, origin) =
            anchors.into_iter().find_map(|(start, origin)| Some((anchor.strip_prefix(start)?, origin)))?;
        Some(Self { pr: PrRef::from_url(page)?, origin, id: id.parse::<u64>().ok()?.to_string() })
    }

    /// The comment that a bare id names: its number, its node id, or its thread's, which stands for the first comment.
    pub fn among(pr: &PrRef, comments: &[Comment], id: &str) -> Option<Self> {
        let id = Some(id.trim()).filter(|id| !id.is_empty())?;
        let is_it = |it: &&Comment| id.parse() == Ok(it.number) || it.id == id || it.thread_id() == Some(id);
        comments.iter().find(is_it).map(|comment| Self::of(pr, comment))
    }

    /// The part that tells it from the PR's other records, which a rename leaves alone.
    pub fn within_pr(&self) -> String {
        format!("{}/{}", self.origin.tag(), self.id)
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.pr.repo(), self.pr.number(), self.within_pr())
    }
}
