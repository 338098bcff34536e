//! Making a [`Tracker`], and what all its operations share.

pub(crate) mod background;
mod log;
pub(crate) mod logins;
pub(crate) mod programs;

use std::fmt;
use std::io;
use std::path::{Path, PathBuf, absolute};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use pr_tracker_core::base::limits;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::github::endpoints;
use pr_tracker_core::settings::{Settings, check_api_url};

use crate::account::Connections;
use crate::error::{Error, ErrorKind, Result};
use crate::os::environment::Environment;
use crate::os::files::{read_head, read_short};
use crate::os::state_dir::StateDir;

type Clock = Arc<dyn Fn() -> SystemTime + Send + Sync>;
type TokenProvider = Arc<dyn Fn(&str) -> Result<String, String> + Send + Sync>;

/// Records pull requests, watches them on GitHub, and hands their news to agent sessions.
///
/// It holds no open file between calls. Clones are cheap, and any number of threads and processes
/// can use one state folder at once.
#[derive(Clone)]
pub struct Tracker(Arc<Inner>);

struct Inner {
    state: StateDir,
    options: TrackerBuilder,
    connections: Arc<Connections>,
}

/// Makes a [`Tracker`].
#[derive(Clone, Default)]
#[must_use]
pub struct TrackerBuilder {
    environment: Environment,
    settings: Option<Settings>,
    executable: Option<PathBuf>,
    clock: Option<Clock>,
    token_provider: Option<TokenProvider>,
}

impl TrackerBuilder {
    /// Starts from the process's environment: its folders, tokens, session and gh's logins.
    pub fn from_env() -> Self {
        Self { environment: Environment::from_env(), ..Self::default() }
    }

    /// The folder that holds the ledger. It is created on the first write.
    pub fn state_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.environment.state_dir = Some(path.into());
        self
    }

    /// The settings file, which is read at each call.
    pub fn settings_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.environment.settings_path = Some(path.into());
        self
    }

    /// Settings to use instead of any file. [`TrackerBuilder::build`] refuses a value that is out of its range.
    pub fn settings(mut self, settings: Settings) -> Self {
        self.settings = Some(settings);
        self
    }

    /// The token, in place of `GH_TOKEN`.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.environment.tokens.insert("GH_TOKEN", token.into());
        self
    }

    /// Gives the token for a host, in place of every other source, or says why there is none. It is asked again after
    /// five minutes, and at once when GitHub refuses its token. It runs on any thread, and must not call the tracker.
    pub fn token_provider(mut self, provider: impl Fn(&str) -> Result<String, String> + Send + Sync + 'static) -> Self {
        self.token_provider = Some(Arc::new(provider));
        self
    }

    /// Replaces the root of github.com's API. Plain HTTP is accepted for loopback only.
    pub fn api_url(mut self, url: impl Into<String>) -> Self {
        self.environment.api_url = Some(url.into());
        self
    }

    /// The `pr-tracker` executable that `refresh.autostart` runs. Without it no watcher is started.
    pub fn executable(mut self, path: impl Into<PathBuf>) -> Self {
        self.executable = Some(path.into());
        self
    }

    /// Replaces the system's clock, for tests and simulations.
    pub fn clock(mut self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        self.clock = Some(Arc::new(clock));
        self
    }

    /// Makes the tracker. It touches no file.
    ///
    /// # Errors
    ///
    /// If no state folder was given, and the environment has none, or if a fixed setting is out of its range.
    pub fn build(self) -> Result<Tracker> {
        if let Some(faults) = self.settings.as_ref().map(Settings::out_of_range).filter(|faults| !faults.is_empty()) {
            return Err(Error::new(ErrorKind::InvalidInput, format!("bad settings: {}", faults.join("; "))));
        }
        let Some(dir) = &self.environment.state_dir else {
            return Err(Error::new(
                ErrorKind::InvalidInput,
                "there is no state folder; set HOME or PR_TRACKER_STATE_DIR",
            ));
        };
        let state = StateDir(absolute(dir).map_err(Error::io(dir))?);
        Ok(Tracker(Arc::new(Inner { state, options: self, connections: Arc::default() })))
    }
}

impl Tracker {
    /// A tracker that uses what the command line would: the same folders, settings, tokens and session.
    pub fn from_env() -> Result<Self> {
        TrackerBuilder::from_env().build()
    }

    /// A builder that takes nothing from the environment.
    pub fn builder() -> TrackerBuilder {
        TrackerBuilder::default()
    }

