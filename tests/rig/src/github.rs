//! Setting the scene on GitHub.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::Rig;

/// The repository that a bare number refers to.
pub const REPO: &str = "acme/web";
/// The login that the rig's token belongs to.
pub const VIEWER: &str = "octocat";

/// A pull request: `7` for one in [`REPO`], or `("acme/api", 7)`.
#[derive(Clone, Copy, Debug)]
pub struct Pr<'a> {
    pub repo: &'a str,
    pub number: u32,
}

impl From<u32> for Pr<'_> {
    fn from(number: u32) -> Self {
        Self { repo: REPO, number }
    }
}

impl<'a> From<(&'a str, u32)> for Pr<'a> {
    fn from((repo, number): (&'a str, u32)) -> Self {
        Self { repo, number }
    }
}

pub fn url<'a>(pr: impl Into<Pr<'a>>) -> String {
    let Pr { repo, number } = pr.into();
    format!("https://github.com/{repo}/pull/{number}")
}

/// A commit id that depends only on the label.
pub fn sha(label: &str) -> String {
    let word = |index| {
        let mut hasher = DefaultHasher::new();
        (index, label).hash(&mut hasher);
        format!("{:08x}", hasher.finish() >> 32)
    };
    (0..5).map(word).collect()
}

pub fn running(name: &str) -> Value {
    json!({"name": name})
}

pub fn green(name: &str) -> Value {
    json!({"name": name, "conclusion": "success"})
}

pub fn red(name: &str) -> Value {
    json!({"name": name, "conclusion": "failure"})
}

/// One JSON object with the keys of another laid over it.
pub fn merge(mut base: Value, more: Value) -> Value {
    let (Value::Object(fields), Value::Object(more)) = (&mut base, more) else { panic!("only objects merge") };
    fields.extend(more);
    base
}

impl Rig {
    /// Creates or updates a pull request on GitHub, and returns its ids. The simulator's README lists the fields.
    pub fn github<'a>(&self, pr: impl Into<Pr<'a>>, fields: Value) -> Value {
        let Pr { repo, number } = pr.into();
        self.sim.post("prs", merge(json!({"repo": repo, "number": number}), fields))
    }

    /// Reads every open pull request once.
    #[track_caller]
    pub fn refresh(&self) {
        self.cli(&["refresh", "--force"]);
    }

    /// Something happens on GitHub, and a refresh follows.
    #[track_caller]
    pub fn change<'a>(&self, pr: impl Into<Pr<'a>>, fields: Value) -> Value {
        let ids = self.github(pr, fields);
        self.refresh();
        ids
    }

    /// Every row of `list`.
    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        self.list(&["--scope", "all"])
    }

    /// The URL of every row, sorted.
    #[track_caller]
    pub fn tracked(&self) -> Vec<String> {
        sorted_urls(&self.rows())
    }

    #[track_caller]
    pub(crate) fn list(&self, scope: &[&str]) -> Vec<Value> {
        let listing = self.call(&[&["list"], scope].concat()).output().exits(0).json();
        listing["prs"].as_array().expect("the listing has prs").clone()
    }
}

pub(crate) fn sorted_urls(rows: &[Value]) -> Vec<String> {
    let mut urls: Vec<_> = rows.iter().map(|row| row["url"].as_str().expect("a row has a URL").to_owned()).collect();
    urls.sort();
    urls
}
