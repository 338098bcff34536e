//! A pull request's identity, and the ways people refer to one.

pub mod search;

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::limits;

/// The host that references without one belong to.
pub const GITHUB_COM: &str = "github.com";

/// A repository on one host. Letter case is kept for display and ignored in comparisons.
#[derive(Debug, Clone, Eq)]
pub struct Repo {
    host: String,
    full_name: String,
}

impl Repo {
    /// `None` unless `host` is a plain host name and `full_name` is a valid `OWNER/NAME`.
    pub fn new(host: &str, full_name: &str) -> Option<Self> {
        // A git remote may end in `.git`. Drop that here, where every name passes, or one PR would have two identities.
        let full_name = full_name.trim_end_matches(".git");
        let host =
            canonical_host(host).map(|host| if host == "ssh.github.com" { GITHUB_COM.to_owned() } else { host })?;
        let (owner, name) = full_name.split_once('/')?;
        let is_name = |part: &str| {
            (1..=100).contains(&part.len())
                && part.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
                && !matches!(part, "." | "..")
        };
        if !is_name(owner) || owner.starts_with(['-', '.']) || !is_name(name) {
            return None;
        }
        Some(Self { host, full_name: full_name.to_owned() })
    }

    /// Reads `OWNER/NAME`, `HOST/OWNER/NAME` or the URL of a git remote.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_end_matches('/');
        let starts_with_port = |path: &str| path.matches('/').count() == 2 && !path.starts_with('/');
        let (authority, path) = match text.split_once("://") {
            Some((scheme, rest)) => {
                let (authority, path) = rest.split_once('/')?;
                // Drop the port of an SSH remote, which is not the web site's port.
                (if is_web(scheme) { authority } else { authority.rsplit('@').next()?.split(':').next()? }, path)
            }
            None => match text.split_once(':') {
                Some((authority, path)) if !starts_with_port(path) => (authority, path.trim_start_matches('/')),
                None if text.matches('/').count() == 1 => (GITHUB_COM, text),
                _ => text.split_once('/')?,
            },
        };
        Self::new(authority.rsplit('@').next()?, path)
    }

    /// The host, in lower case.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// `OWNER/NAME`.
    pub fn full_name(&self) -> &str {
        &self.full_name
    }

    /// The user or organisation.
    pub fn owner(&self) -> &str {
        self.full_name.split_once('/').map_or("", |(owner, _)| owner)
    }

    /// The name without its owner.
    pub fn name(&self) -> &str {
        self.full_name.split_once('/').map_or("", |(_, name)| name)
    }

    /// The PR of this repository with that number, if GitHub could have one.
    pub fn pull(&self, number: u32) -> Option<PrRef> {
        (1..=i32::MAX.unsigned_abs()).contains(&number).then(|| PrRef { repo: self.clone(), number })
    }
}

impl PartialEq for Repo {
    fn eq(&self, other: &Self) -> bool {
        self.host == other.host && self.full_name.eq_ignore_ascii_case(&other.full_name)
    }
}

impl Hash for Repo {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.host, self.full_name.to_ascii_lowercase()).hash(state);
    }
}

impl Ord for Repo {
    fn cmp(&self, other: &Self) -> Ordering {
        let [ours, theirs] = [self, other].map(|repo| repo.full_name.bytes().map(|byte| byte.to_ascii_lowercase()));
        self.host.cmp(&other.host).then_with(|| ours.cmp(theirs))
    }
}

impl PartialOrd for Repo {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Repo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host != GITHUB_COM {
            write!(f, "{}/", self.host)?;
        }
        f.write_str(&self.full_name)
    }
}

/// A host name in lower case without `www.`, or `None` if it holds anything but a name and a port.
pub fn canonical_host(host: &str) -> Option<String> {
    let host = host.to_ascii_lowercase();
    let host = host.trim_start_matches("www.");
    let (name, port) = host.split_once(':').unwrap_or((host, "443"));
    let port = number(port).filter(|port| (1..=65_535).contains(port))?;
    let is_label = |label: &str| {
        !label.is_empty() && !label.starts_with('-') && label.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
    };
    let valid = name.len() <= 253 && name.split('.').all(is_label);
    valid.then(|| if port == 443 { name.to_owned() } else { format!("{name}:{port}") })
}

/// A pull request's identity: host, repository in any letter case, and number. Serialised as its URL.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(into = "String", try_from = "String")]
#[cfg_attr(feature = "unstable-schemas", schemars(inline, description = ""))]
pub struct PrRef {
    repo: Repo,
    number: u32,
}

impl PrRef {
    /// Reads a PR's URL, with or without a scheme, a further path, a query or a fragment.
    pub fn from_url(url: &str) -> Option<Self> {
        let after_scheme = url.split_once("://").filter(|(scheme, _)| is_web(scheme)).map(|(_, rest)| rest);
        let mut parts = after_scheme.unwrap_or(url).split(['?', '#']).next()?.split('/');
        let (host, owner, name, pull, last) =
            (parts.next()?, parts.next()?, parts.next()?, parts.next()?, parts.next()?);
        let last = last.strip_suffix(".diff").or_else(|| last.strip_suffix(".patch")).unwrap_or(last);
        // Without a scheme, only a dot tells a host from the start of a path or a branch.
        if !pull.eq_ignore_ascii_case("pull") || (after_scheme.is_none() && !host.contains('.')) {
            return None;
        }
        Repo::new(host, &format!("{owner}/{name}"))?.pull(number(last)?)
    }

