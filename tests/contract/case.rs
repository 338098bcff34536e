//! Reading a case, and playing it on a machine of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use pr_tracker_rig::{Rig, eventually};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::compare::steady;
use crate::drivers::{Frontend, Request};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Case {
    #[serde(skip)]
    pub(crate) name: String,
    #[serde(rename = "about")]
    _about: String,
    #[serde(default)]
    settings: String,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Step {
    GitHub { github: Value },
    Faults { faults: Vec<Value> },
    Watcher { watcher: bool },
    Pane { pane: String },
    Call(Call),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Call {
    pub(crate) call: String,
    #[serde(default)]
    with: Map<String, Value>,
    payload: Option<Value>,
    #[serde(default)]
    gives: Value,
    pub(crate) fails: Option<String>,
    #[serde(rename = "as")]
    saved_as: Option<String>,
}

impl Call {
    pub(crate) fn expected(&self) -> Value {
        self.fails.as_ref().map_or_else(|| json!({"ok": self.gives}), |code| json!({"error": {"code": code}}))
    }
}

impl Case {
    pub(crate) fn all() -> Vec<Self> {
        let files = fs::read_dir(crate::drivers::folder().join("cases")).unwrap();
        let mut cases: Vec<Self> = files.map(|file| Self::read(&file.unwrap().path())).collect();
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        cases
    }

    fn read(path: &Path) -> Self {
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        let case = serde_json::from_slice(&fs::read(path).unwrap()).unwrap_or_else(|error| panic!("{name}: {error}"));
        Self { name, ..case }
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = &Call> {
        self.steps.iter().filter_map(|step| if let Step::Call(call) = step { Some(call) } else { None })
    }

    pub(crate) fn suits(&self, frontend: Frontend) -> bool {
        self.calls().all(|call| frontend.offers(&call.call))
    }

    /// The outcome of each call, less what differs from one run to the next.
    pub(crate) fn play(&self, frontend: Frontend) -> Vec<Value> {
        let rig = Rig::new(env!("CARGO_BIN_EXE_pr-tracker"));
        rig.settings(format!("notify.desktop = false\n{}", self.settings));
        let mut driver = frontend.start(&rig);
        let (mut saved, mut outcomes, mut running) = (BTreeMap::new(), Vec::new(), None);
        let mut tmux = None;
        for step in &self.steps {
            match step {
                Step::GitHub { github } => drop(rig.sim.post("prs", github.clone())),
                Step::Faults { faults } => {
                    rig.sim.clear_faults();
                    faults.iter().for_each(|fault| rig.sim.fault(fault.clone()));
                }
                Step::Watcher { watcher } => {
                    running = watcher.then(|| rig.call(&["refresh", "--watch"]).spawn());
                    eventually("the watcher starts or stops", || rig.watcher().is_some() == *watcher);
                }
                Step::Pane { pane } => {
                    let tmux = tmux.get_or_insert_with(|| rig.screens());
                    tmux.pane(rig.home(), pane);
                    saved.insert("$socket".to_owned(), json!(tmux.run(&["display", "-p", "#{socket_path}"])));
                }
                Step::Call(call) => {
                    let recall =
                        |value: &Value| value.as_str().and_then(|name| saved.get(name)).unwrap_or(value).clone();
                    let arguments = call.with.iter().map(|(name, value)| (name.clone(), recall(value))).collect();
                    let outcome = driver(&Request { name: &call.call, arguments, payload: call.payload.as_ref() });
                    saved.extend(call.saved_as.clone().map(|name| (name, outcome["ok"].clone())));
                    outcomes.push(steady(outcome, &rig));
                }
            }
        }
        drop(running);
        outcomes
    }
}
