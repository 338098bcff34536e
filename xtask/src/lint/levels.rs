//! A folder may use only folders of a lower level. Calling a `Tracker` method uses the folder that defines it.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::rust_source::{self, RustPath, SourceFile};

/// The levels of one module's children.
struct Table {
    crate_name: &'static str,
    /// The module, below `crate`.
    parent: &'static [&'static str],
    /// The children on each level, from level 0 upwards.
    levels: &'static [&'static [&'static str]],
}

/// `docs/contributing/architecture.md` says what each folder is for.
const TABLES: [Table; 4] = [
    Table {
        crate_name: "pr-tracker-core",
        parent: &[],
        levels: &[
            &["base", "schema", "shell"],
            &["reference", "event"],
            &["settings", "command"],
            &["pr"],
            &["github", "moves", "feedback_queue", "panes"],
            &["delivery"],
            &["diff", "stream"],
            &["polling", "agent", "until"],
            &["api"],
        ],
    },
    Table {
        crate_name: "pr-tracker-core",
        parent: &["command"],
        levels: &[&["action"], &["tools"], &["output"], &["actions"]],
    },
    Table {
        crate_name: "pr-tracker-sdk",
        parent: &[],
        levels: &[
            &["error", "account"],
            &["os"],
            &["ledger"],
            &["tracker"],
            &["github"],
            &["store", "resolve"],
            &["delivery"],
            &["polling"],
            &["report", "stream"],
            &["tracking", "handing", "feedback_queue", "panes", "until"],
            &["agent"],
        ],
    },
    Table {
        crate_name: "pr-tracker-cli",
        parent: &[],
        levels: &[
            &["os", "failure", "fit", "trace"],
            &["input", "output"],
            &["route", "mcp"],
            &["setup"],
            &["dashboard", "doctor", "picker"],
            &["commands", "prs"],
        ],
    },
];

pub(super) fn check() -> Result<()> {
    let mut found = Vec::new();
    for table in &TABLES {
        found.extend(table.violations(&rust_source::read_crate(table.crate_name)?));
    }
    ensure!(found.is_empty(), "a folder may use only lower levels of the table in {}:\n{}", file!(), found.join("\n"));
    Ok(())
}

