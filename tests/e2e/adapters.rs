//! Pi and opencode: the adapters' own tests in `tests/adapters`, and how `setup` and `doctor` wire them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use pr_tracker_rig::{Rig, json};

use crate::setup::{installed, parsed, setup, without_home};

const PI: &str = ".pi/agent/settings.json";
const PLUGIN: &str = ".config/opencode/plugins/pr-tracker.js";
const GUARDS: [&str; 2] = [".pi/agent/extensions/pr-tracker-guard.js", ".config/opencode/plugins/pr-tracker-guard.js"];

fn run_tests(name: &str) {
    let rig = Rig::new(env!("CARGO_BIN_EXE_pr-tracker"));
    let file = format!("{}/../../tests/adapters/{name}.mjs", env!("CARGO_MANIFEST_DIR"));
    rig.node(&[&file]).ok();
}

#[test]
fn the_pi_extension() {
    run_tests("pi");
}

#[test]
fn the_pi_feedback_schedule() {
    run_tests("pi-feedback");
}

#[test]
fn the_opencode_plugin() {
    run_tests("opencode");
}

/// Puts a package's command on the PATH, behind an executable that came from elsewhere.
fn install_package(rig: &mut Rig, prefix: &str) -> PathBuf {
    let root = rig.home().join(prefix).join("lib/node_modules/pr-tracker");
    let manifest = json!({"name": "pr-tracker", "version": env!("CARGO_PKG_VERSION")});
    rig.write(root.join("package.json"), manifest.to_string());
    let module = rig.write(root.join("crates/pr-tracker-node/dist/pr-tracker.node"), "");
    fs::rename(rig.program("packaged", "exit 1"), module.with_extension("")).unwrap();
    let bin = rig.home().join(prefix).join("bin");
    fs::create_dir(&bin).unwrap();
    symlink(module.with_extension(""), bin.join("pr-tracker")).unwrap();
    let system = rig.home().with_file_name("system");
    rig.set_env("PATH", std::env::join_paths([rig.home().join("bin"), system, bin]).unwrap());
    root
}

fn wire_both(rig: &Rig, more: &[&str]) -> String {
    setup(rig, &[&["--agent", "pi", "--agent", "opencode"], more].concat())
}

fn doctor(rig: &Rig) -> String {
    without_home(rig, &rig.call(&["doctor"]).output().stdout)
}

#[test]
fn setup_wires_both_once_and_takes_it_all_out_again() {
    let mut rig = installed();
    let root = install_package(&mut rig, "it's \"npm\"");
    let own = "{\n  \"theme\": \"dark\",\n  \"packages\": [\"npm:other\"]\n}\n";
    rig.write(PI, own);
    wire_both(&rig, &["--guard"]);
    assert_eq!(parsed(&rig, PI), json!({"theme": "dark", "packages": ["npm:other", root]}));
    let module = json!(root.join("crates/pr-tracker-node/hosts/opencode.mjs"));
    assert!(rig.read(PLUGIN).ends_with(&format!("export {{ default }} from {module};\n")));
    assert!(GUARDS.iter().all(|guard| rig.read(guard).contains("-guard.mjs")));
    assert!(wire_both(&rig, &[]).contains("Nothing to change"));

    setup(&rig, &["--remove"]);
    assert_eq!(rig.read(PI), own);
    assert!(GUARDS.iter().chain(&[PLUGIN]).all(|file| !rig.home().join(file).exists()));
}

#[test]
fn removal_keeps_what_pi_wrote_since() {
    let mut rig = installed();
    let root = install_package(&mut rig, "npm");
    wire_both(&rig, &[]);
    rig.write(PI, json!({"packages": [root], "theme": "light"}).to_string());
    setup(&rig, &["--remove"]);
    assert_eq!(parsed(&rig, PI), json!({"theme": "light"}));
}

#[test]
fn a_package_that_moved_is_found_out_and_wired_again_with_its_filters() {
    let mut rig = installed();
    let old = install_package(&mut rig, "node-20");
    rig.write(PI, json!({"packages": [{"source": old, "skills": []}]}).to_string());
    wire_both(&rig, &[]);
    fs::remove_dir_all(rig.home().join("node-20")).unwrap();
    let new = install_package(&mut rig, "node-24");
    assert_eq!(doctor(&rig).matches("node-20/lib/node_modules/pr-tracker, which is gone").count(), 2);

    wire_both(&rig, &[]);
    assert_eq!(parsed(&rig, PI), json!({"packages": [{"source": new, "skills": []}]}));
    assert!(!doctor(&rig).contains("node-20"));
}

#[test]
fn doctor_reports_a_package_that_fails_or_is_another_version() {
    let mut rig = installed();
    let root = install_package(&mut rig, "npm");
    setup(&rig, &["--agent", "opencode"]);
    rig.write(root.join("package.json"), r#"{"name": "pr-tracker", "version": "0.0.1"}"#);
    assert!(doctor(&rig).contains("which is version 0.0.1"));
    rig.program("node", "echo invalid ELF header >&2; exit 1");
    assert!(doctor(&rig).contains("which does not work (exit status: 1: invalid ELF header)"));
}

#[test]
fn a_copy_that_pi_installs_itself_is_left_alone() {
    let mut rig = installed();
    install_package(&mut rig, "npm");
    for source in
        ["npm:pr-tracker@1.0.0", "git:example.invalid/me/pr-tracker@v1", "ssh://git@example.invalid/pr-tracker.git"]
    {
        let own = json!({"packages": [source]}).to_string();
        rig.write(PI, &own);
        setup(&rig, &["--agent", "pi"]);
        setup(&rig, &["--remove"]);
        assert_eq!(rig.read(PI), own);
    }
}

#[test]
fn without_the_package_only_a_host_that_was_asked_for_is_a_failure() {
    let rig = installed();
    rig.write(PI, "{}");
    rig.program("claude", "exit 1");
    assert!(setup(&rig, &[]).contains("Pi is not wired: it needs pr-tracker's npm package"));
    let output = rig.call(&["setup", "--yes", "--agent", "opencode"]).output().exits(1);
    assert!(output.stderr.contains("npm install --global"), "{}", output.stderr);
    assert_eq!(rig.read(PI), "{}");
}

#[test]
fn files_that_are_not_ours_or_not_understood_are_left_alone() {
    let mut rig = installed();
    install_package(&mut rig, "npm");
    for (agent, file, text) in [("opencode", PLUGIN, "// mine\n"), ("pi", PI, r#"{"packages": 1}"#), ("pi", PI, "[")] {
        rig.write(file, text);
        rig.call(&["setup", "--yes", "--agent", agent]).output().exits(1);
        assert_eq!(rig.read(file), text);
    }
}
