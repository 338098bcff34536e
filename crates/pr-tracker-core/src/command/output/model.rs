//! The cost model that decides which command printed each line of output, and whether it succeeded.

use std::ops::Range;

use super::cost::{
    CONTRADICTION, Cost, LIKELY, MAY_BE_DROPPED, MISSING_LINE, MISSING_RESULT, ORDINARY, OUT_OF_CHARACTER, SURPRISE,
    TIE_BREAK, UNEXPLAINED_FAILURE, UNLIKELY,
};
use super::kind::{OutputKind, output_kind_of};
use super::line::{Line, Shape};
use super::template::Template;
use crate::command::tools::columns::{Prints, ToolEffect};
use crate::command::tools::errors::ErrorLine;
use crate::command::tools::find::ToolMatch;
use crate::command::tools::pattern::Pattern;
use crate::shell::value::origins;
use crate::shell::{Call, Role, program_name};

/// The most bytes searched in all: the output's size times the number of searches, which grows with the calls.
pub(crate) const MAX_SEARCHED_BYTES: usize = 1 << 30;

/// What a call has printed so far.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    Silent,
    Reported,
    Complained,
}

pub(crate) struct OutputModel<'a> {
    pub(crate) call: &'a Call,
    /// The call's row in the table of tools, unless a flag turns the command off.
    pub(crate) used: Option<ToolMatch<'a>>,
    pub(crate) output_kind: OutputKind,
    formats: Vec<Pattern<'static>>,
    /// The call's errors are GitHub's.
    is_gh: bool,
    /// The call's output is seen only through a filter that it shares with other calls.
    pub(crate) is_filtered: bool,
}

/// A part of a line that some call printed, directly or by way of another.
#[derive(Clone)]
pub(crate) struct PrintedSpan<'a> {
    pub(crate) line: &'a Line,
    pub(crate) span: Range<usize>,
    pub(crate) is_relayed: bool,
}

pub(crate) fn models<'a>(calls: &'a [Call], output: &str) -> Vec<OutputModel<'a>> {
    let (output, mut spent) = (&output[..output.floor_char_boundary(MAX_SEARCHED_BYTES / calls.len().max(1))], 0);
    let mut models: Vec<_> = calls.iter().map(|call| OutputModel::new(call, output, &mut spent)).collect();
    // When several calls feed one filter, credit the lines to those calls directly, since only their order tells the
    // lines apart.
    for (index, call) in calls.iter().enumerate() {
        let is_filter = call.words.first().is_some_and(|word| !matches!(word.as_str(), "echo" | "printf"));
        let origins = models[index].template().map(|template| template.origins.clone()).unwrap_or_default();
        if is_filter && origins.len() > 1 {
            models[index].output_kind = OutputKind::NoPrs;
            for origin in origins.into_iter().filter(|&origin| origin < index) {
                models[origin].is_filtered = true;
            }
        }
    }
    models
}

impl<'a> OutputModel<'a> {
    fn new(call: &'a Call, output: &str, pattern_bytes: &mut usize) -> Self {
        let found = ToolMatch::of(call, output).filter(|_| call.role == Role::Program);
        let output_kind = match (&call.role, &found) {
            (Role::Fork, _) => OutputKind::Fork,
            (Role::Prints(text), _) => OutputKind::Text(if call.stdout_shown {
                Template::new(text, pattern_bytes)
            } else {
                Template::default()
            }),
            (Role::Quiet, _) => OutputKind::NoPrs,
            (Role::Program, None) => OutputKind::Unknown,
            (Role::Program, Some(used)) if used.is_off() => OutputKind::Reader,
            (Role::Program, Some(used)) => output_kind_of(call, used),
        };
        let used = found.filter(|used| !used.is_off());
        let formats = match used.as_ref().map(|used| used.tool.prints) {
            Some(Prints::OnePr(formats) | Prints::ManyPrs(formats) | Prints::Lines(formats)) => formats,
            _ => &[],
        };
        let formats =
            formats.iter().filter(|format| **format != "{url}").map(|format| Pattern::of_table(format)).collect();
        let is_gh = call.words.first().is_some_and(|word| matches!(program_name(word).as_str(), "gh" | "curl"));
        Self { call, used, output_kind, formats, is_gh, is_filtered: false }
    }

