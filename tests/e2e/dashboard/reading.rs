//! An open timeline, while its PR changes.

use pr_tracker_rig::{green, json, running, sha};

use super::{card, rig};

#[test]
fn an_update_keeps_the_readers_place_and_a_push_keeps_the_evidence() {
    let rig = rig();
    let reader = rig.session("reader");
    reader.create(1, json!({}));
    for number in 2..=9 {
        rig.create(number, json!({"checks": [green("test")], "draft": true}));
    }
    rig.refresh();
    let log: String =
        (0..30).map(|case| format!("FAILED tests/test_shop.py::test_{case} - assert 41 == 42\n")).collect();
    rig.change(1, json!({"checks": [{"name": "test", "conclusion": "failure", "log": log}]}));
    assert!(reader.woken().contains("checks failing"));
    let (server, mut browser) = (rig.serve(&[]), rig.browser());
    browser.emulate(360, 700, "light");
    browser.open(&server.link);
    browser.click(&format!("h2.agent + {} .toggle", card(1)));
    browser.click(".timeline summary");
    let log = "document.querySelector('.checks pre')";
    browser.value(&format!("{log}.scrollIntoView({{block: 'center'}}); {log}.focus(); {log}.scrollTop = 60"));
    let place =
        format!("[{log}.scrollTop, {log} === document.activeElement, Math.round({log}.getBoundingClientRect().top)]");
    let before = browser.value(&place);
    assert_eq!(json!([before[0], before[1]]), json!([60, true]));

    // The card grows, and then moves above eight others, and then back.
    rig.change(1, json!({"title": "A title that is long enough to take a second line on a phone"}));
    browser.expect_within(&card(1), "second line");
    browser.expect(&place, before.clone());
    reader.end();
    browser.expect_within("h2.needs_you + .card", "second line");
    browser.expect(&place, before.clone());
    reader.prompt("carry on");
    browser.expect_within("h2.agent + .card", "second line");
    browser.expect(&place, before);

    rig.change(1, json!({"sha": sha("fix"), "checks": [running("test")]}));
    browser.expect_texts(".checks b, .checks pre", &["pending"]);
    browser.expect_within(".timeline details[open] pre", "assert 41 == 42");
    browser.expect("document.activeElement.className", json!("pr-link"));

    rig.change(1, json!({"checks": [green("test")]}));
    rig.refresh();
    browser.expect_within(".timeline", "waiting for");
    browser.expect_within(".timeline", "with no wake: news of this kind waits for the agent's next turn");
    rig.change(1, json!({"state": "merged"}));
    browser.expect_within("h2.nobody + .card .details", "assert 41 == 42");
    assert!(browser.faults.is_empty(), "{:?}", browser.faults);
}

#[test]
fn rows_with_one_key_all_outlast_an_update() {
    let rig = rig();
    let (server, mut browser) = (rig.serve(&[]), rig.browser());
    browser.open(&server.link);
    browser.value(
        "void Promise.all([import('/patch.js'), import('/dom.js')]).then(([{ reconcile }, { keyed, tag }]) => {
           const box = document.body.appendChild(tag('div.twins'));
           for (const texts of [['a', 'b'], ['a', 'c']]) {
             const draw = () => tag('ul', ...texts.map((text) => keyed('test', tag('li', text))));
             reconcile(box, [{ key: 'checks', data: texts, draw }]);
           }
         })",
    );
    browser.expect_texts(".twins li", &["a", "c"]);
}
