//! Reading stdin.

use std::io::{self, Read};

use pr_tracker_sdk::internal::limits;

use crate::failure::Failure;

/// An argument's own text, or for `-` all of stdin.
pub(crate) fn text_or_stdin(argument: String) -> Result<String, Failure> {
    if argument != "-" {
        return Ok(argument);
    }
    let mut bytes = Vec::new();
    let read = io::stdin().take(limits::TEXT.bytes_to_read()).read_to_end(&mut bytes);
    let size = read.map_err(|error| Failure::Message(format!("cannot read stdin: {error}")))?;
    limits::TEXT.check(size).map_err(|too_large| Failure::Message(too_large.to_string()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
