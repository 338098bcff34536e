//! The table of the tools that can act on a pull request, and how a call is matched to a row.

pub(super) mod columns;
pub(super) mod errors;
pub(super) mod find;
pub(super) mod gh_api;
pub(super) mod invocation;
pub(crate) mod jj;
pub(super) mod pattern;
pub(super) mod table;
pub(super) mod viewers;
