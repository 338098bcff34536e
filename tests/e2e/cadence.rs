//! When a pull request is read, and what that costs.

use crate::support::*;

/// Records `count` PRs with ten checks each, spread over ten repositories, and reads them until nothing is new.
fn many(count: u32, check: fn(&str) -> Value) -> Rig {
    let rig = rig();
    let jobs: Vec<_> = (0..10).map(|index| check(&format!("job {index}"))).collect();
    let repo = |number| format!("acme/r{}", number % 10);
    let prs = (1..=count).map(|number| json!({"repo": repo(number), "number": number, "checks": jobs}));
    rig.sim.post("prs", prs.collect());
    let urls: String = (1..=count).map(|number| url((repo(number).as_str(), number)) + "\n").collect();
    rig.call(&["record", "--session", SESSION, "--text", "-"]).stdin(urls).ok();
    (0..2).for_each(|_| rig.refresh());
    assert!(rig.rows().iter().all(|row| row["title"].is_string()));
    rig.sim.reset_stats();
    rig
}

/// How many of the ticks in this time read anything.
fn reads(clock: &Clock, seconds: u64, step: u64) -> usize {
    (0..seconds / step).filter(|_| clock.skip(step).tick() > 0).count()
}

fn settled() -> Rig {
    let rig = rig();
    rig.watch(1, checks([green("test")]));
    rig
}

#[test]
fn with_nothing_due_there_is_no_request() {
    let rig = rig();
    rig.refresh();
    assert_eq!(rig.sim.count("requests"), 0);
    rig.settings("[refresh]\nactive_seconds = 200\n");
    rig.create(1, json!({}));
    rig.cli(&["refresh"]);
    assert_eq!(rig.rows()[0]["title"], "Pull request 1", "a new PR is due at once");
    rig.sim.reset_stats();
    rig.cli(&["refresh"]);
    assert_eq!(rig.sim.count("requests"), 0);
}

#[test]
fn a_pr_is_hot_while_its_checks_run() {
    let rig = watching();
    assert_eq!(reads(&Clock::new(&rig), 66, 11), 6);
}

#[test]
fn a_check_that_is_stuck_cools_down() {
    let rig = watching();
    let clock = Clock::new(&rig);
    clock.skip(12 * HOUR).tick();
    assert!(reads(&clock, 66, 11) <= 2);
}

#[test]
fn a_quiet_pr_is_read_at_the_interval() {
    let rig = settled();
    let clock = Clock::new(&rig);
    clock.skip(HOUR).tick();
    let count = reads(&clock, 30 * MINUTE, 30);
    assert!((4..=7).contains(&count), "{count} reads in half an hour");
}

#[test]
fn it_is_warm_while_a_session_listens() {
    let rig = settled();
    let _waiter = waiter(&rig);
    let clock = Clock::new(&rig);
    clock.skip(HOUR).tick();
    let count = reads(&clock, 10 * MINUTE, 20);
    assert!((7..=11).contains(&count), "{count} reads in ten minutes");
}

#[test]
fn activity_makes_it_hot_again() {
    let rig = settled();
    let clock = Clock::new(&rig);
    clock.skip(HOUR).tick();
    rig.github(1, comment("ann", "Please add a test"));
    clock.skip(10 * MINUTE).tick();
    assert_eq!(reads(&clock, 33, 11), 3);
}

#[test]
fn a_short_interval_caps_the_hot_cadence() {
    let rig = rig();
    rig.settings("[refresh]\ninterval_seconds = 20\njitter_seconds = 0\nactive_seconds = 200\n");
    rig.watch(1, json!({}));
    assert_eq!(reads(&Clock::new(&rig), 63, 21), 3);
}

#[test]
fn hot_prs_share_their_ticks() {
    let rig = rig();
    let clock = Clock::new(&rig);
    for number in 1..=12 {
        rig.create(number, json!({}));
        clock.skip(1).tick();
    }
    clock.run(30, 1);
    rig.sim.reset_stats();
    let began = std::time::Instant::now();
    clock.run(60, 1);
    let allowed = (60 + began.elapsed().as_secs()) / 10 + 2;
    assert!(rig.sim.count("requests") <= allowed, "{}", rig.sim.count("requests"));
}

#[test]
fn a_quiet_refresh_of_fifty_is_cheap() {
    let rig = many(50, green);
    rig.refresh();
    assert!((1..=2).contains(&rig.sim.count("requests")) && rig.sim.count("points") <= 4, "{}", rig.sim.stats());

    rig.sim.reset_stats();
    rig.change(("acme/r7", 7), comment("ann", "Please add a test"));
    rig.woken().has("feedback on #7");
    assert!(rig.sim.count("requests") <= 3, "detail is read only for what changed");
    assert_eq!((rig.sim.count("maxConcurrent"), &rig.sim.stats()["unmodelled"]), (1, &json!({})));
}

#[test]
fn the_cost_grows_by_one_request_for_each_fifty() {
    let rig = many(150, running);
    rig.refresh();
    assert!(rig.sim.count("requests") == 3 && rig.sim.count("points") <= 6, "{}", rig.sim.stats());
}

#[test]
fn a_batch_that_times_out_is_halved() {
    let rig = many(40, running);
    rig.sim.fault(json!({"kind": "http", "status": 502, "overIds": 12}));
    rig.github(("acme/r1", 1), checks([red("test")]));
    rig.change(("acme/r0", 40), checks([red("test")]));
    rig.woken().has("checks failing on #1:").has("checks failing on #40:");
    assert!((1..=4).contains(&rig.sim.count("faulted")), "{}", rig.sim.stats());
}

#[test]
fn the_budget_wins_over_the_cadence_but_not_over_force() {
    let rig = rig();
    rig.settings("[github]\npoints_per_hour = 30\n");
    rig.watch(1, json!({}));
    let clock = Clock::new(&rig);
    for minute in 0..25 {
        rig.github(1, json!({"title": format!("Busy {minute}")}));
        clock.run(2 * MINUTE, 20);
    }
    let points = rig.sim.count("points");
    assert!((10..=32).contains(&points), "{points} points");
    assert!(clock.force() > 0);
    assert!(clock.skip(HOUR).tick() > 0);
}

#[test]
fn the_accounts_last_tenth_is_left_for_the_agent() {
    let rig = rig();
    rig.sim.post("config", json!({"rateLimit": 30}));
    rig.watch(1, json!({}));
    while rig.sim.count("points") < 28 {
        rig.refresh();
    }
    assert_eq!(Clock::new(&rig).skip(10 * MINUTE).tick(), 0);
    status(&rig).has("30");
}

#[test]
fn the_off_switch_stops_all_traffic() {
    let rig = rig();
    rig.settings("[refresh]\nenabled = false\n");
    rig.create(1, json!({}));
    for command in ["refresh", "refresh --force", "show acme/web#1", "adopt acme/web#1 --session s2"] {
        rig.call(&command.split(' ').collect::<Vec<_>>()).output();
    }
    let watcher = rig.call(&["refresh", "--watch"]).spawn();
    linger();
    drop(watcher);
    assert_eq!(rig.sim.count("requests"), 0);
    status(&rig).has("refresh.enabled");
    rig.settings("");
    rig.refresh();
    assert!(rig.sim.count("requests") > 0);
}
