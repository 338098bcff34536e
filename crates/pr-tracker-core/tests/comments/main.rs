//! What the core makes of the text of a comment.

mod markdown;
