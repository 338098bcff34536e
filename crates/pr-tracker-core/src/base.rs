//! Values that everything uses: cleaned text, time, digests, paths and limits.

pub mod digest;
pub mod limits;
pub mod path;
pub mod text;
pub mod time;
