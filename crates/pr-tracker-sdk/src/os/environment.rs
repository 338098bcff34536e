//! The one place where the process's environment is read.

use std::collections::BTreeMap;
use std::env;
use std::path::{PathBuf, absolute};

use pr_tracker_core::agent::identity::Variables;
use pr_tracker_core::agent::location::PaneName;
use pr_tracker_core::agent::table::{PROJECT_VARIABLE, session_variables};
use pr_tracker_core::base::path::{expand_home, xdg_folder};
use pr_tracker_core::github::proxy::proxy_for;

const TOKEN_VARIABLES: [&str; 4] = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/// What a tracker takes from its process. The default is a process with nothing set.
#[derive(Clone, Default)]
pub(crate) struct Environment {
    /// gh, its logins and the proxy variables may be used.
    pub(crate) is_inherited: bool,
    pub(crate) home: Option<PathBuf>,
    pub(crate) state_dir: Option<PathBuf>,
    pub(crate) settings_path: Option<PathBuf>,
    pub(crate) log_path: Option<PathBuf>,
    pub(crate) gh_hosts_path: Option<PathBuf>,
    pub(crate) api_url: Option<String>,
    pub(crate) tokens: BTreeMap<&'static str, String>,
    /// The session and the agent whose variable named it.
    pub(crate) session: Option<(String, Option<&'static str>)>,
    /// Every session that a variable names, since an agent inherits those of the agent that started it.
    pub(crate) named_sessions: Vec<(String, Option<&'static str>)>,
    /// The folders that an MCP client may have meant, the likeliest first.
    pub(crate) project_dirs: Vec<PathBuf>,
    pub(crate) agent_variables: Variables,
    pub(crate) panes: Vec<PaneName>,
    pub(crate) hooks_disabled: bool,
    pub(crate) discovery_disabled: bool,
    /// The plugin, which cannot write the settings, asks for `notify.briefing`.
    pub(crate) briefs_by_default: bool,
}

impl Environment {
    pub(crate) fn from_env() -> Self {
        let text = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
        let is_off = |value: &str| ["0", "false", "no", "off"].contains(&value.to_ascii_lowercase().as_str());
        let home = env::home_dir().filter(|home| home.is_absolute());
        let path = |name: &str| absolute(expand_home(env::var_os(name)?.as_ref(), home.as_deref())).ok();
        let xdg = |name: &str, default: &str| {
            let set = env::var_os(name).map(PathBuf::from).and_then(xdg_folder);
            set.or_else(|| Some(home.as_ref()?.join(default)))
        };
        let config = xdg("XDG_CONFIG_HOME", ".config");
        let named_sessions: Vec<_> =
            session_variables().filter_map(|(name, agent)| Some((text(name)?, agent))).collect();
        Self {
            is_inherited: true,
            state_dir: path("PR_TRACKER_STATE_DIR")
                .or_else(|| Some(xdg("XDG_STATE_HOME", ".local/state")?.join("pr-tracker"))),
            settings_path: path("PR_TRACKER_CONFIG")
                .or_else(|| Some(config.as_ref()?.join("pr-tracker/settings.toml"))),
            log_path: path("PR_TRACKER_LOG_FILE"),
            gh_hosts_path: path("GH_CONFIG_DIR")
                .or_else(|| Some(config.as_ref()?.join("gh")))
                .map(|dir| dir.join("hosts.yml")),
            api_url: text("PR_TRACKER_GITHUB_API_URL"),
            tokens: TOKEN_VARIABLES.into_iter().filter_map(|name| Some((name, text(name)?))).collect(),
            session: named_sessions.first().cloned(),
            named_sessions,
            project_dirs: [PROJECT_VARIABLE, "PWD"].into_iter().filter_map(path).collect(),
            agent_variables: Variables::read(text),
            panes: PaneName::all_in(text),
            hooks_disabled: text("PR_TRACKER_DISABLE").is_some_and(|value| !is_off(&value)),
            discovery_disabled: text("PR_TRACKER_DISCOVER").is_some_and(|value| is_off(&value)),
            briefs_by_default: text("PR_TRACKER_BRIEFING").is_some_and(|value| !is_off(&value)),
            home,
        }
    }

    /// The folder that a variable names.
    pub(crate) fn folder(&self, name: &str) -> Option<PathBuf> {
        let value = env::var_os(name).filter(|value| self.is_inherited && !value.is_empty())?;
        absolute(expand_home(value.as_ref(), self.home.as_deref())).ok()
    }

    /// The proxy that the variables name. It is read only when GitHub is first asked, so that the hook never pays for
    /// it.
    pub(crate) fn proxy(&self, host: &str, port: u16) -> Option<(String, &'static str)> {
        proxy_for(host, port, |name| env::var(name).ok().filter(|_| self.is_inherited))
    }
}
