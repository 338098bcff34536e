//! The columns of the table of tools.

/// One row of the table of tools. Lists of options are separated by spaces.
pub(crate) struct Tool {
    /// The program and its subcommands, with `|` between synonyms. `git x` also stands for `git-x`.
    pub(crate) commands: &'static [&'static str],
    /// The options that take a value.
    pub(crate) valued: &'static str,
    /// Flags that make the command do nothing, besides those that turn any command off.
    pub(crate) off: &'static str,
    /// The options that name the PR's branch.
    pub(crate) head: &'static str,
    /// The PR is from a branch that GitHub makes, so the checkout's branch does not lead to it.
    pub(crate) makes_branch: bool,
    pub(crate) when: When,
    pub(crate) effects: &'static [ToolEffect],
    pub(crate) prints: Prints,
}

/// What else must hold for a row to fit.
pub(crate) enum When {
    Always,
    NoOperands,
    /// One of these options is given.
    Given(&'static str),
    /// This flag is on.
    Flagged(&'static str),
    /// It is a REST request other than a read, to one of these paths under `repos/OWNER/NAME/`.
    WriteTo(&'static [&'static str]),
    /// It is a REST `POST` to one of these paths under `repos/OWNER/NAME/`.
    PostTo(&'static [&'static str]),
    /// It is one of these GraphQL mutations.
    Mutation(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ToolEffect {
    Creates,
    SubmitsStack,
    Pushes,
    Reruns,
    Posts,
    /// The command works on the PR that it names.
    Works,
    /// The command waits for the checks of the PR that it names.
    WatchesChecks,
    WatchesRun,
    Adopts,
    Untracks,
    Defers,
}

impl ToolEffect {
    /// Whether the effect only shows that the session worked on a PR.
    pub(crate) fn is_only_work(self) -> bool {
        matches!(self, Self::Works | Self::WatchesChecks | Self::WatchesRun)
    }
}

/// What a command prints when it works.
///
/// A pattern matches a whole line, without colour or surrounding space. `*` is any text, `{url}` is text that starts
/// with a PR's URL, and `{number}` is text that starts with its number.
#[derive(Clone, Copy)]
pub(crate) enum Prints {
    /// The URL of one PR: alone, in JSON, or in a line like these.
    OnePr(&'static [&'static str]),
    /// A line like these for each PR.
    ManyPrs(&'static [&'static str]),
    /// The PR that its operand names.
    ItsSubject,
    PushReport,
    /// A link to a comment, or lines like these.
    Lines(&'static [&'static str]),
    /// Never a PR's URL alone on a line.
    NoPrs,
    Anything,
}
