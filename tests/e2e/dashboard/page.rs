//! The page's controls, token and looks, in Chromium. A browser is slow to start, so each test covers a good deal.

use pr_tracker_rig::{Browser, REPO, json, red, url};

use super::{card, expect_prs, rig};
use crate::panes::FIXING;

fn allow_clipboard(browser: &mut Browser) {
    browser.call("Browser.grantPermissions", json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}));
}

/// Waits for these PRs, in any order.
#[track_caller]
fn expect_set(browser: &mut Browser, numbers: &[u32]) {
    let shown = "[...document.querySelectorAll('.reference')].map((each) => Number(each.textContent.split('#')[1]))";
    browser.expect(&format!("{shown}.sort((a, b) => a - b)"), json!(numbers));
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
    rig.classifier(FIXING, None);
    let (tmux, web) = (rig.screens(), rig.checkout("web", REPO, "main"));
    tmux.pane(&web, "fixing 4955\nfixing 9");
    tmux.pane(&web, &format!("$ gh pr list\n{}", url(4955)));
    rig.cli(&["panes"]);
    let (server, mut browser) = (rig.serve(&[]), rig.browser());
    browser.open(&server.link);

    expect_set(&mut browser, &[9, 495, 496, 4955]);
    let child = format!("{} + [data-depth='1'] .pr-link span", card(495));
    browser.expect_texts(&child, &["Child", "acme/web#496"]);
    browser.expect_texts("h2.unfollowed + .card .pr-link span", &["acme/web#9"]);
    browser.expect("location.hash", json!(""));

    browser.press("/");
    for query in ["4955", "#4955", "web#4955", "web PR 4955", "acme/web#4955", &url(4955), "after tax"] {
        browser.fill("495");
        expect_prs(&mut browser, &[495]);
        browser.fill(query);
        expect_prs(&mut browser, &[4955]);
    }
    browser.expect_texts(".session .agent", &["claude", "pane"]);
    browser.click("[value=sessions]");
    expect_prs(&mut browser, &[4955, 4955]);
    browser.click("[value=listening]");
    browser.reload();
    expect_prs(&mut browser, &[4955]);
    browser
        .expect("[...new FormData(document.forms[0]).values()]", json!(["after tax", "sessions", "open", "listening"]));
    browser.click("[value=prs]");
    browser.click("[value=any]");
    browser.press("/");
    browser.fill("3");
    browser.expect_texts("#summary", &["Nothing matches. Show 1 more"]);
    browser.click(".widen");
    expect_prs(&mut browser, &[3]);
    browser.fill(" ");
    browser.press("Escape");
    for shown in [&[9, 495, 496, 4955][..], &[], &[3], &[3, 9, 495, 496, 4955]] {
        browser.press("a");
        expect_set(&mut browser, shown);
    }
    for shown in [&[4955][..], &[9, 495, 496, 4955], &[3]] {
        browser.press("l");
        expect_set(&mut browser, shown);
    }

    allow_clipboard(&mut browser);
    browser.press("j");
    browser.press("y");
    let command = format!(r"pr-tracker resume {} --all --session 'it'\''s over'", url(3));
    browser.expect_texts("#toast code", &[&command]);
    browser.expect("navigator.clipboard.readText()", json!(command));
    assert!(browser.faults.is_empty(), "{:?}", browser.faults);
}

#[test]
fn keys_pressed_ahead_of_a_searchs_reply_act_on_its_result() {
    let rig = rig();
    rig.session("first").watch(1, json!({}));
    rig.session("second").watch(2, json!({}));
    let (server, mut browser) = (rig.serve(&[]), rig.browser());
    browser.open(&server.link);
    expect_prs(&mut browser, &[1, 2]);
    allow_clipboard(&mut browser);
    browser.value(
        "const [send, replies] = [fetch, Promise.withResolvers()];
         window.letReply = replies.resolve;
         window.fetch = async (path, options) => (path.includes('search') && await replies.promise, send(path, options));",
    );

    browser.press("/");
    browser.fill(&url(2));
    browser.press("Enter");
    browser.press("y");
    expect_prs(&mut browser, &[1, 2]);
    browser.value("letReply()");
    browser.expect("navigator.clipboard.readText()", json!(format!("pr-tracker resume {} --session second", url(2))));
    browser.expect("document.activeElement.href", json!(url(2)));
    assert!(browser.faults.is_empty(), "{:?}", browser.faults);
}

