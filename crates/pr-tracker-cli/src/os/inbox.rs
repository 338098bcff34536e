//! A socket that stands in for an agent's inbox.

use std::io;
use std::os::unix::net::UnixListener;
use std::path::Path;

pub(crate) struct Inbox(UnixListener);

impl Inbox {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let listener = UnixListener::bind(path)?;
        listener.set_nonblocking(true).map(|()| Self(listener))
    }

    /// What a sender that has exited wrote.
    pub(crate) fn read(&self) -> io::Result<String> {
        io::read_to_string(self.0.accept()?.0)
    }
}
