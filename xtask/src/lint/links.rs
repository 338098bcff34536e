//! Every link in a Markdown file leads to a file and a heading, and every page that the code names exists.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex_lite::Regex;

use super::{has_extension, source_files};

/// Inputs of tests, whose links and paths are made up.
const DATA: [&str; 2] = ["tests/corpus/", "tests/fixtures/"];

pub(super) fn check() -> Result<()> {
    let root = crate::root();
    let named_page = Regex::new(r"\bdocs/[a-z/-]+\.md(#[a-z-]+)?")?;
    let mut dead = Vec::new();
    for file in source_files(|path| has_extension(path, &["md", "rs", "py", "js", "mjs", "ts", "sh", "yml", "toml"]))? {
        let name = file.strip_prefix(root)?.display().to_string();
        if DATA.iter().any(|folder| name.starts_with(folder)) {
            continue;
        }
        let text = fs::read_to_string(&file)?;
        let broken: Vec<String> = if has_extension(&file, &["md"]) {
            dead_links(&file, &text)
        } else {
            let pages = named_page.find_iter(&text).map(|found| found.as_str().to_owned());
            pages.filter(|page| !leads_somewhere(&root.join("README.md"), page)).collect()
        };
        dead.extend(broken.iter().map(|link| format!("{name}: {link}")));
    }
    ensure!(dead.is_empty(), "these lead nowhere:\n{}", dead.join("\n"));
    Ok(())
}

pub(crate) fn dead_links(page: &Path, markdown: &str) -> Vec<String> {
    links(markdown).into_iter().filter(|link| !leads_somewhere(page, link)).collect()
}

/// The targets of links and images, less those on the web.
fn links(markdown: &str) -> Vec<String> {
    let targets = Parser::new_ext(markdown, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    });
    targets.filter(|target| !target.contains(':')).collect()
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if path.is_empty() { page.to_owned() } else { page.with_file_name(path) };
    match anchor {
        "" => target.exists(),
        _ => fs::read_to_string(target).is_ok_and(|text| anchors(&text).contains(anchor)),
    }
}

/// The anchor that GitHub gives each heading.
fn anchors(markdown: &str) -> BTreeSet<String> {
    let (mut found, mut heading) = (BTreeSet::new(), String::new());
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                let words = heading.to_lowercase().replace(' ', "-");
                found.insert(words.chars().filter(|&c| c.is_alphanumeric() || "-_".contains(c)).collect());
            }
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_file_or_heading_is_dead() {
        let folder = tempfile::tempdir().unwrap();
        let page = folder.path().join("a.md");
        let text = "# Why was I (not) `woken`?\n\
                    [1](#why-was-i-not-woken) [2](b.md#top) [3](https://example.com) `[4](code.md)`\n\
                    [5](#top) [6](b.md#fenced) ![7](gone.png)";
        fs::write(&page, text).unwrap();
        fs::write(folder.path().join("b.md"), "## Top\n```\n# Fenced\n```").unwrap();
        assert_eq!(dead_links(&page, text), ["#top", "b.md#fenced", "gone.png"]);
    }
}
