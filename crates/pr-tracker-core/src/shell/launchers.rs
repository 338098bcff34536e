//! Finds what a command line really starts, behind wrappers, nested shells and `xargs`.

/// How many words of wrappers may come before a command.
const MAX_WRAPPER_WORDS: usize = 64;

/// Programs that only print, search or look up their arguments, wherever they stand on the line.
const PRINTERS: &str = "ack ag apropos awk cat cowsay echo egrep fgrep figlet findstr grep jq logger man notify-send \
    pgrep printf rg sed tee tldr whatis whereis which";
/// Like [`PRINTERS`], but only as the first word: behind a wrapper, such common names are more likely its arguments.
const LEADING_PRINTERS: &str = "alias banner cp cut export fd hash head help history info less locate ls mkdir more mv \
    open print rm say sort tail touch tr type wc where whence yes";
const SHELLS: &str = "ash bash dash fish ksh sh zsh";
/// Programs that hand the value of an option to a shell.
const SCRIPT_OPTIONS: &[(&str, &[&str])] = &[
    ("env", &["-S", "--split-string"]),
    ("flock", &["-c", "--command"]),
    ("mise", &["-c", "--command"]),
    ("nix-shell", &["--run", "--command"]),
    ("npx", &["-c", "--call"]),
    ("runuser", &["-c", "--command"]),
    ("script", &["-c", "-qc", "-qec", "-qefc", "-qfc", "-ec", "--command"]),
    ("sg", &["-c"]),
    ("su", &["-c", "-lc", "--command"]),
];

pub(super) enum Launch {
    Program,
    Script(Script),
    /// A command that runs once for each item, which replaces the placeholder or else comes last.
    Each {
        command: Vec<String>,
        placeholder: Option<String>,
    },
}

#[derive(Default)]
pub(super) struct Script {
    pub(super) code: Code,
    pub(super) arguments: Vec<String>,
    /// The shell's options, such as `-e`.
    pub(super) options: Vec<String>,
    pub(super) is_powershell: bool,
    pub(super) is_remote: bool,
}

#[derive(Default)]
pub(super) enum Code {
    Text(String),
    File(String),
    #[default]
    Stdin,
}

impl Script {
    pub(super) fn posix(code: String, arguments: &[String]) -> Self {
        Self { code: Code::Text(code), arguments: arguments.to_vec(), ..Self::default() }
    }

    /// The words joined into a script, or standard input if there are none.
    fn joined(words: &[String]) -> Self {
        if words.is_empty() || words == ["-"] { Self::default() } else { Self::posix(words.join(" "), &[]) }
    }
}

/// Whether a name is in a list that spaces separate.
pub(crate) fn is_listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

/// Whether a program only prints, searches or looks up its arguments.
pub(crate) fn only_prints(name: &str) -> bool {
    is_listed(PRINTERS, name) || is_listed(LEADING_PRINTERS, name)
}

/// A program's name without its folder or Windows extension, in lower case.
pub(crate) fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().filter(|name| name.len() < 64).unwrap_or_default().to_ascii_lowercase();
    [".exe", ".cmd"].iter().find_map(|extension| name.strip_suffix(extension)).map_or(name.clone(), str::to_owned)
}

/// Where in `words` the real command starts, and what it does. Any unknown program counts as a wrapper.
pub(super) fn find(
    words: &[String],
    is_tool: fn(&[String]) -> bool,
    is_written: impl Fn(&str) -> bool,
) -> (usize, Launch) {
    for at in 0..words.len().min(MAX_WRAPPER_WORDS) {
        let (name, arguments) = (program_name(&words[at]), &words[at + 1..]);
        let is_user = at > 0 && matches!(words[at - 1].as_str(), "-u" | "--user");
        let is_lookup = name == "command" && arguments.first().is_some_and(|flag| flag == "-v" || flag == "-V");
        let is_printer = if at == 0 { only_prints(&name) } else { is_listed(PRINTERS, &name) };
        if is_lookup || (is_printer && !is_user) {
            return (at, Launch::Program);
        }
        let launch = match name.as_str() {
            _ if is_listed(SHELLS, &name) => shell(arguments, &is_written),
            "source" | "." if at == 0 => shell(arguments, &is_written),
            "pwsh" | "powershell" => powershell(arguments),
            "cmd" => after(arguments, &["/c", "/C", "//c"]).map(|code| Launch::Script(Script::joined(code))),
            "ssh" => ssh(arguments),
            "xargs" => Some(xargs(arguments)),
            "parallel" => parallel(arguments),
            "find" => after(arguments, &["-exec", "-execdir"]).and_then(|rest| each(rest, &[";", "+"])),
            "git" => git(arguments),
            _ => SCRIPT_OPTIONS
                .iter()
                .find(|(program, _)| *program == name)
                .and_then(|(_, options)| after(arguments, options)?.first())
                .map(|code| Launch::Script(Script::posix(code.clone(), &[]))),
        };
        if let Some(launch) = launch.or_else(|| is_tool(&words[at..]).then_some(Launch::Program)) {
            return (at, launch);
        }
    }
    (0, Launch::Program)
}

