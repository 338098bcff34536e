use pr_tracker_core::polling::branch_lookup::{Candidate, choose, stack_prs};
use pr_tracker_core::pr::stack::{Member, arrange};
use pr_tracker_core::reference::Repo;
use proptest::prelude::*;

use crate::world::pr;

/// Number, depth and orphan for PRs given as number, head and base.
fn arranged(rows: &[(u32, &str, &str)], listed: impl Fn(usize) -> bool) -> Vec<(u32, usize, bool)> {
    let prs: Vec<_> = rows.iter().map(|row| pr(row.0)).collect();
    let members: Vec<_> = (rows.iter().zip(&prs))
        .map(|(&(_, head, base), pr)| Member {
            pr,
            open: true,
            head: Some(head),
            base: Some(base),
            default_branch: Some("main"),
            position: None,
        })
        .collect();
    arrange(&members, listed).into_iter().map(|place| (rows[place.index].0, place.depth, place.orphan)).collect()
}

#[test]
fn children_go_under_their_parents_and_siblings_by_number() {
    let rows = [(3, "c", "a"), (9, "a", "main"), (2, "b", "a"), (5, "d", "b"), (1, "x", "gone")];
    assert_eq!(arranged(&rows, |_| true), [(1, 0, true), (9, 0, false), (2, 1, false), (5, 2, false), (3, 1, false)]);
}

#[test]
fn a_parent_that_is_not_listed_still_counts() {
    assert_eq!(arranged(&[(1, "a", "main"), (2, "b", "a")], |index| index == 1), [(2, 0, false)]);
}

#[test]
fn a_pr_from_the_default_branch_is_nobodys_parent() {
    assert_eq!(arranged(&[(1, "main", "release"), (2, "b", "main")], |_| true), [(1, 0, true), (2, 0, false)]);
}

#[test]
fn a_cycle_is_cut_at_its_first_member() {
    assert_eq!(
        arranged(&[(1, "c", "b"), (2, "a", "b"), (3, "b", "a")], |_| true),
        [(2, 0, false), (3, 1, false), (1, 2, false)]
    );
}

#[test]
fn a_branch_name_never_leads_to_someone_elses_fork() {
    let candidate = |number, author: &str, head: &str| Candidate {
        pr: pr(number),
        by_user: author == "me",
        author: author.into(),
        head_repo: Repo::parse(head),
    };
    let all = [candidate(1, "me", "me/web"), candidate(2, "ann", "acme/web"), candidate(3, "passerby", "passerby/web")];
    let chosen = |from: usize, anyones| {
        choose(&all[from..], &[Repo::parse("acme/web").unwrap()], anyones).map(|c| c.pr.number())
    };
    assert_eq!(
        [chosen(0, false), chosen(0, true), chosen(1, false), chosen(1, true), chosen(2, true)],
        [Some(1), Some(1), None, Some(2), None]
    );
}

#[test]
fn a_stack_view_gives_its_unmerged_prs() {
    let view = r#"{"branches": [{"pr": {"number": 1, "state": "MERGED"}}, {"name": "new"}, {"pr": {"number": 2, "state": "OPEN"}},
        {"pr": {"number": 3, "url": "https://github.com/acme/web/pull/3", "state": "QUEUED"}}]}"#;
    assert_eq!(stack_prs(view, Repo::parse("acme/web").as_ref()), Some(vec![pr(2), pr(3)]));
    assert_eq!(stack_prs(r#"{"layers": []}"#, None), None);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_pr_is_listed_once_whatever_the_bases(links in prop::collection::vec((0..6usize, 0..6usize), 0..12), hidden in 0..12usize) {
        let names = ["main", "a", "b", "c", "d", "e"];
        let rows: Vec<_> = (1..).zip(links).map(|(number, (head, base))| (number, names[head], names[base])).collect();
        let mut numbers: Vec<u32> = arranged(&rows, |index| index != hidden).into_iter().map(|row| row.0).collect();
        numbers.sort_unstable();
        prop_assert_eq!(numbers, (1..=rows.len() as u32).filter(|&n| n as usize != hidden + 1).collect::<Vec<_>>());
    }
}

#[test]
fn a_push_goes_to_the_pr_from_that_very_repository() {
    use pr_tracker_core::polling::branch_lookup::choose_pushed;
    let repo = |name| Repo::parse(name).unwrap();
    let candidate = |number, by_user, head| Candidate {
        pr: repo("acme/web").pull(number).unwrap(),
        by_user,
        author: String::new(),
        head_repo: Some(repo(head)),
    };
    let all = [candidate(1, false, "acme/web"), candidate(2, true, "octocat/web"), candidate(3, false, "ann/web")];
    let pushed_to = |name| choose_pushed(&all, &[repo(name)]).map(|chosen| chosen.pr.number());
    assert_eq!(["acme/web", "octocat/web", "ann/web", "bob/web"].map(pushed_to), [Some(1), Some(2), Some(3), None]);
}

#[test]
fn rules_for_every_branch_protect_none() {
    use pr_tracker_core::github::protection::is_protected;
    assert!(is_protected(&["release/*"], &[]) && is_protected(&[], &["PULL_REQUEST"]));
    assert!(!is_protected(&["**/*"], &["REQUIRED_SIGNATURES", "BRANCH_NAME_PATTERN"]));
}

#[test]
fn a_branch_is_not_the_one_that_it_was_cut_from() {
    use pr_tracker_core::polling::branch_lookup::Upstream;
    let is_same = |name: &str, is_start, takes_pushes| {
        Upstream { name: name.into(), is_start, takes_pushes }.may_be_same_branch()
    };
    assert!(is_same("ann/fix", false, false) && is_same("ann/fix", true, true));
    assert!(!is_same("ann/fix", true, false) && !is_same("dev", false, true) && !is_same("release/2", false, false));
}
