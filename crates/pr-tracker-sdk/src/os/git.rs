//! What a checkout says about itself. Nothing here changes one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::github::endpoints::ssh_remote;
use pr_tracker_core::polling::branch_lookup::Upstream;
use pr_tracker_core::reference::{Repo, canonical_host, is_branch};

use crate::os::child;
use crate::os::files::read_short;

const LIMIT: Duration = Duration::from_secs(5);

/// A checkout or worktree.
pub(crate) struct Checkout {
    pub(crate) root: PathBuf,
}

impl Checkout {
    /// The checkout that `dir` is in.
    pub(crate) fn around(dir: &Path) -> Option<Self> {
        dir.ancestors().find(|dir| dir.join(".git").exists()).map(|root| Self { root: root.to_owned() })
    }

    /// The branch that is checked out. It is read from `HEAD` where possible, to spare the hook a run of git.
    pub(crate) fn branch(&self) -> Option<String> {
        let head = read_short(&self.git_dir().join("HEAD"))?;
        let branch = match head.trim().strip_prefix("ref: refs/heads/")? {
            // A reftable repository keeps its refs where only git can read them.
            ".invalid" => self.git(&["branch", "--show-current"]).trim().to_owned(),
            branch => branch.to_owned(),
        };
        is_branch(&branch).then_some(branch)
    }

    /// The commit of a local branch, if git keeps it in a file of its own, as it does after a commit.
    pub(crate) fn tip_of(&self, branch: &str) -> Option<String> {
        let git_dir = self.git_dir();
        let common = read_short(&git_dir.join("commondir")).map_or(git_dir.clone(), |dir| git_dir.join(dir.trim()));
        let tip = read_short(&common.join("refs/heads").join(branch)).filter(|_| is_branch(branch))?;
        Some(tip.trim().to_owned()).filter(|tip| tip.len() >= 40 && tip.bytes().all(|b| b.is_ascii_hexdigit()))
    }

    fn git_dir(&self) -> PathBuf {
        let dot_git = self.root.join(".git");
        let pointer = read_short(&dot_git);
        pointer
            .as_deref()
            .and_then(|text| text.strip_prefix("gitdir:"))
            .map_or(dot_git, |dir| self.root.join(dir.trim()))
    }

    /// The branch that `branch` tracks, if that has another name.
    pub(crate) fn upstream_of(&self, branch: &str) -> Option<Upstream> {
        let setting = |key: &str| self.git(&["config", "--get", key]).trim().to_owned();
        let merge = setting(&format!("branch.{branch}.merge"));
        let name = merge.strip_prefix("refs/heads/").filter(|name| *name != branch)?;
        let history = self.git(&["reflog", "show", "--format=%gs", &format!("refs/heads/{branch}"), "--"]);
        let start = history.lines().last().and_then(|first| first.strip_prefix("branch: Created from "));
        Some(Upstream {
            name: name.to_owned(),
            is_start: start.is_some_and(|start| start == name || start.ends_with(&format!("/{name}"))),
            // `gh pr checkout` sets `pushRemote` for a PR from a fork.
            takes_pushes: matches!(setting("push.default").as_str(), "upstream" | "tracking")
                || !setting(&format!("branch.{branch}.pushRemote")).is_empty(),
        })
    }

    /// The commits of a remote's `branch` that pushes from here have replaced after `since`, each with when.
    pub(crate) fn pushed_over(&self, branch: &str, since: Timestamp) -> Vec<(String, Timestamp)> {
        let mut replaced = Vec::new();
        let refs =
            self.git(&["for-each-ref", "--format=%(objectname) %(refname)", &format!("refs/remotes/*/{branch}")]);
        for (tip, name) in refs.lines().filter_map(|line| line.split_once(' ')) {
            let log = self.git(&["reflog", "show", "-n5", "--date=unix", "--format=%gd %gs", name, "--"]);
            let pushed_at = |line: &str| {
                let (_, seconds) = line.strip_suffix("} update by push")?.rsplit_once('{')?;
                Some(Timestamp::from_seconds(seconds.parse().ok()?)).filter(|at| *at > since)
            };
            for (back, at) in (1..).zip(log.lines().map_while(pushed_at)) {
                let old = self.git(&["rev-parse", "--verify", "--quiet", &format!("{name}@{{{back}}}")]);
                replaced.extend((old.trim() != tip).then(|| (old.trim().to_owned(), at)));
            }
        }
        replaced
    }

