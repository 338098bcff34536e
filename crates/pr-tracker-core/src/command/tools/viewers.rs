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

const INTERPRETERS: &str = "bun deno node nodejs perl php py pypy python ruby";
/// What an interpreter's code follows.
const CODE_OPTIONS: &str = "-c -e -E -le -ne -p -pe -r --eval --print eval";
/// Code with one of these names in it may start a program, send a request, or call a module that does.
const ACTING_NAMES: &str = "command create exec execfile execfilesync execsync fetch main open3 passthru popen post \
    publish push qx request requests run ship spawn spawnsync submit subprocess system urlopen";

/// Whether a command that no row fits only shows something.
pub(crate) fn only_shows(words: &[String]) -> bool {
    inline_code(words).map_or_else(|| is_viewer(words), |code| !may_act(code))
}

/// The code that an interpreter is given in place of a script's path, as in `uv run python3.13 -c CODE`.
fn inline_code(words: &[String]) -> Option<&str> {
    let is_interpreter = |word: &String| {
        is_listed(INTERPRETERS, program_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
    };
    let arguments = &words[words.iter().position(is_interpreter)? + 1..];
    let option = arguments.iter().take_while(|word| !is_listed(CODE_OPTIONS, word) && word.starts_with('-')).count();
    let [option, code, ..] = &arguments[option..] else { return None };
    // After `node -r` comes a module's name, which has neither a bracket nor a space.
    (is_listed(CODE_OPTIONS, option) && code.contains(['(', ' '])).then_some(code.as_str())
}

fn may_act(code: &str) -> bool {
    let mut names = code.split(|c: char| !c.is_ascii_alphanumeric());
    code.contains('`') || names.any(|name| is_listed(ACTING_NAMES, &name.to_ascii_lowercase()))
}

fn is_viewer(words: &[String]) -> bool {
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