    /// The repository.
    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// The number.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The canonical URL, which is the only form that is polled, shown or opened.
    pub fn url(&self) -> String {
        format!("https://{}/{}/pull/{}", self.repo.host, self.repo.full_name, self.number)
    }
}

impl fmt::Display for PrRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.repo, self.number)
    }
}

/// Reads a URL, or `OWNER/REPO#7` as it is displayed. A bare number or a branch needs a checkout, and is refused.
impl FromStr for PrRef {
    type Err = BadReference;

    fn from_str(typed: &str) -> Result<Self, BadReference> {
        match Reference::parse(typed) {
            Ok(Reference::Exact(pr)) => Ok(pr),
            _ => Err(BadReference::new(typed, "a URL or OWNER/REPO#7")),
        }
    }
}

impl From<PrRef> for String {
    fn from(pr: PrRef) -> Self {
        pr.url()
    }
}

impl TryFrom<String> for PrRef {
    type Error = BadReference;

    fn try_from(url: String) -> Result<Self, BadReference> {
        Self::from_url(&url).ok_or_else(|| BadReference::new(&url, "a URL"))
    }
}

/// A PR as someone typed it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reference {
    /// A URL or `OWNER/REPO#7`.
    Exact(PrRef),
    /// `7` or `#7`, in the checkout's repository.
    Number(u32),
    /// The PR from this branch.
    Branch(String),
    /// The PR from the branch that is checked out.
    Current,
}

/// Text that is not a reference to a PR.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} does not name a pull request; give {1}")]
pub struct BadReference(String, &'static str);

impl BadReference {
    fn new(typed: &str, expected: &'static str) -> Self {
        Self(typed.chars().take(200).collect(), expected)
    }
}

impl Reference {
    /// Reads any form of reference, forgiving space, brackets and trailing punctuation around it.
    pub fn parse(typed: &str) -> Result<Self, BadReference> {
        if typed.trim().is_empty() {
            return Ok(Self::Current);
        }
        let text = unwrap(typed);
        let parsed = if limits::REFERENCE.check(typed.len()).is_err() {
            None
        } else if let Some(pr) = PrRef::from_url(text) {
            Some(Self::Exact(pr))
        } else if let Some(digits) = text.strip_prefix('#') {
            pr_number(digits).map(Self::Number)
        } else if let Some((repo, digits)) = text.rsplit_once('#').and_then(|(repo, n)| Some((named_repo(repo)?, n))) {
            number(digits).and_then(|number| repo.pull(number)).map(Self::Exact)
        } else if text.bytes().all(|b| b.is_ascii_digit()) {
            pr_number(text).map(Self::Number)
        } else {
            // Keep a closing bracket that belongs to the branch's name, as in `fix(cart)`.
            let closed = format!("{text})");
            let is_open = text.matches('(').count() > text.matches(')').count();
            let name = if is_open && typed.contains(&closed) { &closed } else { text };
            let lower = name.to_ascii_lowercase();
            let is_broken_url = lower.starts_with("github.com/") || lower.starts_with("www.");
            let is_visible = crate::base::text::printable(name) == name;
            (is_branch(name) && is_visible && !is_broken_url).then(|| Self::Branch(name.to_owned()))
        };
        parsed.ok_or_else(|| BadReference::new(typed, "a URL, OWNER/REPO#7, a number or a branch"))
    }
}

/// The repository's name and the number in `REPO#7`, as the board writes a PR. It could also be a branch's name.
pub fn short_name(typed: &str) -> Option<(&str, u32)> {
    let (name, digits) = unwrap(typed).split_once('#')?;
    Some((name, pr_number(digits)?)).filter(|_| !name.is_empty() && !name.contains('/'))
}

/// Every PR whose URL stands in `text`, once each, in order. Links to comments count as their PR.
pub fn extract_urls(text: &str) -> Vec<PrRef> {
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    let is_separator = |c: char| !c.is_ascii_graphic() || "\"'`<>()[]{}|,;*=\\".contains(c);
    for word in text.split(is_separator).filter(|word| word.contains("/pull/")) {
        let start = word.find("https://").or_else(|| word.find("http://")).unwrap_or(0);
        if let Some(pr) =
            PrRef::from_url(unwrap(&word[start..])).filter(|pr| seen.insert(pr.url().to_ascii_lowercase()))
        {
            found.push(pr);
        }
    }
    found
}

/// Whether git would accept `name` as a branch. A name that could pass for an option is refused.
pub fn is_branch(name: &str) -> bool {
    (1..=255).contains(&name.len())
        && !name.starts_with(['-', '/', '.'])
        && !name.ends_with(['/', '.'])
        && !["..", "//", "@{"].iter().any(|part| name.contains(part))
        && !name.chars().any(|c| c.is_control() || c.is_whitespace() || "~^:?*[\\".contains(c))
}

/// The repository before a `#`. There is none in a branch such as `ann/fix/#12`.
fn named_repo(text: &str) -> Option<Repo> {
    Repo::parse(text).filter(|_| !text.ends_with('/') || text.contains("://"))
}

fn is_web(scheme: &str) -> bool {
    scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http")
}

fn unwrap(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || "<([\"'`*“‘«（\u{FEFF}\u{200B}".contains(c))
        .trim_end_matches(|c: char| c.is_whitespace() || ">)]\"'`*”’»）.,;:!?…。，\u{200B}".contains(c))
}

fn number(digits: &str) -> Option<u32> {
    digits.bytes().all(|b| b.is_ascii_digit()).then(|| digits.parse().ok())?
}

fn pr_number(digits: &str) -> Option<u32> {
    number(digits).filter(|n| (1..=i32::MAX.unsigned_abs()).contains(n))
}
