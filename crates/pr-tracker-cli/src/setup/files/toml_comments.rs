//! Keeps a user's comments where they are when tables are added to a TOML file or removed from it.
//!
//! The editor holds a comment to belong to the table below it, and the comments that end a file to come after any table.

use std::collections::BTreeMap;

use toml_edit::visit_mut::{VisitMut, visit_table_mut};
use toml_edit::{DocumentMut, Table};

/// The text above each table's header that has a comment, by the table's position.
pub(crate) fn comments_above_tables(document: &mut DocumentMut) -> BTreeMap<isize, String> {
    let mut comments = BTreeMap::new();
    each_table(document, |position, table| {
        comments.extend(Some(above(table)).filter(|text| text.contains('#')).map(|text| (position, text.to_owned())));
    });
    comments
}

/// Moves the comments of tables that are gone to the next table, or to the end.
pub(crate) fn keep_comments_of_removed_tables(document: &mut DocumentMut, mut comments: BTreeMap<isize, String>) {
    let mut positions = Vec::new();
    each_table(document, |position, _| positions.push(position));
    comments.retain(|position, _| !positions.contains(position));
    for (position, comment) in comments.into_iter().rev() {
        // The blank line that set the table apart goes with it.
        let comment = format!("{}\n", comment.trim_end());
        match positions.iter().filter(|next| **next > position).min() {
            Some(next) => each_table(document, |position, table| {
                if position == *next {
                    let text = comment.clone() + above(table);
                    table.decor_mut().set_prefix(text);
                }
            }),
            None => document.set_trailing(comment + document.trailing().as_str().unwrap_or_default()),
        }
    }
}

/// `after`, with the tables that were added at the end of `before` below its closing comments, which are `ending`.
pub(crate) fn with_new_tables_last(before: &str, after: &str, ending: &str) -> String {
    let ending = ending.replace('\r', "");
    let added = || after.strip_prefix(before.strip_suffix(&ending)?)?.strip_suffix(&ending);
    match added().map(str::trim_start).filter(|added| ending.contains('#') && added.starts_with('[')) {
        Some(added) => format!("{before}{}\n{added}", if before.ends_with('\n') { "" } else { "\n" }),
        None => after.to_owned(),
    }
}

fn above(table: &Table) -> &str {
    table.decor().prefix().and_then(|text| text.as_str()).unwrap_or_default()
}

/// Calls `visit` with each table that has a header in the file, and its position there.
fn each_table(document: &mut DocumentMut, visit: impl FnMut(isize, &mut Table)) {
    struct Tables<F>(F);

    impl<F: FnMut(isize, &mut Table)> VisitMut for Tables<F> {
        fn visit_table_mut(&mut self, table: &mut Table) {
            if let Some(position) = table.position() {
                self.0(position, table);
            }
            visit_table_mut(self, table);
        }
    }

    Tables(visit).visit_document_mut(document);
}
