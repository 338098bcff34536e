//! Parses the request that `gh api` or curl sends to GitHub's API.

use serde_json::Value;

use super::invocation::Invocation;
use super::pattern::Pattern;
use super::table::POSTING_MUTATIONS;
use crate::reference::GITHUB_COM;
use crate::shell::value::{UNKNOWN, is_known, known};
use crate::shell::{Call, is_listed};

const FIELD_OPTIONS: &str = "-f --raw-field -F --field";
const CURL_DATA_OPTIONS: &str = "-d --data --data-raw --data-binary --data-ascii --json";

/// A field's value.
#[derive(Clone, Copy)]
pub(crate) enum Field<'a> {
    Text(&'a str),
    /// A path, or `-` for standard input.
    File(&'a str),
}

pub(crate) fn fields<'a>(invocation: &Invocation<'a>) -> Vec<(&'a str, Field<'a>)> {
    let pairs = |options| invocation.values(options).filter_map(|field| field.split_once('='));
    let typed = pairs("-F --field")
        .map(|(name, value)| (name, value.strip_prefix('@').map_or(Field::Text(value), Field::File)));
    pairs("-f --raw-field").map(|(name, value)| (name, Field::Text(value))).chain(typed).collect()
}

/// The text of a file that the script wrote, or of standard input for `-`.
pub(crate) fn contents<'a>(call: &'a Call, path: &str) -> Option<&'a str> {
    if matches!(path, "-" | "/dev/stdin") {
        return call.stdin.text();
    }
    call.written.iter().find(|(written, _)| written == path).map(|(_, text)| text.as_str())
}

/// A top-level field's text, from the options or from `--input`.
pub(crate) fn field(call: &Call, invocation: &Invocation<'_>, name: &str) -> Option<String> {
    match fields(invocation).into_iter().rfind(|(given, _)| *given == name) {
        Some((_, Field::Text(text))) => Some(text.to_owned()),
        Some((_, Field::File(path))) => contents(call, path).map(str::to_owned),
        None => {
            let request: Value = serde_json::from_str(request_body(call, invocation)?).ok()?;
            request[name].as_str().map(str::to_owned)
        }
    }
}

fn request_body<'a>(call: &'a Call, invocation: &Invocation<'a>) -> Option<&'a str> {
    match invocation.value(CURL_DATA_OPTIONS) {
        Some(data) => data.strip_prefix('@').map_or(Some(data), |path| contents(call, path)),
        None => contents(call, invocation.value("--input")?),
    }
}

/// The URL that curl is given, if it may be of GitHub's API. It may start with a variable.
fn curl_url<'a>(invocation: &Invocation<'a>) -> Option<&'a str> {
    let is_api = |url: &&str| {
        let rest = url.trim_start_matches("https://");
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        web_host(host).is_some() || !is_known(host) || path.starts_with("api/v3/") || path == "api/graphql"
    };
    invocation.values("--url").chain(invocation.operands.iter().copied()).find(is_api)
}

/// The site that an API's host belongs to, where the API has a host of its own.
fn web_host(api_host: &str) -> Option<&str> {
    api_host.strip_prefix("api.").filter(|host| *host == GITHUB_COM || host.ends_with(".ghe.com"))
}

/// The GitHub host that curl's URL names.
pub(crate) fn host<'a>(invocation: &Invocation<'a>) -> Option<&'a str> {
    let url = curl_url(invocation).filter(|_| invocation.program == "curl")?;
    let host = known(url.trim_start_matches("https://").split('/').next()?)?;
    Some(web_host(host).unwrap_or(host))
}

/// The endpoint without a host, a query or surrounding slashes.
fn endpoint<'a>(invocation: &Invocation<'a>) -> &'a str {
    let typed = match invocation.program {
        "curl" => curl_url(invocation).and_then(|url| Some(url.trim_start_matches("https://").split_once('/')?.1)),
        _ => invocation.operands.first().copied(),
    };
    let typed = typed.and_then(|typed| typed.split('?').next()).unwrap_or_default();
    let path = typed.split_once("://").map_or(typed, |(_, rest)| rest.split_once('/').map_or("", |(_, path)| path));
    path.trim_matches('/').trim_start_matches("api/v3/").trim_start_matches("api/")
}

pub(crate) fn is_graphql(invocation: &Invocation<'_>) -> bool {
    endpoint(invocation) == "graphql"
}

/// The repository of a REST endpoint, unless it is the checkout's, and the path under it.
pub(crate) fn repo_and_path<'a>(invocation: &Invocation<'a>) -> Option<(Option<&'a str>, &'a str)> {
    let rest = endpoint(invocation).strip_prefix("repos/")?;
    let (first, after_first) = rest.split_once('/')?;
    let starts_path =
        |path: &str| is_listed("pulls issues actions check-runs check-suites", path.split('/').next().unwrap_or(""));
    let path = match after_first.split_once('/') {
        // One variable may hold both the owner and the name.
        _ if !is_known(first) && starts_path(after_first) => after_first,
        split => split?.1,
    };
    let repo = &rest[..rest.len() - path.len() - 1];
    Some((Some(repo).filter(|repo| !repo.starts_with(['{', ':'])), path))
}

