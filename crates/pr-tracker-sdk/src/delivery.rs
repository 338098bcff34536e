//! Handing events to sessions, and alerts to the person.

pub(crate) mod alerts;
pub(crate) mod auto_resume;
pub(crate) mod briefing;
pub(crate) mod claim;
mod cut_off;
mod message;
pub(crate) mod move_changes;
pub(crate) mod moves;
pub(crate) mod pause;
pub(crate) mod recipient;
