//! Removes what a reader cannot see: escape sequences, controls and invisible characters.

use std::iter::Peekable;
use std::str::Chars;

const ESCAPE: char = '\x1b';
const KEYCAP: char = '\u{20E3}';

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Line,
    Block,
}

/// The first `max_chars` or so visible characters of `raw`, and whether more follow.
pub(super) fn strip(raw: &str, layout: Layout, max_chars: usize) -> (String, bool) {
    let mut visible = String::with_capacity(raw.len().min(max_chars));
    let mut count = 0;
    let mut owes_space = false;
    let mut chars = raw.chars().peekable();
    while let Some(c) = chars.next() {
        let kept = match c {
            ' '..='~' => c,
            '\n' | '\t' if layout == Layout::Block => c,
            '\t' => ' ',
            '\n' | '\r' | '\x0b' | '\x0c' | '\u{85}' | '\u{2028}' | '\u{2029}' => {
                owes_space = !visible.is_empty() && !visible.ends_with('\n');
                continue;
            }
            ESCAPE | '\u{9b}' | '\u{9d}' => {
                skip_sequence(c, &mut chars);
                continue;
            }
            _ if !is_invisible(c) || shapes_neighbours(visible.chars().next_back(), c, chars.peek().copied()) => c,
            _ => continue,
        };
        if count >= max_chars {
            return (visible, true);
        }
        if std::mem::take(&mut owes_space) && kept != '\n' {
            visible.push(' ');
            count += 1;
        }
        visible.push(kept);
        count += 1;
    }
    (visible, false)
}

/// Skips the rest of the ECMA-48 sequence that `opener` began. One that is never closed ends with its line.
fn skip_sequence(opener: char, chars: &mut Peekable<Chars<'_>>) {
    let kind = match opener {
        '\u{9b}' => Some('['),
        '\u{9d}' => Some(']'),
        _ => chars.next_if(|c| "[]PX^_".contains(*c)),
    };
    match kind {
        Some('[') => {
            while chars.next_if(|c| matches!(c, ' '..='?')).is_some() {}
            chars.next_if(|c| matches!(c, '@'..='~'));
        }
        // A string sequence ends only at its terminator. Ending it at a colour code could show the tail of a secret.
        Some(_) => {
            while let Some(c) = chars.next_if(|c| !matches!(*c, '\x07' | '\n' | '\u{9c}')) {
                if c == ESCAPE && chars.next_if_eq(&'\\').is_some() {
                    break;
                }
            }
        }
        None => {
            while chars.next_if(|c| matches!(c, ' '..='/')).is_some() {}
            chars.next_if(|c| matches!(c, '0'..='~'));
        }
    }
}

/// Controls, Unicode's default-ignorable code points, annotation marks and non-characters.
fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
            | '\u{180B}'..='\u{180F}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{206F}'
            | '\u{3164}' | '\u{FDD0}'..='\u{FDEF}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{FFA0}'
            | '\u{FFF0}'..='\u{FFFB}' | '\u{FFFE}' | '\u{FFFF}' | '\u{13430}'..='\u{1343F}'
            | '\u{1BCA0}'..='\u{1BCA3}' | '\u{1D173}'..='\u{1D17A}' | '\u{E0000}'..='\u{E0FFF}')
}

/// Whether invisible `c` is needed to write an emoji or a joining script. Several in a row never are.
fn shapes_neighbours(before: Option<char>, c: char, after: Option<char>) -> bool {
    let joins = |c: char| matches!(c, '\u{620}'..='\u{DFF}');
    match c {
        '\u{FE0E}' | '\u{FE0F}' => before.is_some_and(|b| is_symbol(b) || (b.is_ascii() && after == Some(KEYCAP))),
        '\u{200D}' if after.is_some_and(is_symbol) => before.is_some_and(|b| is_symbol(b) || b == '\u{FE0F}'),
        '\u{200C}' | '\u{200D}' => before.is_some_and(joins) && after.is_some_and(joins),
        _ => false,
    }
}

/// The blocks that emoji come from.
fn is_symbol(c: char) -> bool {
    matches!(c,
        '©' | '®' | '‼' | '⁉' | '\u{2100}'..='\u{2BFF}' | '〰' | '〽' | '㊗' | '㊙' | '\u{1F000}'..='\u{1FAFF}')
}