pub(crate) fn posts_to(invocation: &Invocation<'_>, paths: &[&str]) -> bool {
    let is_post = match invocation.value("-X --method --request") {
        Some(method) => method.eq_ignore_ascii_case("POST"),
        None if invocation.value(CURL_DATA_OPTIONS).is_some() => !invocation.flag("-G --get"),
        None => invocation.value(FIELD_OPTIONS).or(invocation.value("--input")).is_some(),
    };
    is_post && is_under(invocation, paths)
}

pub(crate) fn writes_to(invocation: &Invocation<'_>, paths: &[&str]) -> bool {
    let changes = |method: &str| ["PATCH", "PUT"].iter().any(|known| known.eq_ignore_ascii_case(method));
    let is_write = invocation.value("-X --method").is_some_and(changes);
    posts_to(invocation, paths) || is_write && is_under(invocation, paths)
}

fn is_under(invocation: &Invocation<'_>, paths: &[&str]) -> bool {
    let fits = |path| paths.iter().any(|pattern| Pattern::of_table(pattern).gaps_in(path).is_some());
    repo_and_path(invocation).is_some_and(|(_, path)| fits(path))
}

pub(crate) fn is_mutation(call: &Call, invocation: &Invocation<'_>, names: &str, output: &str) -> bool {
    if !is_graphql(invocation) {
        return false;
    }
    let query = field(call, invocation, "query").unwrap_or_else(|| UNKNOWN.to_string());
    let is_in_reply = |name| output.contains(&format!("\"{name}\":"));
    mutates(&query, names) || (!is_known(&query) && names.split_ascii_whitespace().any(is_in_reply))
}

/// A GraphQL document's names, signs and strings, without its comments.
fn tokens(mut query: &str) -> Vec<&str> {
    const MAX_TOKENS: usize = 10_000;
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
    let mut tokens = Vec::new();
    while let Some(first) = query.chars().next().filter(|_| tokens.len() < MAX_TOKENS) {
        let mut escaped = false;
        let closes = |c| {
            !std::mem::replace(&mut escaped, false) && {
                escaped = c == '\\';
                c == '"'
            }
        };
        let length = match first {
            '"' if query.starts_with("\"\"\"") => query[3..].find("\"\"\"").map(|end| end + 6),
            '"' => query[1..].find(closes).map(|end| end + 2),
            '#' => query.find('\n'),
            _ if is_name(first) => query.find(|c| !is_name(c)),
            _ => Some(first.len_utf8()),
        };
        let (token, rest) = query.split_at(length.unwrap_or(query.len()));
        tokens.extend((first != '#').then_some(token));
        query = rest.trim_start();
    }
    tokens
}

fn mutates(query: &str, names: &str) -> bool {
    let tokens = tokens(query.trim_start());
    tokens.contains(&"mutation") && tokens.windows(2).any(|pair| pair[1] == "(" && is_listed(names, pair[0]))
}

/// What a query passes as `body`: the texts written in it, and the names of the variables.
pub(crate) fn bodies_in_query(query: &str) -> (Vec<String>, Vec<&str>) {
    let (mut texts, mut variables) = (Vec::new(), Vec::new());
    for window in tokens(query).windows(3) {
        let ["body", ":", value] = *window else { continue };
        if let Some(block) = value.strip_prefix("\"\"\"").and_then(|value| value.strip_suffix("\"\"\"")) {
            texts.push(block.trim().to_owned());
        } else if let Some(variable) = value.strip_prefix('$') {
            variables.extend((!variables.contains(&variable)).then_some(variable));
        } else if let Ok(text) = serde_json::from_str(value) {
            texts.push(text);
        }
    }
    (texts, variables)
}

/// The bodies of the comments and reviews in a REST or GraphQL request. None if it is not JSON.
pub fn bodies_in_json(json: &str) -> Vec<String> {
    let request: Value = serde_json::from_str(json.trim_start_matches('\u{feff}')).unwrap_or_default();
    let Some(query) = request["query"].as_str() else { return bodies_under(&request) };
    if !mutates(query, POSTING_MUTATIONS) {
        return Vec::new();
    }
    let (mut bodies, names) = bodies_in_query(query);
    let variables = &request["variables"];
    bodies.extend(
        names.into_iter().filter(|name| *name != "body").filter_map(|name| variables[name].as_str()).map(str::to_owned),
    );
    bodies.extend(bodies_under(variables));
    bodies
}

/// The comment bodies anywhere in `value`. serde_json limits a value's depth, and so bounds this recursion.
pub(crate) fn bodies_under(value: &Value) -> Vec<String> {
    match value {
        Value::Object(members) => {
            let own = value["body"].as_str().filter(|body| !body.is_empty()).map(str::to_owned);
            own.into_iter().chain(members.values().flat_map(bodies_under)).collect()
        }
        Value::Array(items) => items.iter().flat_map(bodies_under).collect(),
        _ => Vec::new(),
    }
}
