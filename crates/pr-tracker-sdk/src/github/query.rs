//! The GraphQL. A PR is asked for in pieces, so that one which a server lacks or refuses can be left out.

use pr_tracker_core::github::parse::{CHECKS, MERGE_CHECKS, MERGE_PARENT_CHECKS, QUEUE_CHECKS, SUITES};
use pr_tracker_core::github::reply::GraphQlError;
use pr_tracker_core::polling::plan::Parts;
use pr_tracker_core::pr::snapshot::Part;
use pr_tracker_core::reference::PrRef;
use serde_json::{Value, json};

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
    /// Words in it that an older Enterprise Server may not know, or that a token may lack the scope for.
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

    /// Whether a read of `parts` asks for it.
    pub(super) fn is_among(&self, parts: Parts) -> bool {
        if self.key == "hiddenReviews" { parts.comments } else { self.part.is_none_or(|part| parts.has(part)) }
    }

    /// Whether it is the head's checks or suites.
    pub(super) fn is_of_head(&self) -> bool {
        self.part == Some(Part::Checks)
    }

    /// Whether an error in this field, whose key is at `depth` in the path, only leaves a gap in a list of runs.
    pub(super) fn is_gap(&self, error: &GraphQlError, depth: usize) -> bool {
        let lists_runs = self.key != BASE.key && ["CONTEXT", "SUITE"].iter().any(|word| self.selection.contains(word));
        lists_runs && error.is_refusal() && error.path().len() > depth + 1
    }

    /// Whether it can be long enough to make a query time out.
    pub(super) fn is_large(&self) -> bool {
        self.pages.is_some() && !self.is_among(Parts { pull: true, ..Parts::default() })
    }

    fn text(&self, after: &str, size: PageSize) -> String {
        let text = expand(self.selection);
        let text = match size {
            PageSize::Full => text,
            PageSize::FewThreads => text.replace("reviewThreads(first: 100", "reviewThreads(first: 10"),
            PageSize::Small => text.replace("first: 100, after", "first: 25, after"),
        };
        format!("{}: {}", self.key, text.replace("AFTER", after))
    }
}

/// How much of a list one request asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PageSize {
    Full,
    /// Each thread that is asked for costs a hundredth of a point, whether or not it exists.
    FewThreads,
    /// For a PR whose query has timed out.
    Small,
}

const SCALARS: &str = "id url state isDraft updatedAt headRefOid baseRefName";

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
    extra("autoMerge", "autoMergeRequest { enabledAt }").recent(&["autoMergeRequest"]),
    extra("mergeRollup", "mergeCommit { statusCheckRollup { state } }"),
    // `headRefOid` stands still once a PR has merged.
    extra("branchTip", "headRef { target { oid } }"),
    // The last run's id shows a re-run that began and ended between two reads.
    extra(
        "headCommit",
        "commits(last: 1) { nodes { commit { oid statusCheckRollup { state contexts(last: 100) {
           checkRunCountsByState { state count } statusContextCountsByState { state count }
           nodes { ... on CheckRun { databaseId conclusion } ... on StatusContext { context state createdAt } } } } } } }",
    )
    .recent(&["CountsByState"]),
];

pub(super) const BASE_CHECKS: &str = "/base/target/statusCheckRollup/contexts";

/// Said to be slow in bulk, so a fingerprint asks for it only where it matters.
pub(super) const MERGE_STATE: QueryField =
    field("mergeState", Part::Mergeability, "mergeStateStatus").recent(&["mergeStateStatus"]);

/// The fingerprint of a base, which is asked through one of its PRs.
pub(super) const BASE_FINGERPRINT: QueryField = extra(
    "baseCounts",
    "baseRef { target { oid ... on Commit { statusCheckRollup { state contexts(last: 1) {
       checkRunCountsByState { state count } statusContextCountsByState { state count }
       nodes { ... on CheckRun { databaseId } } } } } } }",
)
.recent(&["CountsByState"]);

/// What a fingerprint asks of each watched thread, review and inline comment.
pub(super) const WATCHED: &str =
    "... on PullRequestReviewThread { isResolved } ... on PullRequestReview { lastEditedAt }
    ... on PullRequestReviewComment { lastEditedAt isMinimized }";

pub(super) const DETAIL: &[QueryField] = &[
    MERGE_STATE,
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
    // Each of these can be refused by itself.
    extra("branchForAdmin", "headRef { branchProtectionRule { pattern } }").recent(&["'branchProtectionRule'", "'pattern'"]),
    extra("branchRules", "headRef { rules(first: 100) { nodes { type } } }").recent(&["\"rules\"", "'rules'"]),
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
    "... on CheckRun { title summary text steps(first: 100) { nodes { name conclusion } }
    annotations(first: 50) { nodes { path message annotationLevel location { start { line } } } } }";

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

fn first_pages<'a>(fields: impl IntoIterator<Item = &'a QueryField>, size: PageSize) -> String {
    fields.into_iter().map(|field| field.text("null", size)).collect::<Vec<_>>().join("\n")
}

