//! What must hold of each parser on any input. `cargo xtask fuzz` searches for an input that breaks it, and
//! `tests/replay.rs` runs the seeds and every input that once did.

pub mod classifier;
pub mod commands;
pub mod comments;
pub mod logs;
pub mod payloads;
pub mod references;
pub mod replies;
pub mod settings;
mod support;

use std::path::PathBuf;

/// One parser under test.
pub struct Target {
    /// Its name in `fuzz/Cargo.toml`, `fuzz/dictionaries` and `inputs`.
    pub name: &'static str,
    /// Panics if a property does not hold.
    pub check: fn(&[u8]),
    /// The longest input worth trying.
    pub max_bytes: usize,
    borrowed_seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 8] = [
    Target { name: "payloads", check: payloads::check, max_bytes: 4096, borrowed_seeds: payloads::seeds },
    Target { name: "commands", check: commands::check, max_bytes: 4096, borrowed_seeds: commands::seeds },
    Target { name: "references", check: references::check, max_bytes: 512, borrowed_seeds: references::seeds },
    Target { name: "logs", check: logs::check, max_bytes: 10_000, borrowed_seeds: logs::seeds },
    Target { name: "comments", check: comments::check, max_bytes: 4096, borrowed_seeds: comments::seeds },
    Target { name: "settings", check: settings::check, max_bytes: 2048, borrowed_seeds: settings::seeds },
    Target { name: "replies", check: replies::check, max_bytes: 1024, borrowed_seeds: replies::seeds },
    Target { name: "classifier", check: classifier::check, max_bytes: 4096, borrowed_seeds: classifier::seeds },
];

impl Target {
    /// Where an input that found a fault is kept.
    pub fn kept_folder(&self) -> PathBuf {
        support::repository().join("tests/parsers/inputs").join(self.name)
    }

    /// The inputs that are kept, and those made from the other tests' data.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        [support::files_under(&self.kept_folder()), (self.borrowed_seeds)()].concat()
    }
}