/// The words after the first of those options.
fn after<'a>(words: &'a [String], options: &[&str]) -> Option<&'a [String]> {
    words.iter().position(|word| options.contains(&word.as_str())).map(|at| &words[at + 1..])
}

/// The words after the leading options. `valued` has the letters that take the next word.
fn skip_options<'a>(mut words: &'a [String], valued: &str) -> &'a [String] {
    while let [option, rest @ ..] = words
        && let Some(letters) = option.strip_prefix(['-', '+']).filter(|letters| !letters.is_empty())
    {
        let takes_next = !letters.starts_with('-') && letters.find(|c| valued.contains(c)) == Some(letters.len() - 1);
        words = rest.get(usize::from(takes_next)..).unwrap_or_default();
    }
    words
}

fn shell(arguments: &[String], is_written: impl Fn(&str) -> bool) -> Option<Launch> {
    let operands = skip_options(arguments, "oO");
    let options = arguments[..arguments.len() - operands.len()].to_vec();
    let has = |letter| options.iter().any(|o| o.starts_with('-') && !o.starts_with("--") && o.contains(letter));
    let script = match operands {
        _ if has('n') => return Some(Launch::Program),
        [code, rest @ ..] if has('c') => Script::posix(code.clone(), rest.get(1..).unwrap_or_default()),
        [path, rest @ ..] if is_written(path) => {
            Script { code: Code::File(path.clone()), arguments: rest.to_vec(), ..Script::default() }
        }
        [path, ..] if !has('s') && path != "-" && path != "/dev/stdin" => return None,
        _ => Script { arguments: operands.to_vec(), ..Script::default() },
    };
    Some(Launch::Script(Script { options, ..script }))
}

fn powershell(arguments: &[String]) -> Option<Launch> {
    let is = |word: &str, option: &str| word.len() > 1 && option.starts_with(&word.to_ascii_lowercase());
    let script = if let Some(at) = arguments.iter().position(|word| is(word, "-command")) {
        Script::joined(&arguments[at + 1..])
    } else if let Some(at) = arguments.iter().position(|word| is(word, "-file")) {
        Script { code: Code::File(arguments.get(at + 1)?.clone()), ..Script::default() }
    } else {
        Script::joined(arguments.last().filter(|word| !word.starts_with('-')).map_or(&[], std::slice::from_ref))
    };
    Some(Launch::Script(Script { is_powershell: true, ..script }))
}

fn ssh(arguments: &[String]) -> Option<Launch> {
    const VALUED: &str = "BbcDEeFIiJLlmOoPpQRSWw";
    let after_host = skip_options(arguments, VALUED).get(1..)?;
    Some(Launch::Script(Script { is_remote: true, ..Script::joined(skip_options(after_host, VALUED)) }))
}

fn xargs(arguments: &[String]) -> Launch {
    let command = skip_options(arguments, "adEILnPs");
    let options = &arguments[..arguments.len() - command.len()];
    let placeholder = options.iter().enumerate().find_map(|(at, option)| match option.as_str() {
        "-i" | "--replace" => Some("{}".to_owned()),
        _ if option.ends_with('I') => options.get(at + 1).cloned(),
        _ => option.split_once('I').map(|(_, placeholder)| placeholder.to_owned()),
    });
    let command = if command.is_empty() { vec!["echo".to_owned()] } else { command.to_vec() };
    Launch::Each { command, placeholder: placeholder.filter(|placeholder| !placeholder.is_empty()) }
}

fn parallel(arguments: &[String]) -> Option<Launch> {
    let command: Vec<_> =
        skip_options(arguments, "ajnNP").iter().take_while(|word| !word.starts_with(":::")).cloned().collect();
    each(&["sh".to_owned(), "-c".to_owned(), command.join(" ")], &[])
}

fn git(arguments: &[String]) -> Option<Launch> {
    let code = match skip_options(arguments, "Cc") {
        [submodule, rest @ ..] if submodule == "submodule" => skip_options(after(rest, &["foreach"])?, "").join(" "),
        [rebase, rest @ ..] if rebase == "rebase" => after(rest, &["-x", "--exec"])?.first()?.clone(),
        _ => return None,
    };
    each(&["sh".to_owned(), "-c".to_owned(), code], &[])
}

fn each(words: &[String], terminators: &[&str]) -> Option<Launch> {
    let command: Vec<_> = words.iter().take_while(|word| !terminators.contains(&word.as_str())).cloned().collect();
    (!command.is_empty()).then(|| Launch::Each { command, placeholder: Some("{}".to_owned()) })
}
