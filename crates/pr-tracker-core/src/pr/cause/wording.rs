//! Knows the wording of CI's own faults, and of errors that say little or nothing about a failure.

use std::sync::OnceLock;

use regex_lite::Regex;

/// A pattern, which ignores letter case, and a line that it matches.
type Row = (&'static str, &'static str);

#[rustfmt::skip]
const LOST_RUNNER: &[Row] = &[
    (r"runner has received a shutdown signal", "The runner has received a shutdown signal."),
    (r"(?:runner|agent).{0,80} lost communication with the server", "The hosted runner lost communication with the server."),
    (r"job was not acquired by runner|job was not started because it repeatedly failed", "The job was not acquired by Runner of type hosted"),
    (r"github actions has encountered an internal error", "GitHub Actions has encountered an internal error."),
    (r"we stopped hearing from agent", "We stopped hearing from agent pool-3."),
];

/// An outage has one of these symptoms in one of the `DOWNLOADS`, and none of the `NO_OUTAGE`.
#[rustfmt::skip]
const SYMPTOMS: &[Row] = &[
    (r"timed out|time-?out\b|ETIMEDOUT|ESOCKETTIMEDOUT|deadline exceeded", "curl: (28) Operation timed out"),
    (r"connection (?:was )?reset|ECONNRESET|socket hang up|unexpected (?:EOF|disconnect)|early EOF|hung up unexp|IncompleteRead", "npm error code ECONNRESET"),
    (r"EAI_AGAIN|temporary failure (?:in name resolution|resolving)|could not resolve host", "E: Failed to fetch x: Temporary failure resolving 'mirror.example'"),
    (r"(?:status|code|error|http\S*|response|got)[ :=]+(?:429|50[0234])\b|\bE(?:429|50[0234])\b", "curl: (22) The requested URL returned error: 503"),
    (r"too ?many ?requests|bad gateway|service (?:temporarily )?unavailable|internal server error", "Error response from daemon: toomanyrequests"),
];

#[rustfmt::skip]
const DOWNLOADS: &[Row] = &[
    (r"download|failed to fetch|unable to access|\bregistry\b|pull(?:ing)? (?:image|access|rate)|response from daemon", "Failed to download the archive: timed out"),
    (r"^(?:npm (?:err!|error)|curl: \(|error: rpc failed|fatal: (?:early|the remote)|\W*ERR_PNPM_\w*FETCH)", "npm error network timeout"),
    (r"could not (?:transfer artifact|(?:get|head) (?:resource )?'http|install packages)|failed to (?:resolve source|get `|do request)", "Could not transfer artifact a:b: Read timed out"),
    (r"pypi\.org|pythonhosted\.org|crates\.io|proxy\.golang\.org|rubygems\.org|nuget\.org|maven\.(?:apache\.)?org|ghcr\.io|docker\.io", "ReadTimeoutError: host='pypi.org': Read timed out"),
    (r"failed to (?:create|finalize|list) ?artifact|cache service", "Failed to CreateArtifact: ECONNRESET"),
];

#[rustfmt::skip]
const NO_OUTAGE: &[Row] = &[
    (r"localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]", "curl: (28) timed out on localhost:8080"),
    (r"\bE?40[134]\b.{0,3}(?:not found|forbidden|unauthorized)|(?:status|code|error)[ :]+E?40[134]\b", "npm error 404 Not Found - GET https://registry.example/p-timeout"),
    (r"\b(?:type|name|attribute|value|key|syntax|reference|import)error\b", "TypeError: download() takes no timeout"),
    (r"\bassert|\bexpected\b|ERESOLVE|ETARGET|\bpeer \S+@|no matching version", "AssertionError: download timed out"),
];

/// Each must match the whole line, less its closing punctuation.
#[rustfmt::skip]
const FIXED_SENTENCES: &[Row] = &[
    (r"your tests failed on \w+|this commit (?:cannot be built|has test failures)|(?:something is wrong with )?the build of this commit.*", "Your tests failed on CircleCI"),
    (r"(?:the |this |your )?(?:[\w-]+ ){0,2}(?:build|deploy(?:ment)?|deploy preview|pipeline|workflow|job|check|run|task|stage|step|tests?|ci)s?(?: #?[\d.]+)? (?:has |have |was |is )?(?:failed|failing|errored|cancell?ed|aborted|unstable|finished|timed out)(?: (?:in|after) [\w ,.]{1,30}| \([\w ,.]{1,30}\))?(?: on [\w ]{1,20})?", "Build #12 failed (3 minutes)"),
    (r"deployment has failed\W.*vercel.*|.*npx vercel inspect.*", "Deployment has failed — run: npx vercel inspect dpl_1 --logs"),
    (r"fail(?:ed|ure|ing)?(?: (?:in|after) [\w ,.]{1,30})?|errors?|errored|cancell?ed|timed out|unknown error|something went wrong|an error occurred", "Failed in 2m 3s"),
    (r"process completed with exit code \d+|the operation was cancell?ed|the job has exceeded the maximum execution time.*", "Process completed with exit code 1."),
    (r"(?:\w+ )?exit(?:ed)?(?: with)?(?: code| status)?:? '?\d+'?", "exit status 2"),
    (r"(?:please )?(?:see|view|check|click) .{0,30}(?:logs?|details|results|output|here)\b.{0,30}|https?://\S+", "See the build log for details"),
    (r"executing the custom container implementation failed.*", "Executing the custom container implementation failed. Ask an administrator."),
    (r"\d+ errors? / \d+ warnings?", "1 errors / 0 warnings"),
    (r"\d+(?: of \d+)? (?:tests?|checks?|jobs?) (?:have )?failed|quality gate failed", "3 of 120 tests failed"),
];