    /// The repositories of the remotes on hosts that `is_allowed`, in the order that gh prefers them.
    pub(crate) fn remotes(&self, is_allowed: impl Fn(&str) -> bool) -> Vec<Repo> {
        // `git config` lists the URLs as they were written, and `git remote` after `insteadOf`.
        let written = self.git(&["config", "--get-regexp", r"^remote\..*\.((push)?url|gh-resolved)$"]);
        let (defaults, written): (Vec<&str>, Vec<&str>) =
            written.lines().partition(|line| line.split(' ').next().is_some_and(|key| key.ends_with(".gh-resolved")));
        // `gh repo set-default` marks a remote with `base`, or with the name of a repository that has no remote.
        let default = defaults.into_iter().find_map(name_and_url);
        let rewritten = self.git(&["remote", "-v"]);
        let mut remotes: Vec<(&str, &str)> =
            written.into_iter().chain(rewritten.lines()).filter_map(name_and_url).collect();
        remotes.sort_by_key(|(name, _)| {
            let is_default = default.is_some_and(|(marked, _)| marked == *name);
            (!is_default, ["upstream", "github", "origin"].iter().position(|known| known == name).unwrap_or(3))
        });
        remotes.dedup();
        let mut repos = Vec::new();
        for (name, url) in remotes.into_iter().filter(|(_, url)| url.contains(':')) {
            let Some(repo) = repo_at(url, &is_allowed) else { continue };
            let named = default.filter(|(marked, _)| *marked == name).and_then(|(_, named)| Repo::parse(named));
            for repo in named.and_then(|named| Repo::new(repo.host(), named.full_name())).into_iter().chain([repo]) {
                repos.extend(Some(repo).filter(|repo| !repos.contains(repo)));
            }
        }
        repos
    }

    /// This checkout and the others of its repository, each with its head commit.
    pub(crate) fn worktrees(&self) -> Vec<(Self, String)> {
        let worktree = |block: &str| {
            let field = |name: &str| block.lines().find_map(|line| line.strip_prefix(name));
            let root = PathBuf::from(field("worktree ")?);
            root.join(".git").exists().then_some((Self { root }, field("HEAD ")?.to_owned()))
        };
        self.git(&["worktree", "list", "--porcelain"]).split("\n\n").filter_map(worktree).collect()
    }

    /// Whether git says that nothing is changed or untracked. A plain `git status` would rewrite the index.
    pub(crate) fn is_clean(&self) -> bool {
        let status =
            ["--no-optional-locks", "-c", "core.fsmonitor=", "status", "--porcelain", "--untracked-files=normal"];
        self.try_git(&status).is_some_and(|changes| changes.is_empty())
    }

    fn git(&self, args: &[&str]) -> String {
        self.try_git(args).unwrap_or_default()
    }

    fn try_git(&self, args: &[&str]) -> Option<String> {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.root).args(args).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        child::stdout_of(git.env_remove("GIT_INDEX_FILE"), LIMIT).ok()
    }
}

/// The repository that is the `origin` of the checkout around `dir`, if its host `is_allowed`.
pub(crate) fn origin(dir: &Path, is_allowed: impl Fn(&str) -> bool) -> Option<Repo> {
    let url = Checkout::around(dir)?.git(&["remote", "get-url", "origin"]);
    url.contains(':').then(|| repo_at(url.trim(), is_allowed))?
}

/// The repository that git's report of a push names, where the host may be an alias in the SSH configuration.
pub(crate) fn reported_repo(named: &str, is_allowed: impl Fn(&str) -> bool) -> Option<Repo> {
    let repo = Repo::parse(named)?;
    if is_allowed(repo.host()) {
        Some(repo)
    } else {
        repo_at(&format!("git@{}:{}", repo.host(), repo.full_name()), is_allowed)
    }
}

fn repo_at(url: &str, is_allowed: impl Fn(&str) -> bool) -> Option<Repo> {
    let behind_alias = || {
        let (alias, path) = ssh_remote(url)?;
        Repo::parse(&format!("git@{}:{path}", ssh_host(alias)?))
    };
    let is_allowed = |repo: &Repo| is_allowed(repo.host());
    Repo::parse(url).filter(is_allowed).or_else(|| behind_alias().filter(is_allowed))
}

fn name_and_url(line: &str) -> Option<(&str, &str)> {
    let mut words = line.split_whitespace();
    let name = words.next()?;
    let name = name.strip_prefix("remote.").and_then(|key| key.rsplit_once('.')).map_or(name, |(name, _)| name);
    Some((name, words.next()?))
}

/// The host behind an alias in the SSH configuration, which is how people keep two accounts apart. Offline.
fn ssh_host(alias: &str) -> Option<String> {
    let config = child::stdout_of(Command::new("ssh").args(["-G", "--", alias]), LIMIT).ok()?;
    canonical_host(config.lines().find_map(|line| line.strip_prefix("hostname "))?)
}
