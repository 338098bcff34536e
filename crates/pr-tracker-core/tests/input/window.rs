//! The longer view of a log.

use pr_tracker_core::pr::log_excerpt::Window;

fn window(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut window = Window::default();
    lines.for_each(|line| window.push(format!("{line}\n").as_bytes()));
    window.push(b"##[error]Process completed with exit code 1.\n");
    window.finish()
}

#[test]
fn a_failure_deep_in_a_log_comes_with_its_neighbours_masked() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let lines = window((0..20_000).map(|n| match n {
        9000 => "cart.c:5:20: error: 'totl' undeclared".to_owned(),
        9003 => format!("using {token}"),
        _ => format!("step {n}"),
    }));
    for wanted in ["step 8970", "cart.c:5:20: error: 'totl' undeclared", "step 9030", "step 19999"] {
        assert!(lines.iter().any(|line| line == wanted), "{wanted}: {lines:?}");
    }
    assert_eq!(lines.iter().filter(|line| !line.starts_with('…')).count(), 200);
    assert!(!lines.concat().contains(&token));
}

#[test]
fn a_flood_of_long_failures_stays_small() {
    let lines = window((0..3000).map(|n| format!("FAILED a.py::test_{n} - {}", "\"é\" ".repeat(300))));
    assert!(serde_json::json!(lines).to_string().len() < 13_500);
    assert!(lines[0].contains("test_0"));
}
