//! Pi, which loads the npm package as one of its own: the extension and the skills.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstRootNode};

use super::Agent;
use super::loader::Loader;
use super::npm_package::{INSTALL, MISSING, NpmPackage};
use crate::setup::files::disk;
use crate::setup::files::hooks_file::HooksFile;
use crate::setup::files::json::{self, Comments};
use crate::setup::files::managed::{Entry, ManagedFile};
use crate::setup::files::mcp_json::ServerEntry;
use crate::setup::files::parts::{Purpose, SetupItem};
use crate::setup::finding::Finding;
use crate::setup::machine::{Machine, PROGRAM};

const SETUP: &str = "pr-tracker setup --agent pi";
const KEY: &str = "packages";

pub(super) struct Pi;

impl Pi {
    fn settings(&self, machine: &Machine) -> Settings {
        let path = self.folder(machine).join("settings.json");
        Settings { path, home: machine.home.clone(), package: NpmPackage::find(machine) }
    }
}

impl Agent for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn title(&self) -> &'static str {
        "Pi"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("PI_CODING_AGENT_DIR", ".pi/agent")
    }

    /// Other programs are called `pi` too, so look for Pi's folder, or for its package in the program's path.
    fn is_installed(&self, machine: &Machine) -> bool {
        let program = machine.find_program(self.name()).and_then(|path| path.canonicalize().ok());
        self.folder(machine).is_dir() || program.is_some_and(|path| path.iter().any(|part| part == "pi-coding-agent"))
    }

    fn obstacle(&self, machine: &Machine) -> Option<String> {
        let settings = self.settings(machine);
        (settings.package.is_none() && settings.sources_on_disk().is_ok_and(|sources| sources.is_empty()))
            .then(|| format!("{MISSING}; {INSTALL}"))
    }

    fn hooks_file(&self, _machine: &Machine) -> Option<HooksFile> {
        None
    }

    fn files(&self, machine: &Machine, add_guard: bool) -> Vec<Box<dyn ManagedFile>> {
        let settings = self.settings(machine);
        let guard_path = self.folder(machine).join("extensions/pr-tracker-guard.js");
        let guard = Loader::new(guard_path, settings.package.as_ref(), "pi-guard.mjs").optional(add_guard);
        [Box::new(settings) as _].into_iter().chain(guard).collect()
    }

    /// The package has the skills, and Pi asks before no tool.
    fn parts(&self, machine: &Machine) -> Vec<SetupItem> {
        let path = self.folder(machine).join("mcp.json");
        vec![SetupItem::new(Purpose::Server, ServerEntry::new(path, Comments::Refused, &machine.executable), true)]
    }

    fn next_step(&self) -> Option<&'static str> {
        Some("Type /reload in any Pi that is running, so that it loads the extension.")
    }

    fn checks(&self, machine: &Machine) -> Vec<Finding> {
        let (settings, title) = (self.settings(machine), self.title());
        let path = machine.show(&settings.path);
        vec![match settings.sources_on_disk().as_deref() {
            Err(reason) => {
                Finding::failure(title, format!("cannot read {path}: {reason}"), format!("repair it, then {SETUP}"))
            }
            Ok([]) => Finding::failure(title, format!("{path} does not list the package"), SETUP),
            Ok([source]) if is_remote(source) => Finding::ok(title, format!("{path} has Pi install {source}")),
            Ok([source]) => {
                let package = NpmPackage { root: settings.resolve(source).to_string_lossy().into_owned() };
                package.check(title, &settings.path, SETUP, machine)
            }
            Ok(several) => {
                let detail = format!("{path} lists the package more than once: {}", several.join(", "));
                Finding::failure(title, detail, "keep one, and take out the rest with `pi remove SOURCE`")
            }
        }]
    }
}

/// Pi's `settings.json`. A copy that Pi fetches for itself is the user's choice, and is never changed.
struct Settings {
    path: PathBuf,
    home: PathBuf,
    package: Option<NpmPackage>,
}

impl Settings {
    fn sources_on_disk(&self) -> Result<Vec<String>, String> {
        Ok(self.entries_on_disk()?.into_iter().map(|entry| entry.details).collect())
    }

