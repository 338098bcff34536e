//! One world from start to end: things happen, the real tracker reads them, and agents and the person act on what it says.

mod agent;
mod message;
mod person;
mod waiter;

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use pr_tracker_sdk::{ListOptions, LogOptions, NextMove, Reason, RefreshOptions, Scope, Settings, Tracker};
use serde_json::json;
use tempfile::TempDir;

use self::agent::{Activity, Agent, session};
use self::person::{Person, inbox};
use crate::judge::{Judge, Standing};
use crate::tally::Tally;
use crate::world::{EPOCH, MINUTE, Need, TICK, Time, Why, World};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const OPEN_PRS_PER_REPO: usize = 5;
/// What each request costs on the pretend clock, as if none overlapped.
const LATENCY: Time = 300;
/// A poll that finds nothing sleeps in real time, so a waiter with no news polls only this often.
const IDLE_POLL: Time = 10 * MINUTE;
/// How often the board is read when there is no event or notification.
const BOARD_PERIOD: Time = MINUTE / 2;

struct Play {
    world: World,
    /// One for each PR.
    agents: Vec<Agent>,
    person: Person,
    judge: Judge,
    /// Each PR's next move, as the product last gave it.
    board: BTreeMap<usize, NextMove>,
    board_at: Time,
    idle_poll_at: Time,
    /// A waiter has an event to wake for.
    has_news: bool,
    tracker: Tracker,
    clock: Arc<AtomicU64>,
    folder: TempDir,
}

pub(crate) fn play(seed: u64, minutes: u64) -> Result<Tally> {
    // The product draws its jitter from this thread's generator.
    fastrand::seed(seed);
    let mut play = Play::new(seed)?;
    while play.world.now < minutes * MINUTE {
        play.tick()?;
    }
    (0..play.agents.len()).try_for_each(|pr| play.stop_waiter(pr))?;
    Ok(play.judge.finish(&play.world))
}

