//! Follows a private key across lines, since an excerpt could show its body without the header that gives it away.

use super::line::contains;
use crate::base::text::secrets::has_base64_run;

/// How many other lines may come within a key: its headers, or another process's output.
const PATIENCE: u8 = 8;

#[derive(Debug, Default)]
pub(super) struct PrivateKey {
    patience: u8,
    is_in_body: bool,
    is_marked: bool,
}

impl PrivateKey {
    /// Starts to follow a key if `line` ends in a key's header.
    pub(super) fn open(&mut self, line: &[u8]) {
        if !contains(line, b"KEY") {
            return;
        }
        let header = memchr::memmem::rfind(line, b"-----BEGIN ").map_or(&[][..], |start| &line[start..]);
        if contains(header, b"PRIVATE KEY") && !contains(header, b"-----END ") {
            *self = Self { patience: PATIENCE, ..Self::default() };
        }
    }

    pub(super) fn hides(&mut self, line: &[u8]) -> bool {
        if self.patience == 0 {
            return false;
        }
        if contains(line, b"-----END ") {
            self.patience = 0;
            self.open(line);
            return true;
        }
        // The body's last line can be too short to recognise.
        let follows_body = std::mem::replace(&mut self.is_in_body, has_base64_run(line));
        self.patience = if self.is_in_body { PATIENCE } else { self.patience - 1 };
        self.is_in_body || follows_body
    }

    /// True once for each key, so that one mark stands for all its lines.
    pub(super) fn needs_mark(&mut self) -> bool {
        !std::mem::replace(&mut self.is_marked, true)
    }
}
