//! Fetching what explains failures, for several PRs at once: steps and annotations, and the results of each base.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::github::fingerprint::Fingerprint;
use pr_tracker_core::github::parse;
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::pr::snapshot::{Fetched, Snapshot, State};
use serde_json::{Value, json};

use super::client::Reply;
use super::pages::Pager;
use super::query::{self, BASE, BASE_CHECKS, BASE_HISTORY, DIAGNOSIS, NodeList, PageSize};
use super::{Ask, Client, Failure, FetchedWithFingerprint};

const DIAGNOSES_A_REQUEST: usize = 50;
/// A base's history can hold 600 runs.
const BASES_A_REQUEST: usize = 10;

/// How far the explaining of one read has got. Nothing is asked for twice, even if GitHub did not give it.
#[derive(Debug, Clone, Default)]
pub(super) struct Explanation {
    earlier: Option<Arc<Snapshot>>,
    asked_runs: BTreeSet<String>,
    asked_base: bool,
    asked_history: bool,
    /// Many repositories run nothing on the base, and its history would be asked for in vain at every failure.
    base_has_ci: bool,
}

impl FetchedWithFingerprint {
    pub(super) fn new(fetched: Fetched, fingerprint: Fingerprint, ask: &Ask, began_at: Timestamp) -> Self {
        let explanation = Explanation { earlier: ask.earlier.clone(), ..Explanation::default() };
        let mut read = Self { fetched, fingerprint, parts: ask.parts, began_at, was_split: false, explanation };
        read.reuse_diagnoses();
        read
    }

    /// The start of a read of a PR's base alone, which [`Client::explain`] finishes.
    pub(crate) fn of_base(ask: &Ask, earlier: &Snapshot, now: Timestamp) -> Self {
        Self::new(Fetched { fresh: earlier.clone(), base_runs: None }, Fingerprint::default(), ask, now)
    }

    /// Whether [`Client::explain`] would ask for nothing.
    pub(crate) fn is_explained(&mut self) -> bool {
        !self.lacks_base() && !self.lacks_history() && self.lacked_diagnoses().is_empty()
    }

    pub(super) fn lacks_base(&self) -> bool {
        let (fresh, earlier) = (&self.fetched.fresh, &self.explanation.earlier);
        let known = || earlier.iter().flat_map(|earlier| earlier.failures());
        fresh.pull.state == State::Open
            && !self.explanation.asked_base
            && fresh.failures().any(|run| self.parts.base || !known().any(|known| known.is_same_run(run)))
    }

    fn lacks_history(&self) -> bool {
        let Explanation { earlier, asked_history, base_has_ci, .. } = &self.explanation;
        *base_has_ci && !asked_history && self.fetched.needs_base_history(earlier.as_deref())
    }

    fn lacked_diagnoses(&mut self) -> Vec<String> {
        // The base's runs may have been added since the last time.
        self.reuse_diagnoses();
        let ids = self.fetched.undiagnosed().filter_map(|run| run.node_id.clone());
        ids.filter(|id| !self.explanation.asked_runs.contains(id)).collect()
    }

    /// Takes the base's runs from `pull`, which has their first page.
    pub(super) fn add_base(&mut self, pager: &Pager<'_>, mut pull: Value) -> Result<(), Failure> {
        if pager.later_pages(&mut pull, &BASE)? {
            let runs = parse::runs(&pull, BASE_CHECKS);
            let parent = &pull["base"]["target"]["parents"]["nodes"][0];
            self.explanation.base_has_ci = !runs.is_empty() || parent["statusCheckRollup"].is_object();
            self.fetched.base_runs = Some(runs);
        }
        self.explanation.asked_base = true;
        Ok(())
    }

    fn reuse_diagnoses(&mut self) {
        self.explanation.earlier.iter().for_each(|earlier| self.fetched.reuse_diagnoses(earlier));
    }

    fn base_name(&self) -> String {
        format!("{} {}", self.fetched.fresh.pr.repo(), self.fetched.fresh.pull.base_ref)
    }
}

