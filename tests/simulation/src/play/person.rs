//! The person, who looks at a PR only after a notification, and only if the board still says that it is theirs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use pr_tracker_sdk::Owner;

use super::agent::Activity;
use super::{Play, Result};
use crate::world::{Need, State, Time, Why};

#[derive(Default)]
pub(super) struct Person {
    /// When they will look at each PR that they were notified of.
    pub(super) looks_at: BTreeMap<usize, Time>,
    /// The repositories whose base they know to be broken.
    pub(super) broken_bases: BTreeSet<usize>,
}

/// The file to which `notify.command` adds a line for each notification.
pub(super) fn inbox(folder: &Path) -> PathBuf {
    folder.join("notifications")
}

impl Play {
    pub(super) fn is_on_persons_list(&self, pr: usize) -> bool {
        self.board.get(&pr).is_some_and(|next_move| next_move.owner == Owner::You)
    }

    pub(super) fn advance_person(&mut self) -> Result<()> {
        self.person.broken_bases.retain(|&repo| !self.world.is_main_green(repo));
        let inbox = inbox(self.folder.path());
        if let Ok(lines) = fs::read_to_string(&inbox) {
            fs::remove_file(inbox)?;
            lines.lines().for_each(|line| self.read_notification(line));
        }
        let now = self.world.now;
        let due: Vec<usize> = self.person.looks_at.extract_if(.., |_, at| *at <= now).map(|(pr, _)| pr).collect();
        due.into_iter().try_for_each(|pr| self.look_at(pr))
    }

    fn read_notification(&mut self, line: &str) {
        self.judge.tally.count("notifications", 1);
        let all = 0..self.world.prs.len();
        let named = all.clone().find(|&pr| line.contains(&format!("{})", self.world.url(pr))));
        let repo = self.world.repos.iter().position(|repo| line.contains(repo.name));
        let prs = match (named, repo) {
            (Some(pr), _) => {
                self.judge.notified(
                    &self.world,
                    pr,
                    line,
                    matches!(self.agents[pr].activity, Activity::Working { .. }),
                );
                vec![pr]
            }
            (None, Some(repo)) => {
                self.person.broken_bases.insert(repo);
                return self
                    .world
                    .open_prs(repo)
                    .into_iter()
                    .for_each(|pr| self.world.note(pr, format_args!("notified: {line}")));
            }
            // It counts several things, so they read the board.
            (None, None) => all.filter(|&pr| self.is_on_persons_list(pr)).collect(),
        };
        for pr in prs {
            self.world.note(pr, format_args!("notified: {line}"));
            self.person.looks_at.entry(pr).or_insert(self.world.in_minutes(2..15));
        }
    }

    fn look_at(&mut self, pr: usize) -> Result<()> {
        let mut needs = self.world.needs(pr);
        if !self.is_on_persons_list(pr) {
            self.world.note(pr, "the person finds it off their list");
            return Ok(());
        }
        self.world.note(pr, "the person looks at it");
        if needs.contains(&Need::Outage) {
            self.person.looks_at.insert(pr, self.world.in_minutes(4..6));
        } else if self.world.is_ready(pr) {
            self.world.submit(pr);
        } else if needs.iter().any(|&need| self.world.why(need) == Some(Why::Person)) {
            self.world.authorise(pr);
        }
        if self.world.prs[pr].state == State::Open && needs.iter().any(|&need| self.world.why(need) == Some(Why::Base))
        {
            self.person.broken_bases.insert(self.world.prs[pr].repo);
        }
        needs.retain(|&need| self.world.is_for_agent(pr, need));
        if needs.is_empty() { Ok(()) } else { self.prompt(pr, needs) }
    }
}
