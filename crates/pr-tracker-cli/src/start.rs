//! Starting quickly with glibc. The idle hook costs little but its start, and each of these two saves a tenth of that.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, IntoRawFd};
use std::panic;
use std::process::{self, ExitCode};

const PANICKED: u8 = 101;

/// Stands in for Rust's own entry point, which reads `/proc/self/maps` so that it could report a stack overflow.
#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // A file that took the place of a closed stream would be printed into.
    for stream in [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()] {
        if rustix::io::fcntl_getfd(stream).is_err() {
            let _ = File::options().read(true).write(true).open("/dev/null").map(File::into_raw_fd);
        }
    }
    // SAFETY: no other thread runs yet, and ignoring a signal runs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };

    let status = panic::catch_unwind(super::run).unwrap_or(ExitCode::from(PANICKED));
    // Unlike returning, this flushes stdout.
    process::exit((0..=u8::MAX).find(|&code| ExitCode::from(code) == status).unwrap_or(PANICKED).into())
}

// With these two of its functions supplied, libm is not loaded. SQLite and the terminal's colour query name them.

#[unsafe(no_mangle)]
extern "C" fn log(x: f64) -> f64 {
    libm::log(x)
}

#[unsafe(no_mangle)]
extern "C" fn powf(base: f32, exponent: f32) -> f32 {
    libm::powf(base, exponent)
}
