//! Keeps a bounded number of one step's lines: those around its signals, and its last.

use super::signal::{Signal, locates_finding};

/// How far above the error that ends a step its cause is looked for, whatever the lines say.
pub(super) const TAIL_LINES: usize = 24;

/// How far a cause's details reach below and above it.
pub(super) const LINES_BELOW: usize = 30;
pub(super) const LINES_ABOVE: usize = 6;

#[derive(Debug, Default, Clone)]
pub(super) struct Line {
    /// Its place among the step's lines that are not blank, from 1.
    pub(super) number: u64,
    pub(super) signal: Signal,
    pub(super) bytes: Vec<u8>,
}

/// Each strength of signal has its own store, so that a flood of one cannot push out another.
#[derive(Debug)]
pub(super) struct Step {
    count: u64,
    recent: Ring,
    hints: Store,
    causes: Store,
    errors: Store,
}

impl Default for Step {
    fn default() -> Self {
        Self {
            count: 0,
            recent: Ring::new(TAIL_LINES),
            hints: Store::new(2, 4, 60),
            causes: Store::new(LINES_ABOVE, LINES_BELOW, 200),
            errors: Store::new(TAIL_LINES, 8, 80),
        }
    }
}

impl Step {
    pub(super) fn add(&mut self, bytes: &[u8], signal: Signal) {
        let is_finding =
            self.count > 0 && matches!(bytes, [b' ', ..]) && locates_finding(&self.recent.back(1).bytes, bytes);
        let signal = if is_finding { Signal::FailureCause } else { signal };
        self.count += 1;
        match signal {
            Signal::None => {}
            Signal::Hint => self.hints.open(self.count, &self.recent),
            Signal::FailureCause => self.causes.open(self.count, &self.recent),
            Signal::Reported | Signal::Exit => self.errors.open(self.count, &self.recent),
        }
        self.hints.offer(self.count, signal, bytes);
        self.causes.offer(self.count, signal, bytes);
        self.errors.offer(self.count, signal, bytes);
        self.recent.push(self.count, signal, bytes);
    }

    pub(super) fn has_failed(&self) -> bool {
        !self.errors.first.is_empty()
    }

    /// Every kept line, once, in order.
    pub(super) fn into_lines(self) -> Vec<Line> {
        let mut lines = self.recent.slots;
        for store in [self.hints, self.causes, self.errors] {
            lines.extend(store.first.into_iter().chain(store.latest.slots));
        }
        lines.sort_by_key(|line| line.number);
        lines.dedup_by_key(|line| line.number);
        lines
    }
}

/// The first and the latest lines near one strength of signal.
#[derive(Debug)]
struct Store {
    above: u64,
    below: u64,
    first: Vec<Line>,
    latest: Ring,
    last_kept: u64,
    last_wanted: u64,
}

impl Store {
    fn new(above: usize, below: usize, capacity: usize) -> Self {
        let (above, below) = (above as u64, below as u64);
        Self { above, below, first: Vec::new(), latest: Ring::new(capacity), last_kept: 0, last_wanted: 0 }
    }

    /// Takes the lines above the signal on line `number`, and asks for it and those below.
    fn open(&mut self, number: u64, recent: &Ring) {
        self.last_wanted = number + self.below;
        for earlier in number.saturating_sub(self.above).max(self.last_kept + 1)..number {
            let line = recent.back((number - earlier) as usize);
            self.offer(line.number, line.signal, &line.bytes);
        }
    }

    fn offer(&mut self, number: u64, signal: Signal, bytes: &[u8]) {
        if number > self.last_wanted {
            return;
        }
        self.last_kept = number;
        if self.first.len() < self.latest.capacity {
            self.first.push(Line { number, signal, bytes: bytes.to_vec() });
        } else {
            self.latest.push(number, signal, bytes);
        }
    }
}

/// The latest lines, in slots whose allocations are reused.
#[derive(Debug)]
struct Ring {
    slots: Vec<Line>,
    capacity: usize,
    next: usize,
}

impl Ring {
    fn new(capacity: usize) -> Self {
        Self { slots: Vec::new(), capacity, next: 0 }
    }

    fn push(&mut self, number: u64, signal: Signal, bytes: &[u8]) {
        if self.next == self.slots.len() {
            self.slots.push(Line::default());
        }
        let slot = &mut self.slots[self.next];
        (slot.number, slot.signal) = (number, signal);
        slot.bytes.clear();
        slot.bytes.extend_from_slice(bytes);
        self.next = if self.next + 1 == self.capacity { 0 } else { self.next + 1 };
    }

    /// The line pushed `distance` pushes ago, where 1 is the latest.
    fn back(&self, distance: usize) -> &Line {
        &self.slots[(self.next + self.capacity - distance) % self.capacity]
    }
}
