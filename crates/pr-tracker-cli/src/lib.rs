//! This crate is the commands `pr-tracker` and `prs`. The library is `pr-tracker-sdk`.

// Empty on purpose: cargo wants a library in a dependency, and the bindings' feature `with-command` depends on this crate.