    pub(crate) fn effects(&self) -> &'static [ToolEffect] {
        self.used.as_ref().map_or(&[], |used| used.tool.effects)
    }

    /// How many searches of a line it may take to tell whether this call printed it.
    pub(crate) fn searches(&self) -> usize {
        self.formats.len() + self.template().map_or(0, Template::searches)
    }

    pub(crate) fn template(&self) -> Option<&Template> {
        if let OutputKind::Text(template) = &self.output_kind { Some(template) } else { None }
    }

    /// The calls whose output named the PR that this one shows, as in `gh pr view "$url"`.
    pub(crate) fn subject_origins(&self) -> Vec<usize> {
        let used = self.used.as_ref().filter(|_| matches!(self.output_kind, OutputKind::Subject { .. }));
        used.and_then(|used| used.invocation.operands.first()).map(|operand| origins(operand)).unwrap_or_default()
    }

    /// Whether `gh api` was told to print nothing, or only fields that are no link.
    fn hides_urls(&self) -> bool {
        let used = self.used.as_ref().filter(|_| matches!(self.output_kind, OutputKind::Creator { shaped: true, .. }));
        let picks_no_link = |shape: &str| {
            shape.contains(char::is_alphabetic)
                && !["url", "link", "http", ".data"].iter().any(|name| shape.contains(name))
        };
        used.is_some_and(|used| used.invocation.value("-q --jq -t --template").is_none_or(picks_no_link))
    }

    pub(crate) fn echoes(&self, line: &str) -> bool {
        self.template().is_some_and(|template| template.echoes(line))
    }

    pub(crate) fn leaves_line_open_with(&self, lead: &str) -> bool {
        self.template().is_some_and(|template| template.leaves_line_open_with(lead))
    }

    pub(crate) fn has_format(&self, text: &str) -> bool {
        self.in_format(text).is_some()
    }

    /// If `text` matches a format in the call's row: the gap that names a PR, and where that is in `text`.
    pub(crate) fn in_format(&self, text: &str) -> Option<(&'static str, Range<usize>)> {
        self.formats.iter().find_map(|format| {
            let (gap, span) = format.gaps_in(text)?.into_iter().find(|(gap, _)| *gap != "*").unwrap_or(("*", 0..0));
            let fits = match gap {
                "{url}" => text[span.clone()].starts_with("http"),
                "{number}" => text[span.clone()].starts_with(|c: char| c.is_ascii_digit()),
                _ => true,
            };
            fits.then_some((gap, span))
        })
    }

    /// The cost of this call having printed `line` itself, and the phase after it.
    pub(crate) fn prints(&self, phase: Phase, line: &Line, all: &[Self]) -> Option<(Cost, Phase)> {
        let (stdout, stderr) = (self.call.stdout_shown && !self.hides_urls(), self.call.stderr_shown);
        let is_shown = match line.shape {
            Shape::ErrorLine(_) | Shape::Existing | Shape::Push => stderr || (stdout && self.template().is_some()),
            Shape::Bare | Shape::Json | Shape::Row | Shape::CommentLink => stdout,
            Shape::Number => self.call.stdout_shown,
            Shape::Other => stdout || (stderr && self.has_format(&line.text)),
        };
        match &self.output_kind {
            _ if !is_shown && !self.is_filtered => None,
            OutputKind::Text(template) => self.passes_on(template, phase, line, all),
            _ => self.says(phase, &PrintedSpan { line, span: line.whole(), is_relayed: self.is_filtered }),
        }
    }

    fn passes_on(&self, template: &Template, phase: Phase, line: &Line, all: &[Self]) -> Option<(Cost, Phase)> {
        let again = phase != Phase::Silent;
        if line.is_echoed && template.echoes(&line.text) {
            return Some((if again && !template.has_many_lines() { MAY_BE_DROPPED } else { 0 }, Phase::Reported));
        }
        if !template.has_holes() {
            return None;
        }
        if template.origins.is_empty() {
            let cost = if line.shape == Shape::Existing { OUT_OF_CHARACTER } else { ORDINARY };
            // A template with distinctive text explains this line only as the continuation of a value that it began to
            // print.
            return (again || !template.is_distinctive).then_some((cost, phase));
        }
        let said = template.passed_on(&line.text).into_iter().flat_map(|(origins, span)| {
            let printed = PrintedSpan { line, span, is_relayed: true };
            origins.into_iter().filter_map(|origin| all.get(origin)).filter_map(move |origin| {
                let has_more = origin.call.repeats || template.origins.len() > 1 || template.is_distinctive;
                let (cost, next) = origin.says(if has_more { Phase::Silent } else { phase }, &printed)?;
                Some((cost + if has_more && again { LIKELY } else { 0 }, next))
            })
        });
        let (cost, next) = said.min_by_key(|(cost, _)| *cost)?;
        Some(if template.is_distinctive { (cost + LIKELY, phase) } else { (cost, next) })
    }

    /// The cost of this call being the source of `printed`, whichever call passed it on, and the phase after it.
    pub(crate) fn says(&self, phase: Phase, printed: &PrintedSpan<'_>) -> Option<(Cost, Phase)> {
        let PrintedSpan { line, span, .. } = printed;
        let in_format = self.has_format(&line.text[span.clone()]);
        match (&self.output_kind, line.shape) {
            (OutputKind::Fork | OutputKind::Text(_), _) => None,
            (OutputKind::Creator { many: false, .. }, _) if in_format => {
                (phase == Phase::Silent).then_some((0, Phase::Reported))
            }
            (OutputKind::Reporter, shape) if in_format || shape == Shape::CommentLink => {
                Some((if phase == Phase::Silent { 0 } else { LIKELY }, Phase::Reported))
            }
            _ if in_format => Some((0, Phase::Reported)),
            (OutputKind::Subject { then_prose: true, .. }, shape)
                if phase == Phase::Reported && shape != Shape::Row =>
            {
                Some((ORDINARY - TIE_BREAK, phase))
            }
            (_, Shape::ErrorLine(error_line)) => Some((self.complaint_cost(phase, error_line), Phase::Complained)),
            (OutputKind::Pusher { .. }, Shape::Push) => {
                let is_second_report = phase != Phase::Silent && line.text.starts_with("To ");
                let is_remark = line.text.starts_with("remote:");
                Some((
                    Cost::from(is_second_report),
                    if is_remark || phase == Phase::Complained { phase } else { Phase::Reported },
                ))
            }
            (_, Shape::Push) => Some((LIKELY, phase)),
            // A filter has cut the URL down to its number.
            (OutputKind::Creator { .. } | OutputKind::Subject { .. }, Shape::Number) if printed.is_relayed => {
                Some((0, Phase::Reported))
            }
            (_, Shape::Number) => Some((MAY_BE_DROPPED, phase)),
            (&OutputKind::Creator { many, bare, shaped }, _) => creator_says(many, bare, shaped, phase, printed),
            (&OutputKind::Subject { number, bare, .. }, shape) => {
                let mention = line.mentions_in(span).next().filter(|_| phase == Phase::Silent)?;
                let cost = match shape {
                    Shape::Existing | Shape::CommentLink => return None,
                    Shape::Bare if !bare && !printed.is_relayed => return None,
                    Shape::Other => LIKELY,
                    _ => 0,
                };
                let is_another = number.is_some_and(|number| number != mention.pr.number());
                Some((cost + if is_another { CONTRADICTION } else { 0 }, Phase::Reported))
            }
            (OutputKind::Reader | OutputKind::Unknown, Shape::Existing) => Some((OUT_OF_CHARACTER, phase)),
            (OutputKind::Reader, Shape::Bare | Shape::Json | Shape::Row | Shape::CommentLink) => {
                Some((ORDINARY, phase))
            }
            (OutputKind::Unknown, Shape::Bare | Shape::Row) => Some((SURPRISE, phase)),
            (OutputKind::Unknown, Shape::Json | Shape::CommentLink) => Some((ORDINARY, phase)),
            (_, Shape::Other) => Some((if line.is_echoed { UNEXPLAINED_FAILURE } else { 2 * TIE_BREAK }, phase)),
            _ => None,
        }
    }

    fn complaint_cost(&self, phase: Phase, error_line: ErrorLine) -> Cost {
        match (&self.output_kind, error_line) {
            (OutputKind::Creator { .. }, ErrorLine::NotUpdated) => 0,
            (OutputKind::Creator { many: false, .. } | OutputKind::Subject { .. }, _) if phase == Phase::Reported => {
                SURPRISE
            }
            (OutputKind::Creator { .. }, ErrorLine::NotCreated | ErrorLine::GitHub) => 0,
            (OutputKind::Creator { .. }, ErrorLine::NoSuchPr) => OUT_OF_CHARACTER,
            (OutputKind::Creator { .. }, _) => ORDINARY,
            (OutputKind::Pusher { .. }, ErrorLine::NotPushed) => 0,
            (_, ErrorLine::NoSuchPr | ErrorLine::GitHub) if self.is_gh => TIE_BREAK,
            (_, ErrorLine::General) if !self.is_gh => TIE_BREAK,
            (_, ErrorLine::General) => ORDINARY,
            _ => OUT_OF_CHARACTER,
        }
    }

    /// The cost of this call succeeding or failing after `phase`. `is_partial` says that lines may be missing from the
    /// output.
    pub(crate) fn ends(&self, phase: Phase, succeeded: bool, is_partial: bool, all: &[Self]) -> Cost {
        match (phase, succeeded) {
            (Phase::Silent, true) if is_partial || self.is_filtered || self.call.in_background => {
                self.silence_cost(all).min(MAY_BE_DROPPED)
            }
            (Phase::Silent, true) => self.silence_cost(all),
            (Phase::Complained, true) if self.template().is_none() => OUT_OF_CHARACTER,
            (_, true) | (Phase::Complained, false) => 0,
            (Phase::Reported, false) => match self.output_kind {
                OutputKind::Creator { many: false, .. } | OutputKind::Subject { .. } => CONTRADICTION,
                _ => UNLIKELY,
            },
            (Phase::Silent, false) => match self.output_kind {
                OutputKind::Fork => TIE_BREAK,
                OutputKind::Subject { .. } if !self.call.stderr_shown => 0,
                OutputKind::Creator { .. } | OutputKind::Subject { .. } if self.call.stderr_shown => SURPRISE,
                _ if !self.effects().iter().all(|effect| effect.is_only_work()) => UNLIKELY + LIKELY,
                _ if self.call.stderr_shown => UNEXPLAINED_FAILURE,
                _ => LIKELY,
            },
        }
    }

    /// The cost of this call succeeding without printing its result.
    fn silence_cost(&self, all: &[Self]) -> Cost {
        let is_shown = self.call.stdout_shown || self.is_filtered;
        let has_result = |origin: &usize| {
            all.get(*origin).is_some_and(|model| {
                matches!(model.output_kind, OutputKind::Creator { .. } | OutputKind::Subject { .. })
            })
        };
        match &self.output_kind {
            OutputKind::Text(template) if template.is_distinctive => MISSING_LINE,
            OutputKind::Text(template) if template.origins.iter().any(has_result) => MAY_BE_DROPPED,
            OutputKind::Creator { many: false, shaped: false, .. } if is_shown => MISSING_RESULT,
            OutputKind::Creator { many: true, .. } if is_shown && self.effects() == [ToolEffect::Creates] => {
                MISSING_LINE
            }
            OutputKind::Creator { .. } if is_shown => MAY_BE_DROPPED,
            OutputKind::Subject { .. } if is_shown => MISSING_RESULT,
            OutputKind::Subject { .. } => TIE_BREAK,
            OutputKind::Pusher { is_quiet: false } if self.call.stderr_shown && !self.call.wrapped => MISSING_LINE,
            _ => 0,
        }
    }
}

