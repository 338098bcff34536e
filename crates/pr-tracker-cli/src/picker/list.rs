//! Which PRs are listed, in what shape, and where the cursor and the marks are.

use std::collections::BTreeSet;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use pr_tracker_sdk::internal::Query;
use pr_tracker_sdk::{Overview, Owner, PrOverview, State};

/// Deeper PRs are drawn at this depth, so that a long stack leaves room for titles.
const MAX_INDENT: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Filter {
    Open,
    Attention,
    Done,
    All,
}

impl Filter {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Attention => "needs you",
            Self::Done => "merged or closed",
            Self::All => "all",
        }
    }

    pub(super) fn next(self) -> Self {
        match self {
            Self::Open => Self::Attention,
            Self::Attention => Self::Done,
            Self::Done => Self::All,
            Self::All => Self::Open,
        }
    }

    fn admits(self, pr: &PrOverview) -> bool {
        match self {
            // A merge that broke the base, or whose checks still run, is not over.
            Self::Open => pr.state == State::Open || pr.next_move.owner != Owner::Nobody,
            Self::Attention => pr.needs_you,
            Self::Done => pr.state != State::Open,
            Self::All => true,
        }
    }
}

/// What a row stands for. Each number is a position in the overview.
pub(super) enum Item {
    Stack { members: Vec<usize>, folded: bool },
    Pr(usize),
}

pub(super) struct Row {
    pub(super) item: Item,
    /// The tree lines that lead to the row from its parent.
    pub(super) branches: String,
}

impl Row {
    /// Its PRs, of which there is at least one.
    pub(super) fn members(&self) -> &[usize] {
        match &self.item {
            Item::Stack { members, .. } => members,
            Item::Pr(index) => std::slice::from_ref(index),
        }
    }

    pub(super) fn is_stack(&self) -> bool {
        matches!(self.item, Item::Stack { .. })
    }
}

/// The picker's list. Marks and folds are kept by URL, which outlasts a reload.
pub(super) struct List {
    pub(super) overview: Overview,
    pub(super) session: Option<String>,
    pub(super) only_session: bool,
    pub(super) filter: Filter,
    pub(super) search: Option<String>,
    pub(super) marks: BTreeSet<String>,
    /// The folded stacks, each by its root.
    folded: BTreeSet<String>,
    rows: Vec<Row>,
    cursor: usize,
}

impl List {
    /// Opens on the first view that is not empty: it widens the state filter first, and then drops the session.
    pub(super) fn new(overview: Overview, session: Option<String>) -> Self {
        let mut list = Self {
            overview,
            session,
            only_session: false,
            filter: Filter::Open,
            search: None,
            marks: BTreeSet::new(),
            folded: BTreeSet::new(),
            rows: Vec::new(),
            cursor: 0,
        };
        let views = [(true, Filter::Open), (true, Filter::All), (false, Filter::Open), (false, Filter::All)];
        for view in views.into_iter().chain([(false, Filter::Open)]) {
            (list.only_session, list.filter) = view;
            if list.in_view().next().is_some() {
                break;
            }
        }
        list.rows = list.shape();
        list
    }

    pub(super) fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub(super) fn cursor(&self) -> usize {
        self.cursor
    }

    pub(super) fn current(&self) -> Option<&Row> {
        self.rows.get(self.cursor)
    }

    /// The PR under the cursor, or the root of the stack that is.
    pub(super) fn current_pr(&self) -> Option<&PrOverview> {
        Some(&self.overview.prs[self.current()?.members()[0]])
    }

    /// The session that the list is narrowed to.
    pub(super) fn scope(&self) -> Option<&str> {
        self.session.as_deref().filter(|_| self.only_session)
    }

    /// The PRs in any state that the scope has, with their positions.
    pub(super) fn in_scope(&self) -> impl Iterator<Item = (usize, &PrOverview)> {
        let is_ours = |pr: &PrOverview| {
            self.session.is_some() && pr.sessions.iter().any(|holder| holder.session.session_id == self.session)
        };
        self.overview.prs.iter().enumerate().filter(move |(_, pr)| !self.only_session || is_ours(pr))
    }

    /// The PRs that the scope and the filter admit, whatever is folded or searched for.
    pub(super) fn in_view(&self) -> impl Iterator<Item = (usize, &PrOverview)> {
        self.in_scope().filter(|(_, pr)| self.filter.admits(pr))
    }

    /// The marked PRs, else those under the cursor.
    pub(super) fn chosen(&self) -> Vec<&PrOverview> {
        if self.marks.is_empty() {
            return self.current().into_iter().flat_map(Row::members).map(|&index| &self.overview.prs[index]).collect();
        }
        self.overview.prs.iter().filter(|pr| self.marks.contains(&pr.pr.url())).collect()
    }

    pub(super) fn move_to(&mut self, position: usize) {
        self.cursor = position.min(self.rows.len().saturating_sub(1));
    }

    pub(super) fn move_by(&mut self, steps: isize) {
        self.move_to(self.cursor.saturating_add_signed(steps));
    }

    /// Returns whether any row needs the person.
    pub(super) fn move_to_attention(&mut self) -> bool {
        let needs_it = |row: &Row| {
            !matches!(row.item, Item::Stack { folded: false, .. })
                && row.members().iter().any(|&index| self.overview.prs[index].needs_you)
        };
        let mut onwards = (1..=self.rows.len()).map(|step| (self.cursor + step) % self.rows.len());
        let found = onwards.find(|&position| needs_it(&self.rows[position]));
        self.cursor = found.unwrap_or(self.cursor);
        found.is_some()
    }

    pub(super) fn is_marked(&self, row: &Row) -> bool {
        !self.marks.is_empty() && row.members().iter().all(|&index| self.marks.contains(&self.url(index)))
    }

