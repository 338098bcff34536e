//! The kind of output that a call prints, from its row in the table of tools and its options.

use super::template::Template;
use crate::command::tools::columns::Prints;
use crate::command::tools::find::ToolMatch;
use crate::reference::Reference;
use crate::shell::Call;

pub(crate) enum OutputKind {
    Fork,
    Text(Template),
    /// Prints the PR that it creates. `bare`: usually as a URL alone. `shaped`: `--jq` or `--template` decides the
    /// form.
    Creator {
        many: bool,
        bare: bool,
        shaped: bool,
    },
    /// Prints one existing PR, whose number may be known, and perhaps prose after it.
    Subject {
        number: Option<u32>,
        bare: bool,
        then_prose: bool,
    },
    Pusher {
        is_quiet: bool,
    },
    Reporter,
    NoPrs,
    /// Prints what it finds, PRs included.
    Reader,
    Unknown,
}

pub(crate) fn output_kind_of(call: &Call, used: &ToolMatch<'_>) -> OutputKind {
    let ToolMatch { tool, invocation } = used;
    let is_api = tool.commands == ["gh api"];
    match tool.prints {
        Prints::OnePr(_) if invocation.program == "curl" => {
            let is_saved = invocation.value("-o --output").is_some_and(|file| !matches!(file, "-" | "/dev/stdout"));
            OutputKind::Creator { many: false, bare: false, shaped: is_saved }
        }
        Prints::OnePr(_) => {
            let shaped = is_api && (invocation.value("-q --jq -t --template").is_some() || invocation.flag("--silent"));
            OutputKind::Creator { many: false, bare: !is_api, shaped }
        }
        Prints::ManyPrs(formats) => OutputKind::Creator { many: true, bare: formats.contains(&"{url}"), shaped: false },
        Prints::ItsSubject => {
            let number = match invocation.target(call).reference {
                Some(Reference::Number(number)) => Some(number),
                Some(Reference::Exact(pr)) => Some(pr.number()),
                _ => None,
            };
            let is_view = tool.valued.contains("--json");
            let shape = invocation.value("-q --jq -t --template").filter(|_| is_view);
            let fields = shape.filter(|shape| shape.contains(char::is_alphabetic)).or(invocation.value("--json"));
            let has_prose =
                fields.is_some_and(|fields| ["body", "comments", "reviews"].iter().any(|name| fields.contains(name)));
            match fields {
                Some(fields) if !fields.contains("url") && (shape.is_none() || !has_prose) => OutputKind::NoPrs,
                Some(fields) if shape.is_some() && has_prose && !fields.contains('{') => OutputKind::Reader,
                None if invocation.flag("-c --comments") => OutputKind::Reader,
                _ => OutputKind::Subject {
                    number,
                    bare: shape.is_some() || !is_view,
                    then_prose: is_view && fields.is_none(),
                },
            }
        }
        Prints::PushReport => OutputKind::Pusher { is_quiet: invocation.flag("-q --quiet") },
        Prints::Lines(_) => OutputKind::Reporter,
        Prints::NoPrs => OutputKind::NoPrs,
        Prints::Anything => OutputKind::Reader,
    }
}
