//! Recognises error messages in a call's output, and which kind of command prints each.

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ErrorLine {
    /// No PR was created.
    NotCreated,
    /// A PR was created, and then adding to it failed.
    NotUpdated,
    NoSuchPr,
    /// A request or login failed.
    GitHub,
    NotPushed,
    /// An error that any program may print.
    General,
}

/// Lower-case phrases, found anywhere near the start of a line, or at its very start after a `^`.
const PHRASES: &[(ErrorLine, &[&str])] = &[
    (ErrorLine::NotUpdated, &["pull request update failed"]),
    (
        ErrorLine::NotCreated,
        &[
            "pull request create failed",
            "error creating pull request",
            "failed to create p",
            "pull request already exists",
            "no commits between",
            "must be on a branch",
            "you must first push",
            "must provide `--title`",
            "could not compute title",
            "could not find any commits",
            "is the same as base branch",
            "could not add label",
            "could not add to ",
            "could not assign",
            "could not request reviewer",
        ],
    ),
    (
        ErrorLine::NoSuchPr,
        &["no pull requests found", "no open pull requests found", "could not resolve to a pullrequest"],
    ),
    (
        ErrorLine::GitHub,
        &[
            "graphql: ",
            "http 4",
            "http 5",
            "\"errors\":",
            "\"documentation_url\":",
            "^curl: (",
            "^gh: ",
            "^post \"https://",
            "gh auth login",
            "cannot be rerun",
            "error connecting to",
            "none of the git remotes",
            "no git remotes",
            "no default remote repository",
            "^unknown flag",
            "^unknown shorthand flag",
            "^unknown argument",
            "^unknown command",
            "^flag needs an argument",
            "^could not determine",
            "^failed to run git",
        ],
    ),
    (ErrorLine::NotPushed, &["failed to push", "^error: src refspec", "has no upstream branch"]),
    (
        ErrorLine::General,
        &[
            "^error",
            "^fatal",
            "^ftl ",
            "^err ",
            "^abort",
            "^failed",
            "^could not ",
            "^cannot ",
            "^usage:",
            "^pr-tracker: ",
            "^npm err",
            "^make: ***",
            "^ssh: ",
            "^nothing to commit",
            "^no changes added",
            "^✗",
            "^x ",
            "test result: failed",
            "command not found",
            ": not found",
            "is not recognized as",
            "no such file or directory",
            "permission denied",
            "unbound variable",
            "syntax error",
            "unexpected eof",
        ],
    ),
];

pub(crate) fn error_line(line: &str) -> Option<ErrorLine> {
    let start = line[..line.floor_char_boundary(240)].to_ascii_lowercase();
    let has = |phrase: &&str| {
        phrase.strip_prefix('^').map_or_else(|| start.contains(phrase), |phrase| start.starts_with(phrase))
    };
    PHRASES.iter().find(|(_, phrases)| phrases.iter().any(has)).map(|(error_line, _)| *error_line)
}
