//! The optional service: a launchd agent or a systemd user unit that keeps `refresh --watch` running.
//!
//! The watcher exits when it is idle, and at once if another one runs, so both restart it on an interval.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use pr_tracker_sdk::internal::resumable_programs;

use super::files::disk;
use super::files::managed::{Entry, ManagedFile};
use super::finding::Finding;
use super::machine::{Machine, path_variable};
use super::process::{self, quote};
use crate::os::process::user_id;

const LAUNCHD_LABEL: &str = "pr-tracker.watch";
const SYSTEMD_UNIT: &str = "pr-tracker-watch.service";
const RESTART_SECONDS: u32 = 60;
/// The pauses before each further `launchctl bootstrap`. It fails while launchd is still unloading the job.
const BOOTSTRAP_PAUSES: [Duration; 4] =
    [Duration::from_millis(250), Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];
const MARK: &str = "Written by pr-tracker setup, which replaces any edits.";

/// A service gets none of the shell's environment, and must find the same ledger, settings and login as the hooks.
/// Tokens are never among these.
const PATH_VARIABLES: [&str; 8] = [
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "PR_TRACKER_CONFIG",
    "PR_TRACKER_STATE_DIR",
    "PR_TRACKER_LOG_FILE",
    "GH_CONFIG_DIR",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];
const API_VARIABLE: &str = "PR_TRACKER_GITHUB_API_URL";

#[derive(Clone, Copy)]
enum Manager {
    Launchd,
    Systemd,
}

pub(crate) struct Service {
    manager: Manager,
    /// `launchctl` or `systemctl`, if it is on `PATH`.
    control: Option<PathBuf>,
    path: PathBuf,
    definition: String,
}

impl Service {
    /// The kind of service that this machine can run.
    pub(crate) fn available(machine: &Machine) -> Result<Self, String> {
        Self::each(machine).find(|service| service.control.is_some()).ok_or_else(|| {
            let job = format!("* * * * * {} refresh", quote(&machine.executable).replace('%', "\\%"));
            format!("--service needs launchctl or systemctl on PATH; leave it out, or add this to your crontab: {job}")
        })
    }

    /// The service that setup has written, if any.
    pub(crate) fn installed(machine: &Machine) -> Option<Self> {
        Self::each(machine).find(|service| disk::read_body(&service.path).is_ok_and(|text| text.contains(MARK)))
    }

    fn each(machine: &Machine) -> impl Iterator<Item = Self> {
        let environment = environment(machine);
        let launchd = Self {
            manager: Manager::Launchd,
            control: machine.find_program("launchctl"),
            path: launch_agents(machine).join(format!("{LAUNCHD_LABEL}.plist")),
            definition: property_list(&machine.executable, &environment),
        };
        let systemd = Self {
            manager: Manager::Systemd,
            control: machine.find_program("systemctl"),
            path: systemd_units(machine).join(SYSTEMD_UNIT),
            definition: unit(&machine.executable, &environment),
        };
        [launchd, systemd].into_iter()
    }

    pub(crate) fn is_loaded(&self) -> bool {
        match self.manager {
            Manager::Launchd => self.ask(&["print", &launchd_target()]),
            Manager::Systemd => self.ask(&["--user", "is-enabled", SYSTEMD_UNIT]),
        }
        .is_ok()
    }

    /// Starts the service from its file as it now is, and at every login.
    pub(super) fn start(&self) -> Result<(), String> {
        match self.manager {
            Manager::Launchd => {
                self.stop()?;
                let bootstrap = || self.ask(&["bootstrap", &launchd_domain(), &self.path.to_string_lossy()]);
                for pause in BOOTSTRAP_PAUSES {
                    if bootstrap().is_ok() {
                        return Ok(());
                    }
                    thread::sleep(pause);
                }
                bootstrap()
            }
            Manager::Systemd => {
                self.ask(&["--user", "daemon-reload"])?;
                self.ask(&["--user", "enable", SYSTEMD_UNIT])?;
                self.ask(&["--user", "restart", SYSTEMD_UNIT])
            }
        }
    }

    pub(super) fn stop(&self) -> Result<(), String> {
        match self.manager {
            _ if !self.is_loaded() => Ok(()),
            Manager::Launchd => self.ask(&["bootout", &launchd_target()]),
            Manager::Systemd => self.ask(&["--user", "disable", "--now", SYSTEMD_UNIT]),
        }
    }

    pub(crate) fn check(&self, machine: &Machine) -> Finding {
        let (name, fix) = (machine.show(&self.path), "pr-tracker setup --service");
        let program = match self.manager {
            Manager::Launchd => xml_string(&machine.executable),
            Manager::Systemd => unit_program(&machine.executable),
        };
        if !disk::read_body(&self.path).is_ok_and(|text| text.contains(&program)) {
            Finding::failure("Service", format!("{name} runs another executable than this one"), fix)
        } else if self.is_loaded() {
            Finding::ok("Service", format!("{name} is loaded"))
        } else {
            Finding::failure("Service", format!("{name} is not loaded"), fix)
        }
    }

