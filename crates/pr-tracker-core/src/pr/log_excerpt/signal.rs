//! Says how much one line looks like a failure, in a single pass over its bytes.

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Signal {
    #[default]
    None,
    /// A word of failure, which a healthy program may log too.
    Hint,
    /// The form in which a compiler, a test runner or a runtime reports one.
    FailureCause,
    /// An `##[error]` with a message.
    Reported,
    /// The `##[error]` that only gives the exit code.
    Exit,
}

pub(super) struct Scan {
    pub(super) signal: Signal,
    pub(super) names_private_key: bool,
}

#[derive(Clone, Copy)]
enum Word {
    /// Always this signal.
    Is(Signal),
    /// A cause where it labels a message, as in `a.c:1: error: …` or `TypeError: …`, and else a hint.
    Label,
    PrivateKey,
}

/// Matched as whole words in any letter case.
const WORDS: &[(&[u8], Word)] = &[
    (b"error", Word::Label),
    (b"exception", Word::Label),
    (b"fatal", Word::Label),
    (b"panic", Word::Label),
    (b"failure", Word::Label),
    (b"panicked at", Word::Is(Signal::FailureCause)),
    (b"undefined reference", Word::Is(Signal::FailureCause)),
    (b"segmentation fault", Word::Is(Signal::FailureCause)),
    (b"command not found", Word::Is(Signal::FailureCause)),
    (b"assertion", Word::Is(Signal::Hint)),
    (b"traceback", Word::Is(Signal::Hint)),
    (b"fail", Word::Is(Signal::Hint)),
    (b"failed", Word::Is(Signal::Hint)),
    (b"failing", Word::Is(Signal::Hint)),
    (b"err!", Word::Is(Signal::Hint)),
    (b"not found", Word::Is(Signal::Hint)),
    (b"no such file", Word::Is(Signal::Hint)),
    (b"no space left", Word::Is(Signal::Hint)),
    (b"out of memory", Word::Is(Signal::Hint)),
    (b"timed out", Word::Is(Signal::Hint)),
    (b"denied", Word::Is(Signal::Hint)),
    (b"killed", Word::Is(Signal::Hint)),
    (b"private key", Word::PrivateKey),
];

/// How test runners start the report of a failed test.
const FAILED_STARTS: &[&str] = &["E   ", "not ok ", "--- FAIL", "FAIL: ", "● ", "✖ ", "✗ ", "✘ "];

const PASSED_STARTS: &[&str] = &["ok ", "ok\t", "PASS", "--- PASS", "--- SKIP", "=== RUN", "# Subtest", "✓", "✔", "√"];
const PASSED_ENDS: &[&str] = &[" ok", " ignored"];
const PASSED_WORDS: &[&str] = &[" PASSED", " SKIPPED", " XFAIL", "test result: ok"];

const HASHES: usize = 1 << 12;

/// For the hash of three letters, a bit for each of the `WORDS` that may start with them.
static STARTS: [u32; HASHES] = {
    let mut starts = [0; HASHES];
    let mut index = 0;
    while index < WORDS.len() {
        let word = WORDS[index].0;
        starts[roll(roll(roll(0, word[0]), word[1]), word[2])] |= 1 << index;
        index += 1;
    }
    starts
};

/// Letter case is lost, and so is every byte but the last three.
#[inline(always)]
const fn roll(hash: usize, byte: u8) -> usize {
    ((hash << 4) ^ (byte & 31) as usize) & (HASHES - 1)
}

pub(super) fn scan(line: &[u8]) -> Scan {
    let line = line.trim_ascii_start();
    let mut scan = Scan { signal: Signal::None, names_private_key: false };
    // An iterator would make this loop several times slower in a debug build.
    let (mut hash, mut end) = (0, 0);
    while end < line.len() {
        hash = roll(hash, line[end]);
        end += 1;
        let mut candidates = STARTS[hash];
        while candidates != 0 && end >= 3 {
            let (word, kind) = WORDS[candidates.trailing_zeros() as usize];
            candidates &= candidates - 1;
            let Some((before, after)) = around_word(line, end - 3, word) else { continue };
            match kind {
                Word::PrivateKey => scan.names_private_key = true,
                Word::Is(signal) => scan.signal = scan.signal.max(signal),
                Word::Label if is_label(before, after) => scan.signal = Signal::FailureCause,
                Word::Label => scan.signal = scan.signal.max(Signal::Hint),
            }
        }
    }
    let may_start_failure = matches!(line, [b'E' | b'n' | b'-' | b'F' | 0xE2, ..]);
    if (may_start_failure && starts_with_any(line, FAILED_STARTS)) || starts_with_position(line) {
        scan.signal = Signal::FailureCause;
    }
    if scan.signal != Signal::None && (is_passing(line) || is_warning(line)) {
        scan.signal = Signal::None;
    }
    scan
}

