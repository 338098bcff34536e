//! The public form of log reading: why a job failed.

use serde::Serialize;

use crate::base::text::Text;
use crate::pr::log_excerpt::Excerpt;

/// What a failed job's log says. All of it is masked, and none of it is to be trusted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LogExcerpt {
    /// The lines that best show why it failed, in order, with a `…` line for each gap.
    pub lines: Vec<String>,
    /// Its causes, from the whole log. Tests come first.
    pub causes: Vec<LogCause>,
}

/// A failing test with its error, an error line, or a step's last lines.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LogCause {
    /// The same in every run that fails alike. Compare only ids that one release made.
    pub id: String,
    /// One line that names it.
    pub line: String,
    /// It is CI's own fault, such as a lost runner or a download that timed out.
    pub ci_fault: bool,
}

/// Reads a log of any size, in chunks of any size, in bounded memory. It gives what [`excerpt_log`] does.
#[derive(Debug, Default)]
pub struct LogReader(Excerpt);

impl LogReader {
    /// Reads the next bytes of the log.
    pub fn push(&mut self, chunk: &[u8]) {
        self.0.push(chunk);
    }

    /// What the log says, now that it has ended.
    pub fn finish(self) -> LogExcerpt {
        let output = self.0.into_output();
        let causes = output.causes.into_iter().map(|cause| LogCause {
            id: cause.id,
            line: cause.line.to_string(),
            ci_fault: cause.is_ci_fault,
        });
        LogExcerpt { lines: output.excerpt.iter().map(Text::to_string).collect(), causes: causes.collect() }
    }
}

/// The excerpt and the causes of a GitHub Actions log, or of any tool's output.
///
/// ```
/// let excerpt = pr_tracker_core::excerpt_log(b"Compiling\ncart.c:5:20: error: 'totl' undeclared\n");
/// assert_eq!(excerpt.causes[0].line, "cart.c:5:20: error: 'totl' undeclared");
/// ```
pub fn excerpt_log(log: &[u8]) -> LogExcerpt {
    let mut reader = LogReader::default();
    reader.push(log);
    reader.finish()
}
