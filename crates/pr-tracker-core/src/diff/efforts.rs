//! What a session has done about a PR, which decides what is its work and what a message asks of it.

use serde::{Deserialize, Serialize};

use super::failures::FAILED;
use super::merged::STRANDED;
use super::merging::{awaits_push, has_just_pushed, shows_push};
use super::{Context, Follower, checks};
use crate::event::{Closing, EventKind, Quiet, StoredEvent};
use crate::moves::Efforts;
use crate::pr::checks::{Heard, Progress, Verdict, verdict};
use crate::pr::snapshot::Snapshot;

/// Who pushed a head.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Pusher {
    ThisSession,
    SomeoneElse,
}

impl Follower {
    /// Adds what this session has done to `efforts`.
    pub fn add_efforts(&self, snapshot: &Snapshot, efforts: &mut Efforts) {
        efforts.pushed_head |= self.head_by == Some(Pusher::ThisSession);
        efforts.awaits_push |= awaits_push(snapshot, self);
        efforts.pushed_at = efforts.pushed_at.max(self.pushed_at.filter(|_| snapshot.merge.is_none()));
        efforts.awaits_rerun |= self.awaits_rerun;
        if let Some(commit) = self.reported.get(STRANDED) {
            efforts.stranded = Some(commit.clone());
        }
        for run in snapshot.checks.own_failures() {
            let retry = self.retried.get(&checks::key(FAILED, &snapshot.pull.head_sha, &run.name));
            let is_refused =
                run.progress == Progress::Running && run.workflow_run.is_some_and(|id| self.refused.contains_key(&id));
            if is_refused || retry.is_some_and(|retry| !retry.is_answered_by(run, &snapshot.checks)) {
                efforts.rerunning.insert(run.name.clone());
            }
            let on_last_two_commits = self.is_used_to(run, &snapshot.checks);
            if verdict(run, &snapshot.checks, Heard { on_last_two_commits, ..Heard::default() })
                == Some(Verdict::Advisory)
            {
                efforts.advisory.insert(run.name.clone());
            }
        }
    }

    pub(super) fn note_pusher(&mut self, snapshot: &Snapshot, head_moved: bool, context: &Context<'_>) {
        let is_unnamed_push = self.push.is_none() && has_just_pushed(self, context);
        // A session that follows a PR because it pushed to it has pushed the head that its first read finds.
        if shows_push(snapshot, self) || head_moved && is_unnamed_push || self.is_new() && context.is_guest {
            self.head_by = Some(Pusher::ThisSession);
        } else if head_moved {
            self.head_by = Some(Pusher::SomeoneElse);
        }
    }

    /// Fits what `event` asks for to this session's part in the PR.
    pub(super) fn address(&self, event: &mut StoredEvent, snapshot: &Snapshot, context: &Context<'_>) {
        let is_own_failure = self.head_by == Some(Pusher::ThisSession)
            && matches!(event.kind, EventKind::ChecksFailed | EventKind::BaseRecovered | EventKind::RerunReady);
        if context.is_guest && event.rule().wakes && !is_own_failure && event.kind != EventKind::PushStranded {
            (event.quiet, event.closing) = (Some(Quiet::OtherAuthor), Some(Closing::Nothing));
        } else if event.closing() == Closing::Fix && snapshot.merge.is_some() {
            event.closing = Some(Closing::AfterMerge);
        } else if event.closing() == Closing::Fix && self.head_by == Some(Pusher::SomeoneElse) {
            event.closing = Some(Closing::PullAndFix);
        }
    }
}
