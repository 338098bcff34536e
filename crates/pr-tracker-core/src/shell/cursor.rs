//! A cursor that consumes text from its start.

#[derive(Default)]
pub(super) struct Cursor<'a> {
    pub(super) rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub(super) fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub(super) fn next_char(&mut self) -> Option<char> {
        let c = self.peek()?;
        self.take(c.len_utf8());
        Some(c)
    }

    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    pub(super) fn take_until(&mut self, stops: impl FnMut(char) -> bool) -> &'a str {
        self.take(self.rest.find(stops).unwrap_or(self.rest.len()))
    }

    pub(super) fn take_before(&mut self, end: &str) -> &'a str {
        self.take(memchr::memmem::find(self.rest.as_bytes(), end.as_bytes()).unwrap_or(self.rest.len()))
    }

    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}
