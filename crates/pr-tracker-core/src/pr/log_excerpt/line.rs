//! Takes off a line what the tool that wrote it did not say: times, colours, and the labels of whatever ran the tool.

use memchr::memchr;

/// A line less its prefixes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Body<'a> {
    pub(super) indent: usize,
    pub(super) text: &'a [u8],
}

pub(super) fn body(mut line: &[u8]) -> Body<'_> {
    const MOST_PREFIXES: usize = 4;
    for _ in 0..MOST_PREFIXES {
        match after_prefix(line) {
            Some(rest) => line = rest,
            None => break,
        }
    }
    let text = line.trim_ascii_start();
    let indent = line[..line.len() - text.len()].iter().map(|&byte| if byte == b'\t' { 8 } else { 1 }).sum();
    Body { indent, text }
}

/// What follows the line's first prefix and one space. This runs on every line, so it uses no patterns.
fn after_prefix(line: &[u8]) -> Option<&[u8]> {
    const LONGEST_LABEL: usize = 64;
    if let [b'#', b'#', b'[', b'e', b'r', b'r', b'o', b'r', b']', rest @ ..] = line {
        return Some(rest);
    }
    let head = &line[..line.len().min(LONGEST_LABEL)];
    if let [b'[', inside @ ..] = head.trim_ascii_start() {
        let (start, length) = (head.len() - inside.len(), memchr(b']', inside)?);
        let label = &inside[..length];
        let is_ant_task = matches!(label, b"junit" | b"junitlauncher" | b"testng" | b"javac" | b"java" | b"exec");
        let is_prefix = is_ant_task || (start == 1 && is_bracketed_label(label));
        return is_prefix.then(|| after_space(&line[start + length + 1..])).flatten();
    }
    let (word, rest) = line.split_at(memchr(b' ', head).unwrap_or(head.len()));
    match word {
        [] => None,
        // BuildKit: `#12 3.456 `.
        [b'#', step @ ..] if is_made_of(step, b"") => {
            let rest = after_space(rest)?;
            let (seconds, text) = rest.split_at(memchr(b' ', rest).unwrap_or(rest.len()));
            if seconds.contains(&b'.') && is_made_of(seconds, b".") { after_space(text) } else { Some(rest) }
        }
        // A date, a time, CTest's number for a test, or the milliseconds that Maven puts before a level.
        [b'0'..=b'9', ..] => {
            let is_date = word.len() >= 10 && matches!(word[4], b'-' | b'/') && is_made_of(word, b"-/T:.,Z+");
            let is_time = word.len() >= 8 && word[2] == b':' && word[5] == b':' && is_made_of(word, b":.,");
            let is_test = word.strip_suffix(b":").is_some_and(|number| is_made_of(number, b""));
            let is_count = is_made_of(word, b"") && matches!(rest, [b' ', b'[', b'A'..=b'Z', b'A'..=b'Z', ..]);
            (is_date || is_time || is_count || is_test).then(|| after_space(rest)).flatten()
        }
        // Turborepo and Nx: `web:test: `.
        [b'@' | b'a'..=b'z', .., b':'] if is_task(&word[..word.len() - 1]) => after_space(rest),
        // Compose: `web-1  | `.
        [b'a'..=b'z', .., b'0'..=b'9'] => after_space(rest.trim_ascii_start().strip_prefix(b"|")?),
        // pnpm: `packages/web test: `.
        [b'a'..=b'z', ..] if word.starts_with(b"packages/") || word.starts_with(b"apps/") => {
            let rest = after_space(rest)?;
            let (script, text) = rest.split_at(memchr(b' ', rest).unwrap_or(rest.len()));
            script.ends_with(b":").then(|| after_space(text)).flatten()
        }
        _ => None,
    }
}

/// A time, a worker, a percentage, or sbt's level for ordinary output.
fn is_bracketed_label(label: &[u8]) -> bool {
    label == b"info"
        || is_made_of(label.strip_prefix(b"gw").unwrap_or(label), b" :.%-TZ")
        || label.strip_prefix(b"xUnit.net ").is_some_and(|time| is_made_of(time, b":."))
}

fn is_task(word: &[u8]) -> bool {
    let is_name = |part: &[u8]| {
        matches!(part, [b'@' | b'a'..=b'z', ..])
            && part.iter().all(|b| b.is_ascii_alphanumeric() || b"@/_-".contains(b))
    };
    word.contains(&b':') && word.split(|&byte| byte == b':').all(is_name)
}

/// Whether `word` has a digit, and nothing but digits and `others`.
fn is_made_of(word: &[u8], others: &[u8]) -> bool {
    word.iter().all(|byte| byte.is_ascii_digit() || others.contains(byte)) && word.iter().any(u8::is_ascii_digit)
}

