//! What the feedback queue reads beyond a PR's detail: the user's PRs, every annotation, and a whole body.

use pr_tracker_core::base::text::Text;
use pr_tracker_core::feedback_queue::{Annotation, Level, WHOLE_CHARS};
use pr_tracker_core::github::parse::nodes;
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::reference::{PrRef, Repo};
use serde_json::{Value, json};

use super::pages::{MAX_PAGES, follow};
use super::{Client, Failure};

const RUNS_A_REQUEST: usize = 100;

// The viewer's open PRs. The search API is not used, since its index lags and stops at a thousand.
const MINE: &str = "query Mine($after: String) { rateLimit { cost } viewer { login
    pullRequests(states: OPEN, first: 100, after: $after, orderBy: {field: CREATED_AT, direction: ASC}) {
      pageInfo { hasNextPage endCursor } nodes { url } } } }";

const ANNOTATIONS: &str = "query Annotations($ids: [ID!]!, $after: String) { rateLimit { cost }
    nodes(ids: $ids) { ... on CheckRun { annotations(first: 100, after: $after) { pageInfo { hasNextPage endCursor }
      nodes { path title message annotationLevel location { start { line } } } } } } }";

const BODY: &str = "query Body($id: ID!) { rateLimit { cost } node(id: $id) { ... on Comment { body } } }";

impl Client<'_> {
    pub(crate) fn has_token(&self) -> bool {
        self.account.token(self.tracker, self.settings).is_ok()
    }

    /// Adds the login's open PRs to `found`. Those that came before a failure, or beside one, are kept.
    pub(crate) fn my_open_prs(&self, found: &mut Vec<PrRef>) -> Result<(), Failure> {
        let (mut after, mut result) = (Value::Null, Ok(()));
        for _ in 0..MAX_PAGES {
            let reply = self.post(MINE, &json!({"after": after}), Priority::Asked, 1)?;
            let page = &reply.data["viewer"]["pullRequests"];
            found.extend(nodes(page, "").filter_map(|node| {
                let named = PrRef::from_url(node["url"].as_str()?)?;
                Repo::new(&self.account.host, named.repo().full_name())?.pull(named.number())
            }));
            if !reply.errors.is_empty() || !page["nodes"].is_array() {
                result = Err(reply.failure());
            }
            if page["pageInfo"]["hasNextPage"] != true {
                return result;
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
        Err(Failure::outage("the list of open pull requests does not end"))
    }

    /// Every annotation of each check run, by node id.
    pub(crate) fn annotations(&self, runs: &[&str]) -> Result<Vec<Vec<Annotation>>, Failure> {
        let mut found = Vec::new();
        for ids in runs.chunks(RUNS_A_REQUEST) {
            for (id, mut connection) in ids.iter().zip(self.annotation_pages(ids, &Value::Null)?) {
                if !follow(&mut connection, |after| Ok(self.annotation_pages(&[id], after)?.pop()))? {
                    return Err(Failure::outage("a check has more annotations than can be read"));
                }
                found.push(nodes(&connection, "").filter_map(annotation).collect());
            }
        }
        Ok(found)
    }

    fn annotation_pages(&self, ids: &[&str], after: &Value) -> Result<Vec<Value>, Failure> {
        let reply = self.post(ANNOTATIONS, &json!({"ids": ids, "after": after}), Priority::Asked, 1)?;
        let runs = reply.data["nodes"].as_array().filter(|runs| runs.len() == ids.len() && reply.errors.is_empty());
        Ok(runs.ok_or_else(|| reply.failure())?.iter().map(|run| run["annotations"].clone()).collect())
    }

    /// A comment's text as it was posted, not yet cleaned.
    pub(crate) fn raw_body(&self, node_id: &str) -> Result<String, Failure> {
        let reply = self.post(BODY, &json!({"id": node_id}), Priority::Asked, 1)?;
        reply.data["node"]["body"].as_str().map(str::to_owned).ok_or_else(|| reply.failure())
    }
}

fn annotation(node: &Value) -> Option<Annotation> {
    Some(Annotation {
        path: Text::line(node["path"].as_str()?, 300),
        line: node["location"]["start"]["line"].as_u64(),
        level: if node["annotationLevel"] == "NOTICE" { Level::Notice } else { Level::Problem },
        title: Text::line(node["title"].as_str().unwrap_or_default(), 300),
        message: Text::block(node["message"].as_str()?, WHOLE_CHARS),
    })
}