    /// The elements of `packages` that are ours, each with its source.
    fn ours(&self, root: &CstRootNode) -> Result<Vec<(CstNode, String)>, String> {
        let elements = packages(root)?.map(|array| array.elements()).unwrap_or_default();
        let with_source = |element: CstNode| {
            let value = element.to_serde_value()?;
            let source = value.as_str().or(value["source"].as_str())?;
            self.is_ours(source).then(|| (element, source.to_owned()))
        };
        Ok(elements.into_iter().filter_map(with_source).collect())
    }

    fn is_ours(&self, source: &str) -> bool {
        if is_remote(source) {
            let last = source.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
            return last.split(['@', '#']).next().unwrap_or_default().trim_end_matches(".git") == PROGRAM;
        }
        let folder = self.resolve(source);
        match disk::read_body(&folder.join("package.json")).is_ok_and(|text| !text.is_empty()) {
            true => json::peek(&folder.join("package.json"))["name"] == PROGRAM,
            false => folder.ends_with(PROGRAM) && !folder.exists(),
        }
    }

    fn resolve(&self, source: &str) -> PathBuf {
        let path =
            source.strip_prefix("~/").map_or_else(|| self.path.with_file_name(source), |rest| self.home.join(rest));
        path.canonicalize().unwrap_or(path)
    }
}

impl ManagedFile for Settings {
    fn path(&self) -> &Path {
        &self.path
    }

    fn wire(&self, text: &str) -> Result<String, String> {
        let root = json::parse(if text.trim().is_empty() { "{}\n" } else { text }, Comments::Refused)?;
        let ours = self.ours(&root)?;
        let Some(package) = self.package.as_ref().filter(|_| !ours.iter().any(|(_, source)| is_remote(source))) else {
            return if ours.is_empty() { Err(format!("{MISSING}; {INSTALL}")) } else { Ok(text.to_owned()) };
        };
        let wanted = CstInputValue::String(package.root.clone());
        let mut ours = ours.into_iter();
        match ours.next() {
            Some((_, source)) if self.resolve(&source) == Path::new(&package.root) => {}
            // An entry that is an object also holds the user's filters, which stay.
            Some((element, _)) => match element.as_object().and_then(|object| object.get("source")) {
                Some(property) => property.set_value(wanted),
                None => _ = element.as_string_lit().and_then(|literal| literal.replace_with(wanted)),
            },
            None => _ = root.object_value_or_set().array_value_or_set(KEY).append(wanted),
        }
        ours.for_each(|(element, _)| element.remove());
        Ok(root.to_string())
    }

    fn unwire(&self, text: &str, original: &str) -> Result<String, String> {
        let root = json::parse(text, Comments::Refused)?;
        let local: Vec<_> = self.ours(&root)?.into_iter().filter(|(_, source)| !is_remote(source)).collect();
        let Some(object) = root.object_value().filter(|_| !local.is_empty()) else { return Ok(text.to_owned()) };
        local.into_iter().for_each(|(element, _)| element.remove());
        let had_key =
            json::parse(original, Comments::Refused).and_then(|root| packages(&root)).is_ok_and(|key| key.is_some());
        if !had_key && packages(&root)?.is_some_and(|array| array.elements().is_empty()) {
            object.get(KEY).into_iter().for_each(|property| property.remove());
        }
        Ok(if original.is_empty() && object.properties().is_empty() { String::new() } else { root.to_string() })
    }

    fn entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        let ours = self.ours(&json::parse(text, Comments::Refused)?)?;
        Ok(ours.into_iter().map(|(_, source)| Entry { line: format!("{KEY}: {source}"), details: source }).collect())
    }
}

fn packages(root: &CstRootNode) -> Result<Option<CstArray>, String> {
    let Some(value) = root.value() else { return Ok(None) };
    let object = value.as_object().ok_or("it is not a JSON object")?;
    json::refuse_repeated_key(&object, KEY)?;
    object.get(KEY).map(|property| property.array_value().ok_or(format!("its \"{KEY}\" is not a list"))).transpose()
}

fn is_remote(source: &str) -> bool {
    source.starts_with("npm:") || source.starts_with("git:") || source.contains("://")
}
