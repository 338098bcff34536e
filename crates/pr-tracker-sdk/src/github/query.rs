//! The GraphQL. A PR is asked for in pieces, so that one which a server lacks or refuses can be left out.

use pr_tracker_core::github::parse::{CHECKS, MERGE_CHECKS, MERGE_PARENT_CHECKS, QUEUE_CHECKS, SUITES};
use pr_tracker_core::pr::snapshot::Part;
use serde_json::Value;

use super::client::{Client, Reply};

/// One field of a PR.
pub(super) struct QueryField {
    /// Its key in the reply.
    pub(super) key: &'static str,
    /// What is unknown if it fails. `None` for an extra, without which a read still counts as whole.
    pub(super) part: Option<Part>,
    selection: &'static str,
    /// Where its pages are, as a JSON pointer from the PR.
    pub(super) pages: Option<&'static str>,
    /// Words in it that an older Enterprise Server may not know.
    recent: &'static [&'static str],
}

const fn field(key: &'static str, part: Part, selection: &'static str) -> QueryField {
    QueryField { part: Some(part), ..extra(key, selection) }
}

const fn extra(key: &'static str, selection: &'static str) -> QueryField {
    QueryField { key, part: None, selection, pages: None, recent: &[] }
}

impl QueryField {
    const fn paged(self, pointer: &'static str) -> Self {
        Self { pages: Some(pointer), ..self }
    }

    const fn recent(self, words: &'static [&'static str]) -> Self {
        Self { recent: words, ..self }
    }

    fn text(&self, after: &str) -> String {
        format!("{}: {}", self.key, expand(self.selection).replace("AFTER", after))
    }
}

pub(super) const FINGERPRINT_SCALARS: [&str; 7] =
    ["id", "url", "state", "isDraft", "updatedAt", "headRefOid", "baseRefName"];

/// The fingerprint. Four connections a PR make two points for fifty.
pub(super) const FINGERPRINT: &[QueryField] = &[
    field("mergeable", Part::Mergeability, "mergeable"),
    field("decision", Part::Decision, "reviewDecision"),
    field("commentCount", Part::Other, "totalCommentsCount").recent(&["totalCommentsCount"]),
    field("queue", Part::Queue, "mergeQueueEntry { state }").recent(&["mergeQueueEntry"]),
    field(
        "lastComment",
        Part::Other,
        "comments(first: 1, orderBy: {field: UPDATED_AT, direction: DESC}) { totalCount nodes { id updatedAt } }",
    ),
    field("lastReview", Part::Other, "reviews(last: 1) { totalCount nodes { id state updatedAt } }"),
    extra("mergeRollup", "mergeCommit { statusCheckRollup { state } }"),
    // `headRefOid` stands still once a PR has merged.
    extra("branchTip", "headRef { target { oid } }"),
    // The last run's id shows a re-run that began and ended between two reads.
    field(
        "headCommit",
        Part::Other,
        "commits(last: 1) { nodes { commit { oid statusCheckRollup { state contexts(last: 1) {
           checkRunCountsByState { state count } statusContextCountsByState { state count }
           nodes { ... on CheckRun { databaseId } } } } } } }",
    )
    .recent(&["CountsByState"]),
];

pub(super) const BASE_CHECKS: &str = "/base/target/statusCheckRollup/contexts";

