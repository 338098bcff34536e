//! The settings, and their defaults.

mod api_url;
mod document;
mod repos;
mod schema;
mod slot;
mod table;

use std::borrow::Cow;
use std::collections::BTreeMap;

use wildmatch::WildMatch;

#[doc(hidden)]
pub use api_url::check_api_url;
#[doc(hidden)]
pub use schema::json_schema;

use crate::event::EventKind;
use crate::reference::Repo;

const MAX_PROBLEMS: usize = 50;

/// Everything in `settings.toml`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// When GitHub is read.
    pub refresh: Refresh,
    /// How long the ledger remembers.
    pub retention: Retention,
    /// Which checks count.
    pub checks: Checks,
    /// Who is told what.
    pub notify: Notify,
    /// How sessions find their PRs.
    pub sessions: Sessions,
    /// Hosts, accounts and the budget.
    pub github: GitHub,
    /// How `prs` looks.
    pub picker: Picker,
    /// How tmux panes are read.
    pub panes: Panes,
    repos: repos::Repos,
}

impl Settings {
    /// Reads a settings file. What is wrong with it is left at its default and described, one line for each problem.
    ///
    /// ```
    /// use pr_tracker_core::settings::Settings;
    ///
    /// let (settings, problems) = Settings::parse(b"[notify]\nwake = false\nmax_wakes = 'few'\n");
    /// assert!(!settings.notify.wake);
    /// assert_eq!((settings.notify.max_wakes, problems.len()), (10, 1));
    /// ```
    pub fn parse(bytes: &[u8]) -> (Self, Vec<String>) {
        let (entries, problems) = document::read(bytes);
        Self::from_entries(&entries, problems)
    }

    /// As [`Settings::parse`], where `notify.briefing` is on unless the file turns it off.
    #[doc(hidden)]
    pub fn parse_with_briefing(bytes: &[u8]) -> (Self, Vec<String>) {
        let (entries, problems) = document::read(bytes);
        let (mut settings, problems) = Self::from_entries(&entries, problems);
        settings.notify.briefing |= entries.iter().all(|entry| entry.key != "notify.briefing");
        (settings, problems)
    }

    /// As [`Settings::parse`], from the same sections and keys in JSON.
    pub fn from_json(json: &serde_json::Value) -> (Self, Vec<String>) {
        match serde::Deserialize::deserialize(json) {
            Ok(table) => Self::from_entries(&document::flatten("", table), Vec::new()),
            Err(error) => (Self::default(), vec![error.to_string()]),
        }
    }

    /// Describes each value that is out of its range, in settings that a program has set field by field.
    #[doc(hidden)]
    pub fn out_of_range(&self) -> Vec<String> {
        let mut settings = self.clone();
        let fault = |(key, field): &(&str, table::Field)| {
            let slot = field(&mut settings);
            (!slot.is_in_range()).then(|| format!("{key}: expected {}", slot.expected()))
        };
        table::TABLE.iter().filter_map(fault).collect()
    }

    /// These settings with what `[repos]` sets for `repo`. Nothing is copied if it sets nothing.
    ///
    /// ```
    /// use pr_tracker_core::reference::Repo;
    /// use pr_tracker_core::settings::Settings;
    ///
    /// let (settings, _) = Settings::parse(b"[repos.'acme/web'.checks]\nignore = ['codecov/*']\n");
    /// let web = Repo::parse("Acme/Web").unwrap();
    /// assert!(settings.for_repo(&web).checks.ignores("codecov/patch"));
    /// assert!(!settings.checks.ignores("codecov/patch"));
    /// ```
    #[doc(hidden)]
    pub fn for_repo(&self, repo: &Repo) -> Cow<'_, Self> {
        let mut settings = Cow::Borrowed(self);
        for setting in self.repos.of(repo) {
            setting.apply(settings.to_mut());
        }
        settings
    }

    fn from_entries(entries: &[document::Entry], mut problems: Vec<String>) -> (Self, Vec<String>) {
        let mut settings = Self::default();
        if entries.len() > document::MAX_ENTRIES {
            problems.insert(0, format!("there are over {} keys; the rest are ignored", document::MAX_ENTRIES));
        }
        for entry in entries.iter().take(document::MAX_ENTRIES) {
            problems.extend(table::apply(&mut settings, entry));
        }
        let GitHub { hosts, api_urls, .. } = &mut settings.github;
        for host in api_urls.keys() {
            if !hosts.contains(host) {
                hosts.push(host.clone());
            }
        }
        if problems.len() > MAX_PROBLEMS {
            let more = problems.drain(MAX_PROBLEMS..).count();
            problems.push(format!("and {more} more; is this a settings file?"));
        }
        (settings, problems)
    }
}

/// The `[refresh]` section.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refresh {
    /// Off, nothing is sent to GitHub.
    pub enabled: bool,
    /// Start the watcher when there is work and none runs.
    pub autostart: bool,
    /// Seconds between reads of a quiet PR. At least 1.
    pub interval_seconds: u32,
    /// How early or late such a read may come. It can exceed the interval.
    pub jitter_seconds: u32,
    /// Seconds between reads of a busy PR. At least 1.
    pub active_seconds: u32,
    /// A PR is stale after this many intervals without a good read.
    pub stale_after_multiple: u32,
}

impl Default for Refresh {
    fn default() -> Self {
        Self {
            enabled: true,
            autostart: false,
            interval_seconds: 300,
            jitter_seconds: 30,
            active_seconds: 10,
            stale_after_multiple: 2,
        }
    }
}

