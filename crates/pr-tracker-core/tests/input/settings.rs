use std::borrow::Cow;

use pr_tracker_core::event::EventKind;
use pr_tracker_core::reference::Repo;
use pr_tracker_core::settings::{Settings, check_api_url};
use proptest::prelude::*;

use crate::{github_token, seeded};

const MANUAL: &str = include_str!("../../../../docs/reference/settings.md");

const EVERYTHING: &str = r#"# Réglages
[refresh]
enabled = false
autostart = true
interval_seconds = 1
jitter_seconds = 0
active_seconds = 3
stale_after_multiple = 4
[retention]
terminal_ttl_days = 0
[checks]
ignore = [" codecov/* "]
[notify]
post_tool_use = false
stop_surface = false
wake = false
wake_on = [
  "merged", # a = b
  "note",
]
wake_on_approval = false
max_wakes = 5
batch_seconds = 6
instructions = """
Tell Zoë.
Then x = stop.
"""
muted = ["@Codecov[bot]", "codecov"]
trusted = ["Ann_corp"]
bots = ["@CI-Robot"]
reviewers = ["bob"]
signatures = ["-- agent"]
desktop = false
command = ["say", ""]
[sessions]
discover = false
[github]
hosts = ["https://WWW.Git.Example.com/"]
accounts = { Acme = "Ann-Work", "Git.Example.com/Ops" = "ann" }
points_per_hour = 7
[github.api_urls]
proxied.example.com = "http://127.0.0.1:8080/api/"
[picker]
theme = "Dark"
"#;

fn parse(text: &str) -> (Settings, Vec<String>) {
    Settings::parse(text.as_bytes())
}

#[test]
fn every_setting_is_read_and_normalised() {
    let (settings, problems) = parse(EVERYTHING);
    assert_eq!(problems, [""; 0]);
    insta::assert_debug_snapshot!(settings);
}

#[test]
fn the_manual_gives_the_defaults_and_valid_examples() {
    let mut examples = MANUAL.split("```toml\n").skip(1).map(|rest| parse(rest.split("```").next().unwrap()));
    assert!(examples.all(|(settings, problems)| settings != Settings::default() && problems.is_empty()));

    let rows = MANUAL.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | `"));
    let defaults: String = rows.map(|(key, rest)| format!("{key} = {}\n", rest.split('`').next().unwrap())).collect();
    assert!(defaults.lines().count() > 20);
    assert_eq!(parse(&defaults), (Settings::default(), Vec::new()));
}

#[test]
fn an_empty_file_or_section_is_the_defaults() {
    for text in ["", "\u{FEFF}", "[notify]\n[github.accounts]\n"] {
        assert_eq!(parse(text), (Settings::default(), Vec::new()));
    }
}

#[test]
fn a_fraction_of_a_stale_multiple_is_rounded_up() {
    let read = |value| {
        let (settings, problems) = parse(&format!("refresh.stale_after_multiple = {value}"));
        (settings.refresh.stale_after_multiple, problems.len())
    };
    assert_eq!(["1.5", "0.1", "3.0", "3.01", "7"].map(read), [(2, 0), (1, 0), (3, 0), (4, 0), (7, 0)]);
    assert_eq!(["-0.5", "1000.5", "nan", "inf", "'3'"].map(read), [(2, 1); 5]);
}

#[test]
fn an_empty_value_is_not_the_default() {
    let notify = parse("[notify]\nwake_on = []\ninstructions = ''\nsignatures = []").0.notify;
    assert_eq!((notify.wake_on, notify.instructions), (Some(Vec::<EventKind>::new()), Some(String::new())));
    assert!(notify.signatures.is_empty());
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    for text in [EVERYTHING.to_owned(), EVERYTHING.replace('\n', "\r\n"), format!("\u{FEFF}{EVERYTHING}")] {
        let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            assert_eq!(Settings::parse(&bytes), parse(EVERYTHING));
        }
    }
    let (settings, problems) = Settings::parse(b"# r\xe9glages\n[notify]\nwake = false\ninstructions = 'Zo\xeb'");
    assert_eq!((settings.notify.wake, settings.notify.instructions, problems.len()), (false, None, 1));
}