fn after_space(rest: &[u8]) -> Option<&[u8]> {
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(b" ") }
}

/// Whether it is a frame of a stack trace.
pub(super) fn is_frame(body: &[u8]) -> bool {
    ["at ", "File \"", "from /", "# ./", "# /", "... ", "❯ ", "stacktrace:", "stack backtrace:", "Traceback ("]
        .iter()
        .any(|start| body.starts_with(start.as_bytes()))
}

/// Whether it is a numbered line of source, or the carets under one.
pub(super) fn quotes_source(body: &[u8]) -> bool {
    let rest = &body[body.iter().take_while(|byte| b"> 0123456789".contains(byte)).count()..];
    rest.starts_with(b"|") || rest.starts_with("│".as_bytes())
}

/// Whether its word of failure is only in a count of none, or in a shell's trace of a command.
pub(super) fn is_false_alarm(text: &str) -> bool {
    [" 0 failed", " 0 failures", " 0 errors", "no errors", "No errors"].iter().any(|words| text.contains(words))
        || text.ends_with("  0")
        || text.starts_with("+ echo ")
}

/// Whether it has something to read, and is no mere rule or row of dots.
pub(super) fn has_words(body: &[u8]) -> bool {
    body.iter().any(|&byte| byte.is_ascii_alphanumeric() || (0xC3..=0xED).contains(&byte) && byte != 0xE2)
}

/// On lines this short, a substring searcher costs more to build than it saves.
pub(super) fn contains(line: &[u8], text: &[u8]) -> bool {
    memchr::memchr_iter(text[0], line).any(|at| line[at..].starts_with(text))
}

/// A byte-order mark can start any line, because a long log is several files joined.
pub(super) fn without_timestamp(line: &[u8]) -> &[u8] {
    let line = if let [0xEF, 0xBB, 0xBF, rest @ ..] = line { rest } else { line };
    let [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', _, _, b':', _, _, fraction @ ..] = line else {
        return line;
    };
    let mut rest = fraction;
    while let [b'.' | b'0'..=b'9', tail @ ..] = rest {
        rest = tail;
    }
    match rest {
        [b'Z', b' ', text @ ..] => text,
        [b'Z'] | [b'Z', b'\r'] => &[],
        _ => line,
    }
}

/// Removes the escapes that split words. `Text` removes the rarer kinds from the lines that are shown.
pub(super) fn remove_colours(mut line: &[u8], plain: &mut Vec<u8>) {
    plain.clear();
    while let Some(escape) = memchr(0x1b, line) {
        let is_colour = line.get(escape + 1) == Some(&b'[');
        plain.extend_from_slice(&line[..escape + usize::from(!is_colour)]);
        line = &line[escape + 1..];
        if is_colour {
            let last = line.iter().skip(1).position(|b| !matches!(b, b' '..=b'?'));
            line = last.map_or(&[], |last| &line[last + 2..]);
        }
    }
    plain.extend_from_slice(line);
}

/// Half a secret no longer has a secret's shape. A log that merely lacks its last line break keeps a plain word.
pub(super) fn drop_partial_word(line: &mut Vec<u8>, is_cut: bool) {
    const LONGEST_WORD: usize = 1024;
    let length = line.iter().rev().take(LONGEST_WORD).take_while(|b| b.is_ascii_graphic()).count();
    let word = &line[line.len() - length..];
    let may_hold_password = word.split(|&b| b == b'/').nth(2).is_some_and(|authority| {
        contains(word, b"://") && authority.contains(&b':') && word.ends_with(authority) && !authority.contains(&b'@')
    });
    if is_cut || may_hold_password {
        line.truncate(line.len() - length);
        line.extend_from_slice("…".as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_prefix_is_taken_off_and_the_indent_after_it_is_kept() {
        for prefix in [
            "",
            "##[error]",
            "web-1  | ",
            "#12 3.456 ",
            "@shop/web:test: ",
            "packages/web test: ",
            "[12:00:01] ",
            "[gw3] [ 20%] ",
            "[info] ",
            "12: ",
            "    [junit] ",
            "2026-07-08 08:48:20,921 ",
            "db_1 | 2026-07-08T08:48:20Z ",
        ] {
            let line = format!("{prefix}  error: no");
            let Body { indent, text } = body(line.as_bytes());
            assert_eq!((indent, text), (2, &b"error: no"[..]), "{prefix}");
        }
    }

    #[test]
    fn a_tools_own_words_are_no_prefix() {
        for line in ["cart.c:5: error", "error: no", "[ERROR] no", "12 | let x", "3 failed", "cart::total: no"] {
            assert_eq!(body(line.as_bytes()).text, line.as_bytes());
        }
    }
}
