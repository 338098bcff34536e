//! What the MCP server and the dashboard answer.

use pr_tracker_rig::{Mcp, Rig, SESSION, Value, json, red};

use crate::json::{each, flatten};
use crate::{Lines, source};

/// The other tools give the result of an operation, which `json.txt` has.
const OWN_RESULTS: [(&str, &str); 2] = [("subscriptions", "prs"), ("pending_events", "events")];

pub(crate) fn tools(rig: &Rig) -> Lines {
    rig.watch(1, json!({}));
    rig.change(1, json!({"checks": [red("test")]}));
    let mut mcp = Mcp::start(rig.mcp_call(SESSION));
    let hello = mcp.initialize("test");
    let mut lines: Lines = keys(&hello["capabilities"]["experimental"]).map(|it| format!("capability {it}")).collect();
    lines.insert(format!("server {}", hello["serverInfo"]["name"]));
    for tool in each(&mcp.ask("tools/list", json!({}))["result"]["tools"]) {
        let (name, input, output) = (tool["name"].as_str().unwrap(), &tool["inputSchema"], &tool["outputSchema"]);
        lines.insert(format!("{name} requires {}", input["required"]));
        lines.extend((tool["annotations"]["readOnlyHint"] == true).then(|| format!("{name} only reads")));
        flatten(&format!("{name} arguments"), input, input, &mut lines);
        flatten(&format!("{name} result"), output, output, &mut lines);
    }
    for (tool, list) in OWN_RESULTS {
        lines.extend(keys(&mcp.call(tool, json!({}))[list][0]).map(|key| format!("{tool} result.{list}[].{key}")));
    }
    lines
}

/// The page's own files, and what is under `/api/internal`, come and go with it.
pub(crate) fn routes(rig: &Rig) -> Lines {
    let mut files = source::files_of("cli");
    files.retain(|(path, _)| path.ends_with("dashboard.rs") || path.ends_with("dashboard/api.rs"));
    let is_promised = |text: &&str| {
        text.starts_with('/')
            && text.bytes().all(|byte| byte.is_ascii_lowercase() || b"/-_".contains(&byte))
            && !text.starts_with("/api/internal")
    };
    let server = rig.serve(&[]);
    let describe = |path: &str| {
        let request = format!("GET {path}");
        let (with, without) =
            (server.ask(&request, &[]), server.send(&request, &[&format!("Host: {}", server.address)]));
        let kind = with.header("content-type").unwrap_or_default();
        format!("{request}: {} {kind} with the token, {} without", with.status, without.status)
    };
    let mut lines: Lines =
        files.iter().flat_map(|(_, text)| text.split('"')).filter(is_promised).map(describe).collect();
    lines.extend(keys(&server.get("/api/state")).map(|key| format!("GET /api/state has {key}, as overview does")));
    lines
}

fn keys(object: &Value) -> impl Iterator<Item = &String> {
    object.as_object().expect("an object").keys()
}
