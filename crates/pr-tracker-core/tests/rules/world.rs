//! One PR, one session and its queue, with GitHub's side as plain fields.

use std::time::Duration;

use pr_tracker_core::base::text::Text;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::diff::{Context, Follower, Start, diff};
use pr_tracker_core::event::{EventKind, StoredEvent, Urgency};
use pr_tracker_core::moves::{Decided, Efforts, Inputs, Queued, Session, Situation, next_move};
use pr_tracker_core::pr::authorship::{SeenPost, attribute};
use pr_tracker_core::pr::checks::{Check, Checks, Outcome, PastPass, Suite};
use pr_tracker_core::pr::log_excerpt::Output;
use pr_tracker_core::pr::snapshot::{Fetched, Pull, Snapshot};
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::settings::Settings;

pub(crate) const START: Timestamp = Timestamp::from_seconds(1_800_000_000);
pub(crate) const NOTHING: [EventKind; 0] = [];

pub(crate) fn text(raw: &str) -> Text {
    Text::line(raw, 5000)
}

pub(crate) fn pr(number: u32) -> PrRef {
    PrRef::from_url(&format!("https://github.com/acme/web/pull/{number}")).unwrap()
}

pub(crate) fn settings(toml: &str) -> Settings {
    let (settings, problems) = Settings::parse(toml.as_bytes());
    assert_eq!(problems, [""; 0]);
    settings
}

pub(crate) fn run(name: &str, id: u64, outcome: Outcome) -> Check {
    let node_id = Some(format!("CR{id}"));
    Check {
        name: text(name),
        job: text(name),
        origin: "ci".into(),
        run: id,
        suite: 1,
        node_id,
        outcome,
        ..Check::default()
    }
}

/// A failed Actions job whose log shows these failing tests.
pub(crate) fn failing(name: &str, id: u64, tests: &[&str]) -> Check {
    let lines: Vec<String> =
        tests.iter().map(|test| format!("FAILED tests/shop.py::{test} - AssertionError")).collect();
    logged(name, id, &lines.join("\n"))
}

pub(crate) fn logged(name: &str, id: u64, log: &str) -> Check {
    let log = Output::of_text(&format!("{log}\n##[error]Process completed with exit code 1."));
    Check { log: Some(log), workflow_run: Some(70), ..run(name, id, Outcome::Failed) }
}

pub(crate) struct World {
    pub(crate) github: Snapshot,
    pub(crate) runs: Vec<Check>,
    pub(crate) suites: Vec<Suite>,
    pub(crate) required: Vec<Text>,
    pub(crate) base: Option<Vec<Check>>,
    pub(crate) passes: Vec<PastPass>,
    pub(crate) seen_posts: Vec<SeenPost>,
    pub(crate) settings: Settings,
    pub(crate) follower: Follower,
    pub(crate) known: Option<Snapshot>,
    pub(crate) queue: Vec<StoredEvent>,
    pub(crate) suppressed: Vec<&'static str>,
    pub(crate) now: Timestamp,
    pub(crate) is_guest: bool,
    pub(crate) session: Option<Session>,
    pub(crate) situation: Situation,
    read_at: Option<Timestamp>,
}

impl World {
    pub(crate) fn new(start: Start) -> Self {
        let mut pull =
            Pull { head_sha: "a".repeat(40), head_ref: text("topic"), base_ref: text("main"), ..Pull::default() };
        pull.author.is_viewer = true;
        Self {
            github: Snapshot::new(pr(7), pull),
            runs: vec![run("test", 1, Outcome::Pending)],
            suites: Vec::new(),
            required: Vec::new(),
            base: Some(Vec::new()),
            passes: Vec::new(),
            seen_posts: Vec::new(),
            settings: Settings::default(),
            follower: Follower::new(start, START),
            known: None,
            queue: Vec::new(),
            suppressed: Vec::new(),
            now: START,
            is_guest: false,
            session: Some(Session { is_live: true, is_listening: true, ..Session::default() }),
            situation: Situation::unread(START),
            read_at: None,
        }
    }

    /// A PR that the session opened, read once while its check runs.
    pub(crate) fn watching() -> Self {
        let mut world = Self::new(Start::Recorded);
        assert_eq!(world.hear(), NOTHING);
        world
    }

    pub(crate) fn push(&mut self, digit: char) {
        self.github.pull.head_sha = digit.to_string().repeat(40);
        self.runs.clear();
    }