pub(super) const DETAIL: &[QueryField] = &[
    field("mergeState", Part::Mergeability, "mergeStateStatus").recent(&["mergeStateStatus"]),
    field("protection", Part::Rules, "baseRef { refUpdateRule { requiredStatusCheckContexts } }").recent(&["refUpdateRule"]),
    field(
        "rulesets",
        Part::Rules,
        "baseRef { rules(first: 100, after: AFTER) { PAGE
           nodes { parameters { ... on RequiredStatusChecksParameters { requiredStatusChecks { context } } } } } }",
    )
    .paged("/rulesets/rules")
    .recent(&["\"rules\"", "'rules'", "RequiredStatusChecksParameters"]),
    field(
        "checks",
        Part::Checks,
        "commits(last: 1) { nodes { commit { oid statusCheckRollup { contexts(first: 100, after: AFTER) { PAGE
           nodes { CONTEXT ... on RequirableByPullRequest { isRequired(pullRequestNumber: $number) } } } } } } }",
    )
    .paged(CHECKS),
    field(
        "suites",
        Part::Checks,
        "commits(last: 1) { nodes { commit { oid checkSuites(first: 100, after: AFTER) { PAGE nodes { status conclusion createdAt SUITE } } } } }",
    )
    .paged(SUITES),
    field("comments", Part::Comments, "comments(first: 100, after: AFTER) { PAGE nodes { COMMENT_FIELDS isMinimized } }").paged("/comments"),
    field(
        "reviews",
        Part::Reviews,
        "reviews(first: 100, after: AFTER) { PAGE nodes { COMMENT_FIELDS state submittedAt authorCanPushToRepository } }",
    )
    .paged("/reviews"),
    field("hiddenReviews", Part::Other, "reviews(first: 100, after: AFTER) { PAGE nodes { id isMinimized } }")
        .paged("/hiddenReviews")
        .recent(&["isMinimized"]),
    field(
        "threads",
        Part::Threads,
        "reviewThreads(first: 100, after: AFTER) { PAGE
           nodes { id isResolved isOutdated path line originalLine comments(first: 50) { INLINE } } }",
    )
    .paged("/threads"),
    field("requests", Part::Other, "reviewRequests(first: 100) { nodes { REVIEWER } }"),
    field(
        "reviewRequestEvents",
        Part::Other,
        "timelineItems(last: 100, itemTypes: [REVIEW_REQUESTED_EVENT]) { nodes { ... on ReviewRequestedEvent { REVIEWER } } }",
    ),
    field(
        "removed",
        Part::Queue,
        "timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) { nodes { ... on RemovedFromMergeQueueEvent { id reason
           beforeCommit { statusCheckRollup { contexts(first: 100, after: AFTER) { PAGE nodes { CONTEXT } } } } } } }",
    )
    .paged(QUEUE_CHECKS)
    .recent(&["REMOVED_FROM_MERGE_QUEUE_EVENT", "RemovedFromMergeQueueEvent"]),
    extra(
        "forcePushes",
        "timelineItems(last: 1, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {
           nodes { ... on HeadRefForcePushedEvent { createdAt beforeCommit { oid } afterCommit { oid } } } }",
    ),
    extra("stack", "stack { baseRefName }").recent(&["\"stack\"", "'stack'"]),
    extra("mergedAt", "mergedAt"),
    extra("autoMerge", "autoMergeRequest { enabledAt }"),
    extra("hasQueue", "isMergeQueueEnabled").recent(&["isMergeQueueEnabled"]),
    extra(
        "baseTip",
        "baseRef { target { oid ... on Commit { statusCheckRollup { state } } }
           associatedPullRequests(states: OPEN, first: 1) { nodes { number } } }",
    ),
    extra(
        "merge",
        "mergeCommit { oid statusCheckRollup { contexts(first: 100, after: AFTER) { PAGE nodes { CONTEXT } } }
           checkSuites(first: 100) { nodes { status conclusion createdAt SUITE } } }",
    )
    .paged(MERGE_CHECKS),
    extra(
        "mergeParent",
        "mergeCommit { parents(first: 1) { nodes { oid
           statusCheckRollup { contexts(first: 100, after: AFTER) { PAGE nodes { CONTEXT } } } } } }",
    )
    .paged(MERGE_PARENT_CHECKS),
    extra(
        "deployed",
        "mergeCommit { deployments(last: 20) { nodes { environment latestStatus { state logUrl description } } } }",
    ),
    extra(
        "branch",
        "headRef { target { oid } refUpdateRule { pattern } associatedPullRequests(states: OPEN) { totalCount } }",
    )
    .recent(&["refUpdateRule"]),
];

/// Asked for only where a failure is known or likely.
pub(super) const BASE: QueryField = extra(
    "base",
    "baseRef { target { ... on Commit { statusCheckRollup { contexts(first: 100, after: AFTER) { PAGE nodes { CONTEXT } } }
       parents(first: 1) { nodes { statusCheckRollup { state } } } } } }",
)
.paged(BASE_CHECKS);

/// Asked for only where the base's tip has no result for a check that failed.
pub(super) const BASE_HISTORY: QueryField = extra(
    "history",
    "baseRef { target { ... on Commit { history(first: 6) { nodes { statusCheckRollup { contexts(first: 100) { nodes { CONTEXT } } } } } } } }",
);

/// The rules of a branch that is not the PR's own base, under the keys that a PR's have.
pub(super) const BRANCH_RULES: &str =
    "query Rules($owner: String!, $name: String!, $branch: String!) { rateLimit { cost }
    repository(owner: $owner, name: $name) {
      protection: ref(qualifiedName: $branch) { refUpdateRule { requiredStatusCheckContexts } }
      rulesets: ref(qualifiedName: $branch) { rules(first: 100) {
        nodes { parameters { ... on RequiredStatusChecksParameters { requiredStatusChecks { context } } } } } } } }";

