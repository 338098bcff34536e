//! `cargo xtask bench`: each figure beside its bar, as a Markdown table. `docs/performance.md` has the method.

mod bindings;
mod dashboard;
mod feedback;
mod hook;
mod idle;
mod logs;
mod mcp;
mod measure;
mod picker;
mod quota;
mod report;
mod wake;

use std::path::Path;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use self::report::Figure;
use crate::cargo::Product;
use crate::programs;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to measure [default: everything]
    #[arg(value_name = "GROUP")]
    groups: Vec<Group>,
    #[command(flatten)]
    product: Product,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Group {
    /// The hook's time and memory, with 10,000 PRs in the ledger
    Hook,
    /// An idle hook through Python and Node: its time, and whether the process grows
    Bindings,
    /// Requests and points of a refresh that finds nothing new
    Quota,
    /// Requests of a tick of the feedback queue
    Feedback,
    /// What a huge or stalled CI log costs
    Logs,
    /// The time from a red check to a woken agent
    Wake,
    /// What the watcher and the waiters use while nothing happens
    Idle,
    /// How soon the MCP server answers, and what it uses while nothing happens
    Mcp,
    /// The picker's first paint, keys, memory and idle CPU, with 1,000 and 10,000 PRs
    Picker,
    /// The dashboard with 1,000 PRs, and 50 unchanged panes
    Dashboard,
}

impl Group {
    fn measure(self, executable: &Path) -> Result<Vec<Figure>> {
        match self {
            Self::Hook => hook::measure(executable),
            Self::Bindings => bindings::measure(executable),
            Self::Quota => quota::measure(executable),
            Self::Feedback => feedback::measure(executable),
            Self::Logs => logs::measure(executable),
            Self::Wake => wake::measure(executable),
            Self::Mcp => mcp::measure(executable),
            Self::Idle => idle::measure(executable),
            Self::Picker => picker::measure(executable),
            Self::Dashboard => dashboard::measure(executable),
        }
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the benchmark reads /proc, so it needs Linux");
    programs::prepare_simulator()?;
    let executable = args.product.executable("release")?;
    let groups = if args.groups.is_empty() { Group::value_variants() } else { &args.groups };
    if groups.contains(&Group::Bindings) {
        args.product.build_modules("release")?;
    }

    let mut figures = Vec::new();
    for group in groups {
        eprintln!("measuring: {group:?}");
        figures.extend(group.measure(&executable)?);
    }
    println!("\n{}", report::table(&figures));
    let missed = figures.iter().filter(|figure| !figure.is_within_bar()).count();
    ensure!(missed == 0, "{missed} of {} figures missed their bar", figures.len());
    Ok(())
}
