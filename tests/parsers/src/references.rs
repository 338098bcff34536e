//! A reference, a search, a remote or a text with links. The input is read as each.

use pr_tracker_core::reference::search::Query;
use pr_tracker_core::reference::{PrRef, Reference, Repo, extract_urls};

use crate::support::{assert_canonical, assert_distinct, assert_inert};

pub fn check(input: &[u8]) {
    let typed = String::from_utf8_lossy(input);
    let query = Query::parse(&typed);
    match Reference::parse(&typed) {
        Ok(Reference::Exact(pr)) => {
            assert_round_trips(&pr);
            assert!(query.matches(&pr, None), "a search for {typed:?} misses {pr}");
        }
        Ok(Reference::Number(number)) => assert!(number > 0 && typed.contains(&number.to_string())),
        Ok(Reference::Branch(name)) => {
            assert_inert(&name);
            assert!(!name.starts_with('-') && !name.contains(' ') && typed.contains(&name), "{name:?}");
        }
        Ok(Reference::Current) => assert_eq!(typed.trim(), ""),
        Err(refusal) => {
            assert_inert(&refusal.to_string());
            assert!(refusal.to_string().len() < 2500);
        }
    }
    let found = extract_urls(&typed);
    assert_distinct(&found);
    found.iter().for_each(assert_round_trips);
    Repo::parse(&typed).and_then(|repo| repo.pull(7)).iter().for_each(assert_round_trips);
}

/// Both forms that we print name the same PR when they are typed back.
fn assert_round_trips(pr: &PrRef) {
    assert_canonical(pr);
    for shown in [pr.url(), pr.to_string()] {
        assert_eq!(Reference::parse(&shown), Ok(Reference::Exact(pr.clone())), "{shown}");
        assert!(Query::parse(&shown).matches(pr, None), "a search for {shown} misses it");
    }
    assert_eq!(extract_urls(&format!("See <{}>.", pr.url())), std::slice::from_ref(pr));
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let forms = [
        "https://github.com/acme/web/pull/7",
        " <http://www.GitHub.com/Acme/web/pull/7/files?w=1#r2>. ",
        "git.acme.example:8443/acme/web/pull/7.diff",
        "See github.com/a/b/pull/1, and [this](https://github.com/a/b/pull/2).",
        "acme/web#7",
        "git.acme.example/acme/web#7",
        "#7",
        "web pull request 7",
        "fix(cart)/round-12",
        "git@github.com:acme/web.git",
        "ssh://git@ssh.github.com:443/acme/web",
    ];
    forms.map(Vec::from).into()
}
