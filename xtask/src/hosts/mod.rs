//! `cargo xtask hosts`: the scenarios in `tests/hosts`, each with a real agent host in namespaces of its own.

mod tools;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use self::tools::Tools;
pub(crate) use self::tools::cache_folder;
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
    let needs_module = scenarios.keys().any(|name| name.starts_with("pi-") || name.starts_with("opencode-"));
    let module = if needs_module { native_module(&args.product, &executable)? } else { PathBuf::new() };

    let mut failed = Vec::new();
    for (name, script) in &scenarios {
        println!("\n== {name}");
        if let Err(error) = play(script, &tools, &executable, &module) {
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

/// The npm package's native module: the one that came with a given executable, or else a new build.
fn native_module(product: &Product, executable: &Path) -> Result<PathBuf> {
    let beside = |name| Some(executable.with_file_name(name)).filter(|path| path.exists());
    let given = || beside("pr-tracker.node").or_else(|| beside("deps/libpr_tracker_node.so"));
    product.is_given().then(given).flatten().map_or_else(crate::cargo::build_node_module, Ok)
}

fn play(script: &Path, tools: &Tools, executable: &Path, module: &Path) -> Result<()> {
    let out = tempfile::Builder::new().prefix("pr-tracker-hosts-").tempdir()?;
    programs::command(folder().join("run"))
        .arg(script)
        .env("HOSTS_DIR", &tools.hosts)
        .env("NODE", &tools.node)
        .env("GH", &tools.gh)
        .env("PRODUCT", executable)
        .env("NATIVE_MODULE", module)
        .env("OUT", out.path())
        .stdin(Stdio::null())
        .run()
        .with_context(|| format!("its logs and home folder are kept in {}", out.keep().display()))
}
