//! What the core makes of the text of a comment.

mod bots;
mod chatter;
mod hostile;
mod markdown;
mod quotes;