pub(super) const DIAGNOSIS: &str =
    "query Diagnosis($ids: [ID!]!) { rateLimit { cost } nodes(ids: $ids) { ... on CheckRun {
    title summary text steps(first: 100) { nodes { name conclusion } }
    annotations(first: 50) { nodes { path message annotationLevel location { start { line } } } } } } }";

/// Shorthands, each of which may use the ones after it.
const SHORTHANDS: [(&str, &str); 6] = [
    (
        "CONTEXT",
        "__typename ... on StatusContext { context state description targetUrl createdAt }
         ... on CheckRun { id databaseId name status conclusion startedAt completedAt detailsUrl checkSuite { SUITE } }",
    ),
    ("SUITE", "databaseId app { slug } workflowRun { databaseId event workflow { databaseId name } }"),
    ("INLINE", "PAGE nodes { COMMENT_FIELDS state publishedAt isMinimized pullRequestReview { id } }"),
    ("COMMENT_FIELDS", "id url body createdAt lastEditedAt authorAssociation viewerDidAuthor author { __typename login }"),
    ("REVIEWER", "requestedReviewer { ... on User { login } }"),
    ("PAGE", "pageInfo { hasNextPage endCursor }"),
];

fn expand(text: &str) -> String {
    SHORTHANDS.iter().fold(text.to_owned(), |text, (short, long)| text.replace(short, long))
}

fn first_pages(fields: &[&QueryField]) -> String {
    fields.iter().map(|field| field.text("null")).collect::<Vec<_>>().join("\n")
}

pub(super) fn fingerprints(fields: &[&QueryField]) -> String {
    let (scalars, fields) = (FINGERPRINT_SCALARS.join(" "), first_pages(fields));
    format!(
        "query Fingerprint($ids: [ID!]!) {{ rateLimit {{ cost }} nodes(ids: $ids) {{ ... on PullRequest {{ {scalars} {fields} }} }} }}"
    )
}

pub(super) fn detail(fields: &[&QueryField], with_viewer: bool) -> String {
    let (scalars, fields) = (FINGERPRINT_SCALARS.join(" "), first_pages(fields));
    let viewer = if with_viewer { "viewer { login }" } else { "" };
    format!(
        "query Detail($owner: String!, $name: String!, $number: Int!) {{ rateLimit {{ cost }} {viewer}
           repository(owner: $owner, name: $name) {{ isPrivate defaultBranchRef {{ name }} pullRequest(number: $number) {{
             {scalars} title body createdAt headRefName isCrossRepository
             authorAssociation viewerDidAuthor author {{ __typename login }} {fields} }} }} }}"
    )
}

pub(super) fn page(field: &QueryField) -> String {
    // GitHub refuses a variable that the query does not use.
    let after = if field.pages.is_some() { ", $after: String" } else { "" };
    format!(
        "query Page($owner: String!, $name: String!, $number: Int!{after}) {{ rateLimit {{ cost }}
           repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {} }} }} }}",
        field.text("$after")
    )
}

pub(super) fn thread_page() -> String {
    expand(
        "query Thread($id: ID!, $after: String) { rateLimit { cost }
           node(id: $id) { ... on PullRequestReviewThread { comments(first: 100, after: $after) { INLINE } } } }",
    )
}

impl Client<'_> {
    /// Those of `fields` that this host is not known to lack.
    pub(super) fn supported(&self, fields: impl IntoIterator<Item = &'static QueryField>) -> Vec<&'static QueryField> {
        let memory = self.tracker.connections().memory();
        let lacking = memory.unsupported.get(&self.account.host);
        fields.into_iter().filter(|field| lacking.is_none_or(|keys| !keys.contains(field.key))).collect()
    }

    /// Learns which of `fields` made a server refuse the whole query. Returns whether asking again could help.
    pub(super) fn learn_schema(&self, reply: &Reply, fields: &[&'static QueryField]) -> bool {
        let is_about_schema = |error: &&Value| error["type"].is_null() && reply.data.is_null();
        let messages = reply.errors.iter().filter(is_about_schema).filter_map(|error| error["message"].as_str());
        let messages: Vec<&str> = messages.filter_map(|message| message.split("Did you mean").next()).collect();
        let is_named =
            |field: &&&QueryField| field.recent.iter().any(|word| messages.iter().any(|text| text.contains(word)));
        let lacking: Vec<&str> = fields.iter().filter(is_named).map(|field| field.key).collect();
        let mut memory = self.tracker.connections().memory();
        memory.unsupported.entry(self.account.host.clone()).or_default().extend(&lacking);
        !lacking.is_empty()
    }
}
