//! The page's search box.

use pr_tracker_sdk::internal::Query;
use pr_tracker_sdk::{PrOverview, State};

/// The PRs that `who` would find. Text that names none is looked for in what its card says instead.
pub(super) fn find<'a>(prs: &'a [PrOverview], typed: &str) -> Vec<&'a PrOverview> {
    let (query, text) = (Query::parse(typed), typed.trim().to_lowercase());
    let named: Vec<_> = prs.iter().filter(|pr| query.matches(&pr.pr, pr.head_ref.as_deref())).collect();
    if !named.is_empty() {
        return named;
    }
    let is_described = |pr: &&PrOverview| match query.number() {
        // `495` must not find a title with 4955 in it, but `bump vite 7` is a title.
        Some(_) => text.contains(' ') && pr.title.as_ref().is_some_and(|title| title.to_lowercase().contains(&text)),
        None => {
            let description = description(pr);
            text.split_whitespace().all(|word| description.contains(word))
        }
    };
    prs.iter().filter(is_described).collect()
}

fn description(pr: &PrOverview) -> String {
    let sessions = pr.sessions.iter().map(|holder| &holder.session);
    let names = sessions.clone().map(|session| &session.name);
    let of_sessions = sessions.flat_map(|at| [&at.session_id, &at.agent, &at.cwd, &at.pane, &at.pane_title]);
    let parts = [&pr.title, &pr.head_ref].into_iter().chain(of_sessions).flatten().chain(names).chain([&pr.repo]);
    parts.map(String::as_str).chain(standing(pr)).collect::<Vec<_>>().join("\n").to_lowercase()
}

/// The words for how a PR stands, such as `failing` or `ready`.
fn standing(pr: &PrOverview) -> impl Iterator<Item = &str> {
    let is_open = pr.state == State::Open;
    let badges = [
        (pr.needs_you, "needs you"),
        (is_open && pr.draft, "draft"),
        (is_open && pr.checks_fail > 0, "failing"),
        (is_open && pr.checks_pending > 0, "running"),
        (is_open && pr.review_state.as_deref() == Some("approved"), "approved"),
        (is_open && pr.review_state.as_deref() == Some("changes_requested"), "changes requested"),
        (!is_open, pr.state.name()),
    ];
    let badges = badges.into_iter().filter_map(|(holds, word)| holds.then_some(word));
    badges.chain([pr.next_move.reason.label(), &pr.next_move.detail]).chain(pr.also.iter().map(String::as_str))
}
