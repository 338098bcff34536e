//! What the core and the SDK export and do not hide. A type goes by its public name, wherever it is defined.

use std::cell::RefCell;
use std::collections::BTreeMap;

use pr_tracker_sdk::EventKind;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Fields, FnArg, ImplItem, Item, ItemImpl, Signature, Token, Type, Visibility};

use crate::Lines;
use crate::source::{Place, Sources, has, heading, imports, within, written};

/// The crates whose types may be part of ours.
const FOREIGN: [&str; 3] = ["std", "serde", "serde_json"];

struct Surface<'a> {
    sources: &'a Sources,
    /// The first public name of each item.
    names: BTreeMap<Place, String>,
    lines: Lines,
    /// The types that were met and are not promised.
    leaks: RefCell<Vec<Place>>,
}

pub(crate) fn promised() -> Lines {
    let mut sources = Sources::default();
    ["core", "sdk"].into_iter().for_each(|name| sources.add_crate(name));
    let mut surface =
        Surface { sources: &sources, names: BTreeMap::new(), lines: Lines::new(), leaks: RefCell::default() };
    for name in ["core", "sdk"] {
        surface.export(&[format!("pr_tracker_{name}")], name);
    }
    for (place, name) in &surface.names.clone() {
        let item = sources.item(place).unwrap_or_else(|| panic!("{name} is not ours, and would pin its crate"));
        let lines = surface.definition(&place[..place.len() - 1], item);
        surface.add(name, lines);
    }
    for (module, items) in &sources.modules {
        for item in items {
            if let Item::Impl(block) = item {
                surface.implementation(module, block);
            }
        }
    }
    // A macro writes these.
    surface.add("core::EventKind", EventKind::ALL.iter().map(|kind| format!("::{kind:?}: variant")).collect());
    surface.lines
}

fn is_promised(visibility: &Visibility, attributes: &[Attribute]) -> bool {
    matches!(visibility, Visibility::Public(_)) && !has(attributes, "doc(hidden)")
}

