//! Interprets one simple command: a function, a builtin, a program that prints text, or a launcher of another command.

use std::rc::Rc;

use super::flow::{Call, Exits, Flow, Input, Role};
use super::interpret::{Jump, Shell, Sink, Source};
use super::launchers::{self, Launch, Script, is_listed, program_name};
use super::printing::{echo, printf};
use super::syntax::{Assignment, Word};
use super::value::{UNKNOWN, derived, is_known, origins, output_of};

/// Programs that print some of what they read.
const FILTERS: &str = "awk column cut egrep fgrep gawk grep head jq less more nl paste rg sed sort tac tail tr ts uniq";
/// Programs that print nothing when they succeed.
const QUIET: &str = "alias chmod clip cp export hash ln mkdir mv open pbcopy rm sleep touch wait wc wl-copy xclip";

impl Shell {
    pub(super) fn command(&mut self, assignments: &[Assignment], words: &[Word], mut entry: Exits) -> Flow {
        let words = self.fields(words, &mut entry);
        let before = (!words.is_empty() && !assignments.is_empty()).then(|| self.scope.variables.clone());
        let mut flow = Flow::ok(entry);
        for assignment in assignments {
            flow = self.assign(assignment, flow.either());
        }
        if !words.is_empty() {
            flow = self.start(&words, flow.either());
        }
        // Undo the assignments before the command, except for `read`: `IFS= read line` must keep the variable that it
        // set.
        if let Some(before) = before.filter(|_| words[0] != "read") {
            self.scope.variables = before;
        }
        flow
    }

    fn start(&mut self, words: &[String], entry: Exits) -> Flow {
        let words = if words.len() > 1 && words[0] == "time" { &words[1..] } else { words };
        let (name, arguments) = (words[0].as_str(), &words[1..]);
        if let Some(body) = self.scope.functions.get(name).cloned() {
            return self.with_arguments(arguments, entry, |shell, entry| shell.run(&body, entry));
        }
        let operand = arguments.iter().find(|word| *word == "-" || !word.starts_with('-')).map(String::as_str);
        match name {
            "true" | ":" => Flow::ok(entry),
            "false" => Flow::decided(entry, false),
            "test" => self.test(arguments, entry),
            "[" | "[[" => self.test(&arguments[..arguments.len().saturating_sub(1)], entry),
            "break" => self.jump(Jump::Break, Some("0"), entry),
            "continue" => self.jump(Jump::Continue, Some("0"), entry),
            "return" => self.jump(Jump::Return, operand, entry),
            "exit" => self.jump(Jump::Exit, operand, entry),
            "eval" => self.source(Source::Posix(&arguments.join(" ")), entry),
            "cd" | "pushd" | "popd" => {
                self.change_dir(operand.unwrap_or(if name == "popd" { "-" } else { "~" }));
                self.call(words, Role::Quiet, false, &entry)
            }
            "read" | "mapfile" | "readarray" => {
                let line = derived(&self.read_stdin().unwrap_or_default());
                arguments
                    .iter()
                    .filter(|word| !word.starts_with('-'))
                    .for_each(|name| self.set(name, vec![line.clone()]));
                self.fork(entry)
            }
            "printf" if arguments.len() > 2 && arguments[0] == "-v" => {
                self.set(&arguments[1], vec![printf(&arguments[2..])]);
                Flow::ok(entry)
            }
            "set" | "shift" | "trap" | "unset" => {
                self.change_settings(name, arguments);
                Flow::ok(entry)
            }
            _ => self.nested(entry, |shell, entry| shell.launch(words, entry)),
        }
    }

    fn change_settings(&mut self, builtin: &str, arguments: &[String]) {
        match (builtin, arguments) {
            ("set", [dashes, values @ ..]) if dashes == "--" => self.set("@", values.to_vec()),
            ("set", _) => self.set_options(arguments),
            ("shift", _) => {
                let count = arguments.first().and_then(|count| count.parse().ok()).unwrap_or(1);
                if let Some(all) = self.scope.variables.get("@") {
                    self.set("@", all.iter().skip(count).cloned().collect());
                }
            }
            ("trap", [script, signals @ ..]) if signals.iter().any(|signal| signal == "EXIT" || signal == "0") => {
                self.scope.exit_trap = (script != "-").then(|| script.as_str().into());
            }
            ("unset", _) => {
                for name in arguments {
                    self.set(name, Vec::new());
                    Rc::make_mut(&mut self.scope.functions).remove(name);
                }
            }
            _ => {}
        }
    }

