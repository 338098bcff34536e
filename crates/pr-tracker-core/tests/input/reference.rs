use pr_tracker_core::reference::{PrRef, Reference, Repo, canonical_host, extract_urls};
use proptest::prelude::*;

use crate::seeded;

const URL: &str = "https://github.com/acme/web/pull/7";

fn exact(typed: &str) -> Option<String> {
    match Reference::parse(typed) {
        Ok(Reference::Exact(pr)) => Some(pr.url()),
        _ => None,
    }
}

#[test]
fn every_exact_form_gives_the_canonical_url() {
    for typed in [
        URL,
        "https://github.com/acme/web/pull/7/",
        "https://github.com/acme/web/pull/7/files#diff-1",
        "https://github.com/acme/web/pull/7#issuecomment-1",
        "https://github.com/acme/web/pull/7?from=https://example.com",
        "github.com/acme/web/pull/7?from=https://example.com",
        "https://github.com/acme/web/pull/7.diff",
        "HTTP://WWW.GitHub.com:443/acme/web/pull/007",
        "www.github.com/acme/web/pull/7",
        " <https://github.com/acme/web/pull/7>.\r\n",
        "[https://github.com/acme/web/pull/7]",
        "“https://github.com/acme/web/pull/7”。",
        "**https://github.com/acme/web/pull/7**",
        "\u{FEFF}acme/web#7",
        "(acme/web#7),",
        "github.com/acme/web#7",
    ] {
        assert_eq!(exact(typed).as_deref(), Some(URL), "{typed}");
    }
}

#[test]
fn a_number_a_branch_or_nothing_needs_a_checkout() {
    for typed in ["7", "#7", " #7. ", "(#7)"] {
        assert_eq!(Reference::parse(typed), Ok(Reference::Number(7)), "{typed}");
    }
    for name in ["main", "fix/cart-7", "7-up", "v1.2", "größe", "fix/#12", "issue#12", "fix(cart)", "a/b/c/pull/7"] {
        assert_eq!(Reference::parse(name), Ok(Reference::Branch(name.to_owned())));
    }
    assert_eq!(Reference::parse(" \n"), Ok(Reference::Current));
}

#[test]
fn options_and_broken_references_are_refused() {
    for typed in [
        "-7",
        "--web",
        "<--repo=a/b>",
        "-a/b#7",
        "0",
        "#0",
        "#",
        "#x",
        "...",
        "2147483648",
        "acme/web#0",
        "acme/web#",
        "a b",
        "a..b",
        "a\u{202E}b",
        "https://github.com/acme/web",
        "https://github.com/acme/web/issues/7",
        "GitHub.com/acme/web/issues/7",
        "https://github.com/acme/web/pull/7x",
        "https://github.com/acme/web/pull/+7",
        "https://github.com/acme/../pull/7",
        "https://github.com@example.com/acme/web/pull/7",
        "file://github.com/acme/web/pull/7",
    ] {
        assert!(Reference::parse(typed).is_err(), "{typed}: {:?}", Reference::parse(typed));
    }
}

#[test]
fn identity_is_host_repository_in_any_case_and_number() {
    let pr = PrRef::from_url(URL).unwrap();
    assert_eq!(PrRef::from_url("github.com/ACME/Web/pull/7").unwrap(), pr);
    assert_ne!(PrRef::from_url("example.com/acme/web/pull/7").unwrap(), pr);
    assert_ne!(PrRef::from_url("github.com/acme/web/pull/8").unwrap(), pr);
    assert!(serde_json::from_str::<PrRef>("\"javascript:alert(1)\"").is_err());
}

#[test]
fn every_form_of_remote_names_its_repository() {
    for (remote, repo) in [
        ("acme/web", "acme/web"),
        ("https://github.com/acme/web.git/", "acme/web"),
        ("https://me:pw@github.com/acme/web", "acme/web"),
        ("git@github.com:acme/web.git", "acme/web"),
        ("ssh://git@ssh.github.com:443/acme/web.git", "acme/web"),
        ("ssh://git@example.com:2222/acme/web", "example.com/acme/web"),
        ("HTTPS://example.com:8443/acme/web", "example.com:8443/acme/web"),
        ("example.com:8443/acme/web", "example.com:8443/acme/web"),
        ("git@github.com:1234/web", "1234/web"),
    ] {
        assert_eq!(Repo::parse(remote).map(|repo| repo.to_string()).as_deref(), Some(repo), "{remote}");
    }
    for path in ["", "web", "/srv/web", "../web", "./a/b", "file:///a/b"] {
        assert_eq!(Repo::parse(path), None, "{path}");
    }
}

#[test]
fn a_canonical_host_is_its_own_canonical_form() {
    for typed in ["WWW.Example.com:443", "www.www.example.com", "example.com:0443"] {
        assert_eq!(canonical_host(typed).as_deref(), Some("example.com"), "{typed}");
    }
    for typed in ["", "a b", "-a", "a..b", "a:", "a:443:443", "a:65536", "a/b", "a@b"] {
        assert_eq!(canonical_host(typed), None, "{typed}");
    }
}

#[test]
fn urls_are_found_in_any_surroundings_once_each() {
    for template in ["@", "[#7](@).", "{\"url\":\"@\"}", "made:@\\n", "\x1b[32m@\x1b[0m", "@/files @#top", "见@。"] {
        let found: Vec<_> = extract_urls(&template.replace('@', URL)).iter().map(PrRef::url).collect();
        assert_eq!(found, [URL], "{template}");
    }
    assert_eq!(extract_urls("https://github.com/acme/web/pull/new/fix refs/pull/7/head src/a/b/pull/7"), []);
}

prop_compose! {
    fn any_pr()(
        host in "github\\.com|git\\.[a-z]{1,8}\\.com(:8443)?",
        name in "[A-Za-z0-9][A-Za-z0-9_-]{0,12}/[A-Za-z0-9_.-]{0,12}[A-Za-z0-9_-]",
        number in 1..=i32::MAX.unsigned_abs(),
    ) -> PrRef {
        Repo::new(&host, &name).unwrap().pull(number).unwrap()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn decoration_never_changes_which_pr_is_meant(
        pr in any_pr(),
        before in "[ \t]{0,2}<?(https?://)?(www\\.)?",
        after in "(/|/files|/commits/[a-f0-9]{7})?(\\?w=1)?(#[a-z_]{1,9}[0-9]{0,4})?>?[.,;:!?]?[ \n]{0,2}",
    ) {
        let typed = format!("{before}{}{after}", pr.url().trim_start_matches("https://"));
        prop_assert_eq!(exact(&typed), Some(pr.url()));
    }

    #[test]
    fn what_is_printed_or_stored_reads_back(pr in any_pr()) {
        prop_assert_eq!(exact(&pr.to_string()), Some(pr.url()));
        prop_assert_eq!(&serde_json::from_value::<PrRef>(serde_json::to_value(&pr).unwrap()).unwrap(), &pr);
        prop_assert_eq!(extract_urls(&format!("see {}.", pr.url())), [pr]);
    }

    #[test]
    fn nothing_typed_becomes_an_option(typed in "[-<( \"]{0,3}[-a-c7/#.:@\\PC]{0,12}") {
        match Reference::parse(&typed) {
            Ok(Reference::Branch(name)) => prop_assert!(!name.starts_with('-')),
            Ok(Reference::Exact(pr)) => prop_assert!(!pr.to_string().starts_with('-')),
            Ok(Reference::Current) => prop_assert!(typed.trim().is_empty()),
            Ok(Reference::Number(number)) => prop_assert!(number > 0),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }
}