/// Gives the reads that lack their base's runs those that another has just read.
pub(super) fn share_bases(reads: &mut [&mut FetchedWithFingerprint]) {
    for index in 0..reads.len() {
        let has_it = |other: &&&mut FetchedWithFingerprint| {
            let Explanation { asked_base, asked_history, .. } = other.explanation;
            asked_base && !asked_history && other.base_name() == reads[index].base_name()
        };
        if let Some(other) = reads.iter().filter(|_| reads[index].lacks_base()).find(has_it) {
            let (runs, has_ci) = (other.fetched.base_runs.clone(), other.explanation.base_has_ci);
            let read = &mut *reads[index];
            (read.fetched.base_runs, read.explanation.base_has_ci, read.explanation.asked_base) = (runs, has_ci, true);
        }
    }
}

impl Client<'_> {
    /// Adds to `reads` all that explains their failures. A base's own failures take another round.
    pub(crate) fn explain(&self, reads: &mut [&mut FetchedWithFingerprint], priority: Priority) -> Result<(), Failure> {
        loop {
            let runs: BTreeSet<String> = reads.iter_mut().flat_map(|read| read.lacked_diagnoses()).collect();
            let runs: Vec<&str> = runs.iter().take(DIAGNOSES_A_REQUEST).map(String::as_str).collect();
            let bases = one_of_each_base(reads, FetchedWithFingerprint::lacks_base);
            let histories = one_of_each_base(reads, FetchedWithFingerprint::lacks_history);
            if runs.is_empty() && bases.is_empty() && histories.is_empty() {
                return Ok(());
            }
            let ids = |places: &[usize]| places.iter().map(|&i| reads[i].fetched.fresh.pull.node_id.as_str()).collect();
            let lists = [
                NodeList { key: "nodes", ids: runs.clone(), selection: DIAGNOSIS.to_owned() },
                NodeList { key: "bases", ids: ids(&bases), selection: query::on_pull([&BASE]) },
                NodeList { key: "histories", ids: ids(&histories), selection: query::on_pull([&BASE_HISTORY]) },
            ];
            let (query, variables) = query::nodes("Diagnosis", &lists);
            let reply = self.post(&query, &variables, priority, 1)?;

            for (index, id) in runs.iter().enumerate() {
                let diagnosis = parse::diagnosis(&reply.data["nodes"][index]);
                for read in reads.iter_mut() {
                    for run in read.fetched.undiagnosed().filter(|run| run.node_id.as_deref() == Some(id)) {
                        run.diagnosis.clone_from(&diagnosis);
                        read.explanation.asked_runs.insert((*id).to_owned());
                    }
                }
            }
            for (index, &place) in histories.iter().enumerate() {
                let (name, pull) = (reads[place].base_name(), sound(&reply, "histories", index).unwrap_or_default());
                for read in reads.iter_mut().filter(|read| read.lacks_history() && read.base_name() == name) {
                    let commits = parse::nodes(&pull, "/history/target/history").skip(1);
                    let runs = commits.map(|commit| parse::runs(commit, "/statusCheckRollup/contexts"));
                    read.fetched.add_base_history(runs.collect());
                    read.explanation.asked_history = true;
                }
            }
            for (index, &place) in bases.iter().enumerate() {
                let pr = reads[place].fetched.fresh.pr.clone();
                match sound(&reply, "bases", index) {
                    Some(pull) => reads[place].add_base(&Pager::new(self, &pr, priority, PageSize::Full), pull)?,
                    None => reads[place].explanation.asked_base = true,
                }
            }
            share_bases(reads);
        }
    }
}

/// The places of the reads through which the bases that `lack` something are asked for.
fn one_of_each_base(reads: &[&mut FetchedWithFingerprint], lack: fn(&FetchedWithFingerprint) -> bool) -> Vec<usize> {
    let lacking = reads.iter().enumerate().filter(|(_, read)| lack(read));
    let by_base: BTreeMap<String, usize> = lacking.map(|(place, read)| (read.base_name(), place)).collect();
    by_base.into_values().take(BASES_A_REQUEST).collect()
}

/// One node of a list, unless an error touched it.
fn sound(reply: &Reply, key: &str, index: usize) -> Option<Value> {
    let has_error = reply.has_stray_error() || reply.errors_under(&[json!(key), json!(index)]).next().is_some();
    Some(reply.data[key][index].clone()).filter(|node| node.is_object() && !has_error)
}