impl Table {
    fn violations(&self, files: &[SourceFile]) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        for file in files {
            let Some(folder) = self.folder_of(&file.module) else { continue };
            let place = format!("crates/{}/src/{}", self.crate_name, file.path.display());
            let Some(level) = self.level_of(folder) else {
                found.insert(format!("{place}: {folder} has no level"));
                continue;
            };
            for (item, module) in self.uses(file, files) {
                if let Some(used) = self.folder_of(&module).filter(|used| *used != folder)
                    && let Some(used_level) = self.level_of(used).filter(|used_level| *used_level >= level)
                {
                    found.insert(format!(
                        "{place}: {folder} (level {level}) uses {item} in {used} (level {used_level})"
                    ));
                }
            }
        }
        found
    }

    /// The child of `parent` that holds `module`.
    fn folder_of<'a>(&self, module: &'a [String]) -> Option<&'a str> {
        let (above, below) = module.split_at_checked(self.parent.len())?;
        below.first().filter(|_| above == self.parent).map(String::as_str)
    }

    fn level_of(&self, folder: &str) -> Option<usize> {
        self.levels.iter().position(|folders| folders.contains(&folder))
    }

    /// The items of its own crate that `file` uses, each with the path below `crate` at which it is defined.
    fn uses(&self, file: &SourceFile, files: &[SourceFile]) -> Vec<(String, RustPath)> {
        let by_path = file.paths.iter().filter_map(|path| Some((path.last()?.clone(), self.definition(path, files)?)));
        let by_method = file.tracker_calls.iter().filter_map(|method| {
            let defining = files.iter().find(|other| other.tracker_methods.contains(method))?;
            Some((format!("Tracker::{method}"), defining.module.clone()))
        });
        by_path.chain(by_method).collect()
    }

    /// Where `path` leads below `crate`, through a re-export of `parent` if it names one. `None` for another crate's item.
    fn definition(&self, path: &[String], files: &[SourceFile]) -> Option<RustPath> {
        let below_crate = |path: &[String]| path.strip_prefix(&["crate".to_owned()]).map(<[String]>::to_vec);
        let path = below_crate(path)?;
        let re_export = self.folder_of(&path).filter(|name| self.level_of(name).is_none()).and_then(|_| {
            let parent = files.iter().find(|file| file.module == self.parent)?;
            parent.imports.iter().find(|(name, _)| path[self.parent.len()..].contains(name))
        });
        match re_export {
            Some((_, source)) => below_crate(source),
            None => Some(path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: Table = Table { crate_name: "x", parent: &[], levels: &[&["base"], &["left", "right"], &["top"]] };

    /// What the lint says of a small crate in which `left/child.rs` holds `code`.
    fn violations(code: &str) -> Vec<String> {
        let files = rust_source::parse_all(&[
            ("lib.rs", "pub use self::base::Tracker; pub use self::top::{Report as Renamed}; pub use other::Foreign;"),
            ("base.rs", "pub struct Tracker; impl Tracker { fn now(&self) {} }"),
            ("left.rs", ""),
            ("left/child.rs", code),
            ("right.rs", ""),
            ("top.rs", "impl Tracker { pub fn flush(&self) { crate::left::run(self.now()) } }"),
        ]);
        TABLE.violations(&files).iter().map(|line| line.replace("crates/x/src/left/child.rs: ", "")).collect()
    }

    #[test]
    fn a_path_to_the_same_or_a_higher_level_is_found() {
        for (code, used) in [
            ("use crate::{base::Low, top::{Report}};", "Report in top (level 2)"),
            ("use super::super::right::Peer;", "Peer in right (level 1)"),
            ("fn f() -> crate::Renamed {}", "Renamed in top (level 2)"),
            (r#"fn f() { json!({"key": [crate::top::LIMIT]}); }"#, "LIMIT in top (level 2)"),
        ] {
            assert_eq!(violations(code), [format!("left (level 1) uses {used}")], "{code}");
        }
    }

    #[test]
    fn a_call_of_a_higher_tracker_method_is_found() {
        for code in [
            "impl Tracker { fn f(&self) { self.flush() } }",
            "impl Tracker { fn f(&self) { Self::flush(self) } }",
            "impl Tracker { fn f(&self) { let copy = self.clone(); copy.flush() } }",
            "impl Pass { fn f(&self) { self.tracker.flush() } }",
            "struct Pass { owner: Tracker } impl Pass { fn f(&self) { self.owner.flush() } }",
            r#"fn f(owner: &Tracker) { format!("{}", owner.flush()); }"#,
            "fn f() { all.map(Tracker::flush) }",
        ] {
            assert_eq!(violations(code), ["left (level 1) uses Tracker::flush in top (level 2)"], "{code}");
        }
    }

    #[test]
    fn lower_levels_other_types_comments_and_tests_pass() {
        for code in [
            "use crate::{Foreign, Tracker}; use super::Own; fn f(tracker: &Tracker) { tracker.now() }",
            "impl Writer { fn f(&self, file: File) { self.flush(); file.flush() } }",
            "/// See [`crate::top::Report`].\nfn f() {}",
            "#[cfg(test)] mod tests { use crate::top::Report; }",
        ] {
            assert_eq!(violations(code), [""; 0], "{code}");
        }
    }

    #[test]
    fn a_new_folder_must_be_given_a_level() {
        let found = TABLE.violations(&rust_source::parse_all(&[("new.rs", "")]));
        assert_eq!(Vec::from_iter(found), ["crates/x/src/new.rs: new has no level"]);
    }

    #[test]
    fn a_table_can_order_the_children_of_one_folder() {
        let table = Table { parent: &["outer"], ..TABLE };
        let files = rust_source::parse_all(&[
            ("outer.rs", "pub use self::top::Report;"),
            ("outer/base.rs", "use super::{Report, Shared}; use crate::top::Unrelated;"),
        ]);
        let expected = "crates/x/src/outer/base.rs: base (level 0) uses Report in top (level 2)";
        assert_eq!(Vec::from_iter(table.violations(&files)), [expected]);
    }
}
