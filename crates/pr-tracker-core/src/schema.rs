//! The ledger's format.

/// The steps from an empty database to the current format. A ledger's `user_version` is how many it has had.
///
/// A released step never changes; a new format adds one.
pub const MIGRATIONS: &[&str] = &[include_str!("schema/1.sql"), include_str!("schema/2.sql")];

/// The last `meta.schema_version` of the Python tool that can be upgraded.
pub const LAST_PYTHON_VERSION: i64 = 3;
