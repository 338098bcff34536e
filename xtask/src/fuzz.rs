//! `cargo xtask fuzz`: libFuzzer on each parser in turn, through cargo-fuzz.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use pr_tracker_parser_tests::{TARGETS, Target};

use crate::cargo;
use crate::programs::{self, Run};

/// Stable Rust has no sanitizer. Overflow checks and debug assertions stay on.
const BUILD: [&str; 4] = ["--sanitizer", "none", "--codegen-units", "16"];
/// An input that takes more seconds or megabytes than this is a fault.
const CAPS: [&str; 2] = ["-timeout=5", "-rss_limit_mb=1024"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The parsers to fuzz; by default all
    #[arg(value_name = "TARGET", value_parser = PossibleValuesParser::new(TARGETS.map(|target| target.name)))]
    targets: Vec<String>,
    /// For how long to fuzz each
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub(crate) fn run(args: Args) -> Result<()> {
    programs::require("cargo-fuzz", "it with `cargo install cargo-fuzz --locked`")?;
    let folder = crate::root().join("fuzz");
    // Copy the lock file, so that the fuzzer builds the same dependency versions as the product.
    fs::copy(crate::root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    cargo::command(&["fuzz", "build"]).args(BUILD).run()?;

    println!("| Target | Executions | Edges covered | Result |\n| --- | --- | --- | --- |");
    let mut failed = Vec::new();
    for target in TARGETS.iter().filter(|target| args.targets.is_empty() || args.targets.contains(&target.name.into()))
    {
        if !fuzz(target, &folder, args.seconds)? {
            failed.push(target.name);
        }
    }
    ensure!(failed.is_empty(), "found a fault in: {}", failed.join(", "));
    Ok(())
}

/// Prints the target's row, and returns whether it passed.
fn fuzz(target: &Target, folder: &Path, seconds: u32) -> Result<bool> {
    let corpus = folder.join("corpus").join(target.name);
    fs::create_dir_all(&corpus)?;
    for (index, seed) in target.seeds().iter().enumerate() {
        fs::write(corpus.join(format!("seed-{index}")), seed)?;
    }
    let output = cargo::command(&["fuzz", "run", target.name])
        .args(BUILD)
        .args(["--", "-print_final_stats=1", "-print_funcs=0", "-len_control=10"])
        // Otherwise a few slow inputs take most of the time.
        .arg("-entropic_scale_per_exec_time=1")
        .args(CAPS)
        .args([format!("-max_total_time={seconds}"), format!("-max_len={}", target.max_bytes)])
        .arg(format!("-dict=fuzz/dictionaries/{}.dict", target.name))
        .output()
        .context("cannot start cargo fuzz")?;
    let (log, passed) = (String::from_utf8_lossy(&output.stderr), output.status.success());
    let last = |label: &str| log.rsplit_once(label).and_then(|(_, rest)| rest.split_whitespace().next()).unwrap_or("?");
    let result = if passed { "passed" } else { "FAILED" };
    println!("| `{}` | {} | {} | {result} |", target.name, last("stat::number_of_executed_units:"), last(" cov:"));
    if !passed {
        log.lines().filter(|line| !line.starts_with('#')).for_each(|line| eprintln!("{line}"));
        eprintln!("Once it is fixed, keep the input in {}", target.kept_folder().display());
    }
    Ok(passed)
}
