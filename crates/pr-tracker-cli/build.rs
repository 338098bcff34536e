//! The hook starts on every tool call, and each shared library and each page of code that it touches adds to that.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

/// `cargo xtask hot-code` writes it.
const HOT_CODE: &str = "hot-code.ld";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed={HOT_CODE}");
    println!("cargo::rustc-check-cfg=cfg(quick_start)");
    let is_static = variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if variable("CARGO_CFG_TARGET_OS") != "linux" || variable("CARGO_CFG_TARGET_ENV") != "gnu" || is_static {
        return;
    }
    println!("cargo::rustc-cfg=quick_start");
    // With the unwinder linked in, libgcc_s is not loaded.
    if linker_takes("-l:libgcc_eh.a").unwrap_or(false) {
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }

    // Cargo remembers what we print, and a target folder can outlive the clone that filled it.
    let copy = Path::new(&variable("OUT_DIR")).join(HOT_CODE);
    let script = format!("-T{}", copy.display());
    if variable("OPT_LEVEL") != "0" && fs::copy(HOT_CODE, &copy).is_ok() && linker_takes(&script).unwrap_or(false) {
        println!("cargo::rustc-link-arg-bin=pr-tracker={script}");
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// mold and gold refuse our script, and a toolchain may lack the archive. A slower hook is better than none.
fn linker_takes(argument: &str) -> Option<bool> {
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["-", "--target", &variable("TARGET"), "--out-dir", &variable("OUT_DIR")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let mut child = rustc.arg(format!("-Clink-arg={argument}")).stdin(Stdio::piped()).spawn().ok()?;
    let written = child.stdin.take().is_some_and(|mut source| source.write_all(b"fn main() {}").is_ok());
    Some(child.wait().ok()?.success() && written)
}
