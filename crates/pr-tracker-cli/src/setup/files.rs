//! The files that `setup` edits, each as a function from text to text, and writing them to disk.

pub(crate) mod disk;
pub(crate) mod hook_command;
pub(crate) mod hooks_file;
pub(crate) mod json;
pub(crate) mod managed;
pub(crate) mod mcp_json;
pub(crate) mod own_files;
pub(crate) mod own_settings;
pub(crate) mod parts;
pub(crate) mod stand_ins;
pub(crate) mod toml_comments;