    /// The state folder, whether or not it exists yet.
    pub fn state_dir(&self) -> &Path {
        &self.state().0
    }

    /// The ledger's path, whether or not it exists yet.
    pub fn ledger_path(&self) -> PathBuf {
        self.state().ledger()
    }

    /// The settings file's path, whether or not it exists.
    pub fn settings_path(&self) -> Option<PathBuf> {
        self.env().settings_path.clone()
    }

    /// The watcher's log.
    pub fn log_path(&self) -> PathBuf {
        self.env().log_path.clone().unwrap_or_else(|| self.state().0.join("pr-tracker.log"))
    }

    /// The settings as they are now. A bad one has its default, and [`Tracker::status`] reports it.
    pub fn settings(&self) -> Settings {
        self.load_settings().0
    }

    /// The session that the environment names.
    pub fn current_session(&self) -> Option<&str> {
        self.env().session.as_ref().map(|(id, _)| id.as_str())
    }

    /// The same tracker, as if the environment named this session.
    pub(crate) fn with_session(&self, id: &str) -> Self {
        let mut options = self.0.options.clone();
        options.environment.session = Some((id.to_owned(), None));
        Self(Arc::new(Inner { state: self.state().clone(), options, connections: Arc::clone(&self.0.connections) }))
    }

    pub(crate) fn load_settings(&self) -> (Settings, Vec<String>) {
        let parse = if self.env().briefs_by_default { Settings::parse_with_briefing } else { Settings::parse };
        let (mut settings, mut problems) = match (&self.0.options.settings, &self.env().settings_path) {
            (Some(settings), _) => (settings.clone(), Vec::new()),
            (None, None) => Default::default(),
            (None, Some(path)) => match read_head(path, limits::SETTINGS.bytes_to_read()) {
                Ok(bytes) => parse(&bytes),
                Err(error) if error.kind() == io::ErrorKind::NotFound => parse(b""),
                Err(error) => (Settings::default(), vec![Error::io(path)(error).to_string()]),
            },
        };
        settings.sessions.discover &= !self.env().discovery_disabled;
        if let Some(Err(why)) = self.env().api_url.as_deref().map(check_api_url) {
            problems.push(format!("PR_TRACKER_GITHUB_API_URL is refused: {why}"));
        }
        (settings, problems)
    }

    pub(crate) fn session_or_current(&self, given: Option<&str>) -> Result<String> {
        let session = given.or(self.current_session()).filter(|id| !id.is_empty());
        limits::SESSION_ID.check(session.map_or(0, str::len))?;
        let missing = "no session: pass --session ID, or set PR_TRACKER_SESSION_ID";
        session.map(str::to_owned).ok_or_else(|| Error::new(ErrorKind::NoSession, missing))
    }

    /// Whether a token may go to this host. A URL in tool output must never be enough to send one.
    pub(crate) fn is_allowed_host(&self, host: &str, settings: &Settings) -> bool {
        endpoints::is_listed(host, settings) || self.logged_in_hosts().iter().any(|known| known == host)
    }

    pub(crate) fn logged_in_hosts(&self) -> Vec<String> {
        let text = self.env().gh_hosts_path.as_ref().and_then(|path| read_short(path));
        endpoints::logged_in_hosts(&text.unwrap_or_default())
    }

    pub(crate) fn now(&self) -> Timestamp {
        let now = self.0.options.clock.as_ref().map_or_else(SystemTime::now, |clock| clock());
        Timestamp::default() + now.duration_since(UNIX_EPOCH).unwrap_or_default()
    }

    pub(crate) fn env(&self) -> &Environment {
        &self.0.options.environment
    }

    pub(crate) fn state(&self) -> &StateDir {
        &self.0.state
    }

    pub(crate) fn connections(&self) -> &Connections {
        &self.0.connections
    }

    pub(crate) fn token_provider(&self) -> Option<&TokenProvider> {
        self.0.options.token_provider.as_ref()
    }

    pub(crate) fn executable(&self) -> Option<&PathBuf> {
        self.0.options.executable.as_ref()
    }
}

// Written by hand, so that no token is ever printed.
impl fmt::Debug for Tracker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tracker").field("state_dir", &self.state().0).finish_non_exhaustive()
    }
}

impl fmt::Debug for TrackerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TrackerBuilder").field("state_dir", &self.environment.state_dir).finish_non_exhaustive()
    }
}
