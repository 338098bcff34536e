//! Parses and matches a search for a PR, such as `web PR 7`.

use crate::base::limits;
use crate::reference::{PrRef, Reference};

/// Words that may stand between a repository and a number, as in `web pull request 7`.
const FILLERS: [&str; 4] = ["pull request", "pull-request", "pull", "pr"];

/// A search for PRs. Unlike a [`Reference`], it needs no checkout and may fit several.
///
/// ```
/// use pr_tracker_core::reference::PrRef;
/// use pr_tracker_core::reference::search::Query;
///
/// let pr = PrRef::from_url("https://github.com/acme/web/pull/7").unwrap();
/// assert!(Query::parse("Web  PR 7").matches(&pr, None));
/// assert!(!Query::parse("api#7").matches(&pr, None));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Query {
    numbered: Option<Numbered>,
    branch: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Numbered {
    /// As many of name, owner and host as were given, in that order.
    repo: Vec<String>,
    number: u32,
}

impl Query {
    /// Reads `7`, `#7`, `web#7`, `web PR 7`, `acme/web#7`, a URL or a branch, in any letter case and spacing.
    /// Anything else matches nothing.
    pub fn parse(typed: &str) -> Self {
        let reference = Reference::parse(typed).ok();
        let numbered = match &reference {
            // `acme/web#7` names no host, so it matches on every host.
            Some(Reference::Exact(pr)) => {
                Numbered::parse(typed).filter(|n| n.repo.len() == 2 && n.fits(pr)).or(Some(Numbered::of(pr)))
            }
            _ => Numbered::parse(typed),
        };
        Self { numbered, branch: if let Some(Reference::Branch(branch)) = reference { Some(branch) } else { None } }
    }

    /// The number that it names, if it names one.
    pub fn number(&self) -> Option<u32> {
        self.numbered.as_ref().map(|numbered| numbered.number)
    }

    /// Whether it names `pr`, whose branch is `head`. A part of a number or a name is no match.
    pub fn matches(&self, pr: &PrRef, head: Option<&str>) -> bool {
        self.numbered.as_ref().is_some_and(|numbered| numbered.fits(pr))
            || self.branch.as_deref().zip(head).is_some_and(|(wanted, head)| wanted.eq_ignore_ascii_case(head))
    }
}

impl Numbered {
    fn of(pr: &PrRef) -> Self {
        Self { repo: parts(pr).map(str::to_owned).into(), number: pr.number() }
    }

    fn parse(typed: &str) -> Option<Self> {
        limits::REFERENCE.check(typed.len()).ok()?;
        let spaced = typed.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        let is_wrapping = |c: char| !c.is_alphanumeric() && !"#_-.".contains(c);
        let text = spaced.trim_start_matches(is_wrapping).trim_end_matches(|c: char| !c.is_alphanumeric());
        let before = text.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = text[before.len()..].parse().ok()?;
        let mut rest = before.trim_end().strip_suffix('#').unwrap_or(before).trim_end();
        let is_whole_word = |rest: &&str| rest.is_empty() || rest.ends_with(' ');
        rest = FILLERS.iter().find_map(|filler| rest.strip_suffix(filler).filter(is_whole_word)).unwrap_or(rest);
        // Digits with no separator before them are the end of a name, as in `fix-12`, and not a PR's number.
        if !rest.is_empty() && rest.len() == before.len() {
            return None;
        }
        let repo = rest.rsplit('/').map(|part| part.trim().to_owned()).filter(|_| !rest.is_empty()).collect();
        Some(Self { repo, number })
    }

    fn fits(&self, pr: &PrRef) -> bool {
        self.number == pr.number()
            && self.repo.len() <= 3
            && self.repo.iter().zip(parts(pr)).all(|(given, part)| given.eq_ignore_ascii_case(part))
    }
}

fn parts(pr: &PrRef) -> [&str; 3] {
    [pr.repo().name(), pr.repo().owner(), pr.repo().host()]
}
