//! Every setting: its key, its field and what it accepts.

use toml::Value;

use super::document::{Entry, Unreadable};
use super::slot::Slot::{self, Argv, Choice, Command, Flag, Kinds, Line, List, Map, Number, RoundedUp};
use super::slot::{nearest, written};
use super::{Settings, check_api_url};
use crate::base::text::Text;
use crate::reference::canonical_host;

const WEEK: u32 = 7 * 24 * 3600;

pub(super) type Field = fn(&mut Settings) -> Slot<'_>;

/// The upper bounds keep an interval times its multiple, and days in seconds, within a `u32`.
pub(super) const TABLE: &[(&str, Field)] = &[
    ("refresh.enabled", |s| Flag(&mut s.refresh.enabled)),
    ("refresh.autostart", |s| Flag(&mut s.refresh.autostart)),
    ("refresh.interval_seconds", |s| Number(&mut s.refresh.interval_seconds, 1..=WEEK)),
    ("refresh.jitter_seconds", |s| Number(&mut s.refresh.jitter_seconds, 0..=WEEK)),
    ("refresh.active_seconds", |s| Number(&mut s.refresh.active_seconds, 1..=WEEK)),
    ("refresh.stale_after_multiple", |s| RoundedUp(&mut s.refresh.stale_after_multiple, 0..=1000)),
    ("retention.terminal_ttl_days", |s| Number(&mut s.retention.terminal_ttl_days, 0..=36_500)),
    ("checks.ignore", |s| List(&mut s.checks.ignore, glob)),
    ("notify.post_tool_use", |s| Flag(&mut s.notify.post_tool_use)),
    ("notify.stop_surface", |s| Flag(&mut s.notify.stop_surface)),
    ("notify.briefing", |s| Flag(&mut s.notify.briefing)),
    ("notify.wake", |s| Flag(&mut s.notify.wake)),
    ("notify.wake_on", |s| Kinds(&mut s.notify.wake_on)),
    ("notify.wake_on_approval", |s| Flag(&mut s.notify.wake_on_approval)),
    ("notify.max_wakes", |s| Number(&mut s.notify.max_wakes, 0..=1_000_000)),
    ("notify.batch_seconds", |s| Number(&mut s.notify.batch_seconds, 0..=WEEK)),
    ("notify.instructions", |s| Line(&mut s.notify.instructions, 1000)),
    ("notify.muted", |s| List(&mut s.notify.muted, author)),
    ("notify.trusted", |s| List(&mut s.notify.trusted, author)),
    ("notify.bots", |s| List(&mut s.notify.bots, author)),
    ("notify.reviewers", |s| List(&mut s.notify.reviewers, author)),
    ("notify.signatures", |s| List(&mut s.notify.signatures, signature)),
    ("notify.desktop", |s| Flag(&mut s.notify.desktop)),
    ("notify.command", |s| Argv(&mut s.notify.command)),
    ("sessions.discover", |s| Flag(&mut s.sessions.discover)),
    ("sessions.auto_resume", |s| Flag(&mut s.sessions.auto_resume)),
    ("github.hosts", |s| List(&mut s.github.hosts, host)),
    ("github.accounts", |s| Map(&mut s.github.accounts, owner, login)),
    ("github.api_urls", |s| Map(&mut s.github.api_urls, host, check_api_url)),
    ("github.points_per_hour", |s| Number(&mut s.github.points_per_hour, 1..=1_000_000)),
    ("picker.theme", |s| Choice(&mut s.picker.theme, &["auto", "light", "dark"])),
    ("picker.icons", |s| Choice(&mut s.picker.icons, &["plain", "nerd"])),
    ("panes.classifier", |s| Command(&mut s.panes.classifier)),
    ("panes.all", |s| Flag(&mut s.panes.all)),
    ("panes.rest_seconds", |s| Number(&mut s.panes.rest_seconds, 0..=3600)),
    ("panes.interval_seconds", |s| Number(&mut s.panes.interval_seconds, 0..=WEEK)),
    ("panes.calls_per_minute", |s| Number(&mut s.panes.calls_per_minute, 1..=10_000)),
    ("panes.timeout_seconds", |s| Number(&mut s.panes.timeout_seconds, 1..=3600)),
];