fn creator_says(
    many: bool,
    bare: bool,
    shaped: bool,
    phase: Phase,
    printed: &PrintedSpan<'_>,
) -> Option<(Cost, Phase)> {
    let PrintedSpan { line, span, is_relayed } = printed;
    let mention = line.mentions_in(span).min_by_key(|mention| mention.is_cited)?;
    let is_alone = line.shape == Shape::Bare || mention.span == *span;
    let is_reshaped = *is_relayed || shaped;
    let form = match line.shape {
        Shape::Existing => {
            return (many || phase == Phase::Silent)
                .then_some((0, if many { Phase::Reported } else { Phase::Complained }));
        }
        Shape::CommentLink | Shape::Row => return None,
        _ if is_alone && (bare || is_reshaped) => 0,
        _ if is_alone => MISSING_RESULT - TIE_BREAK,
        _ if many => return None,
        Shape::Json if !bare || is_reshaped => 0,
        _ if is_reshaped => LIKELY,
        // A wrapper may put something before each line.
        Shape::Other if mention.span.end == span.end => MISSING_LINE,
        _ => return None,
    };
    let order = match phase {
        Phase::Silent => 0,
        Phase::Reported if many => {
            if *is_relayed {
                0
            } else {
                UNLIKELY
            }
        }
        Phase::Reported => return None,
        Phase::Complained => CONTRADICTION - LIKELY,
    };
    let novelty = match (mention.is_cited, mention.is_old && !many) {
        (true, _) => SURPRISE,
        (_, true) if is_reshaped => ORDINARY + TIE_BREAK,
        (_, true) => UNLIKELY,
        _ => Cost::from(mention.is_outranked),
    };
    Some((form + order + novelty, Phase::Reported))
}
