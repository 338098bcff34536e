//! Where the rules write down what is true.

use std::collections::BTreeMap;

use crate::event::{Event, Fact, Kind};

/// The facts that the rules found, beside those that the session was told before.
pub(super) struct Report {
    told: BTreeMap<String, String>,
    true_now: BTreeMap<String, (Option<Kind>, String)>,
    unknown: Vec<String>,
    dormant: Vec<String>,
    passed_over: Vec<String>,
    raised: Vec<Event>,
    suppressed: Vec<(Event, &'static str)>,
}

/// How a fact relates to what the session was told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Novelty {
    New,
    Changed,
    Told,
}

impl Report {
    pub(super) fn new(told: BTreeMap<String, String>) -> Self {
        let (unknown, dormant, passed_over, raised, suppressed) = Default::default();
        Self { told, true_now: BTreeMap::new(), unknown, dormant, passed_over, raised, suppressed }
    }

    /// States a fact. Events of `kind` that rest on it stay queued.
    pub(super) fn state(&mut self, kind: Option<Kind>, fact: &Fact) -> Novelty {
        self.true_now.insert(fact.key.clone(), (kind, fact.version.clone()));
        match self.told.get(&fact.key) {
            None => Novelty::New,
            Some(version) if *version == fact.version => Novelty::Told,
            Some(_) => Novelty::Changed,
        }
    }

    /// States a fact, and raises `event` for it if the session has not been told and `is_news`.
    pub(super) fn tell(&mut self, fact: Fact, event: Event, is_news: bool) {
        if self.state(Some(event.kind), &fact) != Novelty::Told && is_news {
            self.raise(Event { facts: vec![fact], ..event });
        }
    }

    pub(super) fn raise(&mut self, event: Event) {
        self.raised.push(event);
    }

    pub(super) fn suppress(&mut self, event: Event, why: &'static str) {
        self.suppressed.push((event, why));
    }

    /// The version of this fact that the session was told.
    pub(super) fn told(&self, key: &str) -> Option<&str> {
        self.told.get(key).map(String::as_str)
    }

    /// This read says nothing about the facts whose keys start so: they are neither raised nor cleared.
    pub(super) fn unknown_from(&mut self, prefix: impl Into<String>) {
        self.unknown.push(prefix.into());
    }

    /// The facts whose keys start so may not be true now, but are no news if they come back.
    pub(super) fn dormant_from(&mut self, prefix: impl Into<String>) {
        self.dormant.push(prefix.into());
    }

    /// The session is not told this version of a dormant fact, so it keeps the one that it had.
    pub(super) fn pass_over(&mut self, key: String) {
        self.passed_over.push(key);
    }

    pub(super) fn upholds(&self, event: &Event) -> bool {
        event.facts.iter().all(|fact| match self.true_now.get(&fact.key) {
            Some((kind, version)) => *kind == Some(event.kind) && (fact.version.is_empty() || fact.version == *version),
            None => has_prefix(&fact.key, &self.unknown),
        })
    }

    /// What the session knows once it has heard this report.
    pub(super) fn remembered(&self) -> BTreeMap<String, String> {
        let kept = self.told.iter().filter(|(key, _)| has_prefix(key, &self.unknown) || has_prefix(key, &self.dormant));
        let stated = self.true_now.iter().map(|(key, (_, version))| (key, version));
        let stated = stated.filter(|(key, _)| !self.passed_over.contains(key));
        kept.chain(stated).map(|(key, version)| (key.clone(), version.clone())).collect()
    }

    pub(super) fn into_events(self) -> (Vec<Event>, Vec<(Event, &'static str)>) {
        (self.raised, self.suppressed)
    }
}

pub(super) fn fact(key: impl Into<String>, version: impl ToString) -> Fact {
    Fact { key: key.into(), version: version.to_string() }
}

fn has_prefix(key: &str, prefixes: &[String]) -> bool {
    prefixes.iter().any(|prefix| key.starts_with(prefix))
}
