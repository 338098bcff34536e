//! The three ways in for a coding agent: the hook, the waiter and the MCP server.

mod caller;
pub(crate) mod hook;
pub(crate) mod mcp;
pub(crate) mod wait_session;
pub(crate) mod waiter;
