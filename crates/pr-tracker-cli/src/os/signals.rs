//! Handling the signals that ask a process to stop, and suspending this one.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{raise, signal_name};

const STOP: [i32; 3] = [SIGHUP, SIGINT, SIGTERM];

/// Calls `handler` on another thread with the name of the first SIGHUP, SIGINT or SIGTERM.
pub(crate) fn on_stop(handler: impl FnOnce(&str) + Send + 'static) -> io::Result<()> {
    on_first(STOP, handler)
}

/// Like [`on_stop`], and for SIGQUIT too, which would otherwise leave a terminal in raw mode.
pub(crate) fn on_stop_or_quit(handler: impl FnOnce(&str) + Send + 'static) -> io::Result<()> {
    on_first(STOP.into_iter().chain([SIGQUIT]), handler)
}

/// A flag that SIGHUP, SIGINT and SIGTERM set, instead of ending the process.
pub(crate) fn stop_flag() -> io::Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in STOP {
        signal_hook::flag::register(signal, Arc::clone(&flag))?;
    }
    Ok(flag)
}

/// Suspends this process as Ctrl-Z does, and returns once it is continued.
pub(crate) fn suspend() -> io::Result<()> {
    raise(SIGTSTP)
}

fn on_first(signals: impl IntoIterator<Item = i32>, handler: impl FnOnce(&str) + Send + 'static) -> io::Result<()> {
    let mut signals = Signals::new(signals)?;
    thread::spawn(move || signals.forever().next().map(|signal| handler(signal_name(signal).unwrap_or("?"))));
    Ok(())
}
