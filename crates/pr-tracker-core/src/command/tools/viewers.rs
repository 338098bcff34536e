//! Programs outside the table of tools that only print, search or list. What they print never counts as their doing.

use crate::shell::{is_listed, only_prints, program_name};

const VIEWERS: &str = "base64 bat batcat batgrep bzcat cmp colordiff comm date dd delta diff dmesg exa expand eza fc \
    find fmt fold fzf get-content glow gron gunzip gzip hexdump highlight iconv jless journalctl look lsof lynx mdcat \
    mysql od pbpaste pr-tracker printenv prs ps psql pwd pygmentize rev rga sdiff select-string shuf sift sqlite3 \
    strings tar tig tree ugrep unzip view vim w3m whoami wl-paste xmllint xsel xxd xzcat yq zcat zgrep zless \
    zstdcat";
/// These only fetch, unless they are told to send something.
const FETCHERS: &str = "http https wget xh";
/// Programs that run the command after their own options, and add nothing to it.
const WRAPPERS: &str = "builtin command doas env exec ionice nice nohup rtk stdbuf sudo time timeout unbuffer watch";
/// A subcommand, target or script with one of these words in its name shows something: `docker logs`, `list-prs.sh`.
const SHOWING_WORDS: &str = "blame capture cat describe diff dump find grep help history info inspect list log logs ls \
    print query read search show status tail tree view";
const SENDING_WORDS: &str = "create land new open propose publish push release send ship submit sync upload";
/// How many words after the program may name what it does, as in `docker compose logs`.
const NAMING_WORDS: usize = 2;

/// Whether a command that no row fits only shows something.
pub(crate) fn only_shows(words: &[String]) -> bool {
    let is_wrapping = |word: &&String| {
        is_listed(WRAPPERS, &program_name(word))
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            || word.contains('=')
    };
    let Some((program, arguments)) = words[words.iter().take_while(is_wrapping).count()..].split_first() else {
        return true;
    };
    let name = program_name(program);
    if is_listed(FETCHERS, &name) {
        return !arguments.iter().any(|word| word.ends_with("POST") || word.starts_with("--post-"));
    }
    // Text with a space in it is a title or a message.
    let operands = arguments.iter().take_while(|word| !word.contains(' ')).filter(|word| !word.starts_with('-'));
    let names: Vec<_> =
        [program].into_iter().chain(operands.take(NAMING_WORDS)).map(|word| program_name(word)).collect();
    let mut parts = names.iter().flat_map(|name| name.split(['-', '_', ':', '.']));
    // The first verb decides, so that in `ship fix-log-level` the branch's name does not.
    let verb = parts.find(|part| is_listed(SHOWING_WORDS, part) || is_listed(SENDING_WORDS, part));
    only_prints(&name)
        || is_listed(VIEWERS, &name)
        || arguments.iter().any(|word| word == "json.tool")
        || verb.is_some_and(|verb| is_listed(SHOWING_WORDS, verb))
}
