//! What a shell would do with a script: which programs it can start, with what, and in what order.
//!
//! A script is parsed into one [`syntax`] tree whatever its dialect, and [`trace`] interprets that tree without running
//! anything. Every step is bounded, so hostile input loses detail but cannot exhaust time or the stack.

mod bash;
mod builtins;
mod cursor;
mod expand;
mod flow;
mod interpret;
mod launchers;
mod powershell;
mod prepass;
mod printing;
mod syntax;
pub(crate) mod value;

pub(crate) use expand::join_path;
pub(crate) use flow::{Call, Input, Next, Role, Trace};
pub(crate) use interpret::{Source, trace};
pub(crate) use launchers::{is_listed, only_prints, program_name};
pub(crate) use syntax::Extent;
