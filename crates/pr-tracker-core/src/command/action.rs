//! What a tool call did that matters to the tracker.

use crate::reference::{PrRef, Reference};

/// One thing that a tool call did.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// A creating command reported this PR as its result. The host is not yet checked against the allowed ones.
    Created(PrRef),
    /// A creating command ran and may have succeeded, but the output does not show its URL.
    CreatedUnseen(Place),
    /// `gh stack` submitted, linked or pushed a stack, whose PRs and order `gh stack view` knows.
    SubmittedStack(Place),
    /// A branch was pushed.
    Pushed(Place),
    /// A script of the user's own printed git's report of a push. It counts only if that is to a remote of the checkout.
    ScriptPushed(Place),
    /// A script of the user's own printed links to PRs. One counts only if it is the open PR of the checkout's branch.
    ScriptPrinted {
        /// Where the script ran.
        place: Place,
        /// The PRs, whose hosts are not yet checked against the allowed ones.
        prs: Vec<PrRef>,
    },
    /// Checks were started again.
    Reran {
        /// Where the command ran.
        place: Place,
        /// The workflow run, if one was named.
        run: Option<u64>,
    },
    /// GitHub refused to start checks again, because their workflow run has not ended.
    RerunRefused {
        /// Where the command ran.
        place: Place,
        /// The workflow run, if one was named.
        run: Option<u64>,
    },
    /// `gh run watch` followed a workflow run.
    WatchedRun {
        /// Where the command ran.
        place: Place,
        /// The workflow run, if its id can be read.
        run: Option<u64>,
    },
    /// A PR was checked out, reviewed, commented on, edited, readied, updated or merged, or its checks were watched.
    WorkedOn(Target),
    /// A comment or review was posted.
    Posted(Post),
    /// `pr-tracker adopt` ran, and did not report that it took effect.
    Adopted {
        /// The PR, and where the command ran.
        target: Target,
        /// The value of `--session`.
        session: Option<String>,
        /// Whether `--wake-on-green` was given.
        wake_on_green: bool,
    },
    /// `pr-tracker untrack` ran, and did not report that it took effect.
    Untracked {
        /// The PR, or `None` for `--all`.
        target: Option<Target>,
        /// The value of `--session`.
        session: Option<String>,
        /// Whether `--all-sessions` was given.
        all_sessions: bool,
    },
    /// `pr-tracker defer` ran, and did not report that it took effect.
    Deferred {
        /// The PR, and where the command ran.
        target: Target,
        /// The value of `--session`.
        session: Option<String>,
        /// The value of `--until`.
        until: Option<String>,
        /// The reason, unless the shell worked it out.
        text: Option<String>,
    },
}

/// What a command says about where it acted. Whatever is `None` comes from the call's own folder.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Place {
    /// The folder, after `cd` or `git -C`. It may be relative to where the call began, or start with `~`.
    pub dir: Option<String>,
    /// The branch on GitHub, from `--head`, a refspec or the output of a push.
    pub branch: Option<String>,
    /// `OWNER/NAME` or `HOST/OWNER/NAME`, from `-R`, `GH_REPO`, an API path or the output of a push.
    pub repo: Option<String>,
}

/// The PR that a command acted on.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Target {
    /// How the command named it; `None` if that cannot be read.
    pub reference: Option<Reference>,
    /// Where the command ran.
    pub place: Place,
}

/// A comment or review that a session posted.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Post {
    /// The PR it went to.
    pub target: Target,
    /// The id that the output gave for it: a number or a node id.
    pub id: Option<String>,
    /// The bodies that can be read with confidence. A review may have several.
    pub bodies: Vec<Body>,
}

/// Where the text of a post comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Body {
    /// The text itself.
    Text(String),
    /// A file that holds the text, relative to the post's folder.
    File(String),
    /// A JSON request in a file, relative to the post's folder.
    JsonFile(String),
}
