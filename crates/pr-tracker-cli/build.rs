//! Names the plugin's folder, whose skills are built into the command.

use std::path::Path;

fn main() {
    // Only `cargo package` fills the link `plugin` with files. npm and the sdist drop links, so a checkout cannot use it.
    let is_packaged = Path::new("Cargo.toml.orig").exists();
    println!("cargo::rustc-env=PLUGIN_FOLDER={}", if is_packaged { "plugin" } else { "../../plugin" });
    println!("cargo::rerun-if-changed=build.rs");
}