    /// Reads ten seconds later, and leaves the news queued.
    pub(crate) fn read(&mut self) {
        let snapshot = self.fetch();
        self.tell(snapshot);
    }

    pub(crate) fn fetch(&mut self) -> Snapshot {
        self.now = self.now + Duration::from_secs(10);
        let mut fresh = self.github.clone();
        fresh.checks = Checks::latest_runs(self.runs.clone(), &self.suites, &self.required);
        let fetched = Fetched { fresh, base_runs: self.base.clone() };
        let mut snapshot = Snapshot::advance(self.known.as_ref(), fetched, &self.settings, self.now);
        snapshot.checks.find_flakes(&self.passes, "topic", self.now);
        snapshot
    }

    pub(crate) fn tell(&mut self, mut snapshot: Snapshot) {
        let followers = ["s1".to_owned(), "s2".to_owned()];
        attribute(&mut snapshot, &mut self.seen_posts, &followers);
        let context = Context {
            last_read_at: self.read_at,
            is_guest: self.is_guest,
            ..Context::new("s1", &followers, &self.settings)
        };
        let changes = diff(&snapshot, &mut self.follower, &self.queue, &context);
        for (position, event) in changes.updated {
            self.queue[position] = event;
        }
        for position in changes.withdrawn.into_iter().rev() {
            self.queue.remove(position);
        }
        self.queue.extend(changes.raised);
        self.suppressed.extend(changes.suppressed.into_iter().map(|(_, why)| why));
        let mut efforts = Efforts { is_guest: self.is_guest, ..Efforts::default() };
        self.follower.add_efforts(&snapshot, &mut efforts);
        self.situation =
            Situation::of(&snapshot, (&followers, &efforts), Some(&self.situation), &self.settings, self.now);
        (self.known, self.read_at) = (Some(snapshot), Some(self.now));
    }

    /// Reads, and delivers the queue.
    pub(crate) fn deliver(&mut self) -> Vec<StoredEvent> {
        self.read();
        std::mem::take(&mut self.queue)
    }

    /// Reads, delivers the queue, and gives the lines of the events that wake.
    pub(crate) fn wakes(&mut self) -> Vec<String> {
        self.deliver().into_iter().filter(wakes).map(|event| event.detail).collect()
    }

    /// Reads, delivers the queue, and gives each failure's verdict, with a `!` if it wakes.
    pub(crate) fn verdicts(&mut self) -> Vec<String> {
        let of = |event: &StoredEvent| {
            let mark = if wakes(event) { "!" } else { "" };
            event.verdicts.iter().map(|judged| format!("{} {}{mark}", judged.check, judged.verdict)).collect::<Vec<_>>()
        };
        self.deliver().iter().flat_map(of).collect()
    }

    pub(crate) fn decided_with(&self, change: impl for<'a> FnOnce(Inputs<'a>) -> Decided) -> Decided {
        let queued = |event: &StoredEvent| {
            let wakes = wakes(event) || event.urgency != Urgency::Normal;
            Queued { kind: event.kind, at: self.situation.work_at, wakes, is_capped: false }
        };
        let mut session = self.session.clone();
        session
            .iter_mut()
            .for_each(|session| session.queued.extend(self.queue.iter().filter(|e| Queued::counts(e)).map(queued)));
        let (situation, session) = (&self.situation, session.as_ref());
        change(Inputs { situation, session, is_paused: false, unreadable: None, deferral: None, dismissal: None })
    }

    pub(crate) fn decided(&self) -> Decided {
        self.decided_with(|inputs| next_move(&inputs, self.now))
    }

    /// The owner and the reason.
    pub(crate) fn next_move(&self) -> String {
        let next_move = self.decided().next_move;
        format!("{} {}", next_move.owner.name(), next_move.reason.name())
    }

    pub(crate) fn wait(&mut self, minutes: u64) {
        self.now = self.now + Duration::from_mins(minutes);
    }

    pub(crate) fn hear(&mut self) -> Vec<EventKind> {
        self.deliver().into_iter().map(|event| event.kind).collect()
    }

    pub(crate) fn hear_of(&mut self, runs: &[(&str, u64, Outcome)]) -> Vec<EventKind> {
        self.runs = runs.iter().map(|&(name, id, outcome)| run(name, id, outcome)).collect();
        self.hear()
    }
}

pub(crate) fn wakes(event: &StoredEvent) -> bool {
    event.kind.wakes_by_default() && event.quiet.is_none()
}
