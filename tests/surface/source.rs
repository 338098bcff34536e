//! The crates' source, parsed, with enough of Rust's name resolution to follow a `use`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Item, UseTree, Visibility};

use crate::in_repository;

/// Where something is defined, from its crate's name on.
pub(crate) type Place = Vec<String>;

#[derive(Default)]
pub(crate) struct Sources {
    pub(crate) modules: BTreeMap<Place, Vec<Item>>,
}

/// One name of a `use`. A glob's is `*`.
pub(crate) struct Import {
    pub(crate) name: String,
    pub(crate) path: Vec<String>,
}

/// Each source file of `pr-tracker-NAME`, less its tests.
pub(crate) fn files_of(name: &str) -> Vec<(PathBuf, String)> {
    let (mut waiting, mut files) = (vec![in_repository(&format!("crates/pr-tracker-{name}/src"))], Vec::new());
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            waiting.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            files.push((path, text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()));
        }
    }
    files
}

impl Sources {
    pub(crate) fn add_crate(&mut self, name: &str) {
        let folder = in_repository(&format!("crates/pr-tracker-{name}/src"));
        self.add_module(vec![format!("pr_tracker_{name}")], parse(&folder.join("lib.rs")), &folder);
    }

    fn add_module(&mut self, place: Place, mut items: Vec<Item>, folder: &Path) {
        items.extend(items.iter().filter_map(written_by_macro).flatten().collect::<Vec<_>>());
        for item in &items {
            if let Item::Mod(module) = item
                && !has(&module.attrs, "cfg(test)")
            {
                let (name, folder) = (module.ident.to_string(), folder.join(module.ident.to_string()));
                let file = Some(folder.with_extension("rs")).filter(|file| file.exists());
                let inline = module.content.clone().map(|(_, items)| items);
                let items = inline.unwrap_or_else(|| parse(&file.unwrap_or(folder.join("mod.rs"))));
                self.add_module(within(&place, &name), items, &folder);
            }
        }
        self.modules.insert(place, items);
    }

    /// Where a path that is written in `module` leads. One that leaves our crates is kept as it is.
    pub(crate) fn resolve(&self, module: &[String], path: &[String]) -> Place {
        let mut at = module.to_vec();
        for (index, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => at.truncate(1),
                "self" => {}
                "super" => drop(at.pop()),
                _ => at = self.look_up(&at, name).unwrap_or_else(|| within(if index == 0 { &[] } else { &at }, name)),
            }
        }
        at
    }

    pub(crate) fn item(&self, place: &[String]) -> Option<&Item> {
        let (name, module) = place.split_last()?;
        self.modules.get(module)?.iter().find(|item| heading(item).is_some_and(|(own, ..)| own == *name))
    }

    fn look_up(&self, module: &[String], name: &str) -> Option<Place> {
        let (items, own) = (self.modules.get(module)?, within(module, name));
        if self.item(&own).is_some() {
            return Some(own);
        }
        let imports: Vec<Import> = items.iter().flat_map(imports).filter(|import| import.path[0] != name).collect();
        let mut globs = imports.iter().filter(|import| import.name == "*" && import.path[0] == "self");
        match imports.iter().find(|import| import.name == name) {
            Some(import) => Some(self.resolve(module, &import.path)),
            None => globs.find_map(|glob| self.look_up(&self.resolve(module, &glob.path), name)),
        }
    }
}

pub(crate) fn within(place: &[String], name: &str) -> Place {
    [place, &[name.to_owned()]].concat()
}

/// The name of an item that has one, with what decides whether it is promised.
pub(crate) fn heading(item: &Item) -> Option<(String, &Visibility, &[Attribute])> {
    let (name, visibility, attributes) = match item {
        Item::Const(it) => (&it.ident, &it.vis, &it.attrs),
        Item::Enum(it) => (&it.ident, &it.vis, &it.attrs),
        Item::Fn(it) => (&it.sig.ident, &it.vis, &it.attrs),
        Item::Mod(it) => (&it.ident, &it.vis, &it.attrs),
        Item::Static(it) => (&it.ident, &it.vis, &it.attrs),
        Item::Struct(it) => (&it.ident, &it.vis, &it.attrs),
        Item::Trait(it) => (&it.ident, &it.vis, &it.attrs),
        Item::Type(it) => (&it.ident, &it.vis, &it.attrs),
        _ => return None,
    };
    Some((name.to_string(), visibility, attributes))
}

pub(crate) fn imports(item: &Item) -> Vec<Import> {
    fn walk(tree: &UseTree, path: &[String]) -> Vec<Import> {
        let one = |name: String, last: &syn::Ident| vec![Import { name, path: within(path, &last.to_string()) }];
        match tree {
            UseTree::Path(step) => walk(&step.tree, &within(path, &step.ident.to_string())),
            UseTree::Group(group) => group.items.iter().flat_map(|tree| walk(tree, path)).collect(),
            UseTree::Name(last) if last.ident == "self" => one(path[path.len() - 1].clone(), &last.ident),
            UseTree::Name(last) => one(last.ident.to_string(), &last.ident),
            UseTree::Rename(last) => one(last.rename.to_string(), &last.ident),
            UseTree::Glob(_) => vec![Import { name: "*".to_owned(), path: path.to_vec() }],
        }
    }
    if let Item::Use(statement) = item { walk(&statement.tree, &[]) } else { Vec::new() }
}

pub(crate) fn has(attributes: &[Attribute], wanted: &str) -> bool {
    attributes.iter().any(|attribute| written(&attribute.meta) == wanted)
}

/// Tokens as rustfmt would write them, whatever spaces the tokeniser's version puts in.
pub(crate) fn written(tokens: &impl ToTokens) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut text = String::new();
    for piece in tokens.to_token_stream().to_string().split_whitespace() {
        text.extend((text.ends_with(is_word) && piece.starts_with(is_word)).then_some(' '));
        text.push_str(piece);
    }
    text.replace(',', ", ").replace("->", " -> ").replace('+', " + ").replace('=', " = ")
}

fn parse(file: &Path) -> Vec<Item> {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    syn::parse_file(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display())).items
}

/// The items that a table's macro writes when the table is empty.
fn written_by_macro(item: &Item) -> Option<Vec<Item>> {
    fn without_repetitions(tokens: TokenStream) -> TokenStream {
        let (mut tokens, mut kept) = (tokens.into_iter(), Vec::new());
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Punct(sign) if sign.as_char() == '$' => drop(tokens.find(|end| end.to_string() == "*")),
                TokenTree::Group(group) => {
                    kept.push(Group::new(group.delimiter(), without_repetitions(group.stream())).into());
                }
                other => kept.push(other),
            }
        }
        kept.into_iter().collect()
    }
    let Item::Macro(syn::ItemMacro { ident: Some(_), mac, .. }) = item else { return None };
    // The fourth token of `(...) => {...}`.
    let TokenTree::Group(body) = mac.tokens.clone().into_iter().nth(3)? else { return None };
    syn::parse2::<syn::File>(without_repetitions(body.stream())).ok().map(|file| file.items)
}
