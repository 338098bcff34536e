//! The dashboard's picture, from the real server and a staged ledger.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pr_tracker_rig::{Browser, REPO, Rig, green, json, red, running};

/// Takes the picture for the docs, or with `all` writes every kind to that folder.
pub(super) fn draw(executable: &Path, all: Option<&Path>) -> Result<()> {
    let rig = Rig::new(executable);
    let (fixer, stacker) =
        (rig.session("3f6c1a52").within("/home/ann/web"), rig.session("a7d20e94").within("/home/ann/api"));
    let passing = [green("lint"), green("test")];
    fixer.create(412, json!({"title": "Round the cart total after tax", "head": "round-after-tax"}));
    stacker.create(("acme/api", 88), json!({"title": "Add the quota table", "head": "quota-table", "checks": passing}));
    let child = json!({"title": "Enforce quotas on upload", "base": "quota-table", "draft": true, "checks": [green("lint"), running("test")]});
    stacker.watch(("acme/api", 89), child);
    rig.github(409, json!({"title": "Load product images lazily", "checks": [running("test")]}));
    rig.classifier(r#"echo '{"working_prs": [{"repo": "acme/web", "number": 409}]}'"#, None);
    let tmux = rig.screens();
    let pane = tmux.pane(Path::new("/tmp"), &format!("fixing {REPO}#409"));
    tmux.run(&["select-pane", "-t", &pane, "-T", "aider"]);
    rig.cli(&["panes"]);
    rig.change(412, json!({"checks": [green("lint"), red("test")]}));
    fixer.woken();
    stacker.end();
    let _waiter = fixer.waiter();

    let (server, mut browser) = (rig.serve(&[]), rig.browser());
    browser.open(&server.link);
    browser.click(".pr:has(.listening):has([href$='/412']) .toggle");
    browser.expect_texts(".details b.good:not(:first-child)", &["woke"]);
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
