use pr_tracker_core::pr::log_excerpt::Output;

use crate::causes::{EXIT, read};

const JOBS: [&str; 3] = ["test (3.12)", "lint", "Build docs"];

fn step(script: &str, output: &str) -> String {
    let first = script.lines().next().unwrap();
    format!("##[group]Run {first}\n{script}\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\n{output}\n{EXIT}\n")
}

#[test]
fn a_job_that_only_names_others_is_a_gate() {
    for (script, output) in [
        ("exit 1", ""),
        ("if [[ \"failure\" != \"success\" ]]; then\n  exit 1\nfi", ""),
        ("test \"failure\" = success", ""),
        ("if true; then exit 1; fi", ""),
        (
            "jq --exit-status 'all(.result == \"success\")' <<< '{\n  \"unit\": {\n  \"result\": \"failure\"\n}}'",
            "false",
        ),
        (
            "for result in success failure; do\n  [ \"$result\" = success ] || { echo 'Fix it first'; exit 1; }\ndone",
            "Fix it first",
        ),
        ("./gate", "test: failure\nlint: success"),
        ("./gate", "test: failure\nan_id_that_is_no_name: success\nResult of another: skipped"),
        ("echo 'CI failed'\nexit 1", "CI failed"),
        ("echo '::error::Tests failed'; exit 1", "##[error]Tests failed"),
        ("if echo \"$RESULTS\" | grep -q failure; then exit 1; fi", ""),
        ("./gate", "##[warning]The `set-output` command is deprecated\nSome jobs failed"),
        ("./gate", "Some jobs failed"),
        ("./gate", "##[error]2 required jobs did not succeed: lint, build-docs"),
        ("./gate", "{\n  \"unit\": {\n    \"result\": \"failure\",\n    \"outputs\": {}\n  }\n}"),
        (
            "python -m gate",
            "# ❌ Some of the required to succeed jobs failed\n📝 Job statuses:\n📝 unit → ❌ failure [required to succeed]",
        ),
    ] {
        let output = read(step(script, output));
        assert!(output.only_names(&JOBS) && !output.only_names(&[]), "{script}: {output:?}");
    }
}

#[test]
fn a_gate_may_be_a_step_within_an_action() {
    let action = "##[group]Run acme/all-green@v1\nwith:\n  jobs: {\n  \"unit\": {\n    \"result\": \"failure\"\n  }\n}\n##[endgroup]\n";
    let said = "# ❌ Some of the required to succeed jobs failed 😢\n🛈 Some of the allowed to be skipped jobs did not succeed.\n\
        📝 unit → 🔴 failure [required to succeed]\n📝 e2e → ⬜ skipped [required to succeed or be skipped]";
    let output = read(format!("{action}{}", step("python -m gate \\\n\"$(cat << EOM\n{}\nEOM\n)\"", said)));
    assert!(output.only_names(&JOBS) && output.causes.is_empty(), "{output:?}");
}

#[test]
fn a_finding_leaves_no_words_to_store() {
    assert_eq!(read(step("make", "cart.c:1:1: error: no\nthe build failed")).gate_names, None);
}

#[test]
fn a_job_with_work_or_an_error_of_its_own_is_no_gate() {
    assert!(!Output::default().only_names(&JOBS));
    assert!(!read("").only_names(&JOBS) && !read(EXIT).only_names(&JOBS));
    for (script, output) in [
        ("make test", ""),
        ("test -f dist/app.js", ""),
        ("[ -z \"$(git status --porcelain)\" ]", ""),
        ("[ \"$BRANCH\" = main ] || exit 1", ""),
        ("grep -q success report.txt", ""),
        ("echo \"$TITLE\" | grep -q '^feat'", ""),
        ("make test", "Tests failed"),
        ("CI=1 make test", ""),
        ("echo 'The title needs a ticket'; exit 1", "The title needs a ticket"),
        ("./gate", "deploy: failure"),
        ("./gate", "test: failure\nerror: no such file 'coverage.xml'"),
        ("make test", "1 test failed"),
        ("make test", "Failed"),
    ] {
        assert!(!read(step(script, output)).only_names(&JOBS), "{script}: {output}");
    }
    let [gate, work] = [step("exit 1", ""), step("make", "error: no such type")];
    assert!(!read(format!("{gate}{work}")).only_names(&JOBS) && !read(format!("{work}{gate}")).only_names(&JOBS));
}

#[test]
fn a_gate_that_names_no_job_has_no_cause() {
    assert_eq!(read(step("./gate", "Some jobs failed")).causes, []);
}
