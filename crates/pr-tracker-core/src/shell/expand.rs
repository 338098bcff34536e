//! Expands words, and follows variables, redirections and the files that a script writes.

use std::rc::Rc;

use super::flow::{Exits, Flow, Input};
use super::interpret::{Shell, Sink, define};
use super::syntax::{Assignment, Form, Node, Redirect, Stream, Word, WordPart};
use super::value::{UNKNOWN, derived, is_hole, is_known, origins};

const MAX_FIELDS: usize = 4_096;
/// The bytes charged for each word on top of its text, since a word is copied and examined several times.
const WORD_COST: usize = 64;

/// The words that one typed word expands to.
#[derive(Default)]
struct Fields {
    done: Vec<String>,
    open: Option<String>,
}

impl Fields {
    fn push(&mut self, text: &str, splits: bool) {
        if !splits {
            return self.open.get_or_insert_default().push_str(text);
        }
        for (index, piece) in text.split([' ', '\t', '\n']).take(MAX_FIELDS - self.done.len()).enumerate() {
            if index > 0 {
                self.end();
            }
            if !piece.is_empty() {
                self.push(piece, false);
            }
        }
    }

    fn end(&mut self) {
        self.done.extend(self.open.take().filter(|_| self.done.len() < MAX_FIELDS));
    }
}

impl Shell {
    /// Expands words into arguments. Substitutions run on the way, moving `entry` past them.
    pub(super) fn fields(&mut self, words: &[Word], entry: &mut Exits) -> Vec<String> {
        let mut fields = Fields::default();
        for word in words {
            if fields.done.len() < MAX_FIELDS {
                *entry = self.expand(word, true, &mut fields, std::mem::take(entry)).either();
            }
        }
        self.extent.expect_room(fields.done.len() < MAX_FIELDS);
        self.afford(WORD_COST * fields.done.len());
        fields.done
    }

    /// Expands a word without splitting it.
    pub(super) fn text(&mut self, word: &Word, entry: &mut Exits) -> String {
        let mut fields = Fields::default();
        *entry = self.expand(word, false, &mut fields, std::mem::take(entry)).either();
        fields.done.join(" ")
    }

    /// Expands `word` into `fields`. The returned flow has the status of the word's last substitution.
    fn expand(&mut self, word: &Word, may_split: bool, fields: &mut Fields, entry: Exits) -> Flow {
        let mut flow = Flow::ok(entry);
        for part in word {
            match part {
                WordPart::Text(text) if self.afford(text.len()) => fields.push(text, false),
                WordPart::Text(_) => fields.push(&UNKNOWN.to_string(), false),
                WordPart::Variable { name, form, splits } => {
                    for (index, element) in self.variable(name, form).iter().enumerate() {
                        if index > 0 {
                            fields.end();
                        }
                        fields.push(element, may_split && *splits);
                    }
                }
                WordPart::Output { script, splits } => {
                    let buffer = self.new_buffer();
                    let outer = std::mem::replace(&mut self.streams.stdout, Sink::Buffer(buffer));
                    flow = self.subshell(flow.either(), |shell, entry| {
                        shell.scope.exits_on_error = false;
                        shell.run(script, entry)
                    });
                    self.streams.stdout = outer;
                    fields.push(std::mem::take(&mut self.buffers[buffer]).trim_end_matches('\n'), may_split && *splits);
                }
            }
        }
        fields.end();
        flow
    }

    fn variable(&mut self, name: &str, form: &Form) -> Vec<String> {
        let value = match name.parse::<usize>() {
            Ok(position @ 1..) => {
                let arguments = self.scope.variables.get("@");
                arguments.map(|all| Rc::new(all.get(position - 1).cloned().into_iter().collect()))
            }
            _ => self.scope.variables.get(name).cloned(),
        };
        let size = value.as_ref().map_or(0, |value| size(value));
        match (value.filter(|_| self.afford(size)), form) {
            (Some(value), Form::Elements) => value.to_vec(),
            (Some(value), Form::Changed) => vec![derived(&value.concat())],
            (Some(value), Form::Or(fallback)) if value.iter().all(String::is_empty) => vec![fallback.clone()],
            (Some(value), _) => vec![value.join(" ")],
            // Use the fallback of an unknown variable only if it names a tool, as in `${GH:-gh}`. Any other text may be
            // overridden by the environment.
            (None, Form::Or(fallback)) if (self.is_tool)(&[fallback.clone(), "help".into()]) => vec![fallback.clone()],
            (None, Form::Value) if name == "HOME" => vec![format!("~{UNKNOWN}")],
            (None, _) => vec![UNKNOWN.to_string()],
        }
    }

    pub(super) fn set(&mut self, name: &str, value: Vec<String>) {
        let value = if self.afford(size(&value)) { value } else { vec![UNKNOWN.to_string()] };
        define(&mut self.scope.variables, name, Rc::new(value));
    }

    /// A copy of standard input, if it is known. Every command in a group can read the same text.
    pub(super) fn read_stdin(&mut self) -> Option<String> {
        let stdin = self.streams.stdin.clone();
        stdin.text().filter(|text| self.afford(text.len())).map(str::to_owned)
    }