/// What stands before and after `word`, if it is at `start` and no part of a name or a path. It may end a type's name.
fn around_word<'a>(line: &'a [u8], start: usize, word: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let (before, rest) = line.split_at(start);
    let (found, after) = rest.split_at_checked(word.len())?;
    let is_joined = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'/');
    let runs_on = match after {
        [b'.', next, ..] | [b':', b':', next, ..] => next.is_ascii_alphabetic(),
        [next, ..] => is_joined(*next),
        [] => false,
    };
    let ends_type = matches!(found, b"Error" | b"Exception");
    let is_whole = !runs_on && (ends_type || !before.last().is_some_and(|&byte| is_joined(byte)));
    ((is_whole || found == b"PRIVATE KEY") && found.eq_ignore_ascii_case(word)).then_some((before, after))
}

fn is_label(before: &[u8], after: &[u8]) -> bool {
    let is_first_word = before.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'$'));
    let follows_source = [&b": "[..], b": fatal ", b" - "].iter().any(|end| before.ends_with(end));
    let is_nested = before.starts_with(b"Caused by: ") || before.starts_with(b"Exception in thread");
    match after {
        [b':'] | [b':', b' ', ..] => is_first_word || follows_source || is_nested || before == b"fatal ",
        // An error code: `error[E0308]`, `error TS2322`, `Error [ERR_X]`.
        [b'[', ..] | [b' ', b'[' | b'A'..=b'Z', b'A'..=b'Z', ..] => {
            follows_source || (is_first_word && (!before.is_empty() || after[0] == b'['))
        }
        // A table of findings: `3:7  error  …`.
        [b' ', b' ', ..] => before.contains(&b':') && before.iter().all(|byte| b"0123456789: ".contains(byte)),
        [b']', b' ', rest @ ..] => before == b"[" && contains(rest, b".java:"),
        _ => false,
    }
}

/// Whether the first word is `path.ext:LINE:COLUMN:`, as linters and some compilers print with no word of failure.
fn starts_with_position(line: &[u8]) -> bool {
    let mut end = 0;
    while end < line.len() && line[end] != b' ' {
        end += 1;
    }
    let [word @ .., b':'] = &line[..end] else { return false };
    // Both of these continue an earlier message.
    if line[end..].starts_with(b"  ") || line[end..].starts_with(b" note: ") {
        return false;
    }
    let mut parts = word.rsplitn(3, |&byte| byte == b':');
    let mut is_number = || parts.next().is_some_and(|part| !part.is_empty() && part.iter().all(u8::is_ascii_digit));
    is_number() && is_number() && parts.next().is_some_and(|path| path.contains(&b'.'))
}

/// Whether `line` is the `--> path` under a finding that has a rule's code and no label, such as `F401 unused`.
pub(super) fn locates_finding(above: &[u8], line: &[u8]) -> bool {
    let is_code = |word: &[u8]| matches!(word, [b'A'..=b'Z', .., b'0'..=b'9']);
    line.trim_ascii_start().starts_with(b"--> ") && above.split(|&byte| byte == b' ').next().is_some_and(is_code)
}

/// Whether the line says that a test passed, or only that it began.
pub(super) fn is_passing(line: &[u8]) -> bool {
    PASSED_ENDS.iter().any(|end| line.ends_with(end.as_bytes()))
        || starts_with_any(line.trim_ascii_start(), PASSED_STARTS)
        || PASSED_WORDS.iter().any(|word| contains(line, word.as_bytes()))
}

pub(super) fn is_warning(line: &[u8]) -> bool {
    starts_with_any(
        line.trim_ascii_start(),
        &["warning", "WARN", "[WARN", "npm warn", "npm WARN", "##[warning]", "● Console"],
    ) || contains(line, b": warning")
        || contains(line, b"Warning: ")
}

fn starts_with_any(line: &[u8], starts: &[&str]) -> bool {
    starts.iter().any(|start| line.starts_with(start.as_bytes()))
}

/// On lines this short, a substring searcher costs more to build than it saves.
pub(super) fn contains(line: &[u8], text: &[u8]) -> bool {
    let anchor = text.iter().position(|&byte| byte != b' ').unwrap_or(0);
    memchr::memchr_iter(text[anchor], line).any(|at| at >= anchor && line[at - anchor..].starts_with(text))
}
