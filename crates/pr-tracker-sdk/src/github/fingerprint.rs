//! Fetching fingerprints: the cheap request that only says what has changed in each PR.

use std::collections::{BTreeMap, BTreeSet};

use pr_tracker_core::base::digest::digest;
use pr_tracker_core::github::fingerprint::Fingerprint;
use pr_tracker_core::github::watched::{MAX_WATCHED, NodeState};
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::polling::queue::{BatchSizes, fingerprint_points};
use serde_json::{Value, json};

use super::query::{self, BASE_FINGERPRINT, FINGERPRINT, MERGE_STATE, NodeList, WATCHED};
use super::{Client, Failure};

/// A PR whose fingerprint is wanted.
#[derive(Debug, Clone)]
pub(crate) struct Probe {
    pub(crate) node_id: String,
    pub(crate) with_merge_state: bool,
    /// It has a failure, so the counts alone would not show another that took its place.
    pub(crate) with_runs: bool,
    /// Names its base, if that is wanted too. PRs with one name share one answer.
    pub(crate) base: Option<String>,
    /// The node ids of its watched threads and reviews.
    pub(crate) watched: Vec<String>,
}

/// The lists of PRs in a request: each one's key, and whether it has the merge state and the runs.
const GROUPS: [(&str, bool, bool); 4] =
    [("nodes", false, false), ("settled", true, false), ("failing", false, true), ("failed", true, true)];

/// The lists of watched nodes in a request. They cost no points but take GitHub's time, so there are only these.
const WATCHED_LISTS: [&str; 3] = ["watched", "watched1", "watched2"];

impl Client<'_> {
    /// A fingerprint for each PR, or `None` where only a full read can tell what has changed.
    ///
    /// An error in a field that cannot be null takes the whole PR with it, so those PRs are asked for again without it.
    pub(crate) fn fingerprints(
        &self,
        probes: &[&Probe],
        priority: Priority,
    ) -> Result<Vec<Option<Fingerprint>>, Failure> {
        let (mut found, mut refused) = (vec![None; probes.len()], BTreeSet::new());
        let mut wanted: Vec<usize> = (0..probes.len()).collect();
        while !wanted.is_empty() {
            let mut fields = self.supported(FINGERPRINT.iter().chain([&MERGE_STATE, &BASE_FINGERPRINT]));
            fields.retain(|field| !refused.contains(field.key));
            let on_pull = |keep: &dyn Fn(&str) -> bool| query::on_pull(fields.iter().copied().filter(|f| keep(f.key)));
            let groups = GROUPS.map(|(key, with_merge_state, with_runs)| {
                let fits =
                    |&i: &usize| (probes[i].with_merge_state, probes[i].with_runs) == (with_merge_state, with_runs);
                let all = on_pull(&|key| key != BASE_FINGERPRINT.key && (with_merge_state || key != MERGE_STATE.key));
                let selection = if with_runs { all } else { query::with_last_run_only(&all) };
                (key, Vec::from_iter(wanted.iter().copied().filter(fits)), selection)
            });
            let bases: BTreeMap<&str, usize> =
                wanted.iter().filter_map(|&i| Some((probes[i].base.as_deref()?, i))).collect();
            let list = |key, places: &[usize], selection| NodeList {
                key,
                ids: places.iter().map(|&i| probes[i].node_id.as_str()).collect(),
                selection,
            };
            let mut lists =
                Vec::from_iter(groups.iter().map(|(key, places, selection)| list(*key, places, selection.clone())));
            lists.push(list(
                "bases",
                &Vec::from_iter(bases.values().copied()),
                on_pull(&|key| key == BASE_FINGERPRINT.key),
            ));
            let (of_prs, turns) = (lists.len(), whose_turn(probes, &wanted));
            let watched: Vec<(usize, &str)> =
                turns.iter().flat_map(|&i| probes[i].watched.iter().map(move |id| (i, id.as_str()))).collect();
            lists.extend(WATCHED_LISTS.into_iter().zip(watched.chunks(MAX_WATCHED)).map(|(key, chunk)| NodeList {
                key,
                ids: chunk.iter().map(|&(_, id)| id).collect(),
                selection: WATCHED.to_owned(),
            }));
            let (query, variables) = query::nodes("Fingerprint", &lists);
            let points = fingerprint_points(wanted.len(), BatchSizes::default()) as u64;
            let reply = self.post(&query, &variables, priority, points)?;
            if self.learn_schema(&reply, &fields) {
                continue;
            }
            let is_whole = |list: &NodeList<'_>| reply.data[list.key].as_array().map_or(0, Vec::len) == list.ids.len();
            if reply.has_stray_error() || !lists[..of_prs].iter().all(is_whole) {
                return Err(reply.failure());
            }

            let base_of = |probe: &Probe| {
                let index = bases.keys().position(|&name| Some(name) == probe.base.as_deref())?;
                Some(base_digest(&reply.data["bases"][index][BASE_FINGERPRINT.key]))
            };
            wanted.clear();
            for (key, places, _) in groups {
                for (index, &place) in places.iter().enumerate() {
                    let has_failed =
                        |field: &str| reply.errors_under(&[json!(key), json!(index), json!(field)]).count() > 0;
                    let node = &reply.data[key][index];
                    if node["id"].is_string() {
                        let fingerprint = Fingerprint::of(node, !has_failed("headCommit"));
                        // Whoever asks is not made to wait for the PR's turn, or for a timed read.
                        let misses_nothing = turns.contains(&place) && probes[place].watched.len() < MAX_WATCHED;
                        found[place] = (priority == Priority::Due || misses_nothing)
                            .then(|| Fingerprint { base: base_of(probes[place]), ..fingerprint });
                    } else if fields.iter().any(|field| has_failed(field.key)) {
                        refused.extend(fields.iter().map(|field| field.key).filter(|field| has_failed(field)));
                        wanted.push(place);
                    }
                }
            }
            for (index, (place, id)) in watched.into_iter().enumerate() {
                let node = &reply.data[WATCHED_LISTS[index / MAX_WATCHED]][index % MAX_WATCHED];
                if let Some((fingerprint, state)) = found[place].as_mut().zip(NodeState::of(node)) {
                    fingerprint.watched.insert(id.to_owned(), state);
                }
            }
        }
        Ok(found)
    }
}

/// Those of `wanted` whose watched nodes are asked for. If not all fit, they are drawn by lot, so that none starves.
fn whose_turn(probes: &[&Probe], wanted: &[usize]) -> Vec<usize> {
    let (mut places, mut room) = (wanted.to_vec(), WATCHED_LISTS.len() * MAX_WATCHED);
    fastrand::shuffle(&mut places);
    places.retain(|&place| room.checked_sub(probes[place].watched.len()).inspect(|&left| room = left).is_some());
    places
}

/// Without the counts nothing shows a base's change, so it then has a new digest each time.
fn base_digest(base: &Value) -> String {
    if base.is_null() { fastrand::u64(..).to_string() } else { digest(&base.to_string()) }
}
