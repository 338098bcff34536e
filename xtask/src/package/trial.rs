//! Using what was installed, in an emptied environment and against the simulator.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pr_tracker_rig::{Call, REPO, Rig, Value, context, json, red, running, url};

use super::installs::{Driver, Installed};
use super::source::Source;

/// How an ELF file and a 64-bit Mach-O file begin.
const NATIVE_MAGIC: [[u8; 4]; 2] = [*b"\x7fELF", [0xcf, 0xfa, 0xed, 0xfe]];

pub(super) fn alone(package: &Installed, source: &Source) -> Result<()> {
    for readme in &package.readmes {
        let dead = crate::lint::dead_links(readme, &fs::read_to_string(readme)?);
        ensure!(dead.is_empty(), "{} has links that lead nowhere: {}", readme.display(), dead.join(", "));
    }
    let Some(bin) = &package.bin else { return package.drivers.iter().try_for_each(records) };
    for name in &source.commands {
        let mut magic = [0; 4];
        File::open(bin.join(name)).with_context(|| format!("it has no command {name}"))?.read_exact(&mut magic)?;
        ensure!(NATIVE_MAGIC.contains(&magic), "{name} is not the native executable");
    }
    let executable = bin.join("pr-tracker");
    let rig = Rig::new(&executable);
    let version = rig.cli(&["--version"]);
    ensure!(version.contains(&source.version), "it says that it is {version}");
    rig.watch(1, json!({}));
    rig.change(1, json!({"checks": [red("test")]}));
    ensure!(rig.told().contains("checks failing on #1"), "the command did not deliver the failure");

    for driver in &package.drivers {
        run_loop(driver, &executable, driver)?;
    }
    package.npm_package.as_ref().map_or(Ok(()), |folder| serves_hosts(folder, &package.drivers[0], &rig, source))
}

pub(super) fn across(python: &Installed, node: &Installed) -> Result<()> {
    let executable = python.bin.as_ref().context("the wheel has commands")?.join("pr-tracker");
    run_loop(&python.drivers[0], &executable, &node.drivers[0])
}

fn run_loop(recorder: &Driver, executable: &Path, deliverer: &Driver) -> Result<()> {
    let rig = Rig::new(executable);
    rig.github(1, json!({"checks": [running("test")]}));
    open_pr(&rig, recorder)?;
    rig.refresh();
    rig.change(1, json!({"checks": [red("test")]}));
    let next_call = || after_tool(&rig, deliverer, json!({"tool_name": "Read"}));
    ensure!(context(&next_call()?).contains("checks failing on #1"), "the library did not deliver the failure");
    ensure!(next_call()?.is_null(), "the library delivered the failure twice");
    Ok(())
}

/// Checks that a library records a PR. It has no command to refresh with, so only the ledger is checked.
fn records(driver: &Driver) -> Result<()> {
    let rig = Rig::new(&driver[0]);
    open_pr(&rig, driver)?;
    let ledger = fs::read(rig.state().join("prs.db")).context("the library made no ledger")?;
    ensure!(String::from_utf8_lossy(&ledger).contains(REPO), "the library did not record the pull request");
    Ok(())
}

/// Checks that the files which Pi and opencode load were packed, and that `setup` and `doctor` find them.
fn serves_hosts(package: &Path, driver: &Driver, rig: &Rig, source: &Source) -> Result<()> {
    let manifest: Value = serde_json::from_slice(&fs::read(package.join("package.json"))?)?;
    let resources = ["extensions", "skills"].into_iter().filter_map(|kind| manifest["pi"][kind][0].as_str());
    for path in resources.filter(|path| source.repository.join(path).exists()) {
        ensure!(package.join(path).exists(), "{path} was not packed");
    }
    symlink(&driver[0], rig.home().join("bin/node"))?;
    rig.cli(&["setup", "--yes", "--guard", "--agent", "pi", "--agent", "opencode"]);
    let report = rig.call(&["doctor"]).output().stdout;
    ensure!(report.matches("recorded a test event").count() == 2, "doctor says:\n{report}");
    for module in ["pi", "pi-guard", "opencode", "opencode-guard"] {
        let path = package.join(format!("crates/pr-tracker-node/hosts/{module}.mjs"));
        Call::new(rig.command("node", &[&path.to_string_lossy()])).ok();
    }
    Ok(())
}

fn open_pr(rig: &Rig, driver: &Driver) -> Result<Value> {
    let input = json!({"command": "gh pr create --fill"});
    after_tool(rig, driver, json!({"tool_name": "Bash", "tool_input": input, "tool_response": {"stdout": url(1)}}))
}

fn after_tool(rig: &Rig, driver: &Driver, call: Value) -> Result<Value> {
    let mut command = rig.command(&driver[0], &[]);
    command.args(&driver[1..]).arg(rig.agent().payload("PostToolUse", call).to_string());
    Ok(serde_json::from_str(&Call::new(command).ok())?)
}
