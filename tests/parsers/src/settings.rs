//! The settings file. The input is the file, with secrets planted in it if it is UTF-8.

use std::net::IpAddr;

use pr_tracker_core::settings::{Settings, json_schema};
use toml::Table;

use crate::support::{assert_inert, assert_safe_line, plant_secrets, read};

type Number = fn(&Settings) -> u32;

const NUMBERS: [(&str, &str, Number); 4] = [
    ("refresh", "active_seconds", |settings| settings.refresh.active_seconds),
    ("notify", "max_wakes", |settings| settings.notify.max_wakes),
    ("github", "points_per_hour", |settings| settings.github.points_per_hour),
    ("panes", "timeout_seconds", |settings| settings.panes.timeout_seconds),
];

thread_local!(static SCHEMA: serde_json::Value = json_schema());

pub fn check(input: &[u8]) {
    // Only plain tokens are planted: a key would span statements, and TOML has no raw escape.
    let text = str::from_utf8(input).ok().map(|text| plant_secrets(&text.replace("@K@", "@T@").replace("@C@", "@T@")));
    let (settings, problems) = Settings::parse(text.as_ref().map_or(input, |text| text.as_bytes()));
    assert!(problems.len() <= 51 && problems.iter().all(|problem| problem.len() < 1500), "{problems:?}");
    problems.iter().for_each(|problem| if text.is_some() { assert_safe_line(problem) } else { assert_inert(problem) });
    settings.notify.instructions.iter().for_each(|line| assert_inert(line));
    settings.github.api_urls.values().for_each(|url| assert_keeps_the_token_private(url));
    assert!(settings.notify.signatures.iter().all(|signature| !signature.is_empty()));

    // Other encodings and line ends are forgiven, so a strict parser says nothing about them.
    let Some(text) = text.filter(|text| !text.contains(['\0', '\r', '\u{feff}'])) else { return };
    let Ok(table) = text.parse::<Table>() else {
        return assert!(!problems.is_empty(), "a file that is not TOML is not reported");
    };
    for (section, key, number) in NUMBERS.into_iter().filter(|(_, key, _)| text.matches(key).count() == 1) {
        let Some(given) = table.get(section).and_then(|section| section.get(key)) else { continue };
        let range = SCHEMA.with(|schema| {
            let bound = |end: &str| schema["properties"][section]["properties"][key][end].as_i64().expect("a bound");
            bound("minimum")..=bound("maximum")
        });
        match given.as_integer().filter(|given| range.contains(given)) {
            Some(given) => assert_eq!(i64::from(number(&settings)), given, "{key}"),
            None => {
                assert_eq!(number(&settings), number(&Settings::default()), "a bad {key} does not fall back");
                let is_reported = problems.len() > 50 || problems.iter().any(|problem| problem.contains(key));
                assert!(is_reported, "a bad {key} is not among {problems:?}");
            }
        }
    }
}

fn assert_keeps_the_token_private(url: &str) {
    assert!(url.bytes().all(|byte| byte.is_ascii_graphic() && !b"@?#\\".contains(&byte)), "{url}");
    if !url.starts_with("https://") {
        let authority = url.strip_prefix("http://").expect("a web URL").split('/').next().unwrap_or_default();
        let host = authority.strip_prefix('[').map_or(authority.split(':').next(), |rest| rest.split(']').next());
        let host = host.unwrap_or_default();
        assert!(
            host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()),
            "{url}"
        );
    }
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let page = read("docs/reference/settings.md");
    page.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next()).map(Vec::from).collect()
}
