//! pr-tracker's npm package, which holds the Pi extension and the opencode plugin.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::setup::files::json;
use crate::setup::finding::Finding;
use crate::setup::machine::{Machine, PROGRAM};
use crate::setup::process;

pub(super) const MISSING: &str = "it needs pr-tracker's npm package, which is not on PATH";
pub(super) const INSTALL: &str = "install that with `npm install --global` as docs/start/install.md says";

const CRATE_FOLDER: &str = "crates/pr-tracker-node";

/// Records a made-up pull request through the adapters' own code, and fails unless the ledger then has it.
const TEST_EVENT: &str = r#"
const load = (file) => import(require("node:url").pathToFileURL(`${process.argv[1]}/${file}`));
const fail = (problem) => { console.error(String(problem)); process.exit(1); };
Promise.all([load("index.mjs"), load("hosts/session.mjs")]).then(async ([{ Tracker }, { Session }]) => {
  const tracker = new Tracker();
  const session = new Session(tracker, { agent: "doctor", warn: fail }, "doctor", process.cwd());
  const output = "https://github.com/pr-tracker/doctor/pull/1";
  await session.afterTool({ name: "bash", input: { command: "gh pr create" }, output, failed: false });
  if ((await tracker.summary("doctor")).open !== 1) fail("it recorded nothing");
}).catch(fail);
"#;

#[derive(Clone)]
pub(super) struct NpmPackage {
    /// The package's folder. It is text, because it goes into JSON and JavaScript.
    pub(super) root: String,
}

impl NpmPackage {
    /// The package that this executable came in, else the first whose executable is on `PATH`.
    pub(super) fn find(machine: &Machine) -> Option<Self> {
        let executables = [PathBuf::from(&machine.executable)].into_iter().chain(machine.find_programs(PROGRAM));
        executables.filter_map(|path| path.canonicalize().ok()).find_map(|path| {
            let root = path.ancestors().nth(4).filter(|root| path.starts_with(root.join(CRATE_FOLDER)))?;
            Some(Self { root: root.to_str()?.to_owned() }).filter(Self::is_built)
        })
    }

    /// The package that a module in its `agents` folder belongs to.
    pub(super) fn around(module: &Path) -> Option<Self> {
        Some(Self { root: module.ancestors().nth(4)?.to_str()?.to_owned() })
    }

    pub(super) fn module(&self, name: &str) -> String {
        format!("{}/{CRATE_FOLDER}/hosts/{name}", self.root)
    }

    fn folder(&self) -> PathBuf {
        Path::new(&self.root).join(CRATE_FOLDER)
    }

    fn is_built(&self) -> bool {
        self.folder().join("dist/pr-tracker.node").is_file()
    }

    /// Checks that the package works, for the agent whose file `wired_in` loads it.
    pub(super) fn check(&self, title: &str, wired_in: &Path, setup: &str, machine: &Machine) -> Finding {
        let loads = format!("{} loads {}", machine.show(wired_in), machine.show(Path::new(&self.root)));
        let reinstall = format!("install the npm package again, then {setup}");
        if !self.is_built() {
            return Finding::failure(title, format!("{loads}, which is gone or was never built"), reinstall);
        }
        let outcome = machine.find_program("node").map(|node| self.send_test_event(&node));
        let manifest = json::peek(&Path::new(&self.root).join("package.json"));
        let (theirs, ours) = (manifest["version"].as_str().unwrap_or("unknown"), env!("CARGO_PKG_VERSION"));
        match outcome {
            Some(Err(reason)) => Finding::failure(title, format!("{loads}, which does not work ({reason})"), reinstall),
            // If the package and the executable differ in version, the newer upgrades the ledger and the older then
            // refuses it.
            _ if theirs != ours => {
                let detail = format!("{loads}, which is version {theirs}; this executable is {ours}");
                Finding::warning(title, detail, "upgrade the older one")
            }
            Some(Ok(())) => Finding::ok(title, format!("{loads}, which recorded a test event")),
            None => Finding::ok(title, format!("{loads} (not tried, since node is not on PATH)")),
        }
    }

    /// Runs the test event on a scratch ledger and settings, so that nothing is left behind and no watcher starts.
    fn send_test_event(&self, node: &Path) -> Result<(), String> {
        let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
        let mut command = Command::new(node);
        command.args(["--input-type=commonjs", "--eval", TEST_EVENT]).arg(self.folder()).current_dir(scratch.path());
        command.env("PR_TRACKER_STATE_DIR", scratch.path()).env("PR_TRACKER_CONFIG", scratch.path().join("none"));
        let finished = process::run(command.env_remove("PR_TRACKER_DISABLE"), "").map_err(|error| error.to_string())?;
        if finished.status.success() { Ok(()) } else { Err(finished.summary()) }
    }
}
