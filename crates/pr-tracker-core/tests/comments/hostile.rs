use pr_tracker_core::pr::bots::{BotSays, Place, read};
use pr_tracker_core::pr::chatter::{is_chatter, person_quote};
use pr_tracker_core::pr::markdown::{Document, plain_text};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Parts that nest, never close, or start a search.
#[rustfmt::skip]
const PARTS: &[&str] = &[
    "<details>", "<details><summary>Issues</summary>", "<details><summary>Walkthrough</summary>", "</details>",
    "<summary>", "<table><tr><td>", "</table>", "<ul><li>a", "</ul>", "<code>", "</code>", "<pre>", "</pre>", "<a ",
    "<!--", "-->", "</", "> ", "- ", "1. ", "[", "![", "](", "*a ", "__", "~~", "`", "```\n", "|a", "|-\n", "# Bugs\n",
    "\n", "\n\n", "\r", "\t", "\0", "&#x0;", "@a ", "@", "no bug ", "thanks ", "/a ", "é", "👍", "\\",
];

/// Everything that is made of a comment, by each way of reading it.
fn outputs(raw: &str) -> [String; 5] {
    let document = Document::parse(raw);
    let verdict = is_chatter(&document, &["me"], &[]);
    let mentions = format!("{verdict} {}", document.mentions().concat());
    let of_bot = |login, place| read(login, place, raw).quote;
    [
        plain_text(raw),
        person_quote(&document),
        mentions,
        of_bot("claude", Place::Comment),
        of_bot("coderabbitai", Place::ThreadReply),
    ]
}

#[test]
fn a_huge_comment_of_hostile_forms_is_read_to_its_end() {
    const BYTES: usize = 256 * 1024;
    let runs: String = PARTS.iter().map(|part| part.repeat(BYTES / PARTS.len() / part.len()) + "\n\n").collect();
    let nested = ["> ", "- ", "<details>"].map(|part| part.repeat(BYTES / part.len()));
    for raw in nested.into_iter().chain([runs]) {
        let raw = raw + "the end</details>";
        assert!(plain_text(&raw).contains("the end"), "{}", &raw[..20]);
        assert!(outputs(&raw).iter().all(|output| output.len() < 4 * raw.len()), "{}", &raw[..20]);
    }
}

#[test]
fn a_comment_that_is_too_costly_to_parse_is_quoted_as_written() {
    let table = |size| format!("{}\n{}\n{}", "|a".repeat(size), "|-".repeat(size), "a\n".repeat(size));
    let nest = |size| format!("{}{}", "> ".repeat(size), "a\n".repeat(size));
    for (form, is_parsed) in [(table(100), true), (table(500), false), (nest(1000), true), (nest(10_000), false)] {
        let raw = format!("**Round** it, @ann.<!-- hidden -->\n\n{form}");
        let opening = if is_parsed { "Round it, @ann.\n" } else { "**Round** it, @ann.\n" };
        assert!(plain_text(&raw).starts_with(opening), "{}", &form[..20]);
        assert_eq!(Document::parse(&raw).mentions(), ["ann"]);
    }
}

#[test]
fn a_text_longer_than_github_allows_is_cut_between_words() {
    let raw = "thanks ".repeat(1 << 20);
    let text = plain_text(&raw);
    assert!(text.len() < 600_000 && text.ends_with(" thanks …"));
    assert!(!is_chatter(&Document::parse(&raw), &[], &[]));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_read_and_its_opening_words_are_kept(
        parts in prop::collection::vec(prop::sample::select(PARTS), 0..40),
        tail in "\\PC{0,12}",
    ) {
        let raw = format!("Round the refund.\n\n{}{tail}", parts.concat());
        let [plain, person, ..] = outputs(&raw);
        prop_assert!(plain.starts_with("Round the refund.") && person.starts_with("Round the refund."));
        prop_assert!(!is_chatter(&Document::parse(&raw), &[], &[]));
        prop_assert_eq!(read("house-bot", Place::ThreadOpening, &raw).says, BotSays::Finding);
    }
}