    pub(super) fn toggle_mark(&mut self) {
        let Some(row) = self.current() else { return };
        let urls: Vec<String> = row.members().iter().map(|&index| self.url(index)).collect();
        if self.is_marked(row) {
            self.marks.retain(|url| !urls.contains(url));
        } else {
            self.marks.extend(urls);
        }
    }

    /// Folds or unfolds the stack that the cursor is in.
    pub(super) fn fold(&mut self, folded: bool) {
        let Some(&index) = self.current().and_then(|row| row.members().first()) else { return };
        let stack = self.rows.iter().find(|row| row.is_stack() && row.members().contains(&index));
        let Some(root) = stack.map(|row| self.url(row.members()[0])) else { return };
        self.change(|list| _ = if folded { list.folded.insert(root) } else { list.folded.remove(&root) });
    }

    /// Makes a change, and keeps the cursor on its row, else on the stack that hides it, else at its height.
    pub(super) fn change(&mut self, change: impl FnOnce(&mut Self)) {
        let (was_stack, pr) = (self.current().is_some_and(Row::is_stack), self.current_pr().map(|pr| pr.pr.clone()));
        change(self);
        self.rows = self.shape();
        let index = self.overview.prs.iter().position(|other| Some(&other.pr) == pr.as_ref());
        let holding = self.rows.iter().enumerate().filter(|(_, row)| index.is_some_and(|i| row.members().contains(&i)));
        let best = holding.min_by_key(|(_, row)| row.is_stack() != was_stack);
        self.move_to(best.map_or(self.cursor, |(position, _)| position));
    }

    pub(super) fn reload(&mut self, overview: Overview) {
        self.change(|list| list.overview = overview);
        if !self.marks.is_empty() {
            self.marks = self.chosen().iter().map(|pr| pr.pr.url()).collect();
        }
    }

    fn url(&self, index: usize) -> String {
        self.overview.prs[index].pr.url()
    }

    fn shape(&self) -> Vec<Row> {
        let listed: Vec<usize> = self.in_view().map(|(index, _)| index).collect();
        if let Some(search) = self.search.as_deref().filter(|search| !search.trim().is_empty()) {
            let found = self.matching(&listed, search).into_iter();
            return found.map(|index| Row { item: Item::Pr(index), branches: String::new() }).collect();
        }
        let mut rows = Vec::new();
        for stack in self.depths(&listed).chunk_by(|_, &(_, depth)| depth > 0) {
            if let [(index, _)] = *stack {
                rows.push(Row { item: Item::Pr(index), branches: String::new() });
                continue;
            }
            let folded = self.folded.contains(&self.url(stack[0].0));
            let members = stack.iter().map(|&(index, _)| index).collect();
            rows.push(Row { item: Item::Stack { members, folded }, branches: String::new() });
            rows.extend(if folded { Vec::new() } else { tree(stack) });
        }
        rows
    }

    /// Each listed PR with the number of its ancestors that are listed too.
    fn depths(&self, listed: &[usize]) -> Vec<(usize, usize)> {
        let (mut ancestors, mut depths) = (Vec::new(), Vec::with_capacity(listed.len()));
        for (index, pr) in self.overview.prs.iter().enumerate() {
            ancestors.truncate(ancestors.partition_point(|&depth| depth < pr.depth));
            if listed.get(depths.len()) == Some(&index) {
                depths.push((index, ancestors.len()));
                ancestors.push(pr.depth);
            }
        }
        depths
    }

    /// The PRs that a search finds: by the forms of `who`; failing that, by words; failing that, by their letters in
    /// order.
    fn matching(&self, listed: &[usize], search: &str) -> Vec<usize> {
        let (prs, query) = (&self.overview.prs, Query::parse(search));
        let mut found: Vec<usize> = listed.iter().copied().filter(|&i| query.matches(&prs[i].pr, None)).collect();
        let (mut matcher, mut buffer) = (Matcher::default(), Vec::new());
        for kind in [AtomKind::Substring, AtomKind::Fuzzy] {
            if found.is_empty() {
                let pattern = Pattern::new(search, CaseMatching::Ignore, Normalization::Smart, kind);
                let mut fits = |pr| pattern.score(Utf32Str::new(&words(pr), &mut buffer), &mut matcher).is_some();
                found.extend(listed.iter().filter(|&&index| fits(&prs[index])));
            }
        }
        found
    }
}

fn words(pr: &PrOverview) -> String {
    let name = pr.pr.to_string();
    let agents =
        pr.sessions.iter().flat_map(|holder| [Some(holder.session.name.as_str()), holder.session.agent.as_deref()]);
    let words = [Some(name.as_str()), pr.title.as_deref(), pr.head_ref.as_deref()].into_iter().chain(agents).flatten();
    let reasons = pr.attention.iter().map(|concern| concern.kind.label());
    words.chain([pr.next_move.reason.label()]).chain(reasons).collect::<Vec<_>>().join(" ")
}

/// The rows of one stack. Going upwards shows which depths have more to come.
fn tree(stack: &[(usize, usize)]) -> Vec<Row> {
    let mut goes_on = [false; MAX_INDENT + 1];
    let upwards = stack.iter().rev().map(|&(index, depth)| {
        let depth = depth.min(MAX_INDENT);
        let mut branches: String = goes_on[..depth].iter().map(|&more| if more { '│' } else { ' ' }).collect();
        branches.push_str(if goes_on[depth] { "├ " } else { "└ " });
        goes_on[depth] = true;
        goes_on[depth + 1..].fill(false);
        Row { item: Item::Pr(index), branches }
    });
    let mut rows: Vec<Row> = upwards.collect();
    rows.reverse();
    rows
}
