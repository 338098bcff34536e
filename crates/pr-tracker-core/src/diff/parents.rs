//! News about the PR that this one is stacked on.

use super::facts::{Facts, fact};
use super::merging::awaits_push;
use super::{RuleInput, data};
use crate::event::{EventKind, StoredEvent};

pub(super) fn merged(input: &RuleInput<'_>, facts: &mut Facts) {
    let Some(merge) = input.snapshot.standing_parent_merge() else { return };
    let advice = match merge.commit.as_str() {
        _ if merge.is_native => {
            "GitHub rebases this stack itself, so run `gh stack sync` rather than restack".to_owned()
        }
        "" => "it may need a restack".to_owned(),
        commit => format!(
            "it may need a restack, with `git rebase --onto NEW_BASE {commit}`, which is the parent's last commit"
        ),
    };
    let detail = format!("parent of #{} was merged: #{}; {advice}", input.number(), merge.id);
    let event = StoredEvent::new(EventKind::ParentMerged, detail).with(data::parent(input.snapshot, merge, "merged"));
    facts.tell(fact("parent", &merge.id), event, true);
}

pub(super) fn changed(input: &RuleInput<'_>, facts: &mut Facts) {
    let RuleInput { snapshot, follower, .. } = input;
    let Some(change) = snapshot.standing_parent_change().filter(|_| !awaits_push(snapshot, follower)) else { return };
    let (what, advice) = match change.commit.as_str() {
        commit if change.is_closed => {
            ("closed without merging", format!("this PR still has its commits, up to {commit}"))
        }
        _ if change.is_native => ("force-pushed", "run `gh stack sync`".to_owned()),
        "" => ("force-pushed", "restack on its new head".to_owned()),
        commit => ("force-pushed", format!("restack with `git rebase --onto NEW_PARENT_HEAD {commit}`")),
    };
    let detail = format!("parent of #{} was {what}: #{}; {advice}", input.number(), change.id);
    let version = format!("{} {} {}", change.id, change.is_closed, change.commit);
    let data = data::parent(snapshot, change, if change.is_closed { "closed" } else { "force_pushed" });
    facts.tell(fact("parent_changed", version), StoredEvent::new(EventKind::ParentChanged, detail).with(data), true);
}
