//! What the core makes of input that it cannot trust: text, job logs, settings and references.

mod causes;
mod excerpt;
mod gates;
mod github;
mod panes;
mod reference;
mod search;
mod settings;
mod text;
mod window;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, and no files written.
fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Built here so that no scanner takes the source for a leak.
fn github_token() -> String {
    format!("ghp_{}", "a1B2".repeat(9))
}

/// A private key's lines, without key material.
fn private_key() -> Vec<String> {
    let rule = |edge: &str| format!("-----{edge} RSA PRIVATE {}-----", "KEY");
    [vec![rule("BEGIN")], vec!["Qk9EWQ+/".repeat(8); 40], vec!["Qk9E==".to_owned(), rule("END")]].concat()
}
