//! Finding the settings file, and living with a bad one.

use crate::support::*;

fn config(call: Call) -> Value {
    call.output().exits(0).json()["config"].clone()
}

#[test]
fn the_file_follows_the_variables() {
    let rig = rig();
    let interval = |seconds| format!("[refresh]\ninterval_seconds = {seconds}\n");
    rig.settings(interval(100));
    rig.write("xdg/pr-tracker/settings.toml", interval(200));
    let own = rig.write("own.toml", interval(400));
    let with_xdg = || rig.call(&["list"]).env("XDG_CONFIG_HOME", rig.home().join("xdg"));
    let calls = [rig.call(&["list"]), with_xdg(), with_xdg().env("PR_TRACKER_CONFIG", own)];
    assert_eq!(calls.map(|call| config(call)["interval_seconds"].clone()), [100, 200, 400]);
}

#[test]
fn a_bad_or_unknown_setting_is_reported_and_the_rest_apply() {
    let rig = failing();
    rig.settings("[refresh]\ninterval_seconds = 'soon'\njitter_secnods = 1\n[notify]\nwake = false\n");
    assert_eq!(keys(&stop(&rig, &[], json!({}))), ["systemMessage"]);
    assert_eq!(config(rig.call(&["list"]))["interval_seconds"], 300);
    status(&rig).has("interval_seconds").has("jitter_secnods");
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let rig = rig();
    rig.settings("[notify]\nwake = false\n");
    let plain = (config(rig.call(&["list"])), status(&rig));
    assert_eq!(plain.0["wake"], false);
    rig.settings("\u{feff}[notify]\r\nwake = false\r\n");
    assert_eq!((config(rig.call(&["list"])), status(&rig)), plain);
}

#[test]
fn a_file_that_is_not_toml_stops_nothing() {
    let rig = rig();
    rig.settings(b"\xff\xfe[[[ not toml");
    rig.watch(1, checks([red("test")]));
    rig.woken().has(FAILING);
    status(&rig).has("settings.toml");
}

#[test]
fn extreme_numbers_stop_nothing() {
    for value in ["0", "-1", "4294967295", "9223372036854775807"] {
        let rig = rig();
        rig.settings(format!(
            "[refresh]\ninterval_seconds = {value}\njitter_seconds = {value}\nactive_seconds = {value}\n\
             stale_after_multiple = {value}\n[retention]\nterminal_ttl_days = {value}\n\
             [notify]\nbatch_seconds = {value}\n[github]\npoints_per_hour = {value}\n"
        ));
        rig.watch(1, json!({}));
        rig.change(1, checks([red("test")]));
        rig.agent().waiter().wait().exits(2).stdout.has(FAILING);
        rig.cli(&["status"]);
    }
}
