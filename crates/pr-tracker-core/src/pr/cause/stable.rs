//! Removes from a line what varies between two runs of one failure. Every other number stays, since it may be the error.

use std::sync::OnceLock;

use regex_lite::Regex;

struct Rule {
    /// Text of which every match holds one, with `|` between. Most lines are spared most patterns.
    cues: &'static str,
    pattern: &'static str,
    replacement: &'static str,
    /// Two lines that this rule makes the same.
    #[cfg_attr(not(test), expect(dead_code))]
    example: [&'static str; 2],
}

const fn rule(
    cues: &'static str,
    pattern: &'static str,
    replacement: &'static str,
    example: [&'static str; 2],
) -> Rule {
    Rule { cues, pattern, replacement, example }
}

/// A line, or a line and a column, after a file's name. The first group is the end of that name.
const PLACE: &str = r"(\.[A-Za-z]\w*)(?::\[\d+(?:,\d+)?\]|(?::\d+)+(?:-\d+)?| ?\(\d+(?:,\d+)*\)| \d+:\d+):?";

/// Applied in order. An empty cue stands for any digit.
#[rustfmt::skip]
const RULES: &[Rule] = &[
    rule("/tmp|/T/|emp", r#"(?:(?:/private)?/var/folders/\S+?/T|/tmp|/_temp|\\Temp|\\_temp)[/\\](?:pytest-of-\w+/pytest-\d+/(?:popen-gw\d+/)?)?[^\s/\\'":]+"#, "/tmp/#", ["no /tmp/tmpab_x/a.txt", "no /tmp/tmpzq/a.txt"]),
    rule(":\\", r"[A-Z]:\\a\\[^\\]+\\[^\\]+\\", "", [r"D:\a\shop\shop\cart.c", "cart.c"]),
    rule("", r"\b(?:(?:[A-Z][a-z]{2},? )?(?:[A-Z][a-z]{2} +\d\d?,?(?: \d{4})?|\d\d?[ -][A-Z][a-z]{2}[ -]\d{4})|\d\d?[ /.]\d\d?[ /.]\d{4}) \d\d?:\d\d:\d\d(?:[.,]\d+)?(?: [AP]M)?", "#", ["Wed Jul  8 08:48:20 no", "Jul 09, 2026 1:02:03 PM no"]),
    rule("]|xctest", r"(\w)\[\d+:\d+\] |(xctest) \(\d+\)", "$1$2 ", ["shop[412:7732] no", "shop[77:901] no"]),
    rule("B/s|b/s|it/s", r"[\d.,]+ ?(?:[kKMG]i?)?(?:[Bb]|it)/s", "#", ["stalled at 3.9 kB/s", "stalled at 12 MB/s"]),
    rule("", r"\d{4}[-/.]\d\d[-/.]\d\d[T _]\d\d[-:_.]\d\d[-:_.]\d\d(?:[.,_]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\b\d\d?:\d\d:\d\d(?:[.,]\d+)?\b", "#", ["at 2026-07-08T08:48:20Z", "at 2026-07-09T11:02:03Z"]),
    rule("", r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]{6,}\b|\b[0-9a-f]{12,}\b|\b\d{10,}\b", "#", ["<Cart at 0x7f0c5b10>", "<Cart at 0x7fa11e20>"]),
    rule("@|commit |sha|HEAD", r"(\w@|commit |sha |HEAD is now at )[0-9a-f]{6,11}\b", "$1#", ["was Cart@1b6d3586", "was Cart@4554617c"]),
    rule("", r"\b(?:\d{1,3}(?:\.\d{1,3}){3}|localhost)(?::\d+)?\b|\[::1?\]:\d+|::1:\d+", "#", ["dial 127.0.0.1:40312", "dial 127.0.0.1:39001"]),
    rule("", PLACE, "$1 ", ["cart.ts(3,9): no", "cart.ts:14: no"]),
    rule("line |Line |Test|file:", r"(\b[lL]ine |(?:Docker|Make)file:|Test\w*[.>]\w+:)\d+", "$1", ["cart.py\", line 6", "cart.py\", line 9"]),
    rule("duration|elapsed", r"(duration_ms:?|Time elapsed:) [\d.,]+", "$1", ["duration_ms: 1.25", "duration_ms: 3"]),
    rule("s] ", r"^(?:TRY \d+ )?(\w+) \[ *[\d.]+s\] (?:\( *\d+/\d+\) )?", "$1 ", ["FAIL [   0.01s] (3/99) total", "FAIL [  12.20s] (41/99) total"]),
    rule("", r"[(\[] ?<? ?(?:[\d.]+ ?(?:[mµn]?s|m|sec|seconds?|milliseconds?)[ ,|]*)+[)\]]", "", ["total (3 ms)", "total"]),
    rule("", r"(\b(?:in|after|took|for) |: |\s)(?:\d+[hm] ?)*\d+\.\d+ ?(?:[mµn]?s|secs?|seconds)\b|(\b(?:in|after|took) )(?:\d+[hm] ?)*\d+ ?(?:[mµn]?s|secs?|seconds|milliseconds|minutes)\b", "$1$2#", ["gave up after 31s", "gave up after 30.2 seconds"]),
    rule("[-]|×|✕", r"^((?:\[-\]|×|✕) .*) \d+m?s *$", "$1", ["[-] adds 47ms", "[-] adds 52ms"]),
    rule("", r"^(?:\d+\) |│ +\d+:|\d+  |✘ +\d+ |not ok \d+ |\d+ - |\d+/\d+ |\d\d:\d\d \+\d+(?: ~\d+)?(?: -\d+)?: )|\[ *\d+%\]|^\[ *\d+/\d+\]", "", ["1) Cart adds", "3) Cart adds"]),
    rule("", r"(?i)(\b(?:pid|port|goroutine|worker|shard|thread|pool|attempt|seed|gw|node:)[ :=#_-]{0,2})\d+(?:(?:/| of )\d+)?", "$1", ["shard 3/12, pid 4120", "shard 7/12, pid 98"]),
    rule("panicked|Sanitizer|Segm|Abort|Killed", r"\(\d+\) (panicked)|^==\d+==|\d+ (Segm|Abort|Killed)", "$1$2", ["thread 'a' (412) panicked", "thread 'a' (77) panicked"]),
    rule("stat", r"returned \d+ \(wstat [^)]*\)|Wstat: \d+(?: \([^)]*\))? Tests: \d+", "", ["t/cart.t (Wstat: 256 Tests: 4 Failed: 1)", "t/cart.t (Wstat: 512 Tests: 5 Failed: 1)"]),
    rule("passed|passing", r"\b\d+ (?:tests? )?pass(?:ed|ing)", "", ["1 failed, 80 passed", "1 failed, 81 passed"]),
    rule("rror|RROR|.github", r"^\.github:\d+: |^\[ERROR\] |(?:^| )(?:- )?(?:[eE]rror|ERROR)(?: TS\d+)?(?::| )", " ", ["cart.ts: error TS2322: no", "cart.ts: no"]),
];

pub(super) fn form(line: &str) -> String {
    static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
    // Patterns are slow. What lies past this is compared as it is, which can only tell two runs apart.
    const LONGEST: usize = 600;
    let (head, rest) = line.split_at(line.floor_char_boundary(LONGEST));
    let mut text = head.to_owned();
    for (rule, compiled) in RULES.iter().zip(&COMPILED) {
        let is_cued = match rule.cues {
            "" => text.contains(|c: char| c.is_ascii_digit()),
            cues => cues.split('|').any(|cue| text.contains(cue)),
        };
        if is_cued {
            let regex = compiled.get_or_init(|| Regex::new(rule.pattern).expect("a test compiles every pattern"));
            text = regex.replace_all(&text, rule.replacement).into_owned();
        }
    }
    // A heading's rule is as long as the terminal leaves room for.
    let words = text.split_whitespace().filter(|word| !word.chars().all(|c| "_─━⎯".contains(c)));
    words.collect::<Vec<_>>().join(" ") + rest
}

/// The first `.ext:LINE:COLUMN` in `line`.
pub(super) fn place(line: &str) -> Option<&str> {
    static COMPILED: OnceLock<Regex> = OnceLock::new();
    let regex = COMPILED.get_or_init(|| Regex::new(PLACE).expect("a test compiles every pattern"));
    regex.find(line).map(|found| found.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_makes_its_two_examples_the_same() {
        for Rule { pattern, example: [one, other], .. } in RULES {
            assert!(Regex::new(pattern).unwrap().is_match(one), "{pattern}");
            assert_eq!(form(one), form(other), "{pattern}");
        }
    }

    #[test]
    fn what_may_be_the_error_stays() {
        for [one, other] in [
            ["assert 41 == 42", "assert 40 == 42"],
            ["assert -1 == 1", "assert 1 == 1"],
            ["expected 1234567", "expected 1234568"],
            ["no module 'left-pad'", "no module 'right-pad'"],
            ["needs shop 1.2.3", "needs shop 1.2.4"],
            ["test_total[1]", "test_total[2]"],
            ["status 404", "status 500"],
            ["want 5s", "want 3s"],
            ["/tmp/x/a.txt", "/tmp/x/b.txt"],
        ] {
            assert_ne!(form(one), form(other));
        }
    }
}
