//! The Python and npm packages, laid out in the rig's home from the source and the modules that cargo has built.

use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::{Call, Rig, json};

/// A version manager's shim cannot run in the rig's environment, so each interpreter is asked where it really is.
static PYTHON: LazyLock<PathBuf> = LazyLock::new(|| locate("python3", &["-c", "import sys; print(sys.executable)"]));
static NODE: LazyLock<PathBuf> = LazyLock::new(|| locate("node", &["--print", "process.execPath"]));

impl Rig {
    /// Installs the Python package as `pip install --target` would, and returns the folder for `PYTHONPATH`.
    pub fn install_python_package(&self) -> PathBuf {
        let target = self.home().join("python");
        if !target.exists() {
            copy_source("crates/pr-tracker-py/python/pr_tracker", &target.join("pr_tracker"));
            link(&self.native_module("py"), &target.join("pr_tracker/_native.abi3.so"));
            fs::create_dir(target.join("bin")).expect("the home folder is writable");
            symlink(self.executable(), target.join("bin/pr-tracker")).expect("the home folder takes links");
        }
        target
    }

    /// Installs the npm package for any script under the home folder, and returns the folder that has `index.js`.
    pub fn install_node_package(&self) -> PathBuf {
        let package = self.home().join("node_modules/pr-tracker");
        if !package.exists() {
            copy_source("crates/pr-tracker-node", &package);
            let exports = json!({
                ".": {"import": "./index.mjs", "require": "./index.js"}, "./session": "./session.mjs", "./*": "./*"
            });
            self.write(package.join("package.json"), json!({"name": "pr-tracker", "exports": exports}).to_string());
            fs::create_dir(package.join("dist")).expect("the home folder is writable");
            link(&self.native_module("node"), &package.join("dist/pr-tracker.node"));
            symlink(self.executable(), package.join("dist/pr-tracker")).expect("the home folder takes links");
        }
        package
    }

    /// `python3 ARGS` with the package installed, not yet started.
    pub fn python(&self, args: &[&str]) -> Call {
        Call::new(self.command(&*PYTHON, args))
            .env("PYTHONPATH", self.install_python_package())
            .env("PYTHONDONTWRITEBYTECODE", "1")
    }

    /// `node ARGS` with the package installed, not yet started.
    pub fn node(&self, args: &[&str]) -> Call {
        self.install_node_package();
        Call::new(self.command(&*NODE, args)).env("NODE_PATH", self.home().join("node_modules"))
    }

    /// Cargo leaves it in `deps`, whether it was built for itself or for a test.
    fn native_module(&self, binding: &str) -> PathBuf {
        let path = self.executable().with_file_name(format!("deps/libpr_tracker_{binding}.{DLL_EXTENSION}"));
        assert!(path.exists(), "{} is missing; run `cargo build --workspace`", path.display());
        path
    }
}

fn locate(program: &str, args: &[&str]) -> PathBuf {
    let mut command = Command::new(program);
    command.args(args);
    Call::new(command).ok().trim_end().into()
}

fn copy_source(from: &str, to: &Path) {
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(from), to);
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).expect("the home folder is writable");
    for entry in fs::read_dir(from).expect("the source is readable").flatten() {
        let (name, path) = (entry.file_name(), entry.path());
        let is_built = ["dist", "node_modules", "__pycache__"].iter().any(|built| name == *built);
        if is_built || path.extension().is_some_and(|extension| extension == "so") {
            continue;
        } else if path.is_dir() {
            copy_folder(&path, &to.join(name));
        } else {
            fs::copy(&path, to.join(name)).expect("the source is readable");
        }
    }
}

/// Not a symbolic link: Node goes by the real file's extension.
fn link(from: &Path, to: &Path) {
    fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop)).expect("the home folder is writable");
}
