//! `cargo xtask notices`: the licence texts that must go with a compiled package.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::cargo;
use crate::programs::Run;

const SHIPPED: [&str; 3] = ["--package=pr-tracker-cli", "--package=pr-tracker-node", "--package=pr-tracker-py"];
const FILE_NAMES: [&str; 4] = ["LICENSE", "LICENCE", "COPYING", "NOTICE"];

pub(crate) fn run() -> Result<()> {
    let tree =
        cargo::command(&["tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none"]).args(SHIPPED).read()?;
    let linked: BTreeSet<_> = tree.lines().map(|line| line.split(" (").next().unwrap_or(line)).collect();
    let metadata: Value =
        serde_json::from_str(&cargo::command(&["metadata", "--locked", "--format-version=1"]).read()?)?;

    println!("pr-tracker is built with these crates, unchanged. The source of each is on crates.io.\n");
    let mut holders_of_text: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for package in metadata["packages"].as_array().into_iter().flatten().filter(|package| !package["source"].is_null())
    {
        let text = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", text("name"), text("version"));
        if linked.contains(name.as_str()) {
            println!("{name}: {}", text("license"));
            for licence in licence_texts(Path::new(text("manifest_path")).parent().context("a manifest has a folder")?)?
            {
                holders_of_text.entry(licence).or_default().push(name.clone());
            }
        }
    }
    for (text, holders) in holders_of_text {
        println!("\n==== {}\n\n{text}", holders.join(", "));
    }
    Ok(())
}

fn licence_texts(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        if FILE_NAMES.iter().any(|start| name.starts_with(start)) && entry.path().is_file() {
            texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).trim_end().to_owned());
        }
    }
    Ok(texts)
}
