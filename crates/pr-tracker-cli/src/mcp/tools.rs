//! The server's tools.

mod detail;
mod feedback;
mod reading;
mod watching;

use super::tool::{Parameter, Shape, Tool};

const PR: Parameter = Parameter {
    name: "pr",
    shape: Shape::Text,
    required: true,
    description: "A pull request's URL, [OWNER/]REPO#7, or a number or branch in this session's repository",
};

const OFFSET: Parameter = Parameter {
    name: "offset",
    shape: Shape::Count,
    required: false,
    description: "For the next page: the `omitted.next_offset` of the last result",
};

pub(crate) fn all() -> impl Iterator<Item = &'static Tool> {
    watching::TOOLS.iter().chain(reading::TOOLS).chain(feedback::TOOLS)
}
