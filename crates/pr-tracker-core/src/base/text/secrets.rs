//! Finds secrets by their shape.

use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::Regex;

use super::assignment;

/// What stands in place of a secret.
pub(crate) const MASK: &str = "[masked]";

struct Shape {
    /// Lower-case strings, one of which is in every match. The pattern is compiled only for text that holds one.
    hints: &'static [&'static str],
    /// A regular expression. The secret is its first group, or else the whole match.
    pattern: &'static str,
    /// A test case: the text before a secret, and the secret. `~` stands for eight characters, so that secret scanners
    /// ignore this file.
    #[cfg_attr(not(test), expect(dead_code))]
    sample: (&'static str, &'static str),
}

const SHAPES: &[Shape] = &[
    Shape {
        hints: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],
        pattern: r"gh[pousr]_(?:[A-Za-z0-9]{20,}|\d+_eyJ[\w.-]+)",
        sample: ("GitHub ", "ghp_~~~~1234"),
    },
    Shape { hints: &["github_pat_"], pattern: r"github_pat_\w{20,}", sample: ("GitHub ", "github_pat_~~_~~~") },
    Shape {
        hints: &[
            "glpat-",
            "gloas-",
            "gldt-",
            "glrt",
            "glcbt-",
            "glptt-",
            "glft-",
            "glimt-",
            "glagent-",
            "glwt-",
            "glsoat-",
            "glffct-",
            "gr1348941",
        ],
        pattern: r"(?:gl(?:pat|oas|dt|rtr?|cbt|ptt|ft|imt|agent|wt|soat|ffct)-|GR1348941)[\w-]{20,}(?:\.\w+){0,2}",
        sample: ("GitLab ", "glrt-~~~.01.~"),
    },
    Shape { hints: &["glsa_", "glc_"], pattern: r"\bgl(?:sa|c)_[\w+/=]{32,}", sample: ("Grafana ", "glsa_~~~~_~") },
    Shape { hints: &["atbb", "atatt"], pattern: r"\bAT(?:BB|ATT)[\w=-]{28,}", sample: ("Atlassian ", "ATATT3~~~~=~") },
    Shape { hints: &["dckr_"], pattern: r"dckr_[po]at_[\w-]{20,}", sample: ("Docker ", "dckr_pat_~~~") },
    Shape { hints: &["_v1_"], pattern: r"\bdo[opr]_v1_[A-Za-z0-9]{32,}", sample: ("DigitalOcean ", "dop_v1_~~~~~~~~") },
    Shape {
        hints: &["hvs.", "hvb."],
        pattern: r"\bhv[sb]\.[A-Za-z0-9][\w-]*\d[\w-]{20,}",
        sample: ("Vault ", "hvs.~~~~"),
    },
    Shape {
        hints: &[".atlasv1."],
        pattern: r"\w{14}\.atlasv1\.[\w=-]{40,}",
        sample: ("Terraform ", "~123456.atlasv1.~~~~~~"),
    },
    Shape { hints: &["sg."], pattern: r"\bSG\.[\w-]{22}\.[\w-]{43}", sample: ("SendGrid ", "SG.~~123456.~~~~~123") },
    Shape { hints: &["sntry"], pattern: r"\bsntry[su]_[\w+/=]{32,}", sample: ("Sentry ", "sntryu_~~~~~") },
    Shape {
        hints: &["age-secret-key-"],
        pattern: r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
        sample: ("age ", "AGE-SECRET-KEY-1~~~~~~"),
    },
    Shape {
        hints: &[
            "shpat_",
            "shpss_",
            "shpca_",
            "rubygems_",
            "lin_api_",
            "sbp_",
            "sqp_",
            "squ_",
            "sqa_",
            "bkua_",
            "gsk_",
        ],
        pattern: r"\b(?:shp(?:at|ss|ca)|rubygems|lin_api|sbp|sq[pua]|bkua|gsk)_[A-Za-z0-9]{32,}",
        sample: ("Shopify, RubyGems, Linear, Supabase, Sonar, Buildkite or Groq ", "sqp_~~~~~"),
    },
    Shape { hints: &["akia", "asia"], pattern: r"\bA[KS]IA[A-Z0-9]{16}\b", sample: ("AWS ", "AKIA~~") },
    Shape { hints: &["xox", "xapp-"], pattern: r"(?:xox[a-z]|xapp)-\d[\w-]{10,}", sample: ("Slack ", "xoxb-12-~~~") },
    Shape {
        hints: &["hooks.slack.com/"],
        pattern: r"hooks\.slack\.com/\w+/([\w/]{20,})",
        sample: ("https://hooks.slack.com/services/", "~/~/~~~"),
    },
    Shape {
        hints: &["sk-"],
        pattern: r"\bsk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})",
        sample: ("Anthropic or OpenAI ", "sk-ant-api03-~~_~~"),
    },
    Shape { hints: &["npm_"], pattern: r"npm_[A-Za-z0-9]{30,}", sample: ("npm ", "npm_~~~~1234") },
    Shape { hints: &["pypi-ag"], pattern: r"pypi-Ag[\w-]{20,}", sample: ("PyPI ", "pypi-AgE~~~~~~") },
    Shape { hints: &["hf_"], pattern: r"\bhf_[A-Za-z0-9]{30,}", sample: ("Hugging Face ", "hf_~~~~12") },
    Shape {
        hints: &["aiza", "ya29.", "gocspx-"],
        pattern: r"AIza[\w-]{30,}|(?:ya29\.|GOCSPX-)[\w.-]{20,}",
        sample: ("Google ", "AIza~~~~123"),
    },
    Shape {
        hints: &["k_live_", "k_test_", "whsec_"],
        pattern: r"\b(?:[sr]k_live|[sr]k_test|whsec)_[A-Za-z0-9]{16,}",
        sample: ("Stripe ", "sk_live_~~~"),
    },
    Shape { hints: &["eyj"], pattern: r"eyJ[\w-]{8,}\.ey[\w-]+(?:\.[\w-]+)?", sample: ("JWT ", "eyJ~~.eyJ~~.~~") },
    Shape { hints: &["://"], pattern: r#"://[^\s/:@"]*:([^\s/"$\[][^\s/"]*)@"#, sample: ("postgres://app:", "p@ss~") },
    Shape { hints: &["://"], pattern: r"https?://([\w-]{32,})[:@]", sample: ("https://", "~~~~~") },
    Shape {
        hints: &["sig=", "signature="],
        pattern: r"(?i)[?&](?:sig|x-\w+-signature)=([\w%+/=-]{16,})",
        sample: ("download?sv=1&sig=", "~~%2B~"),
    },
    Shape {
        hints: &["authorization"],
        pattern: r#"(?i)authorization["']? ?[:=] ?["']?(?:basic|bearer|token) +([\w.~+/=-]{6,})"#,
        sample: ("Authorization: Basic ", "~~=="),
    },
    Shape {
        hints: &["bearer ", "authorization: "],
        pattern: r"(?i)(?:bearer|authorization:) ([\w.~+/=-]{24,})",
        sample: ("sent Bearer ", "~~~~"),
    },
    Shape {
        hints: &["--password ", "--token ", "--api-key "],
        pattern: r#"--(?:password|token|api-key) +["']?(\w[^\s"'`]*\d[^\s"'`]*)"#,
        sample: ("login --password ", "~"),
    },
];

