//! The public form of command classification: what a command did to pull requests.

use serde::Serialize;

use crate::command::action::{Action, Place, Target};
use crate::command::{self, CommandLine};
use crate::reference::{PrRef, Reference};

/// What a command did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EffectKind {
    /// It opened a PR, and printed its URL.
    Created,
    /// It may have opened a PR, but the output does not show the URL.
    CreatedUnseen,
    /// It submitted, linked or pushed a stack.
    SubmittedStack,
    /// It pushed a branch.
    Pushed,
    /// It started checks again.
    Reran,
    /// It watched a workflow run.
    WatchedRun,
    /// It checked out, edited, merged or otherwise worked on a PR.
    WorkedOn,
    /// It posted a comment or review.
    Posted,
    /// It ran `pr-tracker adopt`, which did not report that it took effect.
    Adopted,
    /// It ran `pr-tracker untrack`, which did not report that it took effect.
    Untracked,
}

/// One thing that a command did. Whatever the command and its output do not say is absent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Effect {
    /// What it did.
    pub kind: EffectKind,
    /// The PR. Its host has not been checked against the allowed ones.
    #[serde(rename = "url")]
    pub pr: Option<PrRef>,
    /// The PR's number.
    pub number: Option<u32>,
    /// The branch on GitHub.
    pub branch: Option<String>,
    /// The repository that was named, as `OWNER/NAME` or `HOST/OWNER/NAME`.
    pub repo: Option<String>,
    /// The folder, after `cd` or `git -C`. It may be relative, or start with `~`.
    pub dir: Option<String>,
}

/// What else is known of a command.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassifyOptions {
    /// It is known to have exited with an error.
    pub failed: bool,
}

/// What a command did to pull requests, in order, judged by parsing it and reading its output.
///
/// ```
/// use pr_tracker_core::{ClassifyOptions, CommandLine, EffectKind, classify};
///
/// let (printed, options) = ("https://github.com/acme/web/pull/45\n", ClassifyOptions::default());
/// let effects = classify(&CommandLine::Posix("gh pr create --fill".into()), printed, &options);
/// assert_eq!((effects[0].kind, effects[0].number), (EffectKind::Created, Some(45)));
///
/// assert_eq!(classify(&CommandLine::Posix("grep 'gh pr create' notes.md".into()), printed, &options), []);
/// ```
pub fn classify(command: &CommandLine, output: &str, options: &ClassifyOptions) -> Vec<Effect> {
    command::classify(command, output, options.failed).into_iter().filter_map(Effect::of).collect()
}

impl Effect {
    fn of(action: Action) -> Option<Self> {
        Some(match action {
            Action::RerunRefused { .. }
            | Action::Deferred { .. }
            | Action::ScriptPushed(_)
            | Action::ScriptPrinted { .. } => return None,
            Action::Created(pr) => {
                Self::on(EffectKind::Created, Target { reference: Some(Reference::Exact(pr)), place: Place::default() })
            }
            Action::CreatedUnseen(place) => Self::at(EffectKind::CreatedUnseen, place),
            Action::SubmittedStack(place) => Self::at(EffectKind::SubmittedStack, place),
            Action::Pushed(place) => Self::at(EffectKind::Pushed, place),
            Action::Reran { place, .. } => Self::at(EffectKind::Reran, place),
            Action::WatchedRun { place, .. } => Self::at(EffectKind::WatchedRun, place),
            Action::WorkedOn(target) => Self::on(EffectKind::WorkedOn, target),
            Action::Posted(post) => Self::on(EffectKind::Posted, post.target),
            Action::Adopted { target, .. } => Self::on(EffectKind::Adopted, target),
            Action::Untracked { target, .. } => Self::on(EffectKind::Untracked, target.unwrap_or_default()),
        })
    }

    fn at(kind: EffectKind, Place { dir, branch, repo }: Place) -> Self {
        Self { kind, pr: None, number: None, branch, repo, dir }
    }

    fn on(kind: EffectKind, target: Target) -> Self {
        let effect = Self::at(kind, target.place);
        match target.reference {
            Some(Reference::Exact(pr)) => Self { number: Some(pr.number()), pr: Some(pr), ..effect },
            Some(Reference::Number(number)) => Self { number: Some(number), ..effect },
            Some(Reference::Branch(branch)) => Self { branch: Some(branch), ..effect },
            Some(Reference::Current) | None => effect,
        }
    }
}