impl Play {
    fn new(seed: u64) -> Result<Self> {
        let world = World::new(seed);
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;
        let command = json!(["/bin/sh", "-c", r#"printf '%s\n' "$1" >> "$0""#, inbox(folder.path())]);
        let (settings, problems) = Settings::from_json(&json!({"notify": {"command": command}}));
        assert_eq!(problems, [""; 0]);
        let clock = Arc::new(AtomicU64::new(0));
        let time = Arc::clone(&clock);
        let tracker = Tracker::builder()
            .state_dir(folder.path().join("state"))
            .settings(settings)
            .token("dummy")
            .api_url(world.github.url())
            .clock(move || UNIX_EPOCH + Duration::from_millis(EPOCH + time.load(Ordering::SeqCst)))
            .build()?;
        tracker.init()?;
        let (agents, person, board, board_at, idle_poll_at, has_news) = Default::default();
        Ok(Self {
            world,
            agents,
            person,
            judge: Judge::new(seed),
            board,
            board_at,
            idle_poll_at,
            has_news,
            tracker,
            clock,
            folder,
        })
    }

    fn tick(&mut self) -> Result<()> {
        self.set_time((self.world.now / TICK + 1) * TICK);
        self.world.advance();
        for repo in 0..self.world.repos.len() {
            if self.world.open_prs(repo).len() < OPEN_PRS_PER_REPO && self.world.about_every(3 * MINUTE) {
                self.open_pr(repo)?;
            }
        }
        (0..self.agents.len()).try_for_each(|pr| self.advance_agent(pr))?;
        let has_events = self.refresh()?;
        let is_board_due = self.world.now >= self.board_at || has_events || inbox(self.folder.path()).exists();
        if is_board_due || self.has_news {
            self.poll_waiters()?;
        }
        if is_board_due {
            self.read_board()?;
        }
        for pr in 0..self.agents.len() {
            let standing = self.world.needs(pr).into_iter().map(|need| self.standing(pr, need)).collect();
            let is_called_ready = self.board.get(&pr).is_some_and(|next_move| next_move.reason == Reason::Ready);
            self.judge.observe(&self.world, pr, standing, is_called_ready);
        }
        self.advance_person()
    }

    fn set_time(&mut self, now: Time) {
        self.world.now = now;
        self.clock.store(now, Ordering::SeqCst);
    }

    /// Returns whether it queued any event.
    fn refresh(&mut self) -> Result<bool> {
        let events = self.tracker.refresh(&RefreshOptions::default())?.events;
        let stats = self.world.github.stats();
        let [requests, points] = ["requests", "points"].map(|counter| stats[counter].as_u64().unwrap_or_default());
        if requests > 0 {
            assert_eq!(
                (&stats["invalid"], &stats["unmodelled"]),
                (&json!(0), &json!({})),
                "the simulator cannot answer"
            );
            self.world.github.reset_stats();
            self.judge.tally.count("requests", requests);
            self.judge.tally.count("points", points);
            self.set_time(self.world.now + requests * LATENCY);
        }
        Ok(events > 0)
    }

    fn poll_waiters(&mut self) -> Result<()> {
        let polls_all = self.world.now >= self.idle_poll_at;
        if polls_all {
            self.idle_poll_at = self.world.now + IDLE_POLL;
        }
        let mut options = LogOptions::default();
        options.limit = Some(30);
        let mut news = self.tracker.log(&options)?.events;
        news.retain(|event| {
            event.status == "queued" && event.reason.as_deref().is_some_and(message::is_left_to_waiter)
        });
        self.has_news = !news.is_empty();
        let is_due = |pr: &usize| polls_all || news.iter().any(|event| event.session_id == session(*pr));
        let due: Vec<usize> = (0..self.agents.len()).filter(is_due).collect();
        due.iter().filter_map(|&pr| self.agents[pr].waiter.as_ref()).for_each(waiter::Waiter::allow_poll);
        due.into_iter().try_for_each(|pr| self.collect_waiter(pr))
    }

    fn read_board(&mut self) -> Result<()> {
        self.board_at = self.world.now + BOARD_PERIOD;
        let mut options = ListOptions::default();
        options.scope = Some(Scope::All);
        for row in self.tracker.list(&options)?.prs {
            let (pr, NextMove { owner, reason, detail, .. }) = (row.number as usize - 1, &row.next_move);
            if self.board.get(&pr).is_none_or(|shown| (shown.owner, shown.reason) != (*owner, *reason)) {
                self.world.note(pr, format_args!("board: {}, {}: {detail}", owner.name(), reason.name()));
            }
            self.board.insert(pr, row.next_move);
        }
        Ok(())
    }

    fn standing(&self, pr: usize, need: Need) -> Standing {
        let (world, agent) = (&self.world, &self.agents[pr]);
        let may_be_the_bases = matches!(world.why(need), Some(Why::Base | Why::Shared));
        // A parent is judged as a PR of its own.
        let is_base_owned = world.prs[pr].parent.is_some() || self.person.broken_bases.contains(&world.prs[pr].repo);
        let has_owner = agent.tasks.contains(&need) || agent.dropped.contains(&need) && matches!(agent.activity, Activity::Working { .. })
            || self.is_on_persons_list(pr) && (self.person.looks_at.contains_key(&pr) || need == Need::Outage)
            || may_be_the_bases && !world.is_base_green(pr) && is_base_owned
            || self.is_with_other_agent(pr, need)
// The agent's next push will ask for authorisation anew.
|| world.why(need) == Some(Why::Person) && !agent.tasks.is_empty();
        Standing {
            need,
            has_owner,
            was_pushed_past: agent.pushed_past.contains(&need),
            is_agent_interrupted: agent.activity == Activity::Interrupted,
        }
    }

    /// Whether another PR's agent is doing what this need has to wait for.
    fn is_with_other_agent(&self, pr: usize, need: Need) -> bool {
        let world = &self.world;
        let mut others =
            (0..self.agents.len()).filter(|&other| other != pr && world.prs[other].repo == world.prs[pr].repo);
        let has_task = |other: usize, is_it: &dyn Fn(&Need) -> bool| self.agents[other].tasks.iter().any(is_it);
        match (need, world.why(need)) {
            (Need::Failure { cause, .. }, Some(Why::Shared)) => others.any(|other| {
                has_task(other, &|task| task.cause() == Some(cause)) || world.is_testing_fix(other, cause)
            }),
            (Need::Failure { cause, .. }, Some(Why::Base)) => {
                others.any(|other| has_task(other, &|task| *task == Need::BrokeBase(cause)))
            }
            (Need::Behind(_), _) => others.any(|other| {
                has_task(other, &|task| matches!(task, Need::Behind(_))) || world.is_about_to_merge(other)
            }),
            _ => false,
        }
    }
}
