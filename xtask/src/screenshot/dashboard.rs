//! The dashboard's picture, from the real server and a staged ledger.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pr_tracker_rig::{Browser, Process, Rig, eventually, green, json, red};

const LOG: &str = "\
FAILED tests/test_cart.py::test_survives_sign_in - AssertionError: assert 0 == 3
1 failed, 80 passed in 3.2s";

/// Takes the picture for the docs, or with `all` writes every kind to that folder.
pub(super) fn draw(executable: &Path, all: Option<&Path>) -> Result<()> {
    let rig = Rig::new(executable);
    let _processes = stage(&rig);
    let (server, mut browser) = (rig.serve(&[]), rig.browser());
    browser.open(&server.link);
    browser.expect_texts("#connection", &["Live"]);
    browser.click(".pr:has([href$='/420']) .toggle");
    browser.expect_texts(".timeline b.good", &["woke"]);
    let Some(folder) = all else {
        return capture(&mut browser, 1100, "light", &crate::root().join("docs/images/dashboard.png"));
    };
    for view in ["prs", "sessions"] {
        browser.click(&format!("[value={view}]"));
        for (width, theme) in [(1100, "light"), (1100, "dark"), (360, "light"), (360, "dark")] {
            capture(&mut browser, width, theme, &folder.join(format!("{view}-{width}-{theme}.png")))?;
        }
    }
    Ok(())
}

/// Four agents' work. Their waiters and the watcher run for as long as the result lives.
fn stage(rig: &Rig) -> [Process; 4] {
    let session = |id, folder| rig.session(id).within(format!("/home/ann/{folder}"));
    let (quitter, fixer) = (session("3f6c1a52", "billing"), session("c94b17d5", "cart"));
    let (stacker, waiter) = (session("a7d20e94", "quotas"), session("019b53c2", "images"));
    let passing = [green("lint"), green("test")];
    quitter.create(412, json!({"title": "Round the total after tax", "head": "round-after-tax"}));
    fixer.create(420, json!({"title": "Keep the cart across sign-in", "head": "keep-cart"}));
    stacker.create(("acme/api", 88), json!({"title": "Add the quota table", "head": "quota-table", "checks": passing}));
    stacker.create(("acme/api", 89), json!({"title": "Enforce quotas on upload", "base": "quota-table"}));
    let unreviewed =
        json!({"title": "Load product images lazily", "checks": passing, "reviewDecision": "review_required"});
    waiter.create(409, unreviewed);
    rig.refresh();
    rig.github(409, json!({"mergeStateStatus": "behind"}));
    rig.github(412, json!({"checks": [green("lint"), red("e2e")]}));
    rig.change(420, json!({"checks": [green("lint"), {"name": "test", "conclusion": "failure", "log": LOG}]}));
    fixer.woken();
    quitter.woken();
    let stop = json!({"stop_hook_active": true, "last_assistant_message": "The e2e job needs the staging password."});
    rig.hook(&["stop"], &quitter.payload("Stop", stop));
    let processes = [quitter.waiter(), stacker.waiter(), waiter.waiter(), rig.call(&["refresh", "--watch"]).spawn()];
    eventually("the waiters listen", || rig.cli(&["status", "--json"]).matches(r#""listening":true"#).count() == 3);
    processes
}

fn capture(browser: &mut Browser, width: u32, theme: &str, path: &Path) -> Result<()> {
    browser.emulate(width, 800, theme);
    let height = browser.value("document.body.offsetHeight");
    browser.emulate(width, height.as_u64().context("the page has no height")?.try_into()?, theme);
    let picture = browser.call("Page.captureScreenshot", json!({}));
    fs::create_dir_all(path.parent().context("a picture has a folder")?)?;
    fs::write(path, STANDARD.decode(picture["data"].as_str().context("no picture came")?)?)?;
    println!("{}", path.display());
    Ok(())
}
