//! The page, in Chromium. A browser is slow to start, so each test covers a good deal.

use pr_tracker_rig::{Browser, REPO, json, red, url};

use super::rig;
use crate::panes::FIXING;

#[track_caller]
fn expect_prs(browser: &mut Browser, numbers: &[u32]) {
    let shown = "[...document.querySelectorAll('.reference')].map((each) => Number(each.textContent.split('#')[1]))";
    browser.expect(shown, json!(numbers));
}

#[test]
fn search_filters_and_keys() {
    let rig = rig();
    let (ended, listening) = (rig.session("it's over"), rig.session("listening"));
    rig.create(495, json!({"title": "Parent", "head": "parent"}));
    rig.create(496, json!({"title": "Child", "base": "parent"}));
    listening.create(4955, json!({"title": "Round after tax"}));
    ended.create(3, json!({"title": "Done", "state": "merged"}));
    rig.refresh();
    ended.end();
    let _waiter = listening.waiter();
    rig.change(496, json!({"checks": [red("test")]}));
    rig.classifier(FIXING, None);
    let (tmux, web) = (rig.screens(), rig.checkout("web", REPO, "main"));
    tmux.pane(&web, "fixing 4955\nfixing 9");
    tmux.pane(&web, &format!("$ gh pr list\n{}", url(4955)));
    rig.cli(&["panes"]);
    let (server, mut browser) = (rig.serve(&[]), rig.browser());
    browser.open(&server.link);

    expect_prs(&mut browser, &[495, 496, 9, 4955]);
    browser.expect_texts("[data-depth='1'] .pr-link span", &["Child", "acme/web#496"]);
    browser.expect_texts(".pr-link[href$='/9'] span", &["acme/web#9"]);
    browser.expect("location.hash", json!(""));

    browser.press("/");
    for query in ["4955", "#4955", "web#4955", "web PR 4955", "acme/web#4955", &url(4955), "after tax"] {
        browser.fill("495");
        expect_prs(&mut browser, &[495]);
        browser.fill(query);
        expect_prs(&mut browser, &[4955]);
    }
    browser.expect_texts(".session b", &["claude", "pane"]);
    browser.click("[value=sessions]");
    expect_prs(&mut browser, &[4955, 4955]);
    browser.click("[value=prs]");
    browser.fill("3");
    browser.expect_texts("#summary", &["Nothing matches. Show 1 more"]);
    browser.fill(" ");
    browser.press("Escape");
    for shown in [&[496][..], &[3], &[495, 496, 3, 9, 4955]] {
        browser.press("a");
        expect_prs(&mut browser, shown);
    }
    for shown in [&[4955][..], &[495, 496, 9, 4955], &[3]] {
        browser.press("l");
        expect_prs(&mut browser, shown);
    }

    browser.call("Browser.grantPermissions", json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}));
    browser.press("j");
    browser.press("y");
    browser.expect(
        "navigator.clipboard.readText()",
        json!(format!(r"pr-tracker resume {} --all --session 'it'\''s over'", url(3))),
    );
    assert!(browser.faults.is_empty(), "{:?}", browser.faults);
}

#[test]
fn a_token_live_updates_hostile_text_and_being_cut_off() {
    const HOSTILE: &str = "<img src=x onerror=alert(1)><script>alert(2)</script>";
    let rig = rig();
    rig.watch(1, json!({"title": "Calm"}));
    let (mut server, mut browser) = (rig.serve(&[]), rig.browser());
    browser.emulate(360, 700, "dark");
    browser.open(&format!("http://{}/m", server.address));
    browser.expect_texts("#connection, .card", &["No token"]);
    browser.open(&format!("http://{}/m#token=abc", server.address));
    browser.expect("performance.getEntriesByName(`${location.origin}/api/state`)[0].responseStatus", json!(401));
    browser.expect_texts("#connection, .card", &["No token"]);
    browser.open(&server.link.replace("/#", "/m#"));
    browser.expect_texts("#connection, .title", &["Live", "Calm"]);
    browser.expect_texts(".not-listening code", &[&format!("pr-tracker resume {} --session s1", url(1))]);

    browser.press("j");
    browser.press("t");
    browser.expect_texts(".details li.muted", &["No events yet"]);
    let title = format!("{HOSTILE}{}", "W".repeat(100));
    rig.change(1, json!({"title": title, "checks": [red(HOSTILE)]}));
    assert!(rig.woken().contains("checks failing"));
    browser.expect_texts(".title, .badges .bad, .details b.good", &[&title, "1 failing", "woke"]);
    browser.expect("document.querySelector('.details').textContent.includes('<script>')", json!(true));
    browser.expect_texts("main img, main script", &[]);
    browser.expect("document.activeElement.href", json!(url(1)));
    let fits = "[...document.querySelectorAll('html, .card')].every((each) => each.scrollWidth <= each.clientWidth)";
    browser.expect(fits, json!(true));

    let is_dark = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]) < 128";
    browser.expect(is_dark, json!(true));
    browser.click("#theme");
    browser.expect(is_dark, json!(false));

    rig.settings("refresh.stale_after_multiple = 0");
    browser.expect_texts("#connection", &["Stale"]);
    server.process.kill();
    browser.expect_texts("#connection, .title", &["Cut off", &title]);
    let ours = format!("http://{}/", server.address);
    assert!(browser.requests.iter().all(|url| url.starts_with(&ours)), "{:?}", browser.requests);
    assert!(browser.faults.is_empty(), "{:?}", browser.faults);
}
