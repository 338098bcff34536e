use pr_tracker_core::pr::markdown::{Document, plain_text};

#[test]
fn plain_text_has_no_markup() {
    let raw =
        "## Build **failed**\n<!-- run 7 -->\n![chart](c.png) See [the log](https://ci.test/1) for `make` &amp; co.";
    assert_eq!(plain_text(raw), "Build failed\nSee the log for make & co.");
}

#[test]
fn plain_text_opens_folds_and_keeps_the_lines_of_code() {
    let raw = "<details><summary>2 <b>errors</b></summary>\n\n```text\nerror: <T>\n\n  at a.rs:3\n```\n\n\
               <pre><code>a &lt; b\n    c</code></pre>\n</details>\n\nDone";
    assert_eq!(plain_text(raw), "2 errors\nerror: <T>\n\n  at a.rs:3\na < b\n    c\nDone");
}

#[test]
fn a_table_row_is_one_line() {
    assert_eq!(plain_text("| Test | Result |\n|--|--|\n| `adds` | no<br>at all |"), "Test | Result\nadds | no at all");
    let html = "<table>\n<tr>\n<td>adds</td>\n<td>\n\nno\n\n</td>\n</tr>\n<tr><td>sums<td>yes</table>";
    assert_eq!(plain_text(html), "adds | no\nsums | yes");
}

#[test]
fn text_that_only_looks_like_markup_stays() {
    for raw in [
        "expected Vec<String>, found Option<&str>",
        "at Object.<anonymous> (__tests__/a.js:1)",
        "<div> is not allowed here",
        "<?php echo 1; ?>",
        "<!-- never closed",
        "<div class=never-closed\nand the rest",
        "copy ~/a to~ there",
        "https://ci.test/a_b_c",
    ] {
        assert_eq!(plain_text(raw), raw);
    }
}

#[test]
fn mentions_come_from_the_authors_own_prose() {
    let mentions = |raw| Document::parse(raw).mentions();
    assert_eq!(mentions("Hi @ann, ask **@bob-2**.\n\n> @cy said\n\n```\n@di\n```\n<!-- @ed -->"), ["ann", "bob-2"]);
    assert_eq!(mentions("<details><summary>Log</summary>\n\n@cy\n\n</details>\n\n`@ann`, that is right."), ["ann"]);
    assert_eq!(mentions("`@Override` is missing. Mail a@b.test about @types/node."), [""; 0]);
}
