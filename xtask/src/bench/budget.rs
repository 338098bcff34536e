//! Measures a busy hour against the default budget, and the cost of a push to the base.
//!
//! The hour passes on a pretend clock, so its refreshes run in this process, through the SDK.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use pr_tracker_rig::{Rig, TOKEN, Value, green, json, running, sha};
use pr_tracker_sdk::{RefreshOptions, Tracker};

use super::latency::{failed_job, fleet, pr, session_of};
use super::measure::Cost;
use super::report::{Report, Unit};
use super::scene::Scenes;

/// All in seconds.
const HOUR: u64 = 3600;
const STEP: u64 = 5;
const RUN: u64 = 600;
const PAUSE: u64 = 15;

/// One commit's CI, with times in seconds since the start.
struct Run {
    id: u64,
    ends_at: u64,
    jobs_end_at: Vec<u64>,
    failing_job: Option<usize>,
}

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    for (name, count, jobs) in [("Thirty busy PRs for an hour", 30, 12), ("Three PRs of 250 jobs for an hour", 3, 250)]
    {
        let (delays, points) = busy_hour(&fleet(scenes, count), count, jobs)?;
        let (latest, detail) = (delays.iter().max().copied().unwrap_or(0), format!("of {} failures", delays.len()));
        report.figure(format!("{name}, the latest"), latest as f64, Unit::Seconds).bar(30.0).goal(15.0).detail(detail);
        report.figure(format!("{name}, points"), points as f64, Unit::Count).bar(1000.0);
    }
    let points = push_to_the_base(scenes)?;
    report.figure("A push to the base of 20 quiet PRs, points", points as f64, Unit::Count).bar(8.0).goal(2.0);
    Ok(())
}

impl Run {
    /// A run that has `left` seconds to go. Half of all runs have one job that fails.
    fn new(random: &mut fastrand::Rng, jobs: usize, now: u64, left: u64) -> Self {
        let jobs_end_at: Vec<u64> = (0..jobs).map(|_| (now + left).saturating_sub(random.u64(..RUN - 30))).collect();
        let unfinished = Vec::from_iter((0..jobs).filter(|&job| jobs_end_at[job] > now));
        let failing_job = random.choice(unfinished).filter(|_| random.bool());
        Self { id: random.u64(..), ends_at: now + left, jobs_end_at, failing_job }
    }

    fn commit(&self) -> String {
        sha(&self.id.to_string())
    }

    fn fields(&self, now: u64) -> Value {
        let check = |(job, &end): (usize, &u64)| match format!("job {job}") {
            name if end > now => running(&name),
            name if self.failing_job == Some(job) => failed_job(&name, self.id),
            name => green(&name),
        };
        json!({"sha": self.commit(), "checks": Vec::from_iter(self.jobs_end_at.iter().enumerate().map(check))})
    }
}

/// Returns the seconds from each job's failure to its event, and the points spent.
fn busy_hour(rig: &Rig, count: u32, jobs: usize) -> Result<(Vec<u64>, u64)> {
    let (seconds, start) = (Arc::new(AtomicU64::new(0)), SystemTime::now());
    let clock = seconds.clone();
    let tracker = Tracker::builder().state_dir(rig.state()).token(TOKEN).api_url(rig.sim.url());
    let tracker = tracker.clock(move || start + Duration::from_secs(clock.load(Ordering::Relaxed))).build()?;
    let (mut random, mut runs) = (fastrand::Rng::with_seed(1), BTreeMap::<u32, Run>::new());
    let (mut unheard, mut delays, mut points) = (Vec::new(), Vec::new(), 0);
    for now in (STEP..=HOUR).step_by(STEP as usize) {
        seconds.store(now, Ordering::Relaxed);
        let (has_just_passed, mut changed) = (|time: u64| time <= now && time + STEP > now, Vec::new());
        for number in 1..=count {
            let is_new = runs.get(&number).is_none_or(|run| now > run.ends_at + PAUSE);
            if is_new {
                let left = if now == STEP { random.u64(100..RUN) } else { RUN };
                runs.insert(number, Run::new(&mut random, jobs, now, left));
            }
            let run = &runs[&number];
            if is_new || run.jobs_end_at.iter().any(|&end| has_just_passed(end)) {
                changed.push(pr(number, run.fields(now)));
            }
            let failed_at = run.failing_job.map(|job| run.jobs_end_at[job]).filter(|&at| has_just_passed(at));
            unheard.extend(failed_at.map(|at| (session_of(number), run.commit(), at)));
        }
        rig.sim.post("prs", changed.into());
        // The hour takes only a minute or two, which GitHub's secondary limits do not allow for.
        rig.sim.reset_stats();
        tracker.refresh(&RefreshOptions::default())?;
        points += rig.sim.count("points");
        unheard.retain(|(session, commit, failed_at)| {
            let queued = rig.session(session).queued();
            let is_heard = queued.lines().any(|line| line.contains("checks failing") && line.contains(&commit[..7]));
            if is_heard || now - failed_at > RUN {
                delays.push(now - failed_at);
                rig.cli(&["flush", "--session", session]);
            }
            !is_heard && now - failed_at <= RUN
        });
    }
    delays.extend(unheard.iter().map(|(.., failed_at)| HOUR - failed_at));
    ensure!(!delays.is_empty(), "nothing failed");
    rig.sim.reset_stats();
    Ok((delays, points))
}

/// The first refresh after the push finds that GitHub has yet to work out mergeability, and the second has the answer.
fn push_to_the_base(scenes: &Scenes) -> Result<u64> {
    let rig = fleet(scenes, 20);
    rig.sim.post("config", json!({"mergeableDelay": 0}));
    rig.sim.post("prs", (1..=20).map(|number| pr(number, json!({"checks": [green("test")]}))).collect());
    (0..3).for_each(|_| rig.refresh());
    rig.sim.post("prs", (1..=10).map(|number| pr(number, json!({"baseSha": sha("moved")}))).collect());
    let cost = Cost::of(&rig, || {
        (0..2).for_each(|_| rig.refresh());
        Ok(())
    });
    Ok(cost?.points)
}
