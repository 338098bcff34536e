//! A throw-away home, the GitHub simulator, and the calls that an agent host makes.
//!
//! Everything here panics when it goes wrong: it exists for tests, the demo and the benchmark.
//!
//! ```no_run
//! use pr_tracker_rig::{Rig, json, red};
//!
//! let rig = Rig::new("target/debug/pr-tracker");
//! rig.watch(1, json!({}));
//! rig.change(1, json!({"checks": [red("test")]}));
//! assert!(rig.told().contains("checks failing on #1"));
//! ```

mod bindings;
mod browser;
mod compare;
mod dashboard;
mod github;
mod http;
mod machine;
mod mcp;
mod process;
mod screens;
mod session;
mod showcase;
mod sim;
mod tmux;
mod upgrade;

pub use browser::{BROWSERS, Browser};
pub use compare::{fits, is_part};
pub use dashboard::{Dashboard, Reply};
pub use github::{Pr, REPO, VIEWER, green, merge, red, running, sha, url};
pub use machine::{Rig, TOKEN, walk};
pub use mcp::Mcp;
pub use process::{Call, Output, PATIENCE, Process, eventually};
pub use screens::Screens;
pub use serde_json::{Value, json};
pub use session::{SESSION, Session, context};
pub use showcase::SHOWCASE_SESSION;
pub use sim::Sim;
pub use tmux::{Pane, Tmux};
pub use upgrade::{Mishap, Step, Upgrade, damage};
