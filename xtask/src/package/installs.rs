//! Each way of installing, by the commands that `docs/start/install.md` gives.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Install;
use super::source::Source;
use crate::programs::{self, Run};

const UV: &str = "uv>=0.9,<1";
const CRATES: [&str; 3] = ["pr-tracker-core", "pr-tracker-sdk", "pr-tracker-cli"];

const PYTHON_DRIVER: &str = "\
import json, sys
from pr_tracker import Tracker
print(json.dumps(Tracker().hook(json.loads(sys.argv[1]))))
";
/// Prints the path of the file that ends with the wheel's README.
const PYTHON_METADATA: &str = "\
from importlib.metadata import files
print(next(file.locate() for file in files('pr-tracker') if file.name == 'METADATA'))
";
const NODE_DRIVERS: [(&str, &str); 2] = [
    ("driver.cjs", "const { Tracker } = require('pr-tracker');"),
    ("driver.mjs", "import { Tracker } from 'pr-tracker';"),
];
const NODE_DRIVER_BODY: &str =
    "new Tracker().hook(JSON.parse(process.argv[2])).then((reply) => console.log(JSON.stringify(reply)));";
const RUST_DRIVER: &str = r#"
fn main() -> Result<(), pr_tracker_sdk::Error> {
    let payload = std::env::args().nth(1).unwrap_or_default();
    let reply = pr_tracker_sdk::Tracker::from_env()?.hook(&payload, &Default::default())?;
    println!("{}", reply.unwrap_or_default());
    Ok(())
}
"#;

/// The words of a command that gives its last argument to the library's `hook`, and prints the reply.
pub(super) type Driver = Vec<OsString>;

pub(super) struct Installed {
    /// The folder that the commands were put in. A library crate has none.
    pub(super) bin: Option<PathBuf>,
    pub(super) drivers: Vec<Driver>,
    /// The package's own folder, if it is npm's.
    pub(super) npm_package: Option<PathBuf>,
    /// The installed files that hold a README.
    pub(super) readmes: Vec<PathBuf>,
}

pub(super) struct Installer<'a> {
    source: &'a Source,
    out: &'a Path,
}

impl<'a> Installer<'a> {
    pub(super) fn new(source: &'a Source, out: &'a Path) -> Result<Self> {
        fs::create_dir_all(out)?;
        Ok(Self { source, out })
    }

