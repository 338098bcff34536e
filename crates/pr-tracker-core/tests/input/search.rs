//! The forms of a search for a PR.

use pr_tracker_core::reference::PrRef;
use pr_tracker_core::reference::search::Query;

fn finds(typed: &str, url: &str) -> bool {
    Query::parse(typed).matches(&PrRef::from_url(url).unwrap(), Some("ann/fix-12"))
}

const URL: &str = "https://github.com/acme/example-app/pull/4955";

#[test]
fn every_form_in_any_case_and_spacing() {
    for typed in [
        "4955",
        " #4955 ",
        "# 4955",
        "PR 4955",
        "pr#4955",
        "example-app#4955",
        "Example-App # 4955",
        "example-app 4955",
        "example-app PR 4955",
        "EXAMPLE-APP\tpr  #4955?",
        "example-app PR4955",
        "example-app pull request 4955",
        "acme/example-app#4955",
        "Acme / Example-App PR 4955",
        "github.com/acme/example-app#4955",
        URL,
        "<HTTPS://WWW.GITHUB.COM/ACME/EXAMPLE-APP/PULL/4955/files#r12>",
        "Ann/Fix-12",
    ] {
        assert!(finds(typed, URL), "{typed}");
    }
}

#[test]
fn a_part_of_a_number_or_name_is_no_match() {
    for typed in [
        "",
        "495",
        "49550",
        "-4955",
        "app#4955",
        "example#4955",
        "example-app",
        "example-app4955",
        "other/example-app#4955",
        "x/github.com/acme/example-app#4955",
        "https://github.com/acme/example-app/issues/4955",
        "https://github.com/acme/example-app/pull/1#4955",
        "fix-12",
        "%",
        "99999999999999999999",
    ] {
        assert!(!finds(typed, URL), "{typed}");
    }
}

#[test]
fn only_a_url_or_a_host_tells_hosts_apart() {
    let enterprise = "https://git.example.com/acme/example-app/pull/4955";
    assert!(finds("acme/example-app#4955", enterprise));
    assert!(!finds(URL, enterprise));
    assert!(finds("web-pr#7", "https://github.com/acme/web-pr/pull/7"));
    assert!(finds(".github#7", "https://github.com/acme/.github/pull/7"));
}
