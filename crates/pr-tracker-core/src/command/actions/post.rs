//! The comments and reviews that a call posts: where to, and with what text.

use std::collections::BTreeSet;

use crate::command::action::{Body, Post, Target};
use crate::command::output::links;
use crate::command::output::model::PrintedSpan;
use crate::command::tools::columns::{ToolEffect, When};
use crate::command::tools::find::ToolMatch;
use crate::command::tools::gh_api::{self, Field};
use crate::command::tools::invocation::Invocation;
use crate::reference::Reference;
use crate::shell::value::is_known;
use crate::shell::{Call, Extent, Input, Trace};

/// Each file of a planned post is looked for in all of the script before it.
const MAX_FILES: usize = 100;

/// The posts of every call that the script may make.
pub(crate) fn planned(trace: &Trace) -> Vec<Post> {
    let (mut posts, mut files) = (Vec::new(), 0);
    for (index, call) in trace.calls.iter().enumerate() {
        let Some(used) = ToolMatch::of(call, "").filter(|used| !used.is_off()) else { continue };
        let ToolMatch { tool, invocation } = &used;
        let may_be_mutation = gh_api::is_graphql(invocation)
            && invocation.value("--input").is_some()
            && gh_api::field(call, invocation, "query").is_none();
        if !tool.effects.contains(&ToolEffect::Posts) && !may_be_mutation {
            continue;
        }
        let mut bodies =
            if trace.extent == Extent::Whole { Bodies { call, is_past: false }.of(&used) } else { Vec::new() };
        bodies.retain(|body| match body {
            Body::File(path) | Body::JsonFile(path) => {
                files += 1;
                files <= MAX_FILES && !trace.calls[..index].iter().any(|earlier| may_write(earlier, path))
            }
            Body::Text(_) => true,
        });
        let post = Post { target: target(call, invocation), id: None, bodies };
        if !posts.contains(&post) {
            posts.push(post);
        }
    }
    posts
}

/// Any program that is given a file may change it, as `sed -i` and `cp` do.
fn may_write(call: &Call, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    call.words.first().is_some_and(|program| program != "gh" && program != "cat")
        && call.words.iter().any(|word| word.contains(name))
}

/// The post of a call that ran. A link to it proves it, whatever else went wrong.
pub(crate) fn posted(call: &Call, used: &ToolMatch<'_>, printed: &[PrintedSpan<'_>], worked: bool) -> Option<Post> {
    let texts = || printed.iter().map(|printed| printed.line.text[printed.span.clone()].trim());
    let mut target = target(call, &used.invocation);
    let id = match texts().find_map(links::comment) {
        Some((id, pr)) => {
            target.reference = pr.map(Reference::Exact).or(target.reference);
            Some(id)
        }
        None if worked => texts().find_map(printed_id),
        None => return None,
    };
    Some(Post { target, id, bodies: Bodies { call, is_past: true }.of(used) })
}

/// The first `id` of a JSON reply, or a number alone.
pub(crate) fn printed_id(text: &str) -> Option<String> {
    let id = match text.split_once("\"id\":") {
        Some((_, rest)) => rest.trim_start_matches([' ', '"']).split(['"', ',', '}']).next()?,
        None => Some(text).filter(|text| text.bytes().all(|byte| byte.is_ascii_digit()))?,
    };
    let is_id =
        (1..=100).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-=".contains(&byte));
    (is_id && id != "null").then(|| id.to_owned())
}

pub(crate) fn target(call: &Call, invocation: &Invocation<'_>) -> Target {
    match gh_api::repo_and_path(invocation) {
        Some((repo, path)) => {
            let number = path.split('/').nth(1).and_then(|number| Reference::parse(number).ok());
            invocation.target_at(call, number.filter(|number| matches!(number, Reference::Number(_))), repo)
        }
        None if gh_api::is_graphql(invocation) => invocation.target_at(call, None, None),
        None => invocation.target(call),
    }
}

struct Bodies<'a> {
    call: &'a Call,
    /// Once the call has run, what the script piped or wrote counts too: a wrong guess then blocks nothing.
    is_past: bool,
}

impl Bodies<'_> {
    fn of(&self, ToolMatch { tool, invocation }: &ToolMatch<'_>) -> Vec<Body> {
        let mut bodies = Vec::new();
        if matches!(tool.when, When::PostTo(_)) || gh_api::is_graphql(invocation) {
            let query = gh_api::field(self.call, invocation, "query").unwrap_or_default();
            let is_inline = invocation.value("--input").is_none();
            let (texts, variables) = gh_api::bodies_in_query(if is_inline { &query } else { "" });
            bodies.extend(texts.into_iter().map(Body::Text));
            let mut files = BTreeSet::new();
            let is_body = |name: &str| name == "body" || name.ends_with("[body]") || variables.contains(&name);
            bodies.extend(
                gh_api::fields(invocation)
                    .into_iter()
                    .filter(|(name, _)| is_body(name))
                    .filter(|(_, field)| if let Field::File(path) = field { files.insert(*path) } else { true })
                    .filter_map(|(_, field)| self.read(field)),
            );
            match invocation.value("--input").and_then(|path| self.read(Field::File(path))) {
                Some(Body::Text(json)) => bodies.extend(gh_api::bodies_in_json(&json).into_iter().map(Body::Text)),
                Some(Body::File(path)) => bodies.push(Body::JsonFile(path)),
                _ => {}
            }
        } else {
            let text = invocation.value("-b --body -c --comment").map(Field::Text);
            bodies.extend(
                text.or(invocation.value("-F --body-file").map(Field::File)).and_then(|field| self.read(field)),
            );
        }
        bodies
            .retain(|(Body::Text(text) | Body::File(text) | Body::JsonFile(text))| !text.is_empty() && is_known(text));
        bodies
    }

    fn read(&self, field: Field<'_>) -> Option<Body> {
        let file =
            |path: &str| (is_known(&self.call.dir) && !path.starts_with('~')).then(|| Body::File(path.to_owned()));
        let produced = |text: &str| (self.is_past && is_known(text)).then(|| Body::Text(text.to_owned()));
        match field {
            Field::Text(text) => Some(Body::Text(text.to_owned())),
            Field::File("-" | "/dev/stdin") => match &self.call.stdin {
                Input::Text(text) => Some(Body::Text(text.clone())),
                Input::Produced(text) => produced(text),
                Input::File(path) => file(path),
                Input::Unknown => None,
            },
            Field::File(path) => match gh_api::contents(self.call, path) {
                Some(text) => produced(text).or_else(|| file(path).filter(|_| self.is_past)),
                None => file(path),
            },
        }
    }
}