static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];

/// `text` with `[masked]` in place of each secret. [`Text`](super::Text) also finds those that escapes split.
pub fn mask(text: &str) -> String {
    let mut secrets = private_keys(text);
    secrets.extend(assignment::secret_values(text));
    secrets.extend(shaped(text));
    secrets.sort_unstable_by_key(|secret| secret.start);

    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        if secret.start >= copied {
            masked.push_str(&text[copied..secret.start]);
            masked.push_str(MASK);
        }
        copied = copied.max(secret.end);
    }
    masked + &text[copied..]
}

fn shaped(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let mut secrets = Vec::new();
    for (shape, compiled) in SHAPES.iter().zip(&COMPILED) {
        // URLs are common, and only one with an `@` can hold credentials.
        let is_hinted = |lower: &str| {
            shape.hints.iter().any(|&hint| lower.contains(hint) && (hint != "://" || lower.contains('@')))
        };
        if !is_hinted(&lower) {
            continue;
        }
        let mut start = 0;
        for line in lower.split_inclusive('\n') {
            if is_hinted(line) {
                let regex = compiled.get_or_init(|| Regex::new(shape.pattern).expect("a test compiles every pattern"));
                let matches = regex.captures_iter(&text[start..start + line.len()]);
                let found = matches.filter_map(|groups| groups.get(1).or_else(|| groups.get(0)));
                secrets.extend(found.map(|secret| start + secret.start()..start + secret.end()));
            }
            start += line.len();
        }
    }
    secrets
}

/// Where the private keys are: from each header to its footer, or to the end. A header with no key after it is left
/// alone.
fn private_keys(text: &str) -> Vec<Range<usize>> {
    const HEADER_BYTES: usize = 300;
    let (mut keys, mut body_end) = (Vec::new(), 0);
    for (start, _) in text.match_indices("-----BEGIN ") {
        // Skip only headers inside the last key's body, since a footer that was cut short can run into the next header.
        if start < body_end {
            continue;
        }
        let rest = &text[start..];
        let near = &rest[..rest.floor_char_boundary(HEADER_BYTES)];
        let is_private = near.split("-----").nth(1).is_some_and(|label| label.contains("PRIVATE KEY"));
        if is_private && (near.contains("-----END ") || has_base64_run(near.as_bytes())) {
            let footer = rest.find("-----END ");
            body_end = start + footer.unwrap_or(rest.len());
            let end = footer.and_then(|footer| {
                let label = footer + "-----END ".len();
                rest[label..].find("-----").map(|dashes| label + dashes + "-----".len())
            });
            keys.push(start..start + end.unwrap_or(rest.len()));
        }
    }
    keys
}

/// Whether `bytes` hold what could be a line of a key's body.
pub(crate) fn has_base64_run(bytes: &[u8]) -> bool {
    bytes.split(|b| !b.is_ascii_alphanumeric() && !b"+/=".contains(b)).any(|run| run.len() >= 24)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_footer_that_was_cut_short_does_not_hide_the_next_key() {
        let [header, footer] = ["BEGIN", "END"].map(|edge| format!("-----{edge} PRIVATE {}-----", "KEY"));
        let body = "A1B2C3D4".repeat(8);
        let text = format!("{header}\n{body}\n-----END PRIV\n{header}\n{body}\n{footer} sent");
        assert_eq!(mask(&text), format!("{MASK} sent"));
    }

    #[test]
    fn every_shape_masks_its_sample_and_nothing_around_it() {
        for Shape { pattern, sample: (before, secret), .. } in SHAPES {
            let after = if before.contains("://") { "@host" } else { " sent" };
            let text = format!("é\n{before}{}{after}", secret.replace('~', "A1B2C3D4"));
            assert!(Regex::new(pattern).unwrap().is_match(&text), "{pattern}");
            assert_eq!(mask(&text), format!("é\n{before}{MASK}{after}"), "{pattern}");
        }
    }
}