/// The `[retention]` section.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retention {
    /// Days that a merged or closed PR, or a dead session, is kept.
    pub terminal_ttl_days: u32,
}

impl Default for Retention {
    fn default() -> Self {
        Self { terminal_ttl_days: 30 }
    }
}

/// The `[checks]` section.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checks {
    /// Globs for the names of checks whose failures raise nothing. Only `*` and `?` are special.
    pub ignore: Vec<String>,
}

impl Checks {
    /// Whether a glob in `ignore` matches the whole of `name`, in any letter case.
    #[doc(hidden)]
    pub fn ignores(&self, name: &str) -> bool {
        self.ignore.iter().any(|glob| WildMatch::new_case_insensitive(glob).matches(name.trim()))
    }
}

/// The `[notify]` section. Logins are in lower case, without `@` and `[bot]`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notify {
    /// Deliver events with the next tool call or prompt. Off, nothing reaches the agent.
    pub post_tool_use: bool,
    /// Show undelivered events when a turn ends.
    pub stop_surface: bool,
    /// Tell a session that its first PR is watched, and list its PRs when it has lost its context.
    pub briefing: bool,
    /// Let events continue a finished turn or wake an idle session.
    pub wake: bool,
    /// The kinds that wake, or `None` for each kind's own rule.
    pub wake_on: Option<Vec<EventKind>>,
    /// Let an approval that asks for nothing wake. A change request wakes either way.
    pub wake_on_approval: bool,
    /// Wakes by one PR between two prompts: this many for feedback, and as many for the rest.
    pub max_wakes: u32,
    /// Seconds that the next wake is held after one.
    pub batch_seconds: u32,
    /// One line in place of a message's closing line. Empty drops it.
    pub instructions: Option<String>,
    /// Logins whose words raise nothing.
    pub muted: Vec<String>,
    /// Logins whose words count as a collaborator's.
    pub trusted: Vec<String>,
    /// Logins of bots that have plain accounts, besides the well-known ones.
    pub bots: Vec<String>,
    /// If any, the only logins whose feedback and reviews wake.
    pub reviewers: Vec<String>,
    /// Text that marks a comment from the user's login as an agent's. None is empty.
    pub signatures: Vec<String>,
    /// Tell a person by desktop notification.
    pub desktop: bool,
    /// A program and arguments to run instead, with the text as one more argument.
    pub command: Vec<String>,
}

impl Default for Notify {
    fn default() -> Self {
        // A bare "Pi" would also match Pillow and Pixi.
        let agents = [
            "[Claude Code]",
            "Claude Code",
            "[Codex]",
            "Codex",
            "[Gemini CLI]",
            "Gemini CLI",
            "[Pi]",
            "[opencode]",
            "opencode",
        ];
        Self {
            post_tool_use: true,
            stop_surface: true,
            briefing: false,
            wake: true,
            wake_on: None,
            wake_on_approval: true,
            max_wakes: 10,
            batch_seconds: 30,
            instructions: None,
            muted: Vec::new(),
            trusted: Vec::new(),
            bots: Vec::new(),
            reviewers: Vec::new(),
            signatures: agents.map(|agent| format!("Generated with {agent}")).into(),
            desktop: true,
            command: Vec::new(),
        }
    }
}

/// The `[sessions]` section.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sessions {
    /// A new session takes over the open PR of the branch that it has checked out.
    pub discover: bool,
    /// Resume a closed session when its PR has work.
    pub auto_resume: bool,
}

impl Default for Sessions {
    fn default() -> Self {
        Self { discover: true, auto_resume: false }
    }
}

/// The `[github]` section. Hosts are canonical.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GitHub {
    /// Hosts that may be read besides github.com, those of `api_urls` included.
    pub hosts: Vec<String>,
    /// The gh login to use for an `owner` or a `host/owner`, which are in lower case.
    pub accounts: BTreeMap<String, String>,
    /// The REST API root of a host that is reached through a proxy.
    pub api_urls: BTreeMap<String, String>,
    /// The most GraphQL points to spend in an hour. At least 1.
    pub points_per_hour: u32,
}

impl Default for GitHub {
    fn default() -> Self {
        Self { hosts: Vec::new(), accounts: BTreeMap::new(), api_urls: BTreeMap::new(), points_per_hour: 1000 }
    }
}

/// The `[picker]` section.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picker {
    /// `auto`, `light` or `dark`.
    pub theme: String,
    /// `plain`, or `nerd` for a Nerd Font's.
    pub icons: String,
}

impl Default for Picker {
    fn default() -> Self {
        Self { theme: "auto".to_owned(), icons: "plain".to_owned() }
    }
}

/// The `[panes]` section.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panes {
    /// The program and arguments that read a prompt on stdin and print the answer. With none, no pane is read.
    pub classifier: Vec<String>,
    /// Also ask about the panes that the hooks cover.
    pub all: bool,
    /// Seconds that a changed screen must stay as it is before it is asked about.
    pub rest_seconds: u32,
    /// The fewest seconds between two questions about one pane.
    pub interval_seconds: u32,
    /// The most questions in any minute. At least 1.
    pub calls_per_minute: u32,
    /// Seconds that the classifier may take. At least 1.
    pub timeout_seconds: u32,
}

impl Default for Panes {
    fn default() -> Self {
        Self {
            classifier: Vec::new(),
            all: false,
            rest_seconds: 5,
            interval_seconds: 60,
            calls_per_minute: 10,
            timeout_seconds: 30,
        }
    }
}
