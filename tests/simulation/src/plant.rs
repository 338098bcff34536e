//! Faults for the oracle to catch.

/// A fault put into the product's surroundings, which the oracle is not told of.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(not(test), expect(dead_code, reason = "only the tests plant faults"))]
pub(crate) enum Plant {
    /// Replaces text in GitHub's replies.
    Reply(&'static str, &'static str),
    /// Replaces text in the hooks' payloads.
    Payload(&'static str, &'static str),
    /// SQL that is run after each refresh.
    Ledger(&'static str),
    /// A host takes its text and never says so.
    NoAcknowledgement,
}