    fn set_options(&mut self, options: &[String]) {
        for option in options {
            self.scope.pipefail |= option == "pipefail";
            if option == "errexit"
                || (option.starts_with(['-', '+']) && !option.starts_with("--") && option.contains('e'))
            {
                self.scope.exits_on_error = !option.starts_with('+');
            }
        }
    }

    fn jump(&mut self, jump: Jump, status: Option<&str>, entry: Exits) -> Flow {
        let flow = match status.filter(|status| is_known(status)) {
            Some(status) => Flow::decided(entry, status == "0"),
            None => self.fork(entry),
        };
        self.jumps.push((jump, flow));
        Flow::default()
    }

    fn with_arguments(
        &mut self,
        arguments: &[String],
        entry: Exits,
        play: impl FnOnce(&mut Self, Exits) -> Flow,
    ) -> Flow {
        let (outer, mark) = (self.scope.variables.get("@").cloned(), self.jumps.len());
        self.set("@", arguments.to_vec());
        let mut flow = play(self, entry);
        flow.add(self.land(Jump::Return, mark));
        self.set("@", outer.map_or_else(|| vec![UNKNOWN.to_string()], |outer| outer.to_vec()));
        flow
    }

    fn test(&mut self, arguments: &[String], entry: Exits) -> Flow {
        let words: Vec<_> = arguments.iter().map(String::as_str).collect();
        let comparable = |text: &str| is_known(text) && !text.contains(['*', '?', '[']);
        match words[..] {
            ["-n", text] | [text] => self.is_filled(text, entry),
            ["-z", text] => self.is_filled(text, entry).negated(),
            [a, operator @ ("=" | "==" | "-eq" | "!=" | "-ne"), b]
                if comparable(a) && comparable(b) && !self.context.repeats =>
            {
                Flow::decided(entry, (a == b) != matches!(operator, "!=" | "-ne"))
            }
            _ => self.fork(entry),
        }
    }

    fn is_filled(&mut self, text: &str, entry: Exits) -> Flow {
        if is_known(text) && !self.context.repeats {
            return Flow::decided(entry, !text.is_empty());
        }
        // The captured output of a call that has just failed is taken to be empty.
        let calls = origins(text);
        let (empty, open) = entry.into_iter().partition(|exit| !exit.succeeded && calls == [exit.call]);
        let mut flow = self.fork(open);
        flow.add(Flow::decided(empty, false));
        flow
    }

    /// Interprets the command that `words` really starts, behind any wrappers.
    fn launch(&mut self, words: &[String], entry: Exits) -> Flow {
        if let Some(code) = words[0].contains(['/', '\\', UNKNOWN]).then(|| self.read_file(&words[0])).flatten() {
            return self.script(Script::posix(code, &words[1..]), entry);
        }
        let files = &self.files;
        let is_written = |path: &str| files.contains_key(path.trim_start_matches("./"));
        let (at, launch) = launchers::find(words, self.is_tool, is_written);
        self.subshell(entry, |shell, entry| {
            for (index, word) in words[..at].iter().enumerate() {
                match word.split_once('=') {
                    Some(("--chdir", dir)) => shell.change_dir(dir),
                    Some((name, value)) if !name.starts_with('-') => shell.set(name, vec![value.to_owned()]),
                    _ if word == "-C" && words[0] == "env" => shell.change_dir(&words[index + 1]),
                    _ => {}
                }
            }
            match launch {
                Launch::Program => shell.program(&words[at..], at > 0, &entry),
                Launch::Script(script) => shell.script(script, entry),
                Launch::Each { command, placeholder } => {
                    let item = derived(&shell.read_stdin().unwrap_or_default());
                    let places = |word: &String| placeholder.as_ref().map_or(0, |mark| word.matches(mark).count());
                    if !shell.afford(command.iter().map(|word| word.len() + places(word) * item.len()).sum()) {
                        return Flow::ok(entry);
                    }
                    let command: Vec<_> = match placeholder {
                        Some(placeholder) => command.iter().map(|word| word.replace(&placeholder, &item)).collect(),
                        None => command.into_iter().chain([item]).collect(),
                    };
                    shell
                        .repeat(entry, |shell, entry| shell.nested(entry, |shell, entry| shell.launch(&command, entry)))
                }
            }
        })
    }

