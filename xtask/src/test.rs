//! `cargo xtask test`: every test, out of reach of the developer's own settings, tokens and sessions.

use std::env;
use std::path::Path;

use anyhow::Result;

use crate::cargo;
use crate::programs::{self, Run};

/// The variables that a test may inherit, by the start of their names.
const INHERITED: [&str; 7] = ["PATH=", "TMPDIR=", "TERM=", "CI=", "RUST_", "INSTA_", "PROPTEST_"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Arguments for `cargo test`, such as a test's name. With any, the simulator's own tests are left out
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    cargo: Vec<String>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    programs::require("git", "git")?;
    programs::require("python3", "Python 3.11 or later")?;
    programs::prepare_simulator()?;
    programs::prepare_terminal_and_browser()?;
    let home = tempfile::Builder::new().prefix("pr-tracker-home-").tempdir()?;
    let emptied = emptied_environment(home.path());

    if args.cargo.is_empty() {
        programs::command("env")
            .args(&emptied)
            .args(["npm", "test", "--no-update-notifier"])
            .current_dir(crate::root().join("tests/github-sim"))
            .run()?;
    }
    // Only the test executables lose the environment. Cargo keeps it, and so has no reason to rebuild anything.
    let runner = serde_json::to_string(&[vec!["env".to_owned()], emptied].concat())?;
    cargo::command(&["test", "--workspace", "--no-fail-fast", "--config"])
        .arg(format!("target.'cfg(all())'.runner={runner}"))
        .args(args.cargo)
        .run()
}

/// The arguments that make `env` run a program with an emptied environment and this home.
fn emptied_environment(home: &Path) -> Vec<String> {
    let inherited = env::vars_os()
        .map(|(name, value)| format!("{}={}", name.display(), value.display()))
        .filter(|variable| INHERITED.iter().any(|start| variable.starts_with(start)));
    let fixed = [
        format!("HOME={}", home.display()),
        "LANG=C.UTF-8".to_owned(),
        // Without this, insta would ask cargo for the workspace, and cargo cannot run without its home.
        format!("INSTA_WORKSPACE_ROOT={}", crate::root().display()),
    ];
    std::iter::once("-i".to_owned()).chain(inherited).chain(fixed).collect()
}
