//! Replies, proxies and remotes.

use pr_tracker_core::github::endpoints::ssh_remote;
use pr_tracker_core::github::proxy::proxy_for;
use pr_tracker_core::github::reply::{Body, Outcome};

fn proxy(host: &str, variables: &[(&str, &str)]) -> Option<String> {
    let variable = |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string());
    proxy_for(host, 443, variable).map(|(url, _)| url)
}

#[test]
fn https_proxy_comes_first_and_http_proxy_never() {
    let all = [
        ("HTTP_PROXY", "http://a"),
        ("ALL_PROXY", "socks5://b"),
        ("https_proxy", "c:8080"),
        ("HTTPS_PROXY", "http://d"),
    ];
    let chosen = [1, 2, 3, 4].map(|count| proxy("api.github.com", &all[..count]).unwrap_or_default());
    assert_eq!(chosen, ["", "socks5://b", "http://c:8080", "http://d"]);
}

#[test]
fn no_proxy_is_read_as_go_reads_it() {
    for (list, host, is_direct) in [
        ("corp.example", "ghe.corp.example", true),
        ("a.example , CORP.example ", "corp.example", true),
        ("corp.example", "notcorp.example", false),
        (".corp.example", "corp.example", false),
        ("*.corp.example", "ghe.corp.example", true),
        ("corp.example:443", "ghe.corp.example", true),
        ("corp.example:8443", "ghe.corp.example", false),
        ("10.0.0.0/8", "10.1.2.3", true),
        ("10.0.0.0/16", "10.1.2.3", false),
        ("2001:db8::1", "[2001:db8::1]", true),
        ("*", "api.github.com", true),
        (",", "api.github.com", false),
        ("", "localhost", true),
    ] {
        assert_eq!(proxy(host, &[("HTTPS_PROXY", "p"), ("no_proxy", list)]).is_none(), is_direct, "{list} {host}");
    }
}

#[test]
fn what_a_status_and_a_body_mean() {
    for (status, body, outcome) in [
        (200, r#"{"data": {}, "errors": [{"type": "NEW_KIND", "path": ["a"]}, 7]}"#, Outcome::Executed),
        (200, r#"{"errors": [{"type": "RATE_LIMIT"}]}"#, Outcome::RateLimited),
        (403, r#"{"message": "You have exceeded a secondary rate limit."}"#, Outcome::RateLimited),
        (403, r#"{"message": "No"}"#, Outcome::Failed),
        (200, r#"{"errors": [{"message": "This may be the result of a timeout"}]}"#, Outcome::TimedOut),
        (504, "<html>", Outcome::TimedOut),
        (401, "", Outcome::Unauthorized),
        (200, "[1]", Outcome::NotGraphQl),
    ] {
        assert_eq!(Body::parse(body.as_bytes()).outcome(status, false), outcome, "{status} {body}");
    }
}

#[test]
fn an_ssh_alias_need_not_be_a_host_name() {
    for url in ["git@github_work:acme/web.git", "github_work:acme/web.git", "ssh://git@github_work:22/acme/web.git"] {
        assert_eq!(ssh_remote(url), Some(("github_work", "acme/web.git")), "{url}");
    }
    for url in ["https://github_work/acme/web", "-oProxyCommand=x:acme/web", "./a:b"] {
        assert_eq!(ssh_remote(url), None, "{url}");
    }
}
