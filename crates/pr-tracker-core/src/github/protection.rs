//! Whether a branch is protected.

use serde_json::Value;

use super::parse::nodes;

/// Whether a branch's rules mark it as one that a team shares.
///
/// `patterns` are those of its branch protection, and `rules` the types of its rulesets' rules. What covers every
/// branch, as rules on names and signatures do, marks none.
pub fn is_protected(patterns: &[&str], rules: &[&str]) -> bool {
    const GUARDS: [&str; 5] = ["DELETION", "MERGE_QUEUE", "PULL_REQUEST", "REQUIRED_STATUS_CHECKS", "UPDATE"];
    patterns.iter().any(|pattern| pattern.contains(|c| c != '*' && c != '/'))
        || rules.iter().any(|rule| GUARDS.contains(rule))
}

/// [`is_protected`], from three reads of a branch: with its `refUpdateRule`, its `branchProtectionRule` and its `rules`.
pub fn is_ref_protected([for_anyone, for_admin, rulesets]: [&Value; 3]) -> bool {
    let protections = [&for_anyone["refUpdateRule"], &for_admin["branchProtectionRule"]];
    let patterns: Vec<_> = protections.iter().filter_map(|rule| rule["pattern"].as_str()).collect();
    let rules: Vec<_> = nodes(rulesets, "/rules").filter_map(|rule| rule["type"].as_str()).collect();
    is_protected(&patterns, &rules)
}
