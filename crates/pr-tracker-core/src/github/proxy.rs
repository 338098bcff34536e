//! Which proxy a request goes through, by the rules that gh has from Go.

use std::net::IpAddr;

/// The variables that name a proxy for HTTPS, in order. gh itself ignores the last two.
const PROXY_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"];
const BYPASS_VARIABLES: [&str; 2] = ["NO_PROXY", "no_proxy"];

/// The URL of the proxy for `https://HOST:PORT`, and the variable that names it. `variable` reads the environment.
pub fn proxy_for(host: &str, port: u16, variable: impl Fn(&str) -> Option<String>) -> Option<(String, &'static str)> {
    let first = |names: &[&'static str]| {
        names.iter().find_map(|&name| Some((variable(name).filter(|value| !value.trim().is_empty())?, name)))
    };
    let host = host.trim_matches(['[', ']']).to_ascii_lowercase();
    let address = host.parse::<IpAddr>().ok();
    let bypass = first(&BYPASS_VARIABLES).map(|(list, _)| list.to_ascii_lowercase()).unwrap_or_default();
    let is_direct = host == "localhost"
        || address.is_some_and(|address| address.is_loopback())
        || bypass.split(',').map(str::trim).any(|entry| covers(entry, &host, address, port));
    let (url, name) = first(&PROXY_VARIABLES).filter(|_| !is_direct)?;
    let url = url.trim();
    Some((if url.contains("://") { url.to_owned() } else { format!("http://{url}") }, name))
}

/// Whether one entry of `NO_PROXY` covers a host. `corp.com` covers its subdomains too, and `.corp.com` only those.
fn covers(entry: &str, host: &str, address: Option<IpAddr>, port: u16) -> bool {
    if let Some((network, bits)) = entry.split_once('/') {
        let range = network.parse().ok().zip(bits.parse().ok());
        return address.zip(range).is_some_and(|(address, (network, bits))| is_within(address, network, bits));
    }
    let name = match entry.rsplit_once(':').filter(|_| entry.parse::<IpAddr>().is_err()) {
        Some((name, only_port)) if only_port.parse() == Ok(port) => name.trim_matches(['[', ']']),
        Some(_) => return false,
        None => entry,
    };
    match (name, address) {
        ("*", _) => true,
        ("", _) => false,
        (_, Some(address)) => name.parse() == Ok(address),
        _ => match name.strip_prefix("*.").or(name.strip_prefix('.')) {
            Some(domain) => host.ends_with(&format!(".{domain}")),
            None => host == name || host.ends_with(&format!(".{name}")),
        },
    }
}

fn is_within(address: IpAddr, network: IpAddr, bits: u32) -> bool {
    match (address, network) {
        (IpAddr::V4(a), IpAddr::V4(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros() >= bits,
        (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros() >= bits,
        _ => false,
    }
}
