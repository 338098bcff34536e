use pr_tracker_core::base::text::{Text, mask, printable};
use proptest::prelude::*;

use crate::{github_token, private_key, seeded};

#[test]
fn ordinary_text_passes_unchanged() {
    for text in [
        "café, naïve, e\u{301}, “quoted” — ‘so’\u{A0}!",
        "日本語のテキスト、한국어, עברית, می\u{200C}خواهم, क्\u{200D}ष",
        "👍🏽 👩\u{200D}💻 ❤\u{FE0F}\u{200D}🔥 ⚠\u{FE0F} 1\u{FE0F}\u{20E3} 🇫🇷",
        "\nfn main() {\n\tif x {\n        y\n\n\n}  \n",
    ] {
        assert_eq!(Text::block(text, 200).as_str(), text);
    }
}

#[test]
fn what_cannot_be_seen_is_removed() {
    for (raw, clean) in [
        ("\x1b[1;31mred\x1b[0m\x1b[2K\x1b(B\x1bc", "red"),
        ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07", "link"),
        ("\x1bPdata\x1b\\a\u{9b}31mb\u{9d}0;title\u{9c}c\x1b", "abc"),
        ("\x1b]0;never closed\nnext", "\nnext"),
        ("a\0\x08\x7f\u{202E}\u{2066}\u{200B}\u{200D}\u{FEFF}\u{AD}\u{3164}b", "ab"),
        ("a\u{E0041}\u{E0100}\u{FE01}\u{FE0F}b", "ab"),
        ("❤\u{FE0F}\u{FE0F}\u{FE0E}\u{200D}\u{200D}!", "❤\u{FE0F}!"),
        ("a\r\nb\rc\u{2028}d\u{2029}e\u{85}f\x0bg\x0ch", "a\nb c d e f g h"),
    ] {
        assert_eq!(Text::block(raw, 80).as_str(), clean, "{raw:?}");
    }
    assert_eq!(Text::line("\n  a\r\n\r\nb\tc\n", 80).as_str(), "  a b c");
    assert_eq!(printable("/tmp/\x1b[2Ja\nb"), "/tmp/a b");
}

#[test]
fn a_cut_is_marked_within_the_bound() {
    for (max_chars, cut) in [(0, ""), (1, "…"), (3, "日本…"), (4, "日本語だ"), (usize::MAX, "日本語だ")] {
        let text = Text::line("日本語だ", max_chars);
        assert_eq!((text.as_str(), text.is_cut()), (cut, cut.ends_with('…')));
    }
    assert_eq!(Text::block(&"x".repeat(10_000_000), 4).as_str(), "xxx…");
    assert_eq!(Text::line(&format!("{}end", "\u{200B}".repeat(50_000)), 4).as_str(), "end");
}

#[test]
fn it_is_stored_as_a_plain_string() {
    let text = Text::line("a", 9);
    assert_eq!(serde_json::to_string(&text).unwrap(), "\"a\"");
    assert_eq!(serde_json::from_str::<Text>("\"a\"").unwrap(), text);
}

#[test]
fn a_secret_is_masked_after_stripping_and_before_cutting() {
    let token = github_token();
    let split = format!("{}\u{200B}\x1b[0m{}", &token[..9], &token[9..]);
    assert_eq!(Text::line(&split, 80).as_str(), "[masked]");
    assert_eq!(Text::line(&format!("use {token} now"), 14).as_str(), "use [masked] …");
    for length in 4140..4190 {
        let text = Text::line(&format!("password={} {token}", "x".repeat(length)), 80);
        assert!(!text.contains("ghp_"), "{text}");
    }
}

#[test]
fn a_private_key_is_masked_whole_however_it_is_laid_out() {
    let key = private_key();
    for separator in ["\n", "\r\n", "\\n", " ", "\n> "] {
        assert_eq!(mask(&format!("a {} z", key.join(separator))), "a [masked] z");
        assert_eq!(mask(&format!("a {}", key[..3].join(separator))), "a [masked]");
    }
    let mention = format!("The file must start with {} and no space.", key[0]);
    assert_eq!(mask(&mention), mention);
}