    pub(super) fn assign(&mut self, assignment: &Assignment, entry: Exits) -> Flow {
        let mut fields = Fields::default();
        let mut flow = Flow::ok(entry);
        for word in &assignment.values {
            flow = self.expand(word, assignment.is_array, &mut fields, flow.either());
        }
        let extends = assignment.appends && self.scope.variables.contains_key(&assignment.name);
        let mut value = if extends { self.variable(&assignment.name, &Form::Elements) } else { Vec::new() };
        if assignment.is_array {
            value.extend(fields.done);
        } else {
            value = vec![value.concat() + &fields.done.join(" ")];
        }
        self.set(&assignment.name, value);
        flow
    }

    pub(super) fn redirected(&mut self, inner: &Node, redirects: &[Redirect], mut entry: Exits) -> Flow {
        let outer = self.streams.clone();
        for redirect in redirects {
            match redirect {
                Redirect::Text(text) => self.streams.stdin = Rc::new(Input::Text(self.text(text, &mut entry))),
                Redirect::Read(path) => {
                    let path = self.text(path, &mut entry);
                    self.streams.stdin = Rc::new(self.read_file(&path).map_or(Input::File(path), Input::Produced));
                }
                Redirect::Write { stream, path, appends } => {
                    let path = self.text(path, &mut entry);
                    let sink = self.open_file(&path, *appends);
                    if *stream != Stream::Errors {
                        self.streams.stdout = sink;
                    }
                    if *stream != Stream::Output {
                        self.streams.stderr = sink;
                    }
                }
                Redirect::ErrorsToOutput => self.streams.stderr = self.streams.stdout,
                Redirect::OutputToErrors => self.streams.stdout = self.streams.stderr,
            }
        }
        let flow = self.run(inner, entry);
        self.streams = outer;
        flow
    }

    pub(super) fn new_buffer(&mut self) -> usize {
        self.buffers.push(String::new());
        self.buffers.len() - 1
    }

    pub(super) fn open_file(&mut self, path: &str, appends: bool) -> Sink {
        match path {
            "/dev/null" => Sink::Nowhere,
            "/dev/stdout" => self.streams.stdout,
            "/dev/stderr" | "/dev/tty" => self.streams.stderr,
            _ => Sink::Buffer(match self.files.get(file_key(path)) {
                Some(&buffer) if appends => buffer,
                _ => {
                    let buffer = self.new_buffer();
                    if appends {
                        self.buffers[buffer] = format!("{UNKNOWN}\n");
                    }
                    self.files.insert(file_key(path).to_owned(), buffer);
                    buffer
                }
            }),
        }
    }

    /// The text of a file that the script wrote.
    pub(super) fn read_file(&mut self, path: &str) -> Option<String> {
        let buffer = *self.files.get(file_key(path))?;
        Some(if self.afford(self.buffers[buffer].len()) { self.buffers[buffer].clone() } else { UNKNOWN.to_string() })
    }

    pub(super) fn write(&mut self, sink: Sink, text: &str) {
        if let Sink::Buffer(buffer) = sink {
            let text = if self.afford(text.len()) { text } else { &UNKNOWN.to_string() };
            let buffer = &mut self.buffers[buffer];
            // Join two calls' outputs into one run of holes, with no newline, since either call may have printed
            // nothing.
            if text.starts_with(is_hole) && buffer.strip_suffix('\n').is_some_and(|before| before.ends_with(is_hole)) {
                buffer.pop();
            }
            buffer.push_str(text);
        }
    }

    pub(super) fn change_dir(&mut self, to: &str) {
        // Stay in place when the target is the output of a command that prints the current checkout's folder.
        let is_same_checkout = !is_known(to)
            && to.chars().count() == 1
            && origins(to)
                .iter()
                .filter_map(|&call| self.calls.get(call))
                .any(|call| call.words.iter().any(|word| word == "--show-toplevel" || word == "pwd"));
        let to = to.replace(&format!("~{UNKNOWN}"), "~");
        let dir = match to.as_str() {
            _ if is_same_checkout => self.scope.dir.clone(),
            "-" => self.scope.previous_dir.clone(),
            _ => join_path(&self.scope.dir, &to),
        };
        let dir = if dir.len() > 4_096 { UNKNOWN.to_string() } else { dir };
        self.scope.previous_dir = std::mem::replace(&mut self.scope.dir, dir);
    }
}

fn size(words: &[String]) -> usize {
    words.iter().map(|word| word.len() + WORD_COST).sum()
}

fn file_key(path: &str) -> &str {
    path.strip_prefix("./").or_else(|| path.strip_prefix(".\\")).unwrap_or(path)
}

/// Where `to` leads from `dir`.
pub(crate) fn join_path(dir: &str, to: &str) -> String {
    let is_absolute = to.starts_with(['/', '~', '\\']) || to.as_bytes().get(1) == Some(&b':');
    match to {
        "." | "" => dir.to_owned(),
        _ if is_absolute || dir.is_empty() => to.to_owned(),
        _ => format!("{}/{to}", dir.trim_end_matches('/')),
    }
}