    fn script(&mut self, script: Script, entry: Exits) -> Flow {
        let code = match script.code {
            launchers::Code::Text(code) => Some(code),
            launchers::Code::File(path) => self.read_file(&path),
            launchers::Code::Stdin => self.read_stdin(),
        };
        let code = code.unwrap_or_else(|| UNKNOWN.to_string());
        self.subshell(entry, |shell, entry| {
            shell.scope.exits_on_error = false;
            shell.set_options(&script.options);
            if script.is_remote {
                shell.scope.dir = UNKNOWN.to_string();
            }
            let source = if script.is_powershell { Source::PowerShell(&code) } else { Source::Posix(&code) };
            shell.with_arguments(&script.arguments, entry, |shell, entry| shell.source(source, entry))
        })
    }

    fn program(&mut self, words: &[String], wrapped: bool, entry: &Exits) -> Flow {
        let (name, arguments) = (program_name(&words[0]), &words[1..]);
        let operands: Vec<_> = arguments.iter().filter(|word| !word.starts_with('-')).collect();
        let stdin = |shell: &mut Self| shell.read_stdin().unwrap_or_else(|| format!("{UNKNOWN}\n"));
        let has_option =
            |letter| arguments.iter().any(|w| w.starts_with('-') && !w.starts_with("--") && w.contains(letter));
        let (text, may_fail) = match name.as_str() {
            "echo" => (echo(arguments), false),
            "printf" => (printf(arguments), false),
            "cat" if operands.is_empty() => (stdin(self), false),
            "cat" => {
                let read = |path: &&String| self.read_file(path).unwrap_or_else(|| derived(path) + "\n");
                (operands.iter().map(read).collect(), true)
            }
            "tee" => {
                let text = stdin(self);
                for path in operands {
                    let sink = self.open_file(path, has_option('a'));
                    if sink == Sink::Shown {
                        let shown = Call { role: Role::Prints(text.clone()), stdout_shown: true, ..Call::default() };
                        let exits = self.add_call(shown, entry).ok;
                        return Flow::ok(self.call(words, Role::Prints(text), wrapped, &exits).ok);
                    }
                    self.write(sink, &text);
                }
                (text, false)
            }
            "grep" | "rg" if has_option('q') || has_option('c') => return self.fork(entry.clone()),
            _ if is_listed(FILTERS, &name) => {
                let files: String = operands.iter().filter_map(|path| self.read_file(path)).collect();
                let values = if name == "jq" && has_option('n') { arguments.concat() } else { String::new() };
                (derived(&(stdin(self) + &files + &values)) + "\n", true)
            }
            _ if is_listed(QUIET, &name) => return self.call(words, Role::Quiet, wrapped, entry),
            _ => return self.call(words, Role::Program, wrapped, entry),
        };
        let flow = self.call(words, Role::Prints(text), wrapped, entry);
        if may_fail { flow } else { Flow::ok(flow.ok) }
    }

    fn call(&mut self, words: &[String], role: Role, wrapped: bool, entry: &Exits) -> Flow {
        let (stdout, stderr) = (self.streams.stdout, self.streams.stderr);
        let output = format!("{}\n", output_of(self.calls.len()));
        let mut call = Call {
            words: words.to_vec(),
            wrapped,
            dir: self.scope.dir.clone(),
            stdout_shown: stdout == Sink::Shown,
            stderr_shown: stderr == Sink::Shown,
            repeats: self.context.repeats,
            in_background: self.context.in_background,
            ..Call::default()
        };
        match &role {
            Role::Prints(text) => self.write(stdout, text),
            Role::Program => {
                self.write(stdout, &output);
                if stderr != stdout {
                    self.write(stderr, &output);
                }
                self.describe_inputs(&mut call);
            }
            Role::Quiet if call.words[0] == "wc" => self.write(stdout, &UNKNOWN.to_string()),
            Role::Fork | Role::Quiet => {}
        }
        self.add_call(Call { role, ..call }, entry)
    }

    fn describe_inputs(&mut self, call: &mut Call) {
        if !(self.is_tool)(&call.words) {
            return;
        }
        let size = self.streams.stdin.text().map_or(0, str::len);
        call.stdin = if self.afford(size) { Input::clone(&self.streams.stdin) } else { Input::Unknown };
        let variables = self.scope.variables.iter().filter(|(name, _)| name.to_ascii_uppercase().starts_with("GH_"));
        let short = variables.filter(|(_, value)| value.len() == 1 && value[0].len() < 512);
        call.environment = short.map(|(name, value)| (name.to_ascii_uppercase(), value.concat())).collect();
        for word in &call.words[1..] {
            let path = word.rsplit(['=', '@']).next().unwrap_or(word);
            call.written.extend(self.read_file(path).map(|text| (path.to_owned(), text)));
        }
    }
}
