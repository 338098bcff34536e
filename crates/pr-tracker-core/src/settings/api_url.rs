//! Which API roots may be sent a token.

use std::net::{Ipv4Addr, Ipv6Addr};

use crate::reference::canonical_host;

/// An API root without surrounding space or a trailing slash.
///
/// # Errors
///
/// Says why, unless it is an `https` URL, or an `http` one on loopback, with only a host, a port and a path.
/// The reason never repeats the URL, which may hold a password.
pub fn check_api_url(url: &str) -> Result<String, String> {
    let (scheme, rest) = url.trim().split_once("://").unwrap_or_default();
    let (scheme, rest) = (scheme.to_ascii_lowercase(), rest.trim_end_matches('/'));
    if scheme != "https" && scheme != "http" {
        return Err("it must start with https://".to_owned());
    }
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    if authority.contains('@') {
        return Err("it must not hold a user name or a password".to_owned());
    }
    if !path.bytes().all(|b| b.is_ascii_alphanumeric() || b"/-._~%+:".contains(&b)) {
        return Err("it must end with a plain path, without a query or a fragment".to_owned());
    }
    match is_loopback(authority) {
        None => Err("its host or port is not valid".to_owned()),
        Some(false) if scheme == "http" => {
            Err("plain http would expose the token, so it is for localhost, 127.0.0.1 and [::1] only".to_owned())
        }
        Some(_) => Ok(format!("{scheme}://{rest}")),
    }
}

/// `None` unless `authority` is a host with an optional port.
fn is_loopback(authority: &str) -> Option<bool> {
    if let Some(bracketed) = authority.strip_prefix('[') {
        let (address, port) = bracketed.split_once(']')?;
        let is_port = |digits: &str| !digits.starts_with('+') && digits.parse::<u16>().is_ok();
        let address: Ipv6Addr = address.parse().ok()?;
        return (port.is_empty() || port.strip_prefix(':').is_some_and(is_port)).then(|| address.is_loopback());
    }
    canonical_host(authority)?;
    let name = authority.split(':').next()?;
    Some(name.eq_ignore_ascii_case("localhost") || name.parse::<Ipv4Addr>().is_ok_and(|address| address.is_loopback()))
}