#[test]
fn a_bad_setting_is_described_and_keeps_its_default() {
    let mut report = String::new();
    for line in [
        "refresh.interval_seconds = 'soon'",
        "refresh.interval_seconds = 0",
        "refresh.interval_seconds = 5m",
        "refresh.jitter_seconds = -1",
        "refresh.active_seconds = 1.5",
        "retention.terminal_ttl_days = 9223372036854775807",
        "notify.wake = False",
        "notify.wake = {}",
        "notify.wake_on = ['feedback', 'check_failed']",
        "notify.wake_on = ['everything']",
        "notify.muted = 'ann'",
        "notify.signatures = [' ']",
        "notify.command = 'notify-send hi'",
        "notify.command = ['']",
        "github.hosts = ['a b']",
        "github.accounts = 'ann'",
        "github.accounts.acme = '--help'",
        "github.accounts.'a/b/c' = 'ann'",
        "github.api_urls.'example.com' = 'http://me:hunter2@example.com'",
        "picker.theme = dark",
        "picker.theme = \"\\u001b[2J\"",
        "refresh.intervall_seconds = 60",
        "refresh.interval = 60",
        "notifications.wake = false",
        "wake = false",
        "colour = true",
        "just words",
        "checks.ignore = 'codecov/*'",
        "checks.ignore = ['']",
        "repos = ['acme/web']",
        "repos.web.checks.ignore = ['a']",
        "repos.'acme/*'.checks.ignore = ['a']",
        "repos.'acme/web'.refresh.enabled = false",
        "repos.'acme/web'.ignore = ['a']",
        "repos.'acme/web.js'.check.ignore = ['a']",
        "repos.'acme/web'.notify.mute = ['ann']",
        "[repos.acme/web.checks]",
    ] {
        let (settings, problems) = parse(line);
        assert_eq!((settings, problems.len()), (Settings::default(), 1), "{line}: {problems:?}");
        report += &format!("{}\n", problems[0]);
    }
    insta::assert_snapshot!(report);
}

#[test]
fn a_broken_line_takes_nothing_else_with_it() {
    let good = parse(EVERYTHING).0;
    for broken in ["oops", "x = \"open", "x = [1,\n2,", "x = '''", "x = {", "= 1", "<<<<<<< HEAD", "x = 1 2"] {
        for section in ["[refresh]\n", "[notify]\n", "[github]\n"] {
            let (settings, problems) = parse(&EVERYTHING.replace(section, &format!("{section}{broken}\n")));
            assert_eq!((&settings, problems.len()), (&good, 1), "{broken}: {problems:?}");
        }
    }
    let (settings, problems) = parse(&EVERYTHING.replace("[notify]", "[notify"));
    assert_eq!((settings, problems), (good, vec!["line 13: expected [notify], found [notify".to_owned()]));
}

#[test]
fn a_repeated_key_or_section_is_reported_and_still_applies() {
    let (settings, problems) = parse("[notify]\nmax_wakes = 1\nmax_wakes = 2\nwake = false\n");
    assert_eq!((settings.notify.max_wakes, settings.notify.wake), (2, false));
    assert_eq!(problems, ["line 3: notify.max_wakes is set again; the later value counts"]);

    let (settings, problems) = parse("[notify]\nmax_wakes = 1\n[notify]\nwake = false\n");
    assert_eq!((settings.notify.max_wakes, settings.notify.wake), (1, false));
    assert_eq!(problems, ["line 3 is not valid TOML: duplicate key"]);
}

#[test]
fn a_glob_matches_a_whole_name_and_only_stars_and_question_marks_are_special() {
    for (glob, name, is_ignored) in [
        ("codecov/*", "codecov/project/ui", true),
        ("*lint*", "CI / Lint (push)", true),
        ("test (3.11, ubuntu)", "test (3.11, ubuntu)", true),
        ("test (3.1?, *)", "test (3.12, macos)", true),
        ("build [linux]", "build [linux]", true),
        ("build ${{ matrix.os }}", "build ${{ matrix.os }}", true),
        ("build [linux]", "build l", false),
        ("test", "test (3.11)", false),
        ("a.c", "abc", false),
    ] {
        assert_eq!(parse(&format!("checks.ignore = ['{glob}']")).0.checks.ignores(name), is_ignored, "{glob}, {name}");
    }
}

#[test]
fn a_repository_overrides_key_by_key_and_its_host_wins() {
    let (mut settings, problems) = parse(
        r#"
        [repos."Git.Example.com/acme/web.js".notify]
        max_wakes = 3
        [repos."Acme/Web.js".notify]
        max_wakes = 2
        muted = []
        wake = true
        [notify]
        max_wakes = 1
        muted = ["ann"]
        wake = false
        "#,
    );
    assert_eq!(problems, [""; 0]);
    settings.notify.batch_seconds = 7;
    let of = |repo| settings.for_repo(&Repo::parse(repo).unwrap());
    for (repo, max_wakes) in
        [("acme/WEB.js", 2), ("other.example.com/acme/web.js", 2), ("git.example.com/acme/web.js", 3)]
    {
        let notify = &of(repo).notify;
        assert_eq!((notify.max_wakes, notify.muted.len(), notify.wake, notify.batch_seconds), (max_wakes, 0, true, 7));
    }
    assert!(matches!(of("acme/web"), Cow::Borrowed(general) if general.notify.max_wakes == 1));
}

