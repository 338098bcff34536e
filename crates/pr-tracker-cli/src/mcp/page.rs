//! Makes a result fit a model's context.
//!
//! The items of a result's lists form one sequence, with what needs action first, and a page is a run of that. Every
//! key stays. A result that lacks something gains `omitted`, which counts it and says how to get it.

use serde_json::{Map, Value, json};

/// As compact JSON. A result must stay under 16,000 characters, even if its client adds spaces.
const RESULT_BYTES: usize = 15_000;
const OMITTED_BYTES: usize = 700;
/// A string this short is a name, an id or a link, and is never cut.
const SHORT_BYTES: usize = 400;

/// Where an item comes in the sequence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    NeedsAction,
    Ordinary,
    /// A check that has yet to end.
    Pending,
    /// A check that passed or was skipped.
    Passed,
}

impl Rank {
    pub(super) fn first_if(needs_action: bool) -> Self {
        if needs_action { Self::NeedsAction } else { Self::Ordinary }
    }

    fn most_on_a_page(self) -> usize {
        match self {
            Self::NeedsAction | Self::Ordinary => usize::MAX,
            Self::Pending => 30,
            Self::Passed => 10,
        }
    }
}

/// A list's JSON pointer, and how to rank its items.
pub(super) type List = (&'static str, fn(&Value) -> Rank);

pub(super) struct Page {
    pub(super) value: Value,
    counts: Map<String, Value>,
    hints: Vec<String>,
}

pub(super) fn size(value: &Value) -> usize {
    value.to_string().len()
}

impl Page {
    pub(super) fn new(value: impl serde::Serialize) -> Self {
        Self { value: json!(value), counts: Map::new(), hints: Vec::new() }
    }

    pub(super) fn is_too_large(&self) -> bool {
        size(&self.value) > RESULT_BYTES - OMITTED_BYTES
    }

    /// The items of the list at `pointer`, if there is one.
    pub(super) fn items(&mut self, pointer: &str) -> impl Iterator<Item = &mut Value> {
        self.value.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten()
    }

    /// Notes that `count` of `what` are left out, and how to get them.
    pub(super) fn omit(&mut self, what: &str, count: usize, hint: &str) {
        if count > 0 {
            self.counts.insert(what.to_owned(), count.into());
            self.hints.extend((!self.hints.iter().any(|known| known == hint)).then(|| hint.to_owned()));
        }
    }

    /// Keeps the items from `offset` on that fit. `call` is the words before "offset" in the hint, as "show with".
    pub(super) fn turn_to(mut self, offset: usize, lists: &[List], call: &str) -> Value {
        let (left_out, next) = self.fill(offset, lists);
        let is_rest_passed = left_out.iter().all(|(_, rank)| *rank == Rank::Passed);
        let what = if is_rest_passed { "Only passed or skipped checks are left. " } else { "" };
        self.count(lists, &left_out, &format!("{what}For more, call {call} offset {next}."));
        if !left_out.is_empty() {
            self.counts.insert("next_offset".to_owned(), next.into());
        }
        self.finish()
    }

    /// Keeps the items that fit, of a result that cannot be asked for again.
    pub(super) fn trim(mut self, lists: &[List], hint: &str) -> Value {
        let (left_out, _) = self.fill(0, lists);
        self.count(lists, &left_out, hint);
        self.finish()
    }

    /// Returns the list and rank of each item after the page, and the offset of the first.
    fn fill(&mut self, offset: usize, lists: &[List]) -> (Vec<(usize, Rank)>, usize) {
        let (is_too_large, mut sequence) = (self.is_too_large(), Vec::new());
        for (list, (pointer, rank_of)) in lists.iter().enumerate() {
            let mut places = [0; 4];
            for item in self.list(pointer).map(std::mem::take).unwrap_or_default() {
                let rank = rank_of(&item);
                places[rank as usize] += 1;
                sequence.push((rank, places[rank as usize], list, item));
            }
        }
        let is_over = |rank: Rank, place: usize| place > rank.most_on_a_page();
        if is_too_large || offset > 0 || sequence.iter().any(|&(rank, place, ..)| is_over(rank, place)) {
            // Lists take turns within a rank, so that many failures do not crowd out all feedback.
            sequence.sort_by_key(|&(rank, place, list, _)| (rank, place, list));
        }

        let mut room = (RESULT_BYTES - OMITTED_BYTES).saturating_sub(size(&self.value));
        let (mut taken, mut left_out, mut next) = ([0; 4], Vec::new(), offset);
        for (rank, _, list, mut item) in sequence.into_iter().skip(offset) {
            taken[rank as usize] += 1;
            // A page must have an item, or paging would never end.
            let is_first = next == offset && left_out.is_empty();
            if is_first && size(&item) >= room {
                while size(&item) >= room && halve(&mut item) {}
                self.omit("shortened", 1, "The first item was too long, and is cut.");
            }
            if !is_first && (!left_out.is_empty() || is_over(rank, taken[rank as usize]) || size(&item) >= room) {
                left_out.push((list, rank));
                continue;
            }
            (room, next) = (room.saturating_sub(size(&item) + 1), next + 1);
            if let Some(items) = self.list(lists[list].0) {
                items.push(item);
            }
        }
        (left_out, next)
    }

    fn list(&mut self, pointer: &str) -> Option<&mut Vec<Value>> {
        self.value.pointer_mut(pointer)?.as_array_mut()
    }

    fn count(&mut self, lists: &[List], left_out: &[(usize, Rank)], hint: &str) {
        for (list, (pointer, _)) in lists.iter().enumerate() {
            let key = pointer.rsplit('/').next().unwrap_or_default();
            self.omit(key, left_out.iter().filter(|(of, _)| *of == list).count(), hint);
        }
        self.omit("needing_action", left_out.iter().filter(|(_, rank)| *rank == Rank::NeedsAction).count(), hint);
    }

    fn finish(mut self) -> Value {
        if !self.counts.is_empty() {
            self.counts.insert("hint".to_owned(), self.hints.join(" ").into());
            self.value["omitted"] = self.counts.into();
        }
        self.value
    }
}

/// Cuts a string to about `bytes` of JSON, and returns how many of its characters are kept if that is not all.
pub(super) fn cut(value: &mut Value, bytes: usize) -> Option<usize> {
    let (text, mut used) = (value.as_str()?, 0);
    let (kept, (end, _)) = text.char_indices().enumerate().find(|(_, (_, c))| {
        used += if matches!(c, '"' | '\\' | '\n' | '\t') { 2 } else { c.len_utf8() };
        used > bytes
    })?;
    *value = format!("{}…", &text[..end]).into();
    Some(kept)
}

/// Halves the largest text or list within `value`. Returns whether there was one worth it.
fn halve(value: &mut Value) -> bool {
    let bytes = size(value);
    match value {
        _ if bytes <= SHORT_BYTES => false,
        Value::String(_) => cut(value, bytes / 2).is_some(),
        Value::Array(items) if items.len() > 1 => {
            items.truncate(items.len() / 2);
            true
        }
        Value::Array(items) => items.iter_mut().any(halve),
        Value::Object(fields) => fields.values_mut().max_by_key(|field| size(field)).is_some_and(halve),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTS: &[List] = &[("/items", |item| Rank::first_if(item["urgent"] == true))];

    #[test]
    fn pages_give_every_item_once_and_each_fits() {
        let item = |id: usize| json!({"id": id, "urgent": id % 7 == 6, "text": "\"🦀".repeat(id * id)});
        let whole = json!({"kept": 1, "items": (0..70).map(item).collect::<Vec<_>>()});
        let (mut ids, mut offset) = (Vec::new(), Some(0));
        while let Some(at) = offset {
            let page = Page::new(&whole).turn_to(usize::try_from(at).unwrap(), LISTS, "it with");
            assert!(size(&page) <= RESULT_BYTES && page["kept"] == 1);
            ids.extend(page["items"].as_array().unwrap().iter().map(|item| item["id"].as_u64().unwrap()));
            assert_eq!(page["omitted"]["items"].as_u64().unwrap_or(0), 70 - ids.len() as u64);
            offset = page["omitted"]["next_offset"].as_u64();
        }
        assert!(ids[..10].iter().all(|id| id % 7 == 6));
        ids.sort_unstable();
        assert_eq!(ids, Vec::from_iter(0..70));
    }

    #[test]
    fn a_result_that_fits_is_left_as_it_is() {
        let whole = json!({"items": [{"urgent": false}, {"urgent": true}]});
        assert_eq!(Page::new(&whole).turn_to(0, LISTS, "it"), whole);
    }
}