impl Surface<'_> {
    fn export(&mut self, module: &[String], prefix: &str) {
        for item in &self.sources.modules[module] {
            let mut exported = Vec::new();
            if let Some((name, ..)) = heading(item).filter(|(_, shown, attributes)| is_promised(shown, attributes)) {
                exported.push((within(module, &name), name));
            } else if matches!(item, Item::Use(statement) if is_promised(&statement.vis, &statement.attrs)) {
                exported.extend(imports(item).into_iter().map(|it| (self.sources.resolve(module, &it.path), it.name)));
            }
            for (place, name) in exported {
                assert_ne!(name, "*", "name what {prefix} exports, so that nothing is promised by accident");
                let name = format!("{prefix}::{name}");
                if self.sources.modules.contains_key(&place) {
                    self.export(&place, &name);
                } else if let Some(first) = self.names.get(&place) {
                    self.lines.insert(format!("{name} = {first}"));
                } else {
                    self.names.insert(place, name);
                }
            }
        }
    }

    fn add(&mut self, name: &str, lines: Vec<String>) {
        let leaks: Vec<String> = self.leaks.take().iter().map(|place| place.join("::")).collect();
        assert!(leaks.is_empty(), "{name} is promised, and shows {leaks:?}, which is not");
        self.lines.extend(lines.into_iter().map(|line| format!("{name}{line}")));
    }

    /// Where a new member would be a break, the first line names them all, so that it changes.
    fn definition(&self, module: &[String], item: &Item) -> Vec<String> {
        let (name, _, attributes) = heading(item).unwrap();
        let header = |kind: &str, generics: &syn::Generics, can_grow: bool, members: Vec<String>| {
            let generics = written(generics);
            match can_grow || has(attributes, "non_exhaustive") {
                true => format!(": {kind}{generics}"),
                false => format!(": {kind}{generics} of exactly {}", members.join(", ")),
            }
        };
        let mut lines = match item {
            Item::Fn(it) => vec![format!(": {}", self.signature(module, &it.sig))],
            Item::Const(it) => vec![format!(": const {}", self.typed(module, &it.ty))],
            Item::Type(it) => vec![format!(": type{} = {}", written(&it.generics), self.typed(module, &it.ty))],
            Item::Struct(it) => {
                let fields = self.fields(module, &it.fields, |field| is_promised(&field.vis, &field.attrs));
                let first = header("struct", &it.generics, fields.len() < it.fields.len(), fields.clone());
                fields.iter().map(|field| format!(".{field}")).chain([first]).collect()
            }
            Item::Enum(it) => {
                let variant = |variant: &syn::Variant| match self.fields(module, &variant.fields, |_| true) {
                    fields if fields.is_empty() => format!("::{}: variant", variant.ident),
                    fields => format!("::{}: variant {{ {} }}", variant.ident, fields.join(", ")),
                };
                let members = it.variants.iter().map(|variant| variant.ident.to_string()).collect();
                it.variants.iter().map(variant).chain([header("enum", &it.generics, false, members)]).collect()
            }
            _ => panic!("teach tests/surface/rust.rs to list an item such as {name}"),
        };
        for derive in attributes.iter().filter(|attribute| attribute.path().is_ident("derive")) {
            let traits = derive.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated).unwrap();
            lines.extend(traits.iter().map(|path| format!(": impl {}", path.segments.last().unwrap().ident)));
        }
        lines
    }

    fn fields(&self, module: &[String], fields: &Fields, is_shown: fn(&syn::Field) -> bool) -> Vec<String> {
        let shown = fields.members().zip(fields).filter(|(_, field)| is_shown(field));
        shown.map(|(name, field)| format!("{}: {}", written(&name), self.typed(module, &field.ty))).collect()
    }

    fn implementation(&mut self, module: &[String], block: &ItemImpl) {
        if has(&block.attrs, "doc(hidden)") {
            return;
        }
        let name = self.typed(module, &block.self_ty);
        let is_ours = |name: &str| self.names.values().any(|known| name.contains(known));
        if !self.leaks.take().is_empty() {
            return;
        }
        if let Some((_, path, _)) = &block.trait_ {
            let whole = self.typed(module, &Type::Path(syn::TypePath { qself: None, path: path.clone() }));
            // No caller can use an impl that names a type of ours which it cannot.
            if self.leaks.borrow().iter().any(|place| place[0].starts_with("pr_tracker"))
                || !is_ours(&(whole.clone() + &name))
            {
                return drop(self.leaks.take());
            }
            // As a derive names it, so that writing one by hand changes nothing.
            let start = whole.split('<').next().unwrap().rfind(':').map_or(0, |colon| colon + 1);
            return self.add(&name, vec![format!(": impl {}", &whole[start..])]);
        }
        let members = block.items.iter().filter_map(|item| match item {
            ImplItem::Fn(it) if is_promised(&it.vis, &it.attrs) => {
                Some(format!("::{}: {}", it.sig.ident, self.signature(module, &it.sig)))
            }
            ImplItem::Const(it) if is_promised(&it.vis, &it.attrs) => {
                Some(format!("::{}: const {}", it.ident, self.typed(module, &it.ty)))
            }
            _ => None,
        });
        let members = members.collect();
        self.add(&name, members);
    }

    /// The names of parameters are no part of it.
    fn signature(&self, module: &[String], signature: &Signature) -> String {
        let inputs = signature.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => self.typed(module, &receiver.ty),
            FnArg::Typed(parameter) => self.typed(module, &parameter.ty),
        });
        let output = match &signature.output {
            syn::ReturnType::Default => String::new(),
            syn::ReturnType::Type(_, output) => format!(" -> {}", self.typed(module, output)),
        };
        let Signature { constness, asyncness, fn_token, generics, .. } = signature;
        let (start, bounds) = (quote::quote!(#constness #asyncness #fn_token #generics), &generics.where_clause);
        format!("{}({}){output}{}", written(&start), inputs.collect::<Vec<_>>().join(", "), written(bounds))
    }

    fn typed(&self, module: &[String], as_written: &Type) -> String {
        let mut renamed = as_written.clone();
        Renamer(self, module).visit_type_mut(&mut renamed);
        written(&renamed.to_token_stream())
    }
}

struct Renamer<'a>(&'a Surface<'a>, &'a [String]);

impl VisitMut for Renamer<'_> {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        let Self(surface, module) = self;
        let names: Vec<String> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        let place = surface.sources.resolve(module, &names);
        let name = match surface.names.get(&place) {
            Some(name) => name.clone(),
            None if place.len() == 1 || FOREIGN.contains(&place[0].as_str()) => place.join("::"),
            None => return surface.leaks.borrow_mut().push(place),
        };
        let arguments = path.segments.last().unwrap().arguments.clone();
        *path = syn::parse_str(&name).unwrap();
        path.segments.last_mut().unwrap().arguments = arguments;
    }
}
