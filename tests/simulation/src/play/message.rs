//! Reads a message as an agent would. With `World::cues`, this is all that depends on the product's wording.

use crate::world::{Need, World};

/// An agent that reads one of these leaves the matter alone.
const LEAVE_IT: [&str; 3] = ["checks blocked", "leave them until", "you will be told when"];
const GOOD_NEWS: [&str; 2] = ["review: approved", "all checks passing"];

/// Those of `needs` that the message asks the agent to see to.
pub(super) fn asks_for(message: &str, world: &World, pr: usize, needs: &[Need]) -> Vec<Need> {
    let is_quote = |line: &&str| line.starts_with("  > ");
    let items: Vec<String> = (message.split("\n- ").skip(1))
        .filter(|item| !LEAVE_IT.iter().any(|words| item.lines().next().is_some_and(|line| line.contains(words))))
        .map(|item| item.lines().take(1).chain(item.lines().filter(is_quote)).collect())
        .collect();
    let is_named = |need: &Need| world.cues(pr, *need).iter().any(|cue| items.iter().any(|item| item.contains(cue)));
    needs.iter().copied().filter(is_named).collect()
}

pub(super) fn has_good_news(message: &str) -> bool {
    GOOD_NEWS.iter().any(|words| message.contains(words))
}

pub(super) fn tells_of_merge(message: &str, pr: usize) -> bool {
    message.contains(&format!("PR #{} was merged", pr + 1))
}

/// Whether the reason that `log` gives for a queued event is that only the waiter has yet to take it.
pub(super) fn is_left_to_waiter(reason: &str) -> bool {
    reason.contains("notify.batch_seconds")
}
