//! `cargo xtask version`: one version in every manifest. The Python package takes its own from Cargo.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::cargo;
use crate::programs::Run;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Such as 1.2.0 or 1.2.0-rc.1. Without it, the manifests are checked and their version is printed
    version: Option<String>,
}

/// In each file whose path ends with `file`, on lines that start with `line`, the version comes after `lead`.
struct Place {
    file: &'static str,
    line: &'static str,
    lead: &'static str,
}

const JSON: Place = Place { file: "", line: "\"version\"", lead: "\"version\": \"" };
const TOML: Place = Place { file: "", line: "version = ", lead: "version = \"" };
/// A path that starts with a slash is the one at the top of the repository.
const PLACES: [Place; 7] = [
    Place { file: "/Cargo.toml", ..TOML },
    Place { file: "/Cargo.toml", line: "pr-tracker-", lead: "version = \"=" },
    Place { file: "/package.json", ..JSON },
    Place { file: "plugin.json", ..JSON },
    Place { file: "marketplace.json", ..JSON },
    Place { file: "herdr-plugin.toml", ..TOML },
    Place { file: "pr-tracker.rb", line: "url ", lead: "/tags/v" },
];

pub(crate) fn run(args: Args) -> Result<()> {
    if let Some(version) = &args.version {
        ensure!(
            is_valid(version),
            "{version:?} is not a version; write it as 1.2.0, or 1.2.0-rc.1 (alpha, beta or rc)"
        );
        for place in &PLACES {
            for path in place.files()? {
                fs::write(&path, place.rewrite(&fs::read_to_string(&path)?, version))?;
            }
        }
        cargo::command(&["update", "--workspace", "--quiet"]).run()?;
    }
    println!("{}", agreed()?);
    Ok(())
}

/// The version, if every manifest has the same.
pub(crate) fn agreed() -> Result<String> {
    let mut found = Vec::new();
    for place in &PLACES {
        for path in place.files()? {
            let text = fs::read_to_string(&path)?;
            found.extend(text.lines().filter_map(|line| Some((path.clone(), line[place.span(line)?].to_owned()))));
        }
    }
    let (_, wanted) = found.first().context("Cargo.toml has no version")?;
    for (path, version) in &found {
        let path = path.display();
        ensure!(version == wanted, "{path} has version {version}, not {wanted}; run `cargo xtask version {wanted}`");
    }
    Ok(wanted.clone())
}

impl Place {
    fn files(&self) -> Result<Vec<PathBuf>> {
        match self.file.strip_prefix('/') {
            Some(name) => Ok(vec![crate::root().join(name)]),
            None => crate::sources::source_files(|path| {
                path.ends_with(self.file) && !path.starts_with(crate::root().join("tests"))
            }),
        }
    }

    fn span(&self, line: &str) -> Option<Range<usize>> {
        let start = line.find(self.lead).filter(|_| line.trim_start().starts_with(self.line))? + self.lead.len();
        let (quoted, _) = line[start..].split_once('"')?;
        Some(start..start + quoted.trim_end_matches(".tar.gz").len())
    }

    fn rewrite(&self, text: &str, version: &str) -> String {
        let rewrite = |line: &str| match self.span(line) {
            Some(span) => [&line[..span.start], version, &line[span.end..]].concat(),
            None => line.to_owned(),
        };
        text.split_inclusive('\n').map(rewrite).collect()
    }
}

/// Whether Cargo, npm and Python's packaging all read `version` alike.
fn is_valid(version: &str) -> bool {
    let is_number = |text: &str| text.parse::<u32>().is_ok_and(|number| number.to_string() == text);
    let is_stage = |stage: &str| {
        stage.split_once('.').is_some_and(|(name, number)| ["alpha", "beta", "rc"].contains(&name) && is_number(number))
    };
    let (release, stage) = version.split_once('-').map_or((version, None), |(release, stage)| (release, Some(stage)));
    release.split('.').count() == 3 && release.split('.').all(is_number) && stage.is_none_or(is_stage)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(text: &str, file: &str) -> String {
        let places = PLACES.iter().filter(|place| place.file == file);
        places.fold(text.to_owned(), |text, place| place.rewrite(&text, "2.0.0-rc.1"))
    }

    #[test]
    fn only_our_own_versions_change() {
        let manifest = "version = \"V\"\nrust-version = \"1.95\"\npr-tracker-sdk = { path = \"x\", version = \"=V\" }\n\
                        pr-tracker-rig = { path = \"y\" }\nclap = { version = \"0.1.0\" }\n";
        assert_eq!(rewritten(&manifest.replace('V', "0.1.0"), "/Cargo.toml"), manifest.replace('V', "2.0.0-rc.1"));
        assert_eq!(rewritten("  url \"x/tags/v0.1.0.tar.gz\"", "pr-tracker.rb"), "  url \"x/tags/v2.0.0-rc.1.tar.gz\"");
        assert_eq!(rewritten("  \"version\": \"0.1.0\",\n", "/package.json"), "  \"version\": \"2.0.0-rc.1\",\n");
    }

    #[test]
    fn a_version_must_suit_every_registry() {
        for (version, valid) in [("1.2.0", true), ("0.10.3-beta.2", true), ("v1.2.0", false), ("1.2", false)] {
            assert_eq!(is_valid(version), valid, "{version}");
        }
        for version in ["1.02.0", "1.2.0-nightly.1", "1.2.0-rc", "1.2.+3", "1.2.0\"", ""] {
            assert!(!is_valid(version), "{version}");
        }
    }
}