/// Puts `entry` into `settings`, and gives its problems.
pub(super) fn apply(settings: &mut Settings, entry @ Entry { key, value }: &Entry) -> Vec<String> {
    let faults = settings.repos.add(entry).unwrap_or_else(|| fill(settings, key, value));
    if faults.is_empty() {
        return faults;
    }
    let typed = value.as_ref().map_or_else(|unreadable| unreadable.typed.clone(), written);
    // Masked as a whole, because the key can be all that shows the value to be a secret.
    let statement = Text::line(&format!("{key} = {typed}"), 120);
    faults.into_iter().map(|fault| format!("{statement}: {fault}")).collect()
}

/// Sets `key` to what is good in `value`, and says what is not.
pub(super) fn fill(settings: &mut Settings, key: &str, value: &Result<Value, Unreadable>) -> Vec<String> {
    let found = TABLE.iter().find_map(|(known, field)| {
        let rest = key.strip_prefix(known)?;
        let name = rest.strip_prefix('.').filter(|_| matches!(field(settings), Map(..)));
        Some((field, if rest.is_empty() { rest } else { name? }))
    });
    match (found, value) {
        (None, Ok(Value::Table(_))) if TABLE.iter().any(|(known, _)| split(known).0 == key) => Vec::new(),
        (None, _) => match nearest_key(key) {
            Some(known) => vec![format!("not a setting; did you mean {known}?")],
            None => vec!["not a setting".to_owned()],
        },
        (Some(_), Ok(value)) if written(value).contains(char::REPLACEMENT_CHARACTER) => {
            vec!["expected UTF-8 text; it is ignored".to_owned()]
        }
        (Some((field, name)), Ok(value)) => field(settings).fill(name, value),
        (Some((field, _)), Err(Unreadable { line, .. })) => {
            vec![format!("line {line} is not valid TOML; expected {}; it is ignored", field(settings).expected())]
        }
    }
}

/// Looks for a slip in the whole key, then for the right name in the wrong section.
pub(super) fn nearest_key(key: &str) -> Option<&'static str> {
    let keys: Vec<&str> = TABLE.iter().map(|(known, _)| *known).collect();
    let names: Vec<&str> = keys.iter().map(|known| split(known).1).collect();
    let by_name = || {
        let name = nearest(split(key).1, &names)?;
        keys.iter().copied().find(|known| split(known).1 == name)
    };
    key.contains('.').then(|| nearest(key, &keys)).flatten().or_else(by_name)
}

pub(super) fn split(key: &str) -> (&str, &str) {
    key.rsplit_once('.').unwrap_or(("", key))
}

fn login(typed: &str) -> Result<String, String> {
    let login = typed.trim();
    let login = login.strip_prefix('@').unwrap_or(login);
    let is_valid = login.starts_with(|c: char| c.is_ascii_alphanumeric())
        && login.len() <= 100
        && login.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b));
    is_valid.then(|| login.to_owned()).ok_or_else(|| "expected a GitHub login, such as \"octocat\"".to_owned())
}

fn author(typed: &str) -> Result<String, String> {
    let lower = typed.trim().to_ascii_lowercase();
    login(lower.strip_suffix("[bot]").unwrap_or(&lower))
}

fn signature(typed: &str) -> Result<String, String> {
    match typed.trim() {
        "" => Err("expected some text, as an empty signature would match every comment".to_owned()),
        text => Ok(text.to_owned()),
    }
}

fn glob(typed: &str) -> Result<String, String> {
    match typed.trim() {
        glob if glob.is_empty() || glob.contains(char::is_control) => {
            Err("expected a check's name or a glob on one line, such as \"codecov/*\"".to_owned())
        }
        glob => Ok(glob.to_owned()),
    }
}

fn host(typed: &str) -> Result<String, String> {
    let name = typed.trim().trim_end_matches('/');
    canonical_host(name.strip_prefix("https://").unwrap_or(name))
        .ok_or_else(|| "expected a host name, such as \"github.example.com\"".to_owned())
}

fn owner(typed: &str) -> Result<String, String> {
    let key = match typed.rsplit_once('/') {
        Some((name, owner)) => host(name).and_then(|host| Ok(format!("{host}/{}", login(owner)?))),
        None => login(typed),
    };
    key.map(|key| key.to_ascii_lowercase()).map_err(|_| "expected OWNER or \"HOST/OWNER\" as the key".to_owned())
}
