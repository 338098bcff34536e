//! Where a GitHub host's API is, and which token belongs to it.

use crate::reference::{GITHUB_COM, Repo, canonical_host};
use crate::settings::{Settings, check_api_url};

/// The root of a host's REST API.
///
/// # Errors
///
/// Says why the one in the settings may not be sent a token. Settings that a program built were never checked.
pub fn api_root(host: &str, settings: &Settings) -> Result<String, String> {
    match settings.github.api_urls.get(host) {
        Some(root) => check_api_url(root).map_err(|why| format!("github.api_urls is refused for {host}: {why}")),
        None if is_cloud(host) => Ok(format!("https://api.{host}")),
        None => Ok(format!("https://{host}/api/v3")),
    }
}

/// The GraphQL endpoint beside a REST root.
pub fn graphql_url(api_root: &str) -> String {
    match api_root.strip_suffix("/api/v3") {
        Some(server) => format!("{server}/api/graphql"),
        None => format!("{api_root}/graphql"),
    }
}

/// gh's token variables for a host, in order.
pub fn token_variables(host: &str) -> [&'static str; 2] {
    if is_cloud(host) { ["GH_TOKEN", "GITHUB_TOKEN"] } else { ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"] }
}

/// Whether a host may be sent a token without gh being logged in to it.
pub fn is_listed(host: &str, settings: &Settings) -> bool {
    let github = &settings.github;
    host == GITHUB_COM || github.hosts.iter().any(|listed| listed == host) || github.api_urls.contains_key(host)
}

/// The hosts in the text of gh's `hosts.yml`: its top-level keys.
pub fn logged_in_hosts(hosts_yml: &str) -> Vec<String> {
    let top_level = hosts_yml.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with([' ', '\t', '#']));
    let keys =
        top_level.filter_map(|line| line.split_once(": ").map(|(key, _)| key).or(line.trim_end().strip_suffix(':')));
    keys.filter_map(|key| canonical_host(key.trim_matches(['"', '\'']))).collect()
}

/// The gh login that the settings give for a repository's owner.
pub fn account_for<'a>(repo: &Repo, settings: &'a Settings) -> Option<&'a str> {
    let (accounts, owner) = (&settings.github.accounts, repo.owner().to_ascii_lowercase());
    let on_host = accounts.get(&format!("{}/{owner}", repo.host()));
    on_host.or_else(|| accounts.get(&owner).filter(|_| repo.host() == GITHUB_COM)).map(String::as_str)
}

/// The host and path of an SSH remote. The host may be an alias, which need not be a valid host name.
pub fn ssh_remote(url: &str) -> Option<(&str, &str)> {
    let (authority, path) = match url.split_once("://") {
        Some((scheme, rest)) => rest.split_once('/').filter(|_| scheme.contains("ssh"))?,
        None => url.split_once(':')?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let is_name =
        host.starts_with(char::is_alphanumeric) && host.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    is_name.then_some((host, path))
}

fn is_cloud(host: &str) -> bool {
    host == GITHUB_COM || host.ends_with(".ghe.com")
}
