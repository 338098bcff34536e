//! `cargo xtask hosts`: the scenarios in `tests/hosts`, each with a real agent host in namespaces of its own.

mod tools;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use self::tools::Tools;
use crate::cargo::Product;
use crate::programs::{self, Run};

/// What the rig runs, and the Debian package that has it.
const SYSTEM_PROGRAMS: [(&str, &str); 6] =
    [("unshare", "util-linux"), ("tmux", "tmux"), ("jq", "jq"), ("git", "git"), ("curl", "curl"), ("pgrep", "procps")];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Names from tests/hosts/scenarios, such as claude-idle [default: all]
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<String>,
    #[command(flatten)]
    product: Product,
}

pub(crate) fn run(args: Args) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the host scenarios run in Linux namespaces");
    let scenarios = select(&args.scenarios)?;
    for (name, package) in SYSTEM_PROGRAMS {
        programs::require(name, package)?;
    }
    programs::prepare_simulator()?;
    let tools = Tools::install()?;
    let executable = args.product.executable("dev")?;

    let mut failed = Vec::new();
    for (name, script) in &scenarios {
        println!("\n== {name}");
        if let Err(error) = play(script, &tools, &executable) {
            println!("{error:#}");
            failed.push(name.as_str());
        }
    }
    println!("\n{} passed, {} failed", scenarios.len() - failed.len(), failed.len());
    ensure!(failed.is_empty(), "failed scenarios: {}", failed.join(", "));
    Ok(())
}

fn folder() -> PathBuf {
    crate::root().join("tests/hosts")
}

fn select(names: &[String]) -> Result<BTreeMap<String, PathBuf>> {
    let mut scenarios = BTreeMap::new();
    for entry in fs::read_dir(folder().join("scenarios"))? {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".sh") {
            scenarios.insert(name.to_owned(), entry.path());
        }
    }
    for name in names {
        let known = || scenarios.keys().cloned().collect::<Vec<_>>().join(", ");
        ensure!(scenarios.contains_key(name), "there is no scenario {name}; choose from {}", known());
    }
    scenarios.retain(|name, _| names.is_empty() || names.contains(name));
    Ok(scenarios)
}

fn play(script: &Path, tools: &Tools, executable: &Path) -> Result<()> {
    let out = tempfile::Builder::new().prefix("pr-tracker-hosts-").tempdir()?;
    programs::command(folder().join("run"))
        .arg(script)
        .env("HOSTS_DIR", &tools.hosts)
        .env("NODE", &tools.node)
        .env("GH", &tools.gh)
        .env("PRODUCT", executable)
        .env("OUT", out.path())
        .stdin(Stdio::null())
        .run()
        .with_context(|| format!("its logs and home folder are kept in {}", out.keep().display()))
}
