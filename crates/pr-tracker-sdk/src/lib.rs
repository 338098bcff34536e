//! The effects of pr-tracker.