#[test]
fn a_repository_may_be_named_like_a_section_or_by_its_url() {
    for name in ["acme/notify", "acme/web.checks", "acme/.github", "acme/acme.github.io", "https://github.com/acme/web"]
    {
        let (settings, problems) = parse(&format!("[repos.'{name}'.checks]\nignore = ['a']\n[repos.'{name}'.notify]"));
        assert_eq!(problems, [""; 0]);
        assert!(settings.for_repo(&Repo::parse(name).unwrap()).checks.ignores("a"), "{name}");
    }
}

#[test]
fn a_repository_can_be_given_in_json() {
    let (settings, problems) =
        Settings::from_json(&serde_json::json!({"repos": {"Acme/web.js": {"checks": {"ignore": ["a"]}}}}));
    assert_eq!(problems, [""; 0]);
    assert!(settings.for_repo(&Repo::parse("acme/web.js").unwrap()).checks.ignores("a"));
}

#[test]
fn a_bad_value_for_a_repository_leaves_the_general_one() {
    let (settings, problems) = parse("notify.max_wakes = 1\nrepos.'acme/web'.notify.max_wakes = 'few'");
    assert_eq!((settings.for_repo(&Repo::parse("acme/web").unwrap()).notify.max_wakes, problems.len()), (1, 1));
}

#[test]
fn what_governs_a_whole_session_cannot_be_set_for_a_repository() {
    let (settings, problems) = parse("repos.'acme/web'.notify.stop_surface = false");
    assert!(settings.for_repo(&Repo::parse("acme/web").unwrap()).notify.stop_surface);
    assert!(problems[0].contains("set it in [notify]"), "{problems:?}");
}

#[test]
fn one_bad_login_does_not_lift_a_restriction() {
    let (settings, problems) = parse("notify.reviewers = ['ann', 'not one', 7]");
    assert_eq!((settings.notify.reviewers, problems.len()), (vec!["ann".to_owned()], 2));
}

#[test]
fn values_and_problems_are_bounded_and_masked() {
    let (settings, problems) = parse(&format!("notify.instructions = '{}'", "é".repeat(2000)));
    assert_eq!((settings.notify.instructions.unwrap().chars().count(), problems.len()), (1000, 1));
    assert_eq!(parse(&"junk\n".repeat(500)).1.len(), 51);
    assert_eq!(parse(&"#".repeat(300_000)).1, ["the file is over the limit of 256 KiB, so it is ignored"]);
    assert_eq!(parse(&format!("x = {}", "[".repeat(20_000))).1.len(), 1);
    assert_eq!(
        parse(&format!("github.token = '{}'", github_token())).1,
        ["github.token = \"[masked]\": not a setting"]
    );
}

#[test]
fn an_api_root_is_https_or_on_loopback() {
    for root in ["https://www.example.com/api/v3", "http://localhost", "http://127.0.0.2:81/a", "http://[::1]:8080"] {
        assert_eq!(check_api_url(&format!(" {root}/ ")).as_deref(), Ok(root));
    }
    for url in [
        "",
        "example.com",
        "ftp://localhost",
        "https://",
        "http://example.com",
        "http://127.0.0.1.evil.com",
        "http://localhost.evil.com",
        "http://www.localhost",
        "http://localhost@evil",
        "http://localhost:80@evil",
        "http://evil\\@localhost",
        "http://evil#.localhost",
        "http://evil?x=/localhost",
        "http://0127.0.0.1",
        "http://0.0.0.0",
        "http://[::1].evil.com",
        "http://[::2]",
        "http://localhost:99999",
        "https://example.com/a?b",
        "https://example.com/a\nb",
    ] {
        assert!(check_api_url(url).is_err(), "{url}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn damage_never_gives_an_unusable_value(at in 0..EVERYTHING.len(), junk in prop::collection::vec(any::<u8>(), 0..8)) {
        let mut bytes = EVERYTHING.as_bytes().to_vec();
        bytes.splice(at..=at, junk);
        let (settings, problems) = Settings::parse(&bytes);
        prop_assert!(settings.refresh.interval_seconds >= 1 && settings.github.points_per_hour >= 1);
        prop_assert!(problems.iter().all(|problem| !problem.contains(char::is_control)), "{:?}", problems);
    }
}
