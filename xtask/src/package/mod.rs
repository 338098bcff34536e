//! `cargo xtask package`: builds each package as a user would, installs it outside the checkout, and runs the loop.

mod installs;
mod source;
mod trial;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::ValueEnum;

use self::installs::Installer;
use self::source::Source;
use crate::programs;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The ways of installing to try [default: all]
    #[arg(value_name = "INSTALL")]
    installs: Vec<Install>,
    /// The cargo profile; dev compiles sooner
    #[arg(long, default_value = "release")]
    profile: String,
    /// Where the sdist, the wheel and the tarball go [default: packages in the target folder]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

/// The ways of installing, in the order that they run. Those with the same module are together, since alternating would
/// link again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Install {
    /// npm install git+file://...
    NpmGit,
    /// npm install --global --install-links git+file://...
    NpmGlobal,
    /// npm pack, then a global install with scripts off
    NpmTarball,
    /// pip install git+file://...
    PipGit,
    /// uv tool install git+file://...
    UvTool,
    /// An sdist, a wheel built from it, and pip install of that
    Wheel,
    /// A crate that depends on pr-tracker-sdk by git URL
    Crate,
    /// cargo package, and the commands built from its archives
    CargoPackage,
}

pub(crate) fn run(args: Args) -> Result<()> {
    programs::prepare_simulator()?;
    let scratch = tempfile::Builder::new().prefix("pr-tracker-package-").tempdir()?;
    let source = Source::snapshot(&scratch.path().canonicalize()?, &args.profile)?;
    let out = std::path::absolute(args.out.unwrap_or_else(|| source.target_folder.join("packages")))?;
    let installer = Installer::new(&source, &out)?;

    let mut installed = Vec::new();
    for &install in Install::value_variants() {
        if args.installs.is_empty() || args.installs.contains(&install) {
            let (name, started) = (install.name(), Instant::now());
            println!("\n== {name}");
            let package = installer.install(install).with_context(|| format!("{name} could not be installed"))?;
            trial::alone(&package, &source).with_context(|| format!("{name} does not work"))?;
            println!("{name} works ({} s)", started.elapsed().as_secs());
            installed.push((install, package));
        }
    }
    let find = |wanted| installed.iter().find(|(install, _)| *install == wanted).map(|(_, package)| package);
    if let (Some(python), Some(node)) = (find(Install::PipGit), find(Install::NpmGit)) {
        trial::across(python, node)?;
        println!("\nA pull request recorded from Python and refreshed by the command was delivered in Node");
    }
    Ok(())
}

impl Install {
    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}
