//! Grouping PRs into stacks.

mod parent;

use std::collections::BTreeMap;

pub use self::parent::{ForcePush, ParentEvent, StackBase};
use crate::reference::PrRef;

/// What stacking needs to know about a PR.
#[derive(Debug, Clone, Copy)]
pub struct Member<'a> {
    /// Which PR it is.
    pub pr: &'a PrRef,
    /// It is open.
    pub open: bool,
    /// Its branch, if that is known and in the same repository.
    pub head: Option<&'a str>,
    /// Its base, if known.
    pub base: Option<&'a str>,
    /// The repository's default branch, if known.
    pub default_branch: Option<&'a str>,
    /// Its place according to `gh stack`.
    pub position: Option<u32>,
}

/// Where a PR goes in a list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Placement {
    /// Its position among the members given.
    pub index: usize,
    /// How many ancestors are listed above it.
    pub depth: usize,
    /// It is the last of its parent's children. A root always is.
    pub is_last: bool,
    /// Its base is neither another member's head nor the default branch.
    pub orphan: bool,
}

/// Orders the members for which `listed` holds, each child under its parent. The others only keep a PR from being an orphan.
pub fn arrange(members: &[Member<'_>], listed: impl Fn(usize) -> bool) -> Vec<Placement> {
    let repo_key = |member: &Member<'_>| member.pr.repo().to_string().to_ascii_lowercase();
    let mut first_of_repo = BTreeMap::new();
    let mut order: Vec<usize> = (0..members.len()).collect();
    let repo_rank: Vec<usize> =
        order.iter().map(|&i| *first_of_repo.entry(repo_key(&members[i])).or_insert(i)).collect();
    order.sort_by_key(|&i| (repo_rank[i], members[i].position.unwrap_or(u32::MAX), members[i].pr.number()));

    // A branch name can be used again, so an open PR has the better claim to it, and then the newer.
    let mut by_head: BTreeMap<(String, &str), usize> = BTreeMap::new();
    let claim = |i: usize| (members[i].open, members[i].pr.number());
    for (i, member) in members.iter().enumerate() {
        if let Some(head) = member.head.filter(|&head| Some(head) != member.default_branch) {
            let holder = by_head.entry((repo_key(member), head)).or_insert(i);
            *holder = if claim(i) > claim(*holder) { i } else { *holder };
        }
    }
    let parent =
        |i: usize| by_head.get(&(repo_key(&members[i]), members[i].base?)).copied().filter(|&parent| parent != i);

    order.retain(|&i| listed(i));
    let mut children: Vec<Vec<usize>> = vec![Vec::new(); members.len()];
    let mut roots = Vec::new();
    for &i in &order {
        match parent(i).filter(|&parent| listed(parent)) {
            Some(parent) => children[parent].push(i),
            None => roots.push(i),
        }
    }

    let mut placed = vec![false; members.len()];
    let mut placements = Vec::with_capacity(order.len());
    // Whatever no root reaches is in a cycle or hangs from one. The cycle's first member stands in as its root.
    let in_cycle = |&i: &usize| std::iter::successors(parent(i), |&p| parent(p)).take(members.len()).any(|p| p == i);
    let cycles = order.iter().copied().map(|i| (i, false));
    for (root, is_true_root) in roots.into_iter().map(|i| (i, true)).chain(cycles) {
        if placed[root] || !is_true_root && !in_cycle(&root) {
            continue;
        }
        let mut pending = vec![(root, 0, true)];
        while let Some((index, depth, is_last)) = pending.pop() {
            placed[index] = true;
            let Member { base, default_branch, .. } = members[index];
            let orphan =
                parent(index).is_none() && base.zip(default_branch).is_some_and(|(base, default)| base != default);
            placements.push(Placement { index, depth, is_last, orphan });
            let below = children[index].iter().rev().filter(|&&child| !placed[child]);
            pending.extend(below.enumerate().map(|(from_end, &child)| (child, depth + 1, from_end == 0)));
        }
    }
    placements
}
