//! Interprets a syntax tree's control flow, and builds the graph of calls.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::flow::{Call, Exit, Exits, Flow, Input, Next, Trace, join};
use super::syntax::{Extent, Link, Node, Parsed, Word, word};
use super::value::{derived, is_known};
use super::{bash, powershell};

/// Bounds on the work that loops, functions and `eval` can multiply.
const MAX_STEPS: usize = 30_000;
const MAX_BYTES: usize = 96 << 20;
const MAX_CALLS: usize = 2_000;
const MAX_NESTING: usize = 64;
const MAX_UNROLLED: usize = 32;
/// The most variables or functions. A subshell that changes one copies them all, so their number and names are bounded.
const MAX_NAMES: usize = 256;
const MAX_NAME_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Posix(&'a str),
    PowerShell(&'a str),
    Argv(&'a [String]),
}

/// Every call that the script can make. `is_tool` picks out the commands to look for behind unknown wrappers.
pub(crate) fn trace(source: Source<'_>, is_tool: fn(&[String]) -> bool) -> Trace {
    let mut shell = Shell {
        is_tool,
        calls: vec![Call::default()],
        scope: Scope::default(),
        streams: Streams::default(),
        buffers: Vec::new(),
        files: BTreeMap::new(),
        jumps: Vec::new(),
        context: Context::default(),
        steps: 0,
        bytes: 0,
        extent: Extent::Whole,
    };
    let flow = shell.subshell(Flow::after(0).ok, |shell, entry| shell.source(source, entry));
    join(&mut shell.calls, &flow.ok, Next::End { succeeded: true });
    join(&mut shell.calls, &flow.failed, Next::End { succeeded: false });
    Trace { calls: shell.calls, extent: shell.extent }
}

pub(super) struct Shell {
    pub(super) is_tool: fn(&[String]) -> bool,
    pub(super) calls: Vec<Call>,
    pub(super) scope: Scope,
    pub(super) streams: Streams,
    /// The text of pipes, substitutions and files.
    pub(super) buffers: Vec<String>,
    pub(super) files: BTreeMap<String, usize>,
    /// Exits that wait for the end of a loop, function or shell.
    pub(super) jumps: Vec<(Jump, Flow)>,
    pub(super) context: Context,
    steps: usize,
    bytes: usize,
    pub(super) extent: Extent,
}

/// What a subshell inherits and cannot change for its parent.
#[derive(Clone, Default)]
pub(super) struct Scope {
    /// Every variable is a list. The positional parameters are `@`.
    pub(super) variables: Rc<BTreeMap<String, Rc<Vec<String>>>>,
    pub(super) functions: Rc<BTreeMap<String, Rc<Node>>>,
    pub(super) dir: String,
    pub(super) previous_dir: String,
    pub(super) exits_on_error: bool,
    pub(super) pipefail: bool,
    pub(super) exit_trap: Option<Rc<str>>,
}

/// Sets a variable or a function, if there is room for it.
pub(super) fn define<T: Clone>(table: &mut Rc<BTreeMap<String, T>>, name: &str, value: T) {
    if name.len() <= MAX_NAME_BYTES && (table.len() < MAX_NAMES || table.contains_key(name)) {
        Rc::make_mut(table).insert(name.to_owned(), value);
    }
}

#[derive(Clone, Default)]
pub(super) struct Streams {
    pub(super) stdin: Rc<Input>,
    pub(super) stdout: Sink,
    pub(super) stderr: Sink,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Sink {
    #[default]
    Shown,
    Buffer(usize),
    Nowhere,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    nesting: usize,
    in_condition: bool,
    pub(super) repeats: bool,
    pub(super) in_background: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Jump {
    Break,
    Continue,
    Return,
    Exit,
}

impl Shell {
    pub(super) fn source(&mut self, source: Source<'_>, entry: Exits) -> Flow {
        let (length, parse): (_, &dyn Fn() -> Parsed) = match source {
            Source::Posix(script) => (script.len(), &|| bash::parse(script)),
            Source::PowerShell(script) => (script.len(), &|| powershell::parse(script)),
            Source::Argv(argv) => {
                return self.run(&Node::command(argv.iter().map(|argument| word(argument)).collect()), entry);
            }
        };
        self.steps += length.min(64 * 1024) / 8;
        if !self.afford(length) {
            return Flow::ok(entry);
        }
        let parsed = parse();
        self.extent = self.extent.min(parsed.extent);
        self.run(&Node::Sequence(vec![parsed.root]), entry)
    }

    /// Charges one step and `bytes` of copying to the script's limits, and says whether they still hold.
    pub(super) fn afford(&mut self, bytes: usize) -> bool {
        self.steps += 1;
        self.bytes += bytes;
        let affordable = self.steps < MAX_STEPS && self.bytes < MAX_BYTES && self.calls.len() < MAX_CALLS;
        self.extent.expect_room(affordable);
        affordable
    }

    /// Runs `play` one level deeper, unless no path reaches it or a limit has been passed.
    pub(super) fn nested(&mut self, entry: Exits, play: impl FnOnce(&mut Self, Exits) -> Flow) -> Flow {
        self.extent.expect_room(self.context.nesting < MAX_NESTING);
        if entry.is_empty() || self.context.nesting >= MAX_NESTING || !self.afford(0) {
            return Flow::ok(entry);
        }
        let outer = self.context;
        self.context.nesting += 1;
        let flow = play(self, entry);
        self.context = outer;
        flow
    }

    pub(super) fn run(&mut self, node: &Node, entry: Exits) -> Flow {
        self.nested(entry, |shell, entry| match node {
            Node::Command { assignments, words } => shell.command(assignments, words, entry),
            Node::Redirected(inner, redirects) => shell.redirected(inner, redirects, entry),
            Node::Sequence(statements) => shell.sequence(statements, entry),
            Node::Chain(first, rest) => shell.chain(first, rest, entry),
            Node::Pipeline(stages) => shell.pipeline(stages, entry),
            Node::Not(inner) => shell.condition(inner, entry).negated(),
            Node::Background(inner) => {
                shell.context.in_background = true;
                Flow::ok(shell.subshell(entry, |shell, entry| shell.run(inner, entry)).either())
            }
            Node::Subshell(inner) => shell.subshell(entry, |shell, entry| shell.run(inner, entry)),
            Node::If(arms, otherwise) => shell.conditional(arms, otherwise, entry),
            Node::Case(subject, arms) => shell.case(subject, arms, entry),
            Node::For { variable, items, body } => shell.for_loop(variable, items, body, entry),
            Node::While { condition, body } => shell.while_loop(condition, body, entry),
            Node::Function(name, body) => {
                define(&mut shell.scope.functions, name, body.clone());
                Flow::ok(entry)
            }
        })
    }

    pub(super) fn add_call(&mut self, call: Call, entry: &[Exit]) -> Flow {
        let index = self.calls.len();
        join(&mut self.calls, entry, Next::Call(index));
        self.calls.push(call);
        Flow::after(index)
    }

    /// Adds a point where the script may go either way. Without evidence, it is taken to succeed.
    pub(super) fn fork(&mut self, entry: Exits) -> Flow {
        if entry.is_empty() { Flow::default() } else { self.add_call(Call::default(), &entry) }
    }

    pub(super) fn subshell(&mut self, entry: Exits, play: impl FnOnce(&mut Self, Exits) -> Flow) -> Flow {
        let (outer, mark) = (self.scope.clone(), self.jumps.len());
        self.scope.exit_trap = None;
        let mut flow = play(self, entry);
        self.jumps.drain(mark..).for_each(|(_, jumped)| flow.add(jumped));
        if let Some(trap) = self.scope.exit_trap.take() {
            flow = self.exit_trap(&trap, flow.either());
        }
        self.scope = outer;
        flow
    }

    fn exit_trap(&mut self, trap: &str, entry: Exits) -> Flow {
        let play = |shell: &mut Self, entry| shell.source(Source::Posix(trap), entry);
        let flow = self.nested(entry, |shell, entry| shell.subshell(entry, play));
        self.fork(flow.either())
    }

    /// Takes the exits that made this kind of jump since `mark`.
    pub(super) fn land(&mut self, jump: Jump, mark: usize) -> Flow {
        let mut flow = Flow::default();
        self.jumps.extract_if(mark.., |(kind, _)| *kind == jump).for_each(|(_, jumped)| flow.add(jumped));
        flow
    }

    fn sequence(&mut self, statements: &[Node], entry: Exits) -> Flow {
        let mut flow = Flow::ok(entry);
        for statement in statements {
            flow = self.run(statement, flow.either());
            let is_tested = self.context.in_condition || matches!(statement, Node::Chain(..) | Node::Not(_));
            if self.scope.exits_on_error && !is_tested {
                self.jumps.push((Jump::Exit, Flow::decided(std::mem::take(&mut flow.failed), false)));
            }
        }
        flow
    }

    fn condition(&mut self, node: &Node, entry: Exits) -> Flow {
        let outer = std::mem::replace(&mut self.context.in_condition, true);
        let flow = self.run(node, entry);
        self.context.in_condition = outer;
        flow
    }

    fn chain(&mut self, first: &Node, rest: &[(Link, Node)], entry: Exits) -> Flow {
        let mut flow = self.condition(first, entry);
        for (link, node) in rest {
            let next = if *link == Link::And {
                let entry = std::mem::take(&mut flow.ok);
                self.condition(node, entry)
            } else {
                let entry = std::mem::take(&mut flow.failed);
                self.branch(node, entry, !flow.ok.is_empty())
            };
            flow.add(next);
        }
        flow
    }

    /// Runs a node. If the script can also get past without it, a variable that it changes may hold either value.
    fn branch(&mut self, node: &Node, entry: Exits, is_optional: bool) -> Flow {
        let before = self.scope.variables.clone();
        let flow = self.run(node, entry);
        if is_optional && !Rc::ptr_eq(&before, &self.scope.variables) {
            for (name, old) in before.iter() {
                let new = self.scope.variables.get(name).filter(|new| !Rc::ptr_eq(new, old) && *new != old);
                if let Some(new) = new {
                    let shared = old.iter().zip(new.iter()).take_while(|(old, new)| old == new).count();
                    let rest = derived(&(old[shared..].concat() + &new[shared..].concat()));
                    self.set(name, [&old[..shared], &[rest]].concat());
                }
            }
        }
        flow
    }

    fn pipeline(&mut self, stages: &[Node], entry: Exits) -> Flow {
        let outer = self.streams.clone();
        let mut flow = Flow::ok(entry);
        for (index, stage) in stages.iter().enumerate() {
            let pipe = (index + 1 < stages.len()).then(|| self.new_buffer());
            self.streams.stdout = pipe.map_or(outer.stdout, Sink::Buffer);
            flow = self.subshell(flow.either(), |shell, entry| shell.run(stage, entry));
            if let Some(pipe) = pipe {
                self.streams.stdin = Rc::new(Input::Produced(std::mem::take(&mut self.buffers[pipe])));
            }
        }
        self.streams = outer;
        if self.scope.pipefail {
            let ok = std::mem::take(&mut flow.ok);
            flow.add(self.fork(ok));
        }
        flow
    }

    fn conditional(&mut self, arms: &[(Node, Node)], otherwise: &Node, mut entry: Exits) -> Flow {
        let mut flow = Flow::default();
        let mut is_optional = false;
        for (condition, body) in arms {
            let tested = self.condition(condition, entry);
            entry = tested.failed;
            is_optional |= !tested.ok.is_empty() && !entry.is_empty();
            flow.add(self.branch(body, tested.ok, is_optional));
        }
        flow.add(self.branch(otherwise, entry, is_optional));
        flow
    }

    fn case(&mut self, subject: &Word, arms: &[(Vec<Word>, Node)], mut entry: Exits) -> Flow {
        let subject = self.text(subject, &mut entry);
        let mut flow = Flow::default();
        for (patterns, body) in arms {
            let patterns: Vec<_> = patterns.iter().map(|pattern| self.text(pattern, &mut entry)).collect();
            let is_plain = |pattern: &String| is_known(pattern) && !pattern.contains(['*', '?', '[']);
            let tested = if patterns.iter().any(|pattern| pattern == "*" || *pattern == subject) {
                Flow::ok(entry)
            } else if is_known(&subject) && patterns.iter().all(is_plain) {
                Flow::decided(entry, false)
            } else {
                self.fork(entry)
            };
            entry = tested.failed;
            flow.add(self.branch(body, tested.ok, !is_known(&subject)));
        }
        flow.add(Flow::ok(entry));
        flow
    }

    fn for_loop(&mut self, variable: &str, items: &[Word], body: &Node, mut entry: Exits) -> Flow {
        let items = self.fields(items, &mut entry);
        if items.len() > MAX_UNROLLED || items.iter().any(|item| !is_known(item) || item.contains(['*', '?', '{'])) {
            self.set(variable, vec![derived(&items.concat())]);
            return self.repeat(entry, |shell, entry| shell.run(body, entry));
        }
        let mark = self.jumps.len();
        let mut flow = Flow::ok(entry);
        for item in items {
            self.set(variable, vec![item]);
            flow = self.run(body, flow.either());
            flow.add(self.land(Jump::Continue, mark));
        }
        flow.add(self.land(Jump::Break, mark));
        flow
    }

    /// Interprets a loop body that may run any number of times. Without evidence, it is taken to run once.
    pub(super) fn repeat(&mut self, entry: Exits, body: impl FnOnce(&mut Self, Exits) -> Flow) -> Flow {
        self.context.repeats = true;
        let mark = self.jumps.len();
        let start = self.fork(entry);
        let first = Next::Call(self.calls.len());
        let top = self.fork(start.ok).ok;
        let mut ran = body(self, top);
        ran.add(self.land(Jump::Continue, mark));
        let stop = self.fork(ran.either());
        join(&mut self.calls, &stop.failed, first);
        let mut flow = self.fork(stop.ok);
        flow.add(Flow::ok(start.failed));
        flow.add(self.land(Jump::Break, mark));
        flow
    }

    fn while_loop(&mut self, condition: &Node, body: &Node, entry: Exits) -> Flow {
        self.context.repeats = true;
        let mark = self.jumps.len();
        let start = self.condition(condition, entry);
        // Add a failed fork to the path that skips the loop, so that without evidence the body is taken to run once.
        let mut done = self.fork(start.failed).failed;
        let first = Next::Call(self.calls.len());
        let top = self.fork(start.ok).ok;
        let mut ran = self.run(body, top);
        ran.add(self.land(Jump::Continue, mark));
        let again = self.condition(condition, ran.either());
        join(&mut self.calls, &again.ok, first);
        done.extend(again.failed);
        done.extend(self.land(Jump::Break, mark).either());
        self.fork(done)
    }
}
