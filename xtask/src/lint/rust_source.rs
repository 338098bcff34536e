//! Parses a crate's source, and lists what each file refers to. Code under `#[cfg(test)]` is left out.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use proc_macro2::{TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Item, Member, Pat, Type, UseTree};

use super::has_extension;
use crate::sources::source_files;

/// The segments of a Rust path, such as `["std", "os", "unix"]`.
pub(super) type RustPath = Vec<String>;

#[derive(Default)]
pub(super) struct SourceFile {
    /// The file's path below the crate's `src`.
    pub(super) path: PathBuf,
    /// The file's module, below `crate`.
    pub(super) module: RustPath,
    /// Every path that the file imports or spells out. One that began with `self` or `super` begins with `crate`.
    pub(super) paths: BTreeSet<RustPath>,
    /// The names that `use` brings in, each with its path.
    pub(super) imports: Vec<(String, RustPath)>,
    pub(super) strings: Vec<String>,
    /// The methods that the file defines on `Tracker`.
    pub(super) tracker_methods: Vec<String>,
    /// The methods that the file calls on a `Tracker`.
    pub(super) tracker_calls: BTreeSet<String>,
}

/// Parses every file of the crate in `crates/NAME`.
pub(super) fn read_crate(name: &str) -> Result<Vec<SourceFile>> {
    let src = crate::root().join("crates").join(name).join("src");
    let files = source_files(|path| path.starts_with(&src) && has_extension(path, &["rs"]))?;
    files.iter().map(|file| parse(file.strip_prefix(&src)?, &fs::read_to_string(file)?)).collect()
}

pub(super) fn parse(path: &Path, code: &str) -> Result<SourceFile> {
    let syntax = syn::parse_file(code).with_context(|| format!("cannot parse {}", path.display()))?;
    let mut module: RustPath = path.with_extension("").iter().map(|part| part.to_string_lossy().into_owned()).collect();
    module.pop_if(|last| ["lib", "main", "mod"].contains(&last.as_str()));
    let file = SourceFile { path: path.to_owned(), module: module.clone(), ..SourceFile::default() };
    let mut reader = Reader { file, module, in_tracker_impl: false, tracker_names: BTreeSet::new() };
    reader.visit_file(&syntax);
    Ok(reader.file)
}

struct Reader {
    file: SourceFile,
    /// The module being read: the file's own, or one written inside it.
    module: RustPath,
    in_tracker_impl: bool,
    /// The variables and fields seen so far that hold a `Tracker`.
    tracker_names: BTreeSet<String>,
}

impl Reader {
    fn absolute(&self, path: RustPath) -> RustPath {
        let relative = path.iter().take_while(|segment| *segment == "self" || *segment == "super").count();
        if relative == 0 {
            return path;
        }
        let ups = path[..relative].iter().filter(|segment| *segment == "super").count();
        [&["crate".to_owned()], &self.module[..self.module.len().saturating_sub(ups)], &path[relative..]].concat()
    }

    fn import(&mut self, stem: &[String], tree: &UseTree) {
        let extended = |name: &syn::Ident| [stem, &[name.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(step) => return self.import(&extended(&step.ident), &step.tree),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(stem, tree)),
            UseTree::Name(leaf) => (leaf.ident.to_string(), extended(&leaf.ident)),
            UseTree::Rename(leaf) => (leaf.rename.to_string(), extended(&leaf.ident)),
            UseTree::Glob(_) => ("*".to_owned(), stem.to_vec()),
        };
        let path = self.absolute(path);
        self.file.paths.insert(path.clone());
        self.file.imports.push((name, path));
    }

    /// Whether `expr` is a `Tracker`. No types are inferred, so this goes by names and by declared types.
    fn is_tracker(&self, expr: &Expr) -> bool {
        let holds_tracker = |name: &syn::Ident| {
            let name = name.to_string();
            name.ends_with("tracker") || self.tracker_names.contains(&name) || (name == "self" && self.in_tracker_impl)
        };
        match expr {
            Expr::Path(variable) => variable.path.get_ident().is_some_and(holds_tracker),
            Expr::Field(field) => matches!(&field.member, Member::Named(name) if holds_tracker(name)),
            Expr::MethodCall(call) if call.method == "clone" || call.method == "with_session" => {
                self.is_tracker(&call.receiver)
            }
            Expr::MethodCall(call) => call.method.to_string().contains("tracker"),
            Expr::Paren(inner) => self.is_tracker(&inner.expr),
            Expr::Reference(inner) => self.is_tracker(&inner.expr),
            Expr::Try(inner) => self.is_tracker(&inner.expr),
            _ => false,
        }
    }

