//! The public form of the ledger's schema.

use crate::schema::MIGRATIONS;

/// The SQL that takes an empty SQLite database to this release's ledger, one script for each format.
///
/// A ledger's `user_version` is how many it has had. A released script never changes, but a later one may alter any
/// table.
pub fn ledger_schema() -> &'static [&'static str] {
    MIGRATIONS
}