#[test]
fn a_value_with_a_secret_name_is_masked() {
    for (template, secret) in [
        ("password=@", "swordfish"),
        ("export DB_PASSWORD=@ && run", "my.pass"),
        ("AWS_SECRET_ACCESS_KEY=@", "abc/DEF+ghi"),
        ("aws_secret_access_key = @", "abc/DEF+ghi9"),
        ("GET /?access_token=@&page=2", "abcdefgh"),
        ("Server=db;Password=@;Port=1", "swordfish"),
        ("{\"password\": \"@\", \"user\": \"ann\"}", "correct \\\" horse"),
        ("{\\\"apiKey\\\":\\\"@\\\"}", "abcd1234efgh"),
        ("client_secret: @", "0a1b2c3d4e"),
        ("token:@", "0a1b2c3d4e:5f6"),
        ("cache:token:@", "a1b2c3d4e5"),
        ("password: @", "12.34.56.78"),
        ("X-Api-Key: @", "0a1b2c3d4e"),
        (":password => '@'", "swordfish"),
        ("//example.com/:_authToken=@", "0000-1111-2222"),
        ("password = \"@", "cut off"),
    ] {
        assert_eq!(mask(&template.replace('@', secret)), template.replace('@', "[masked]"));
    }
}

#[test]
fn hashes_code_and_prose_are_not_secrets() {
    for text in [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b, sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822c",
        "let token = lexer.next_token(); if token == other { Token::Ident }",
        "fn login(password: String, token: Option<Token>, secret: Base64String) {}",
        "connect(password=password, token=self.token, secret=load(), api_key=None)",
        "token = tokens[0]; secret = config.oauth2Secret; token := oauth2.Token{}",
        "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }} TOKEN=$TOKEN password=\"${PASS}\" token: *** password=<yours>",
        "SyntaxError: Unexpected token: 'export'",
        "max_tokens=4096 token_count=12345678 the password: required",
        "src/token.rs:12:5 and tests::token::parses_v2_header",
        "https://example.com:8443/a@b, git@github.com:o/r.git, ssh://git@example.com:22/o",
        "task-runner-with-a-very-long-name, sk-learn, npm_config_registry, Bearer authentication",
        "Could not find io.jsonwebtoken:jjwt-api:jar:0.11.5, org.shop:auth-token:2.10.1-SNAPSHOT.",
        "{\"jsonwebtoken\": \"^9.0.2-rc.1\", \"registry-auth-token\": \"~15.10.22\"} gtoken: 7.0.1-beta.2",
        "Execution failed for task ':auth-token:compileJava17' in shop_first_pass:translate/2",
        "Authorization: Bearer $TOKEN, or pass --token to it",
    ] {
        assert_eq!(mask(text), text);
    }
}

fn any_text() -> impl Strategy<Value = String> {
    let pieces =
        ["\x1b", "[", "]", "\n", "\r", "\u{2028}", "\u{200D}", "token=", "password: ", "\"", "\\", "://a:", "@"];
    let piece =
        prop_oneof![prop::sample::select(pieces.to_vec()).prop_map(str::to_owned), any::<char>().prop_map_into()];
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_comes_out_bounded_and_inert(raw in any_text(), max_chars in 0..80usize) {
        let is_active = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}');
        let (line, block) = (Text::line(&raw, max_chars), Text::block(&raw, max_chars));
        prop_assert!(line.chars().count() <= max_chars && block.chars().count() <= max_chars);
        prop_assert!(!line.contains(is_active) && !printable(&raw).contains(is_active));
        prop_assert!(!block.replace(['\n', '\t'], "").contains(is_active));
        prop_assert!(block.matches('\n').count() <= raw.matches('\n').count());
    }

    #[test]
    fn no_neighbour_hides_a_token(before in any_text(), after in any_text()) {
        let masked = mask(&[before, github_token(), after].concat());
        prop_assert!(!masked.contains("a1B2"), "{}", masked);
    }
}