/// What to ask of each PR in a list of node ids.
pub(super) fn on_pull<'a>(fields: impl IntoIterator<Item = &'a QueryField>) -> String {
    format!("... on PullRequest {{ {SCALARS} {} }}", first_pages(fields, PageSize::Full))
}

/// A fingerprint's selection with only the last run listed. The rest cost no points, but take time to send.
pub(super) fn with_last_run_only(selection: &str) -> String {
    selection.replace("contexts(last: 100)", "contexts(last: 1)")
}

/// Node ids, and what to ask of each.
pub(super) struct NodeList<'a> {
    /// Its key in the reply.
    pub(super) key: &'static str,
    pub(super) ids: Vec<&'a str>,
    pub(super) selection: String,
}

/// A query for each of `lists` that is not empty, and its variables.
pub(super) fn nodes(name: &str, lists: &[NodeList<'_>]) -> (String, Value) {
    let (mut declared, mut roots, mut variables) = (Vec::new(), String::new(), json!({}));
    for NodeList { key, ids, selection } in lists.iter().filter(|list| !list.ids.is_empty()) {
        let variable = if *key == "nodes" { "ids" } else { key };
        declared.push(format!("${variable}: [ID!]!"));
        roots += &format!("{key}: nodes(ids: ${variable}) {{ {selection} }}\n");
        variables[variable] = json!(ids);
    }
    (format!("query {name}({}) {{ rateLimit {{ cost }} {roots} }}", declared.join(", ")), variables)
}

/// A name as the PR at `place` in a request has it.
pub(super) fn numbered(name: &str, place: usize) -> String {
    if place == 0 { name.to_owned() } else { format!("{name}{place}") }
}

/// One PR of a detail query.
pub(super) struct Selected<'a> {
    pub(super) pr: &'a PrRef,
    pub(super) fields: Vec<&'static QueryField>,
    pub(super) size: PageSize,
}

/// A query for several PRs, each under its [`numbered`] `repository`, and its variables.
pub(super) fn detail(prs: &[Selected<'_>], with_viewer: bool) -> (String, Value) {
    let (mut declared, mut roots, mut variables) = (Vec::new(), String::new(), json!({}));
    let mut fragments: Vec<String> = Vec::new();
    for (place, Selected { pr, fields, size }) in prs.iter().enumerate() {
        let [key, owner, name, number] = ["repository", "owner", "name", "number"].map(|word| numbered(word, place));
        declared.push(format!("${owner}: String!, ${name}: String!, ${number}: Int!"));
        variables[&owner] = pr.repo().owner().into();
        variables[&name] = pr.repo().name().into();
        variables[&number] = pr.number().into();
        // `isRequired` takes the PR's number, so the field that has it cannot be shared.
        let (own, shared): (Vec<_>, Vec<_>) =
            fields.iter().copied().partition(|field| field.selection.contains("$number"));
        let (own, shared) =
            (first_pages(own, *size).replace("$number", &format!("${number}")), first_pages(shared, *size));
        let fragment = fragments.iter().position(|known| *known == shared).unwrap_or_else(|| {
            fragments.push(shared);
            fragments.len() - 1
        });
        roots += &format!(
            "{key}: repository(owner: ${owner}, name: ${name}) {{ isPrivate defaultBranchRef {{ name }}
               pullRequest(number: ${number}) {{ ...Pull{fragment} {own} }} }}\n"
        );
    }
    let viewer = if with_viewer { "viewer { login }" } else { "" };
    let mut query = format!("query Detail({}) {{ rateLimit {{ cost }} {viewer} {roots} }}", declared.join(", "));
    for (index, fields) in fragments.iter().enumerate() {
        query += &format!(
            "\nfragment Pull{index} on PullRequest {{ {SCALARS} title body createdAt headRefName isCrossRepository
               authorAssociation viewerDidAuthor author {{ __typename login }} {fields} }}"
        );
    }
    (query, variables)
}

pub(super) fn page(field: &QueryField, size: PageSize) -> String {
    format!(
        "query Page($owner: String!, $name: String!, $number: Int!, $after: String) {{ rateLimit {{ cost }}
           repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {} }} }} }}",
        field.text("$after", size)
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
        let names = |error: &GraphQlError, field: &QueryField| {
            let text = error.message.split("Did you mean").next().unwrap_or_default();
            // A missing scope fails the whole query too. Only an extra is given up for that, since accounts share a host.
            let may_be_left_out = error.kind.is_none() || error.is_refusal() && field.part.is_none();
            may_be_left_out && field.recent.iter().any(|word| text.contains(word))
        };
        let is_named =
            |field: &&&QueryField| reply.data.is_null() && reply.errors.iter().any(|error| names(error, field));
        let lacking: Vec<&str> = fields.iter().filter(is_named).map(|field| field.key).collect();
        let mut memory = self.tracker.connections().memory();
        memory.unsupported.entry(self.account.host.clone()).or_default().extend(&lacking);
        !lacking.is_empty()
    }
}
