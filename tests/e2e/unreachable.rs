//! When a watch ends because its pull request cannot be read, and when it must not.

use crate::support::*;

fn is_watched(clock: &Clock) -> bool {
    clock.force() > 0
}

#[test]
fn a_pr_gone_for_fifteen_minutes_ends_its_watch_with_a_wake() {
    let rig = watching();
    rig.sim.delete("prs/acme/web/1");
    let clock = Clock::new(&rig);
    clock.run(13 * MINUTE, MINUTE);
    assert_eq!(rig.told(), "");
    clock.run(12 * MINUTE, MINUTE);
    rig.woken().has_once(&url(1));
    assert_eq!(clock.skip(HOUR).tick(), 0);
}

#[test]
fn eight_hours_asleep_do_not_count() {
    let rig = watching();
    rig.sim.fault(json!({"kind": "no_access"}));
    let clock = Clock::new(&rig);
    clock.run(2 * MINUTE, MINUTE);
    clock.skip(8 * HOUR).run(2 * MINUTE, MINUTE);
    assert_eq!(rig.told(), "");
    rig.sim.clear_faults();
    rig.github(1, checks([red("test")]));
    assert!(is_watched(&clock));
    rig.told().has(FAILING);
}

#[test]
fn one_good_read_starts_the_count_again() {
    let rig = watching();
    let clock = Clock::new(&rig);
    for _ in 0..3 {
        rig.sim.fault(json!({"kind": "no_access"}));
        clock.run(10 * MINUTE, MINUTE);
        rig.sim.clear_faults();
        assert!(is_watched(&clock));
    }
    assert_eq!(rig.told(), "");
}

#[test]
fn an_outage_or_a_bad_login_is_told_once_and_ends_nothing() {
    for status in [503, 401] {
        let rig = watching();
        rig.sim.fault(json!({"kind": "http", "status": status}));
        let clock = Clock::new(&rig);
        clock.run(10 * MINUTE, MINUTE);
        assert_eq!(rig.told(), "");
        clock.run(50 * MINUTE, MINUTE);
        told_quietly(&rig, &url(1)).has_once("\n- ");
        clock.run(HOUR, 2 * MINUTE);
        assert_eq!(rig.told(), "");

        rig.sim.clear_faults();
        rig.github(1, checks([red("test")]));
        clock.run(30 * MINUTE, 5 * MINUTE);
        rig.woken().has(FAILING);
    }
}