    fn ask(&self, arguments: &[&str]) -> Result<(), String> {
        let control = self.control.as_ref().ok_or("neither launchctl nor systemctl is on PATH")?;
        let reason = match process::run(Command::new(control).args(arguments), "") {
            Ok(finished) if finished.status.success() => return Ok(()),
            Ok(finished) => finished.summary(),
            Err(error) => error.to_string(),
        };
        Err(format!("`{} {}` failed ({reason})", control.display(), arguments.join(" ")))
    }
}

impl ManagedFile for Service {
    fn path(&self) -> &Path {
        &self.path
    }

    fn wire(&self, _text: &str) -> Result<String, String> {
        Ok(self.definition.clone())
    }

    fn unwire(&self, text: &str, original: &str) -> Result<String, String> {
        Ok([text, original].into_iter().find(|text| !text.contains(MARK)).unwrap_or_default().to_owned())
    }

    fn entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        Ok(text.lines().filter(|line| !line.is_empty()).map(Entry::from).collect())
    }
}

pub(super) fn launch_agents(machine: &Machine) -> PathBuf {
    machine.home.join("Library/LaunchAgents")
}

pub(super) fn systemd_units(machine: &Machine) -> PathBuf {
    machine.folder("XDG_CONFIG_HOME", ".config").join("systemd/user")
}

pub(super) fn launchd_domain() -> String {
    format!("gui/{}", user_id())
}

fn launchd_target() -> String {
    format!("{}/{LAUNCHD_LABEL}", launchd_domain())
}

fn environment(machine: &Machine) -> Vec<(&'static str, String)> {
    // Pass only these programs' folders. The whole PATH differs from shell to shell, and would make every run of setup
    // a change.
    let programs = ["gh", "git"].into_iter().chain(resumable_programs()).filter_map(|name| machine.find_program(name));
    let found = programs.chain([machine.executable.clone().into()]);
    let mut folders: Vec<String> = Vec::new();
    let usual = ["/usr/local/bin", "/usr/bin", "/bin"].map(String::from);
    for folder in found.filter_map(|path| Some(path.parent()?.to_str()?.to_owned())).chain(usual) {
        if !folders.contains(&folder) && !folder.contains(':') {
            folders.push(folder);
        }
    }
    let paths = PATH_VARIABLES.into_iter().filter_map(|name| Some((name, path_variable(name)?.to_str()?.to_owned())));
    let api = env::var(API_VARIABLE).ok().filter(|url| !url.is_empty()).map(|url| (API_VARIABLE, url));
    [("PATH", folders.join(":"))].into_iter().chain(paths).chain(api).collect()
}

fn property_list(executable: &str, environment: &[(&str, String)]) -> String {
    let program = xml_string(executable);
    let variables: String =
        environment.iter().map(|(name, value)| format!("    <key>{name}</key>{}\n", xml_string(value))).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LAUNCHD_LABEL}</string>
  <key>ProgramArguments</key>
  <array>{program}<string>refresh</string><string>--watch</string></array>
  <key>EnvironmentVariables</key>
  <dict>
{variables}  </dict>
  <key>RunAtLoad</key><true/>
  <key>StartInterval</key><integer>{RESTART_SECONDS}</integer>
</dict>
</plist>
"#
    )
}

fn xml_string(text: &str) -> String {
    format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
}

fn unit(executable: &str, environment: &[(&str, String)]) -> String {
    let program = unit_program(executable);
    let variables: String = environment
        .iter()
        .map(|(name, value)| format!("Environment={}\n", unit_word(&format!("{name}={value}"))))
        .collect();
    format!(
        "# {MARK}
[Unit]
Description=Keep tracked pull requests fresh
StartLimitIntervalSec=0

[Service]
ExecStart={program} refresh --watch
{variables}Restart=always
RestartSec={RESTART_SECONDS}

[Install]
WantedBy=default.target
"
    )
}

/// systemd refuses quotes and backslashes in a program's own path, but takes anything in an argument.
fn unit_program(executable: &str) -> String {
    if executable.contains(['"', '\'', '\\', '$', '*', '?', '[']) {
        format!("/bin/sh -c 'exec \"$$0\" \"$$@\"' {}", unit_word(executable).replace('$', "$$"))
    } else {
        unit_word(executable)
    }
}

fn unit_word(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%").replace('\n', "\\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_text_in_a_unit() {
        let plain = unit("/a b/100%/pr-tracker", &[("PR_TRACKER_CONFIG", "/x \"y\"\n%h".into())]);
        assert!(plain.contains(r#"ExecStart="/a b/100%%/pr-tracker" refresh --watch"#), "{plain}");
        assert!(plain.contains(r#"Environment="PR_TRACKER_CONFIG=/x \"y\"\n%%h""#), "{plain}");
        assert_eq!(unit_program("/it's/$x/p"), r#"/bin/sh -c 'exec "$$0" "$$@"' "/it's/$$x/p""#);
    }

    #[test]
    fn a_path_stays_text_in_a_property_list() {
        let text = property_list("/R&D/</string>/p", &[("PATH", "/a<b".into())]);
        assert!(text.contains("<array><string>/R&amp;D/&lt;/string&gt;/p</string><string>refresh"), "{text}");
        assert!(text.contains("<key>PATH</key><string>/a&lt;b</string>"), "{text}");
    }
}