#[test]
fn a_restart_locks_out_no_page_or_bookmark_and_a_new_token_does() {
    let rig = rig();
    let (mut server, mut browser) = (rig.serve(&[]), rig.browser());
    let (port, bookmark) = (server.port().to_owned(), format!("http://{}/m", server.address));
    browser.open(&bookmark);
    browser.expect_texts("#connection", &["No token"]);
    browser.open(&format!("{bookmark}#token=abc"));
    browser.expect("performance.getEntriesByName(`${location.origin}/api/state`)[0].responseStatus", json!(401));
    browser.expect_texts("#connection", &["No token"]);
    browser.open(&server.link);
    browser.expect_texts("#connection, #summary code", &["Live", "pr-tracker adopt --mine", "pr-tracker setup"]);

    server.process.kill();
    browser.expect_texts("#connection", &["Cut off"]);
    let mut server = rig.serve(&["--port", &port]);
    browser.expect_texts("#connection", &["Live"]);
    // A new tab has none of this one's session storage.
    for address in [bookmark.clone(), format!("{bookmark}#token=old"), bookmark] {
        browser.value("sessionStorage.clear()");
        browser.open("about:blank");
        browser.expect_texts("#connection", &[]);
        browser.open(&address);
        browser.expect_texts("#connection", &["Live"]);
    }

    server.process.kill();
    let server = rig.serve(&["--port", &port, "--new-token"]);
    browser.expect_texts("#connection", &["No token"]);
    browser.open(&server.link);
    browser.expect_texts("#connection", &["Live"]);
    assert!(browser.faults.is_empty(), "{:?}", browser.faults);
}

/// The ratio of the placeholder's luminance to its field's, as WCAG defines it.
const PLACEHOLDER_CONTRAST: &str = "{
    const linear = (value) => (value <= 10 ? value / 3294 : ((value / 255 + 0.055) / 1.055) ** 2.4);
    const luminance = (colour) =>
        [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => sum + weight * linear(colour.match(/\\d+/g)[at]), 0.05);
    const field = document.querySelector('#search');
    const both = [getComputedStyle(field, '::placeholder').color, getComputedStyle(field).backgroundColor].map(luminance);
    Math.max(...both) / Math.min(...both);
}";

#[test]
fn hostile_text_stays_text_and_fits_a_phone_in_both_themes() {
    const HOSTILE: &str = "<img src=x onerror=alert(1)><script>alert(2)</script>";
    let rig = rig();
    rig.watch(1, json!({"title": "Calm"}));
    let (mut server, mut browser) = (rig.serve(&[]), rig.browser());
    browser.emulate(360, 700, "dark");
    browser.open(&server.link.replace("/#", "/m#"));
    browser.expect_texts(".title", &["Calm"]);

    browser.press("j");
    browser.press("t");
    browser.expect_texts(".details li.muted", &["No events yet"]);
    let title = format!("{HOSTILE}{}", "W".repeat(100));
    rig.change(1, json!({"title": title, "checks": [red(HOSTILE)]}));
    assert!(rig.woken().contains("checks failing"));
    let stop = json!({"stop_hook_active": true, "last_assistant_message": HOSTILE});
    rig.hook(&["stop"], &rig.agent().payload("Stop", stop));
    browser.expect_texts(".title, .badges .bad, .details b.good", &[&title, "1 failing", "woke"]);
    for place in [".move", ".last-message", ".checks", ".timeline"] {
        browser.expect_within(place, "<script>");
    }
    browser.expect_texts("main img, main script", &[]);
    browser.click(".copy");
    browser.expect_texts("#toast code", &[&format!("pr-tracker resume {} --session s1", url(1))]);
    let fit =
        "[...document.querySelectorAll('html, .card, #toast')].every((box) => box.scrollWidth <= box.clientWidth)";
    browser.expect(fit, json!(true));
    let heights = "[...document.querySelectorAll('button, label, summary, #search')].map((each) => each.offsetHeight)";
    browser.expect(&format!("Math.min(...{heights})"), json!(44));

    let is_dark = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]) < 128";
    for wanted in [true, false] {
        browser.expect(is_dark, json!(wanted));
        assert!(browser.value(PLACEHOLDER_CONTRAST).as_f64().unwrap() >= 4.5);
        browser.click("#theme");
    }

    server.process.kill();
    browser.expect_texts("#connection, .title", &["Cut off", &title]);
    let ours = format!("http://{}/", server.address);
    assert!(browser.requests.iter().all(|url| url.starts_with(&ours)), "{:?}", browser.requests);
    assert!(browser.faults.is_empty(), "{:?}", browser.faults);
}
