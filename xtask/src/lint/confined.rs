//! Code that belongs in one place: platform calls in `os/`, and SQL in `ledger/`.

use anyhow::{Result, ensure};
use regex_lite::Regex;

use super::rust_source::{self, SourceFile};

const CRATES: [&str; 4] = ["pr-tracker-core", "pr-tracker-sdk", "pr-tracker-cli", "pr-tracker-bridge"];

struct Rule {
    subject: &'static str,
    /// Matches a Rust path that only such code uses.
    paths: &'static str,
    /// Matches a string literal that only such code holds.
    strings: &'static str,
    /// Where it may appear: a crate, and a module at the top of that crate.
    homes: &'static [(&'static str, &'static str)],
}

const RULES: [Rule; 2] = [
    Rule {
        subject: "platform code belongs in os/",
        paths: r"^(std::os|rustix|libc|signal_hook|tokio::signal)\b",
        strings: r"^/proc\b",
        homes: &[("pr-tracker-sdk", "os"), ("pr-tracker-cli", "os")],
    },
    Rule {
        subject: "SQL belongs in the SDK's ledger/",
        // The SDK's error type is made from rusqlite's.
        paths: r"^rusqlite::(Connection|Transaction|Statement|Row|params|named_params|types)\b",
        strings: r"(?s)^\s*(SELECT .*\bFROM|INSERT .*\bINTO|UPDATE .*\bSET|DELETE FROM|(CREATE|ALTER|DROP) (TABLE|INDEX)|PRAGMA)\b",
        homes: &[("pr-tracker-sdk", "ledger"), ("pr-tracker-core", "schema")],
    },
];

pub(super) fn check() -> Result<()> {
    let mut found = Vec::new();
    for crate_name in CRATES {
        found.extend(violations(crate_name, &rust_source::read_crate(crate_name)?)?);
    }
    ensure!(found.is_empty(), "{}", found.join("\n"));
    Ok(())
}

fn violations(crate_name: &str, files: &[SourceFile]) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for rule in &RULES {
        let (paths, strings) = (Regex::new(rule.paths)?, Regex::new(rule.strings)?);
        let is_home =
            |file: &SourceFile| file.module.first().is_some_and(|top| rule.homes.contains(&(crate_name, top)));
        for file in files.iter().filter(|file| !is_home(file)) {
            let paths = file.paths.iter().map(|path| path.join("::")).filter(|path| paths.is_match(path));
            for text in paths.chain(file.strings.iter().filter(|text| strings.is_match(text)).cloned()) {
                found.push(format!("crates/{crate_name}/src/{}: {}: {text}", file.path.display(), rule.subject));
            }
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(path: &str, code: &str) -> usize {
        violations("pr-tracker-sdk", &rust_source::parse_all(&[(path, code)])).unwrap().len()
    }

    #[test]
    fn platform_code_and_sql_pass_only_in_their_own_folders() {
        for (home, code) in [
            ("os/files.rs", "use std::{fs, os::unix::fs::PermissionsExt};"),
            ("os.rs", "fn f() { rustix::process::getuid(); }"),
            ("os/process.rs", r#"fn f() { format!("/proc/{pid}/stat"); }"#),
            ("ledger/prs.rs", "use rusqlite::Connection;"),
            ("ledger/prs.rs", "const ALL: &str = \"SELECT id\n FROM prs\";"),
        ] {
            assert_eq!((count(home, code), count("report/list.rs", code)), (0, 1), "{code}");
        }
    }

    #[test]
    fn comments_tests_and_other_strings_pass_anywhere() {
        for code in [
            "/// SELECT id FROM prs\nfn f() {}",
            "#[cfg(test)] mod tests { use std::os::unix::fs::symlink; }",
            r#"const WORDS: [&str; 2] = ["DELETE", "/process"];"#,
        ] {
            assert_eq!(count("report/list.rs", code), 0, "{code}");
        }
    }
}