    fn bind_tracker(&mut self, pattern: &Pat) {
        if let Pat::Ident(variable) = pattern {
            self.tracker_names.insert(variable.ident.to_string());
        }
    }
}

impl Visit<'_> for Reader {
    fn visit_item(&mut self, item: &Item) {
        let attributes = match item {
            Item::Mod(item) => &item.attrs[..],
            Item::Fn(item) => &item.attrs,
            Item::Impl(item) => &item.attrs,
            Item::Use(item) => &item.attrs,
            _ => &[],
        };
        if !attributes.iter().any(is_cfg_test) {
            visit::visit_item(self, item);
        }
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.module.push(item.ident.to_string());
        visit::visit_item_mod(self, item);
        self.module.pop();
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(&[], &item.tree);
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        let outer = std::mem::replace(&mut self.in_tracker_impl, is_tracker_type(&item.self_ty));
        visit::visit_item_impl(self, item);
        self.in_tracker_impl = outer;
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        if self.in_tracker_impl {
            self.file.tracker_methods.push(method.sig.ident.to_string());
        }
        visit::visit_impl_item_fn(self, method);
    }

    fn visit_field(&mut self, field: &syn::Field) {
        if is_tracker_type(&field.ty) {
            self.tracker_names.extend(field.ident.iter().map(ToString::to_string));
        }
        visit::visit_field(self, field);
    }

    fn visit_pat_type(&mut self, typed: &syn::PatType) {
        if is_tracker_type(&typed.ty) {
            self.bind_tracker(&typed.pat);
        }
        visit::visit_pat_type(self, typed);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        if local.init.as_ref().is_some_and(|init| self.is_tracker(&init.expr)) {
            self.bind_tracker(&local.pat);
        }
        visit::visit_local(self, local);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if self.is_tracker(&call.receiver) {
            self.file.tracker_calls.insert(call.method.to_string());
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments: RustPath = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        if let [.., owner, name] = &segments[..] {
            if owner == "Tracker" || (owner == "Self" && self.in_tracker_impl) {
                self.file.tracker_calls.insert(name.clone());
            }
            self.file.paths.insert(self.absolute(segments));
        }
        visit::visit_path(self, path);
    }

    fn visit_lit_str(&mut self, literal: &syn::LitStr) {
        self.file.strings.push(literal.value());
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        expressions_in(call.tokens.clone()).iter().for_each(|expr| self.visit_expr(expr));
    }

    /// Skips attributes, since a doc comment is an attribute that holds a string.
    fn visit_attribute(&mut self, _: &Attribute) {}

    /// Skips `pub(in some::path)`, which uses nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn is_cfg_test(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg") && attribute.parse_args::<syn::Ident>().is_ok_and(|condition| condition == "test")
}

fn is_tracker_type(declared: &Type) -> bool {
    match declared {
        Type::Reference(reference) => is_tracker_type(&reference.elem),
        Type::Path(named) => named.path.segments.last().is_some_and(|last| last.ident == "Tracker"),
        _ => false,
    }
}

/// The expressions among a macro's arguments, whatever syntax the macro puts between them.
fn expressions_in(tokens: TokenStream) -> Vec<Expr> {
    let parser = |input: ParseStream| {
        let mut found = Vec::new();
        while !input.is_empty() {
            if input.fork().parse::<Expr>().is_ok() {
                found.push(input.parse()?);
            } else if let TokenTree::Group(group) = input.parse()? {
                found.extend(expressions_in(group.stream()));
            }
        }
        Ok(found)
    };
    parser.parse2(tokens).unwrap_or_default()
}

/// A crate made of these files, each a path and its code.
#[cfg(test)]
pub(super) fn parse_all(files: &[(&str, &str)]) -> Vec<SourceFile> {
    files.iter().map(|(path, code)| parse(Path::new(path), code).unwrap()).collect()
}
