//! The linters for what is shipped: the adapters, the versions and the release workflows.

use anyhow::Result;

use super::{Linter, fetched, node_tool};
use crate::programs::{self, Run};

pub(super) const LINTERS: [(&str, Linter); 3] =
    [("adapters", adapters), ("versions", versions), ("actionlint", workflows)];

/// Type-checks the Pi and opencode adapters against those agents' own types.
fn adapters() -> Result<()> {
    programs::command("npm")
        .args(["install", "--no-package-lock", "--omit=optional", "--prefer-offline", "--ignore-scripts"])
        .args(["--no-audit", "--no-fund", "--loglevel=error"])
        .current_dir(crate::root().join(".ci/adapters"))
        .run()?;
    node_tool("tsc")?.args(["--project", ".ci/adapters"]).run()
}

fn versions() -> Result<()> {
    crate::version::agreed().map(drop)
}

fn workflows() -> Result<()> {
    let workflows = crate::sources::source_files(|path| path.starts_with(crate::root().join(".github/workflows")))?;
    programs::command(fetched("actionlint", "1")?).args(workflows).run()
}
