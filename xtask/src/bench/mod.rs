//! `cargo xtask bench`: each figure beside its bar, as Markdown. `docs/reference/measurements.md` has the method.

mod bindings;
mod board;
mod budget;
mod dashboard;
mod feedback;
mod hook;
mod idle;
mod latency;
mod logs;
mod mcp;
mod measure;
mod picker;
mod quota;
mod report;
mod scene;
mod sizes;
mod stream;
mod wake;

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use clap::ValueEnum;

use self::report::Report;
use self::scene::Scenes;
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
    /// The hook's time, instructions and memory, beside an empty program and Python
    Hook,
    /// An idle hook through Python and Node: its time, and whether the process grows
    Bindings,
    /// Requests and points of a first read and a quiet refresh, beside those of `gh pr checks`
    Quota,
    /// The time from a red check to a woken agent when GitHub is slow, or one repository hangs
    Latency,
    /// Points and delays in a busy hour, and the cost of a push to the base
    Budget,
    /// Requests of a tick of the feedback queue
    Feedback,
    /// What a huge or stalled CI log costs
    Logs,
    /// How soon the MCP server answers
    Mcp,
    /// The board with 1,000 and 10,000 open PRs
    Board,
    /// The picker's first paint, keys and memory, with 1,000 and 10,000 open PRs
    Picker,
    /// The dashboard with 1,000 open PRs, and 50 unchanged panes
    Dashboard,
    /// Each hook, command and screen with 10,000 PRs in history, and at ten times the size
    Sizes,
    /// The time from a red check to a woken agent, at both sizes
    Wake,
    /// Reading 10,000 changes from the event stream, and a commit's way to a follower, in each language
    Stream,
    /// What each long-running process uses while nothing happens, at both sizes too
    Idle,
}

impl Group {
    /// Measures one group. A panic in the rig becomes an error, so that the other groups still get their figures.
    fn measure(self, scenes: &Scenes, report: &mut Report) -> Result<()> {
        let measure = match self {
            Self::Hook => hook::measure,
            Self::Bindings => bindings::measure,
            Self::Quota => quota::measure,
            Self::Latency => latency::measure,
            Self::Budget => budget::measure,
            Self::Feedback => feedback::measure,
            Self::Logs => logs::measure,
            Self::Mcp => mcp::measure,
            Self::Board => board::measure,
            Self::Picker => picker::measure,
            Self::Dashboard => dashboard::measure,
            Self::Sizes => sizes::measure,
            Self::Wake => wake::measure,
            Self::Stream => stream::measure,
            Self::Idle => idle::measure,
        };
        catch_unwind(AssertUnwindSafe(|| measure(scenes, report))).unwrap_or_else(|_| Err(anyhow!("it panicked")))
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the benchmark reads /proc, so it needs Linux");
    programs::prepare_simulator()?;
    let scenes = Scenes::new(args.product.executable("release")?);
    let groups = if args.groups.is_empty() { Group::value_variants() } else { &args.groups };
    if groups.contains(&Group::Bindings) || groups.contains(&Group::Stream) {
        args.product.build_modules("release")?;
    }

    let (mut report, mut failed) = (Report::default(), Vec::new());
    for group in groups {
        let started = Instant::now();
        let outcome = group.measure(&scenes, &mut report);
        eprintln!("{group:?}: {} s", started.elapsed().as_secs());
        if let Err(error) = outcome {
            eprintln!("{group:?} did not finish: {error:#}");
            failed.push(group);
        }
    }
    print!("{}\n{report}", machine()?);
    ensure!(failed.is_empty(), "figures are missing, because these groups did not finish: {failed:?}");
    ensure!(report.missed() == 0, "{} figures missed their bar", report.missed());
    Ok(())
}

fn machine() -> Result<String> {
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model = processors.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(": ")?.1));
    let (cores, model) = (thread::available_parallelism()?, model.unwrap_or(std::env::consts::ARCH));
    Ok(format!("Measured on Linux, with {cores} cores of {model}.\n"))
}
