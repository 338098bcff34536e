//! What is left of the Python tool, and the command that retires each piece. Nothing here changes anything.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::Command;

use super::files::disk;
use super::files::parts::PYTHON_PLUGIN;
use super::finding::Finding;
use super::machine::{Machine, PROGRAM};
use super::process::{self, quote};
use super::{agents, service};

const SUBJECT: &str = "Python tool";
const LAUNCHD_LABEL: &str = "io.github.wmxscott.pr-tracker";
/// The Python tool has no such flag, so a job that passes it is ours.
const WATCH: &str = "--watch";

pub(crate) fn find(machine: &Machine) -> Vec<Finding> {
    let plugins = agents::ALL.iter().filter_map(|agent| {
        let detail = format!("its plugin {PYTHON_PLUGIN} is enabled in {}, and doubles the hooks", agent.title());
        Some(Finding::failure(SUBJECT, detail, agent.retire_python_plugin(machine)?))
    });
    plugins.chain(services(machine)).chain(cron_jobs(machine)).chain(executable(machine)).collect()
}

fn services(machine: &Machine) -> Vec<Finding> {
    let folders = [service::launch_agents(machine), service::systemd_units(machine)];
    let mut paths: Vec<_> = folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|file| file.path()).collect();
    paths.sort();
    let mut findings = Vec::new();
    for path in paths {
        let Some(fix) = retire_service(&path) else { continue };
        if !disk::read_body(&path).is_ok_and(|text| text.contains(WATCH)) {
            findings.push(Finding::failure(SUBJECT, format!("its service is still at {}", machine.show(&path)), fix));
        }
    }
    findings
}

fn retire_service(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?;
    match name.strip_suffix(".plist").or_else(|| name.strip_suffix(".service"))? {
        "homebrew.mxcl.pr-tracker" | "homebrew.pr-tracker" | "sh.brew.pr-tracker" => {
            Some("brew services stop pr-tracker".into())
        }
        LAUNCHD_LABEL => {
            let (domain, file) = (service::launchd_domain(), quote(&path.to_string_lossy()));
            Some(format!("launchctl bootout {domain}/{LAUNCHD_LABEL}; rm {file}"))
        }
        _ => None,
    }
}

fn cron_jobs(machine: &Machine) -> Vec<Finding> {
    let listing = machine.find_program("crontab").and_then(|cron| process::run(Command::new(cron).arg("-l"), "").ok());
    let table = listing.map(|finished| finished.stdout).unwrap_or_default();
    let finding = |job: &str| {
        let fix = format!("crontab -l | grep -vxF -e {} | crontab -", quote(job));
        Finding::failure(SUBJECT, "its cron job still runs `pr-tracker refresh`", fix)
    };
    table.lines().filter(|job| refreshes_with_another_executable(job, machine)).map(finding).collect()
}

/// A job that runs this executable is a supported way to refresh.
fn refreshes_with_another_executable(job: &str, machine: &Machine) -> bool {
    let words = shlex::split(job).unwrap_or_default();
    let is_another = |program: &str| {
        Path::new(program).ends_with(PROGRAM)
            && !machine.resolve_program(program).is_some_and(|path| machine.is_this_executable(&path))
    };
    !job.contains(WATCH) && words.windows(2).any(|pair| pair[1] == "refresh" && is_another(&pair[0]))
}

/// Reports another `pr-tracker` that comes first on `PATH`. Hooks go by absolute path, but an agent that types
/// `pr-tracker adopt` would get that one.
fn executable(machine: &Machine) -> Option<Finding> {
    let first = machine.find_program(PROGRAM).filter(|path| !machine.is_this_executable(path))?;
    let (shown, script) = (machine.show(&first), opening_of(&first));
    if script.starts_with("#!") && script.contains("python") {
        return Some(Finding::failure(SUBJECT, format!("{shown} comes first on PATH"), uninstall(&first, &script)));
    }
    let fix = format!("rm {}, or {}", quote(&first.to_string_lossy()), put_first_on_path(machine));
    Some(Finding::warning("PATH", format!("`pr-tracker` is {shown}, not this executable"), fix))
}

pub(crate) fn put_first_on_path(machine: &Machine) -> String {
    let folder = Path::new(&machine.executable).parent().unwrap_or(Path::new("/"));
    format!("add to your shell's profile: export PATH={}:\"$PATH\"", quote(&folder.to_string_lossy()))
}

/// The command that uninstalls the Python tool. Its installer shows in the script's real path, or in the interpreter
/// that it names.
fn uninstall(path: &Path, script: &str) -> String {
    let clues = format!("{} {script}", path.canonicalize().unwrap_or_default().display());
    let installers = [("/uv/tools/", "uv tool"), ("/pipx/", "pipx"), ("/Cellar/pr-tracker/", "brew")];
    match installers.iter().find(|(folder, _)| clues.contains(folder)) {
        Some((_, installer)) => format!("{installer} uninstall pr-tracker"),
        None => format!("rm {}", quote(&path.to_string_lossy())),
    }
}

fn opening_of(path: &Path) -> String {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(1024).read_to_end(&mut bytes)) {
        Ok(_) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) => String::new(),
    }
}