    pub(super) fn install(&self, install: Install) -> Result<Installed> {
        let folder = self.source.scratch.join(install.name());
        fs::create_dir(&folder)?;
        let url = format!("git+{}", self.source.url());
        match install {
            Install::NpmGit => {
                fs::write(folder.join("package.json"), r#"{"private": true}"#)?;
                self.npm(&folder).args(["install", &url]).run()?;
                node_package(&folder, folder.join("node_modules/.bin"))
            }
            Install::NpmGlobal => self.npm_global(&folder, "--install-links", url.as_ref()),
            Install::NpmTarball => {
                self.npm(&self.source.clone_into(&folder)?).args(["pack", "--pack-destination"]).arg(&folder).run()?;
                self.npm_global(&folder, "--ignore-scripts", &self.keep(&folder, "tgz")?)
            }
            Install::PipGit => self.pip(&folder, url.as_ref()),
            Install::UvTool => {
                let mut uv = self.uv(&folder)?;
                uv.env("UV_TOOL_DIR", folder.join("tools")).env("UV_TOOL_BIN_DIR", folder.join("bin"));
                uv.args(["tool", "install", &url]).run()?;
                python_package(&folder.join("tools/pr-tracker"), folder.join("bin"))
            }
            Install::Wheel => {
                // Without --wheel, uv builds the sdist and then the wheel from that.
                self.uv(&self.source.clone_into(&folder)?)?.args(["build", "--out-dir"]).arg(&folder).run()?;
                self.keep(&folder, "gz")?;
                self.pip(&folder, &self.keep(&folder, "whl")?)
            }
            Install::Crate => self.dependent_crate(&folder),
            Install::CargoPackage => self.packaged_crates(&folder),
        }
    }

    fn npm(&self, folder: &Path) -> Command {
        let mut npm = self.source.tool("npm", folder);
        npm.args(["--no-audit", "--no-fund", "--no-update-notifier", "--foreground-scripts", "--loglevel=warn"]);
        npm.env("npm_config_cache", self.source.scratch.join("npm-cache"));
        npm
    }

    fn npm_global(&self, folder: &Path, flag: &str, package: &Path) -> Result<Installed> {
        self.npm(folder).args(["install", "--global", flag, "--prefix"]).arg(folder).arg(package).run()?;
        node_package(&folder.join("lib"), folder.join("bin"))
    }

    fn pip(&self, folder: &Path, requirement: &Path) -> Result<Installed> {
        let environment = self.python_environment(&folder.join("venv"), requirement)?;
        python_package(&environment, environment.join("bin"))
    }

    fn python_environment(&self, path: &Path, requirement: &Path) -> Result<PathBuf> {
        let scratch = &self.source.scratch;
        self.source.tool(python()?, scratch).args(["-m", "venv"]).arg(path).run()?;
        let mut pip = self.source.tool(path.join("bin/pip"), scratch);
        pip.args(["install", "--no-cache-dir", "--disable-pip-version-check"]).arg(requirement).run()?;
        Ok(path.to_owned())
    }

    fn uv(&self, folder: &Path) -> Result<Command> {
        let environment = self.source.scratch.join("uv");
        let program = match programs::find("uv") {
            Some(program) => program,
            None if environment.exists() => environment.join("bin/uv"),
            None => self.python_environment(&environment, UV.as_ref())?.join("bin/uv"),
        };
        let mut uv = self.source.tool(program, folder);
        uv.env("UV_CACHE_DIR", self.source.scratch.join("uv-cache")).env("UV_PYTHON", python()?);
        Ok(uv)
    }

    /// Builds a crate that depends on the SDK. It is never optimised, since nothing ships from it.
    fn dependent_crate(&self, folder: &Path) -> Result<Installed> {
        let manifest = format!(
            "[package]\nname = \"dependent\"\nedition = \"2024\"\n\n[dependencies]\npr-tracker-sdk = {{ git = \"{}\" }}\n\n\
             [profile.dev]\ndebug = false\n",
            self.source.url()
        );
        fs::write(folder.join("Cargo.toml"), manifest)?;
        // Copy the lock file, so that the dependencies which are already compiled are reused.
        fs::copy(self.source.repository.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        fs::create_dir(folder.join("src"))?;
        fs::write(folder.join("src/main.rs"), RUST_DRIVER)?;
        self.source.tool("cargo", folder).arg("build").run()?;
        let driver = folder.join("dependent");
        fs::copy(self.source.target_folder.join("debug/dependent"), &driver)?;
        Ok(Installed { bin: None, drivers: vec![vec![driver.into()]], npm_package: None, readmes: Vec::new() })
    }

    /// Packs the crates. cargo then builds each from its own archive, unoptimised, which gives the commands.
    fn packaged_crates(&self, folder: &Path) -> Result<Installed> {
        let mut package = self.source.tool("cargo", &self.source.clone_into(folder)?);
        package.args(["package", "--locked"]).args(CRATES.map(|name| format!("--package={name}"))).run()?;
        let target = &self.source.target_folder;
        let unpacked = |name: &str| target.join(format!("package/{name}-{}", self.source.version));
        for file in crate::sources::source_files(|path| path.starts_with(crate::root().join("plugin")))? {
            let file = file.strip_prefix(crate::root())?;
            ensure!(unpacked("pr-tracker-cli").join(file).is_file(), "{} was not packed", file.display());
        }
        for name in &self.source.commands {
            fs::copy(target.join("debug").join(name), folder.join(name))?;
        }
        let readmes = CRATES.map(|name| unpacked(name).join("README.md")).into();
        Ok(Installed { bin: Some(folder.to_owned()), drivers: Vec::new(), npm_package: None, readmes })
    }

    /// Copies the file with that extension to the output folder.
    fn keep(&self, folder: &Path, extension: &str) -> Result<PathBuf> {
        let mut paths = fs::read_dir(folder)?.filter_map(|entry| Some(entry.ok()?.path()));
        let built = paths.find(|path| path.extension().is_some_and(|found| found == extension));
        let built = built.with_context(|| format!("no .{extension} file was built"))?;
        let kept = self.out.join(built.strip_prefix(folder)?);
        println!("Built {} ({} kB)", kept.display(), fs::copy(&built, &kept)? / 1000);
        Ok(kept)
    }
}

fn python() -> Result<PathBuf> {
    programs::require("python3", "Python 3.11 or later")
}

fn python_package(environment: &Path, bin: PathBuf) -> Result<Installed> {
    let python = environment.join("bin/python");
    let metadata = programs::command(&python).args(["-I", "-c", PYTHON_METADATA]).read()?;
    let driver = vec![python.into(), "-I".into(), "-c".into(), PYTHON_DRIVER.into()];
    Ok(Installed {
        bin: Some(bin),
        drivers: vec![driver],
        npm_package: None,
        readmes: vec![metadata.trim_end().into()],
    })
}

/// `project` is the folder that holds `node_modules`.
fn node_package(project: &Path, bin: PathBuf) -> Result<Installed> {
    // A version manager's shim would not work in the rig's environment.
    let node = programs::command("node").args(["--print", "process.execPath"]).read()?;
    let mut drivers = Vec::new();
    for (name, import) in NODE_DRIVERS {
        fs::write(project.join(name), format!("{import}\n{NODE_DRIVER_BODY}\n"))?;
        drivers.push(vec![node.trim_end().into(), project.join(name).into()]);
    }
    let package = project.join("node_modules/pr-tracker");
    let readmes = ["README.md", "docs/README.md", "examples/README.md"].map(|name| package.join(name)).into();
    Ok(Installed { bin: Some(bin), drivers, npm_package: Some(package), readmes })
}
