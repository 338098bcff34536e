//! No modules may depend on each other in a circle. A module and its children count as one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use regex_lite::Regex;

use super::has_extension;
use crate::sources::source_files;

/// A path below `crate`.
type Module = Vec<String>;
type Graph = BTreeMap<Module, BTreeSet<Module>>;

pub(super) fn check() -> Result<()> {
    let mut crates: BTreeMap<PathBuf, BTreeMap<Module, String>> = BTreeMap::new();
    for file in source_files(|path| has_extension(path, &["rs"]))? {
        let file_in_checkout = file.strip_prefix(crate::root())?;
        if let Some(folder) = file_in_checkout.ancestors().find(|folder| folder.ends_with("src")) {
            let module = module_of(file_in_checkout.strip_prefix(folder)?);
            crates.entry(folder.to_owned()).or_default().insert(module, fs::read_to_string(&file)?);
        }
    }
    let mut found = Vec::new();
    for (folder, sources) in &crates {
        found.extend(circular_uses(sources)?.into_iter().map(|edge| format!("{}: {edge}", folder.display())));
    }
    ensure!(found.is_empty(), "these modules depend on each other in a circle:\n{}", found.join("\n"));
    Ok(())
}

fn module_of(file: &Path) -> Module {
    let mut module: Module = file.with_extension("").iter().map(|part| part.to_string_lossy().into_owned()).collect();
    module.pop_if(|last| ["lib", "main", "mod"].contains(&last.as_str()));
    module
}

fn circular_uses(sources: &BTreeMap<Module, String>) -> Result<Vec<String>> {
    let graph = graph(sources)?;
    let edges = graph.iter().flat_map(|(from, targets)| targets.iter().map(move |to| (from, to)));
    let circular = edges.filter(|(from, to)| reaches(&graph, to, from));
    Ok(circular.map(|(from, to)| format!("{} uses {}", from.join("::"), to.join("::"))).collect())
}

/// Which of its siblings each module uses.
fn graph(sources: &BTreeMap<Module, String>) -> Result<Graph> {
    let (comment, mention) = (Regex::new("//.*")?, Regex::new(r"\buse ([^;]+);|\b((?:crate|super)(?:::\w+)+)")?);
    let paths_in = |source: &str| -> Vec<Module> {
        let code = comment.replace_all(source.split("#[cfg(test)]\nmod tests").next().unwrap_or_default(), "");
        let trees = mention.captures_iter(&code).filter_map(|found| found.get(1).or(found.get(2)));
        trees.flat_map(|tree| leaves(tree.as_str())).map(|leaf| leaf.split("::").map(str::to_owned).collect()).collect()
    };
    let from_root = sources.get(&Module::new()).map(|root| paths_in(root)).unwrap_or_default();
    let re_exported = |name: &String| from_root.iter().find(|path| path[0] == "self" && path.last() == Some(name));

    let mut graph = Graph::new();
    for (module, source) in sources {
        for path in paths_in(source) {
            let ups = path.iter().take_while(|part| *part == "super").count();
            let mut target = match &path[..] {
                [first, name, ..] if first == "crate" => re_exported(name).unwrap_or(&path)[1..].to_vec(),
                _ if ups > 0 => [&module[..module.len().saturating_sub(ups)], &path[ups..]].concat(),
                _ => continue,
            };
            while !sources.contains_key(&target) && target.pop().is_some() {}
            if let Some(fork) = module.iter().zip(&target).position(|(one, other)| one != other) {
                graph.entry(module[..=fork].to_vec()).or_default().insert(target[..=fork].to_vec());
            }
        }
    }
    Ok(graph)
}

/// The paths of a `use` tree: `a::{b, c as d}` gives `a::b` and `a::c`.
fn leaves(tree: &str) -> Vec<String> {
    let (mut found, mut stems, mut path) = (Vec::new(), Vec::new(), String::new());
    for c in tree.chars().chain([',']) {
        match c {
            '{' => stems.push(path.clone()),
            ',' | '}' => {
                found.extend(path.split(' ').next().filter(|leaf| !leaf.ends_with(':')).map(str::to_owned));
                if c == '}' {
                    stems.pop();
                }
                path = stems.last().cloned().unwrap_or_default();
            }
            _ if c.is_whitespace() && path.ends_with(':') => {}
            _ => path.push(c),
        }
    }
    found.retain(|leaf| !leaf.is_empty());
    found
}

fn reaches(graph: &Graph, start: &Module, goal: &Module) -> bool {
    let (mut seen, mut next) = (BTreeSet::new(), vec![start]);
    while let Some(module) = next.pop() {
        next.extend(graph.get(module).into_iter().flatten().filter(|used| seen.insert(*used)));
    }
    seen.contains(goal)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn circles(files: &[(&str, &str)]) -> Vec<String> {
        circular_uses(&files.iter().map(|(file, code)| (module_of(Path::new(file)), code.to_string())).collect())
            .unwrap()
    }

    #[test]
    fn a_circle_is_found_through_children_and_re_exports() {
        let files = [
            ("lib.rs", "pub use self::a::Thing;"),
            ("a.rs", ""),
            ("a/child.rs", "use crate::{\n    b::{One as Uno, Two},\n    c,\n};"),
            ("b.rs", "fn make() -> crate::Thing {}"),
            ("c.rs", "// use crate::a;"),
        ];
        assert_eq!(circles(&files), ["a uses b", "b uses a"]);
    }

    #[test]
    fn a_child_may_use_its_parent_but_not_a_sibling_that_uses_it() {
        let mut files = vec![("a.rs", "use self::x::X;"), ("a/x.rs", "use super::{A, y};"), ("a/y.rs", "")];
        assert_eq!(circles(&files), [""; 0]);
        files[2].1 = "use super::x::X;";
        assert_eq!(circles(&files), ["a::x uses a::y", "a::y uses a::x"]);
    }
}
