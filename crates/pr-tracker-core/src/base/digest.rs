//! Short, stable names for arbitrary text.

use std::fmt::Write;

use sha2::{Digest, Sha256};

/// Thirty-two hexadecimal digits that stand for `text`, and are safe as a file name.
pub fn digest(text: &str) -> String {
    Sha256::digest(text)[..16].iter().fold(String::with_capacity(32), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}
