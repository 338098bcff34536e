//! What the feedback queue reads beyond a PR's detail: every annotation, and a whole body.

use pr_tracker_core::base::text::Text;
use pr_tracker_core::feedback_queue::{Annotation, Level, WHOLE_CHARS};
use pr_tracker_core::github::parse::nodes;
use pr_tracker_core::polling::budget::Priority;
use serde_json::{Value, json};

use super::pages::follow;
use super::{Client, Failure};

const RUNS_A_REQUEST: usize = 100;

const ANNOTATIONS: &str = "query Annotations($ids: [ID!]!, $after: String) { rateLimit { cost }
    nodes(ids: $ids) { ... on CheckRun { annotations(first: 100, after: $after) { pageInfo { hasNextPage endCursor }
      nodes { path title message annotationLevel location { start { line } } } } } } }";

const BODY: &str = "query Body($id: ID!) { rateLimit { cost } node(id: $id) { ... on Comment { body } } }";

impl Client<'_> {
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
