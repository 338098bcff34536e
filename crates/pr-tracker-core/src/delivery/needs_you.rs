//! The one list of what needs the person, and the notifications that it leads to.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::concern::{Concern, ConcernKind};
use crate::base::time::Timestamp;
use crate::moves::{Decided, NextMove, Reason, Situation};
use crate::reference::PrRef;

/// An agent often ends a turn just before a push or a reply shows, so a stall is notified only once it has lasted.
const GRACE: Duration = Duration::from_mins(1);
/// More notifications than this at once are counted in one.
const MAX_NOTIFICATIONS: usize = 5;

/// Something that needs a person.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Attention {
    /// Why.
    #[serde(flatten)]
    pub concern: Concern,
    /// The PR, if it is about one.
    #[serde(rename = "url")]
    pub pr: Option<PrRef>,
    /// That PR's next move.
    pub next_move: Option<NextMove>,
}

/// What the person is told.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notification {
    /// Our own words, with nothing from GitHub but a PR's name and URL.
    pub headline: String,
    /// The reason and its detail, which can hold text from GitHub or an agent.
    pub reason: String,
    /// The PR, if it is about one.
    pub pr: Option<PrRef>,
    /// That PR's title.
    pub title: Option<String>,
}

/// An entry of the list, with how it is notified.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Need {
    /// The entry.
    pub attention: Attention,
    /// The notification is sent once, while none of these keys has been used.
    pub keys: Vec<String>,
    /// Entries with the same value are one trouble, and get one notification between them.
    pub group: Option<String>,
    /// It is not sent before this.
    pub due_at: Timestamp,
    /// What is sent.
    pub notification: Notification,
}

/// A tracked PR with its move.
#[derive(Debug, Clone, Copy)]
pub struct Tracked<'a> {
    /// Which PR it is.
    pub pr: &'a PrRef,
    /// Its title.
    pub title: Option<&'a str>,
    /// Its base.
    pub base: &'a str,
    /// Its node id and head commit, as the keys of format 1's notifications have them.
    pub node_and_head: (&'a str, &'a str),
    /// Its login is what keeps it from being read.
    pub has_login_failure: bool,
    /// Its reads have only begun to fail, as they do when a machine wakes before its network.
    pub has_fresh_failure: bool,
    /// Its situation.
    pub situation: &'a Situation,
    /// Its move.
    pub decided: &'a Decided,
}

impl Tracked<'_> {
    /// The key that format 1 notified `kind` under, so that an upgrade does not notify it again.
    fn released_key(&self, kind: ConcernKind) -> String {
        let (node, head) = self.node_and_head;
        format!("{kind:?}:{node}:{head}")
    }
}