/// Errors that only say that something failed, while the reason is in the lines above.
#[rustfmt::skip]
const VAGUE: &[Row] = &[
    (r"exit(?:ed)?(?: with)? (?:code|status|value)|non-?zero|exited with|command (?:execution )?failed|did not (?:run|complete) successfully", "ERROR: process \"make\" did not complete successfully: exit code: 2"),
    (r"\b(?:found|detected|logged|due to|with|have|were|was) \d+ (?:\w+ ){0,2}(?:errors?|failures?|problems?|issues?|violations?|warnings?|links?)\b", "Error: found 4 broken links"),
    (r"\b\d+ (?:\w+ ){1,2}(?:failed|found|detected)\b|\bissues found\b", "error: 2 checks failed"),
    (r"\b(?:see|check) (?:the )?(?:\w+ ){0,2}(?:logs?|output|report|above)\b", "Build failed: see the console output"),
    (r"\b(?:build|tests?|checks?|lint(?:ing)?|compilation|validation) failed\W*$|(?:what went wrong|error):$", "error: the build failed"),
];

/// A table as one pattern, compiled when first used.
struct Table {
    rows: &'static [Row],
    around: [&'static str; 2],
    compiled: OnceLock<Regex>,
}

impl Table {
    const fn anywhere(rows: &'static [Row]) -> Self {
        Self { rows, around: ["", ""], compiled: OnceLock::new() }
    }

    fn matches(&self, text: &str) -> bool {
        let compile = || {
            let (patterns, [before, after]) = (Vec::from_iter(self.rows.iter().map(|row| row.0)), self.around);
            Regex::new(&format!("(?i){before}(?:{}){after}", patterns.join("|")))
                .expect("a test compiles every pattern")
        };
        self.compiled.get_or_init(compile).is_match(text)
    }
}

/// Whether the machine that ran the job went away.
pub(crate) fn is_lost_runner(line: &str) -> bool {
    static TABLE: Table = Table::anywhere(LOST_RUNNER);
    ["unner", "gent", "job was", "Actions"].iter().any(|cue| line.contains(cue)) && TABLE.matches(line)
}

/// Whether a download failed in a way that trying again may mend.
pub(crate) fn is_outage(text: &str) -> bool {
    static TABLES: [Table; 3] = [Table::anywhere(SYMPTOMS), Table::anywhere(DOWNLOADS), Table::anywhere(NO_OUTAGE)];
    let [symptoms, downloads, no_outage] = &TABLES;
    symptoms.matches(text) && downloads.matches(text) && !no_outage.matches(text)
}

/// Whether two different failures could both end in this error.
pub(crate) fn is_vague(text: &str) -> bool {
    static TABLE: Table = Table::anywhere(VAGUE);
    TABLE.matches(text)
}

/// Whether a vendor says this of any failure, so that it would make two unrelated ones look the same.
pub(crate) fn is_fixed_sentence(line: &str) -> bool {
    // Azure Pipelines gives `Build log` as the path of its annotations.
    static TABLE: Table = Table {
        rows: FIXED_SENTENCES,
        around: [r"^(?:Build log:\d+: )?\W*(?:error: )?", r"\W*$"],
        compiled: OnceLock::new(),
    };
    TABLE.matches(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn walk(rows: &[Row], holds: impl Fn(&str) -> bool) {
        for (pattern, example) in rows {
            assert!(Regex::new(&format!("(?i){pattern}")).unwrap().is_match(example), "{pattern}");
            assert!(holds(example), "{example}");
        }
    }

    #[test]
    fn every_row_decides_its_example() {
        walk(LOST_RUNNER, is_lost_runner);
        walk(SYMPTOMS, is_outage);
        walk(DOWNLOADS, is_outage);
        walk(NO_OUTAGE, |example| !is_outage(example));
        walk(VAGUE, is_vague);
        walk(FIXED_SENTENCES, is_fixed_sentence);
    }
}
