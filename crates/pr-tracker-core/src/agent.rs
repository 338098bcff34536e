//! How a coding agent talks to the tracker: hooks, MCP calls, sessions and terminals.

pub mod auto_resume;
pub mod briefing;
pub mod hook;
pub mod identity;
pub mod location;
pub mod mcp;
pub mod name;
pub mod process;
pub mod session;
pub mod table;
pub mod transcript;
pub mod waking;
