//! The token that opens the API. It is kept in the state folder, so that a restart locks out no page or bookmark.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::failure::Failure;
use crate::os::files::{create_private_dir, is_private};
use crate::output::warn;

const FILE: &str = "dashboard-token";
const BYTES: usize = 24;
const LIFETIME: Duration = Duration::from_hours(30 * 24);

/// The kept token, or a new one if `renew` is set or none can be trusted.
pub(crate) fn obtain(state_dir: &Path, renew: bool) -> Result<String, Failure> {
    let path = state_dir.join(FILE);
    if let Some(token) = kept(&path).filter(|_| !renew) {
        return Ok(token);
    }
    let mut random = [0; BYTES];
    getrandom::fill(&mut random).map_err(|error| Failure::Message(format!("cannot make a token: {error}")))?;
    let token: String = random.iter().map(|byte| format!("{byte:02x}")).collect();
    if let Err(error) = keep(state_dir, &token) {
        let cause = format!("cannot write {}: {error}", path.display());
        // The next start would bring back the token that was to be revoked.
        if kept(&path).is_some() {
            return Err(Failure::Message(format!("{cause}; the old token still stands")));
        }
        warn(format!("{cause}; this link will not outlast a restart"));
    }
    Ok(token)
}

fn kept(path: &Path) -> Option<String> {
    let file = fs::metadata(path).ok().filter(|file| file.is_file() && is_private(file))?;
    let is_fresh = file.modified().ok()?.elapsed().unwrap_or_default() < LIFETIME;
    let token = fs::read_to_string(path).ok()?.trim().to_owned();
    (is_fresh && token.len() == 2 * BYTES && token.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(token)
}

fn keep(state_dir: &Path, token: &str) -> io::Result<()> {
    create_private_dir(state_dir)?;
    // A temporary file is made for its owner alone.
    let mut file = NamedTempFile::new_in(state_dir)?;
    writeln!(file, "{token}")?;
    file.persist(state_dir.join(FILE))?;
    Ok(())
}