/// Each PR whose move is the person's, oldest first, and then each cause of a broken base.
pub fn needs_you(prs: &[Tracked<'_>]) -> Vec<Need> {
    let mut needs: Vec<Need> = prs.iter().filter(|pr| pr.decided.needs_you()).map(Need::of_move).collect();
    needs.sort_by_key(|need| need.attention.next_move.as_ref().map(|next_move| next_move.since));
    let mut causes: BTreeMap<(String, &str, &str), (&str, Vec<String>)> = BTreeMap::new();
    for pr in prs.iter().filter(|pr| pr.decided.next_move.reason != Reason::Paused && !pr.decided.is_dismissed) {
        for cause in &pr.situation.base_causes {
            let entry = causes.entry((pr.pr.repo().to_string(), pr.base, &cause.id));
            entry.or_insert((&cause.text, Vec::new())).1.push(pr.released_key(ConcernKind::Blocked));
        }
    }
    needs.extend(causes.into_iter().map(|((repo, base, id), (text, released_keys))| {
        let count = released_keys.len();
        let waiting = if count == 1 { "1 PR waits".to_owned() } else { format!("{count} PRs wait") };
        let text = format!("{base} of {repo} is broken, and {waiting} for it: {text}");
        let headline = format!("A base branch of {repo} is broken");
        let mut need = Need::notice(ConcernKind::Blocked, format!("base:{repo}:{base}:{id}"), headline, text);
        need.keys.extend(released_keys);
        Need { group: Some(format!("{repo} {base}")), ..need }
    }));
    needs
}

impl Need {
    /// An entry that is about no one PR.
    pub fn notice(kind: ConcernKind, key: String, headline: String, text: String) -> Self {
        Self {
            attention: Attention { concern: Concern::new(kind, text.clone()), pr: None, next_move: None },
            keys: vec![key],
            group: None,
            due_at: Timestamp::default(),
            notification: Notification { headline, reason: text, pr: None, title: None },
        }
    }

    fn of_move(tracked: &Tracked<'_>) -> Self {
        let Tracked { pr, decided: Decided { next_move, key, .. }, .. } = *tracked;
        let (kind, what) = match next_move.reason {
            Reason::Unreadable if tracked.has_login_failure => (ConcernKind::Login, "cannot be read with your login"),
            Reason::Unreadable => (ConcernKind::Unreachable, "cannot be read"),
            Reason::Deferred => (ConcernKind::Deferred, "was handed back by its agent"),
            Reason::Stalled => (ConcernKind::Stalled, "has stalled"),
            Reason::Unattended => (ConcernKind::Unheard, "has work that no agent will hear of"),
            Reason::Capped => (ConcernKind::Capped, "has woken its agent as often as it may"),
            Reason::Failing => (ConcernKind::ChecksFailed, "has a failing check"),
            Reason::Behind => (ConcernKind::Behind, "is behind its base"),
            Reason::Ready => (ConcernKind::Ready, "is ready to merge"),
            _ => (ConcernKind::Blocked, "is blocked"),
        };
        let text = match next_move.reason {
            Reason::Ready | Reason::Behind => format!("{pr} is {}", next_move.detail),
            _ => format!("{pr} {what}: {}", next_move.detail),
        };
        let released_key =
            matches!(kind, ConcernKind::Ready | ConcernKind::Blocked).then(|| tracked.released_key(kind));
        let may_pass =
            next_move.reason == Reason::Stalled || kind == ConcernKind::Unreachable && tracked.has_fresh_failure;
        let grace = if may_pass { GRACE } else { Duration::ZERO };
        Self {
            attention: Attention {
                concern: Concern::new(kind, text),
                pr: Some(pr.clone()),
                next_move: Some(next_move.clone()),
            },
            keys: [format!("move:{}:{key}", pr.url())].into_iter().chain(released_key).collect(),
            group: (next_move.reason == Reason::Unreadable).then(|| format!("{kind:?} {}", pr.repo().host())),
            due_at: Timestamp::from_seconds(next_move.since) + grace,
            notification: Notification {
                headline: format!("{pr} {what} ({})", pr.url()),
                reason: format!("{}: {}", next_move.reason.name(), next_move.detail),
                pr: Some(pr.clone()),
                title: tracked.title.map(str::to_owned),
            },
        }
    }
}

/// What to send for the `fresh` needs, given those that were `notified` before and still stand.
pub fn notifications(fresh: &[&Need], notified: &[&Need]) -> Vec<Notification> {
    let mut sent: Vec<Notification> = Vec::new();
    for (position, need) in fresh.iter().enumerate() {
        let is_same = |other: &&&Need| need.group.is_some() && other.group == need.group;
        if notified.iter().chain(&fresh[..position]).any(|other| is_same(&other)) {
            continue;
        }
        let count = fresh.iter().filter(is_same).count();
        sent.push(match &need.notification {
            Notification { pr: Some(_), reason, .. } if count > 1 => {
                let headline = format!("{count} pull requests cannot be read; `pr-tracker status` says why");
                Notification { headline, reason: reason.clone(), pr: None, title: None }
            }
            notification => notification.clone(),
        });
    }
    if sent.len() > MAX_NOTIFICATIONS {
        let headline =
            format!("{} more things need you; `pr-tracker` lists them", sent.split_off(MAX_NOTIFICATIONS - 1).len());
        sent.push(Notification { reason: String::new(), headline, pr: None, title: None });
    }
    sent
}
