//! `cargo xtask hot-code`: lists the functions that the hook runs, so that the linker puts them on few pages.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use pr_tracker_rig::{Call, Rig, Value, json, url};
use regex_lite::Regex;

use crate::cargo::{self, Product};
use crate::programs;

const SCRIPT: &str = "crates/pr-tracker-cli/hot-code.ld";

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    product: Product,
}

pub(crate) fn run(args: Args) -> Result<()> {
    programs::prepare_simulator()?;
    let executable = match args.product.is_given() {
        true => args.product.executable("release")?,
        false => build_without_the_script()?,
    };
    let rig = Rig::new(&executable);
    rig.watch(1, json!({}));
    let shell = |command: &str, stdout: &str| {
        let call =
            json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": stdout}});
        rig.agent().payload("PostToolUse", call)
    };
    // The idle call comes first, so that its functions stand closest together.
    let calls = [
        shell("cd \"my app\" && git status", "## main\n M \"caf\u{e9}.rs\"\n"),
        shell("gh pr create --fill", &url(("acme/web", 2))),
    ];

    let (mut listed, mut lines) = (BTreeSet::new(), String::new());
    for payload in &calls {
        for pattern in patterns(&profile(&rig, payload)?, &executable)? {
            if listed.insert(pattern.clone()) {
                lines += &format!("    *(.text*.{pattern})\n");
            }
        }
    }
    ensure!(listed.contains("sqlite3VdbeExec"), "{} is stripped, or was linked with the script", executable.display());
    fs::write(crate::root().join(SCRIPT), script(&lines))?;
    println!("{SCRIPT} names {} functions", listed.len());
    Ok(())
}

fn script(lines: &str) -> String {
    let heading = "/* Written by `cargo xtask hot-code`. A stale line does no harm. */";
    let start = "    *crt1.o(.text) *crtbeginS.o(.text)";
    format!("{heading}\nSECTIONS {{\n  .text.hook : {{\n{start}\n{lines}  }}\n}} INSERT BEFORE .text;\n")
}

/// valgrind names no function outside `.text`, so it would miss all that the script has moved.
fn build_without_the_script() -> Result<PathBuf> {
    let path = crate::root().join(SCRIPT);
    let earlier = fs::read(&path)?;
    fs::write(&path, script(""))?;
    let built = cargo::build_with_symbols();
    fs::write(&path, earlier)?;
    built
}

fn profile(rig: &Rig, payload: &Value) -> Result<String> {
    let options =
        ["--quiet", "--tool=callgrind", "--demangle=no", "--compress-strings=no", "--callgrind-out-file=calls"];
    let mut valgrind = rig.command(programs::require("valgrind", "valgrind")?, &options);
    valgrind.arg(rig.executable()).args(["hook", "--agent", "claude"]).env("PWD", rig.home());
    valgrind.env("CLAUDE_PID", std::process::id().to_string());
    Call::new(valgrind).stdin(payload.to_string()).ok();
    Ok(rig.read("calls"))
}

/// The executable's functions in a profile, without what changes from one build to the next.
fn patterns(profile: &str, executable: &Path) -> Result<BTreeSet<String>> {
    // A hash, a crate's id, a back-reference, and the number of a clone.
    let variable = Regex::new(r"17h[0-9a-f]{16}E.*|Cs[0-9A-Za-z]{9,11}_|B[0-9A-Za-z]{1,2}_|(\.[a-z]+)?\.\d+.*")?;
    let (mut found, mut is_ours) = (BTreeSet::new(), false);
    for line in profile.lines() {
        match line.split_once('=') {
            Some(("ob", object)) => is_ours = Path::new(object) == executable,
            Some(("fn", name)) if is_ours && !name.starts_with(['(', '0']) => {
                let name = name.split('\'').next().unwrap_or(name);
                found.insert(variable.replace_all(name, "*").into_owned());
            }
            _ => {}
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_outlasts_its_build() {
        let profile = "ob=/lib/libc.so.6\nfn=malloc\nob=/x\nfn=(below main)\nfn=yy_reduce.constprop.0'2\nfn=sqlite3Init'2\n\
            fn=_ZN4core3fmt5write17h5d78179237db57b1E\nfn=_RNvMs1_NtCsjrHSEGnQ3l9_3std2ioNtB5_5Stdin4lock\n";
        let found = Vec::from_iter(patterns(profile, Path::new("/x")).unwrap());
        assert_eq!(found, ["_RNvMs1_Nt*3std2ioNt*5Stdin4lock", "_ZN4core3fmt5write*", "sqlite3Init", "yy_reduce*"]);
    }
}
