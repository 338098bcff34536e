//! A command's arguments, sorted into options and operands.

use super::table::PROGRAM_OPTIONS;
use crate::command::action::{Place, Target};
use crate::reference::{Reference, Repo, is_branch};
use crate::shell::value::known;
use crate::shell::{Call, is_listed, join_path};

/// A command's options and operands. Methods name an option by a list of its spellings, such as `"-R --repo"`.
pub(crate) struct Invocation<'a> {
    pub(crate) program: &'static str,
    /// The words that are not options, after the subcommands.
    pub(crate) operands: Vec<&'a str>,
    values: Vec<(String, &'a str)>,
    flags: Vec<(String, bool)>,
}

impl<'a> Invocation<'a> {
    pub(crate) fn read(program: &'static str, arguments: &'a [String], valued: &str) -> Self {
        let shared = PROGRAM_OPTIONS.iter().find(|(name, _)| *name == program).map_or("", |(_, options)| options);
        let takes_value = |name: &str| is_listed(valued, name) || is_listed(shared, name);
        let is_on = |value: &str| !["false", "f", "0"].iter().any(|off| value.eq_ignore_ascii_case(off));
        let mut this = Self { program, operands: Vec::new(), values: Vec::new(), flags: Vec::new() };
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if word == "--" {
                this.operands.extend(words.by_ref());
            } else if word.starts_with("--") {
                let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
                if takes_value(name) {
                    this.values.push((name.to_owned(), value.or_else(|| words.next()).unwrap_or_default()));
                } else {
                    this.flags.push((name.to_owned(), value.is_none_or(is_on)));
                }
            } else if word.len() > 1 && word.starts_with('-') {
                for (at, letter) in word.char_indices().skip(1).take(16) {
                    let (name, rest) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
                    let value = rest.strip_prefix('=');
                    if takes_value(&name) {
                        let attached = value.or(Some(rest).filter(|rest| !rest.is_empty()));
                        this.values.push((name, attached.or_else(|| words.next()).unwrap_or_default()));
                        break;
                    }
                    this.flags.push((name, value.is_none_or(is_on)));
                    if value.is_some() {
                        break;
                    }
                }
            } else {
                this.operands.push(word);
            }
        }
        this
    }

    /// Whether any of these flags was last given as on.
    pub(crate) fn flag(&self, names: &str) -> bool {
        let last = |name| self.flags.iter().rfind(|(given, _)| given == name);
        names.split_ascii_whitespace().filter_map(last).any(|(_, on)| *on)
    }

    pub(crate) fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.values.iter().filter(move |(name, _)| is_listed(names, name)).map(|(_, value)| *value)
    }

    pub(crate) fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    /// The folder that the command acts in, which may have holes.
    pub(crate) fn dir(&self, call: &Call) -> String {
        let options = if self.program == "jj" { "-R --repository" } else { "-C --cwd --dir --directory --prefix" };
        self.values(options).fold(call.dir.clone(), |dir, to| join_path(&dir, to))
    }

    /// The folder, repository and branch that the command acts on. `repo` is one that it names other than by `-R`.
    pub(crate) fn place(&self, call: &Call, repo: Option<&str>, branch: Option<&str>) -> Place {
        let is_gh = self.program == "gh";
        let variable =
            |name| call.environment.iter().find(|(set, _)| is_gh && set == name).map(|(_, value)| value.as_str());
        let repo = repo.or(self.value("-R --repo").filter(|_| is_gh)).or_else(|| variable("GH_REPO"));
        let host = self.value("--hostname").or_else(|| variable("GH_HOST"));
        let repo = repo.and_then(|repo| match host {
            Some(host) if repo.matches('/').count() == 1 => Repo::new(host, repo),
            _ => Repo::parse(repo),
        });
        Place {
            dir: known(&self.dir(call)).filter(|dir| !dir.is_empty()).map(str::to_owned),
            branch: branch.and_then(branch_name),
            repo: repo.map(|repo| repo.to_string()),
        }
    }

    /// The PR that the command's first operand names.
    pub(crate) fn target(&self, call: &Call) -> Target {
        let typed = self.operands.first().copied().unwrap_or_default();
        self.target_at(call, known(typed).and_then(|typed| Reference::parse(typed).ok()), None)
    }

    /// The PR that `reference` names. A reference that depends on an unknown folder or repository is dropped.
    pub(crate) fn target_at(&self, call: &Call, reference: Option<Reference>, repo: Option<&str>) -> Target {
        let place = self.place(call, repo, None);
        let names_repo = repo.or(self.value("-R --repo")).is_some();
        let in_known_dir = known(&self.dir(call)).is_some();
        let reference = reference.filter(|reference| match reference {
            Reference::Exact(_) => true,
            Reference::Number(_) | Reference::Branch(_) => place.repo.is_some() || (in_known_dir && !names_repo),
            Reference::Current => in_known_dir,
        });
        Target { reference, place }
    }
}

/// A branch as `--head` or a refspec gives it, without an owner or `refs/heads/`.
pub(crate) fn branch_name(typed: &str) -> Option<String> {
    let name = typed.rsplit(':').next()?;
    known(name.strip_prefix("refs/heads/").unwrap_or(name))
        .filter(|name| is_branch(name) && !matches!(*name, "HEAD" | "@"))
        .map(str::to_owned)
}
