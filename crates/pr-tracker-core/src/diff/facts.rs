//! Where the rules write down what is true.

use std::collections::BTreeMap;

use crate::event::{EventKind, Fact, StoredEvent};

/// The facts that the rules found, beside those that the session was told before.
pub(super) struct Facts {
    reported: BTreeMap<String, String>,
    true_now: BTreeMap<String, (Option<EventKind>, String)>,
    unknown: Vec<String>,
    remembered_prefixes: Vec<String>,
    old_versions: Vec<String>,
    raised: Vec<StoredEvent>,
    suppressed: Vec<(StoredEvent, &'static str)>,
}

/// How a fact relates to what the session was told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FactStatus {
    New,
    Changed,
    Reported,
}

impl Facts {
    pub(super) fn new(reported: BTreeMap<String, String>) -> Self {
        let (unknown, remembered_prefixes, old_versions, raised, suppressed) = Default::default();
        Self { reported, true_now: BTreeMap::new(), unknown, remembered_prefixes, old_versions, raised, suppressed }
    }

    /// States a fact. Events of `kind` that rest on it stay queued.
    pub(super) fn state(&mut self, kind: Option<EventKind>, fact: &Fact) -> FactStatus {
        self.true_now.insert(fact.key.clone(), (kind, fact.version.clone()));
        match self.reported.get(&fact.key) {
            None => FactStatus::New,
            Some(version) if *version == fact.version => FactStatus::Reported,
            Some(_) => FactStatus::Changed,
        }
    }

    /// States a fact, and raises `event` for it if the session has not been told and `should_raise`.
    pub(super) fn tell(&mut self, fact: Fact, event: StoredEvent, should_raise: bool) {
        if self.state(Some(event.kind), &fact) != FactStatus::Reported && should_raise {
            self.raise(StoredEvent { facts: vec![fact], ..event });
        }
    }

    pub(super) fn raise(&mut self, event: StoredEvent) {
        self.raised.push(event);
    }

    pub(super) fn suppress(&mut self, event: StoredEvent, why: &'static str) {
        self.suppressed.push((event, why));
    }

    /// The version of this fact that the session was told.
    pub(super) fn reported(&self, key: &str) -> Option<&str> {
        self.reported.get(key).map(String::as_str)
    }

    /// This read says nothing about the facts whose keys start so: they are neither raised nor cleared.
    pub(super) fn mark_unknown(&mut self, prefix: impl Into<String>) {
        self.unknown.push(prefix.into());
    }

    /// The facts whose keys start so may not be true now, but are no news if they come back.
    pub(super) fn remember_prefix(&mut self, prefix: impl Into<String>) {
        self.remembered_prefixes.push(prefix.into());
    }

    /// The session is not told this fact's new version, so it goes on knowing the old one.
    pub(super) fn keep_old_version(&mut self, key: String) {
        self.old_versions.push(key);
    }

    pub(super) fn upholds(&self, event: &StoredEvent) -> bool {
        // No rule of this build states the facts of an unknown kind, so none can tell that they have ended.
        event.kind == EventKind::Unknown
            || event.facts.iter().all(|fact| match self.true_now.get(&fact.key) {
                Some((kind, version)) => {
                    *kind == Some(event.kind) && (fact.version == *version || fact.version.is_empty())
                }
                None => has_prefix(&fact.key, &self.unknown),
            })
    }

    /// What the session knows once it has heard this report.
    pub(super) fn remembered(&self) -> BTreeMap<String, String> {
        let kept = self
            .reported
            .iter()
            .filter(|(key, _)| has_prefix(key, &self.unknown) || has_prefix(key, &self.remembered_prefixes));
        let stated = self.true_now.iter().map(|(key, (_, version))| (key, version));
        let stated = stated.filter(|(key, _)| !self.old_versions.contains(key));
        kept.chain(stated).map(|(key, version)| (key.clone(), version.clone())).collect()
    }

    pub(super) fn into_events(self) -> (Vec<StoredEvent>, Vec<(StoredEvent, &'static str)>) {
        (self.raised, self.suppressed)
    }
}

pub(super) fn fact(key: impl Into<String>, version: impl ToString) -> Fact {
    Fact { key: key.into(), version: version.to_string() }
}

/// Whether one of `events` tells the fact with this key.
pub(super) fn any_rests_on(events: &[StoredEvent], key: &str) -> bool {
    events.iter().flat_map(|event| &event.facts).any(|fact| fact.key == key)
}

fn has_prefix(key: &str, prefixes: &[String]) -> bool {
    prefixes.iter().any(|prefix| key.starts_with(prefix))
}
