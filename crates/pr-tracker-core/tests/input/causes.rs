use std::collections::BTreeSet;

use pr_tracker_core::base::text::Text;
use pr_tracker_core::pr::cause::MAX_CAUSES;
use pr_tracker_core::pr::log_excerpt::{Excerpt, Output};
use pr_tracker_core::pr::markdown::plain_text;

use crate::github_token;

pub(crate) const EXIT: &str = "##[error]Process completed with exit code 1.";

pub(crate) fn read(log: impl AsRef<[u8]>) -> Output {
    let mut excerpt = Excerpt::default();
    excerpt.push(log.as_ref());
    excerpt.into_output()
}

fn failing(output: &str) -> Output {
    read(format!("##[group]Run make\nmake\n##[endgroup]\n{output}\n{EXIT}\n"))
}

fn ids(output: &Output) -> BTreeSet<String> {
    output.causes.iter().map(|cause| cause.id.clone()).collect()
}

/// Whether every cause of `one` is among those of `other`.
fn is_same(one: &str, other: &str) -> bool {
    let (one, other) = (ids(&failing(one)), ids(&failing(other)));
    !one.is_empty() && one.is_subset(&other)
}

/// Each form in `forms.txt` is one failure as a tool prints it. `NAME` is the test or the file, `VALUE` is in the
/// error, and `§` is a number that varies between runs.
#[test]
fn each_tools_failure_is_quoted_and_known_by_its_name_and_its_error() {
    let chatter = "starting worker\njava.io.IOException: logged by a passing test\nok 1 - passes\n".repeat(40);
    let mut faults = Vec::new();
    for form in include_str!("forms.txt").split("\n@@ ").skip(1) {
        let (tool, form) = form.split_once('\n').unwrap();
        let fill = |name, value, number| form.replace("NAME", name).replace("VALUE", value).replace('§', number);
        let (one, again) = (fill("total", "41", "12"), fill("total", "41", "37"));
        let (other_name, other_error) = (fill("refund", "41", "12"), fill("total", "40", "12"));
        let output = failing(&format!("{chatter}{one}\n{}", "cleaning up\n".repeat(30)));
        let shows = |lines: String| lines.contains("total") && (lines.contains("41") || !form.contains("VALUE"));
        for (holds, what) in [
            (shows(output.excerpt.iter().map(Text::as_str).collect()), "is quoted"),
            (shows(failing(&one).causes.iter().map(|cause| cause.line.as_str()).collect()), "is named"),
            (is_same(&one, &again), "is the same in another run"),
            (!is_same(&other_name, &one), "differs by name"),
            (!is_same(&other_error, &one) || !form.contains("VALUE"), "differs by error"),
            (is_same(&one, &format!("{other_name}\n{again}")), "is the same after another"),
            (is_same(&one, &format!("{again}\n{other_name}")), "is the same before another"),
            (!is_same(&format!("{one}\n{other_name}"), &one), "does not hide another"),
            (output.causes.iter().all(|cause| !cause.is_ci_fault), "is not CI's fault"),
        ] {
            faults.extend((!holds).then(|| format!("{tool} {what}: {:?}", failing(&one).causes)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn errors_that_tests_log_are_no_cause_and_one_after_the_tests_is() {
    let test = "FAILED tests/test_shop.py::test_total - assert 41 == 42";
    assert!(is_same(&format!("ValueError: logged\n{test}"), test));
    assert!(!is_same(&format!("{test}\nERROR: coverage is below the target"), test));
    assert!(!is_same(&format!("cart.c:1:1: error: no such type\n{test}"), test));
}

#[test]
fn harmless_lines_in_both_logs_hide_no_failure_of_an_unknown_form() {
    for harmless in ["error: no tags yet", "1) Install the tools", "notes.md:1:1: read first"] {
        let log = |last: &str| format!("{harmless}\n{}{last}", "working\n".repeat(40));
        assert!(!is_same(&log("the schema is stale"), &log("the lock file is stale")), "{harmless}");
        assert!(is_same(&log("the schema is stale"), &log("the schema is stale")), "{harmless}");
    }
    let log = |hint: &str| format!("{hint} failed\n{}", "cleaning up\n".repeat(40));
    assert!(!is_same(&log("signing"), &log("packing")));
}

#[test]
fn an_error_that_says_only_that_something_failed_hides_no_reason_above_it() {
    let docker = "------\nDockerfile:4\n   2 |     WORKDIR /app\n   3 |     COPY . .\n   4 | >>> RUN make\n------\n\
        ERROR: failed to solve: process \"/bin/sh -c make\" did not complete successfully: exit code: 2";
    for last in [
        docker,
        "Error: found 2 broken links",
        "subprocess.CalledProcessError: Command 'make' returned non-zero exit status 2.",
        "* What went wrong:\nExecution failed for task ':gen'.\n> Process 'command 'sh'' finished with non-zero exit value 1",
        "##[error]Run `make generate` and commit the result",
    ] {
        let log = |reason: &str| format!("{reason}\n{last}");
        assert!(!is_same(&log("the schema is stale"), &log("the lock file is stale")), "{last}");
        assert!(is_same(&log("the schema is stale"), &log("the schema is stale")), "{last}");
    }
}

#[test]
fn a_changed_file_or_an_advisory_counts_however_far_from_the_end() {
    for line in ["diff --git a/NAME b/NAME", "More info: https://advisories.example/GHSA-NAME-aaaa-bbbb"] {
        let log = |name: &str| format!("{}\n{}", line.replace("NAME", name), "and so on\n".repeat(40));
        assert!(!is_same(&log("cart"), &log("shop")), "{line}");
    }
}

#[test]
fn a_check_runs_report_is_read_less_its_markup() {
    let test = "[ERROR]   CartTest.total:88 expected:<42> but was:<41>";
    let noise = "[INFO] Building\n".repeat(200);
    let report = format!(
        "![badge](https://ci.example/b.svg)\n<details><summary>Log</summary>\n\n```\n{noise}{test}\n{noise}```\n</details>"
    );
    let output = Output::of_text(&plain_text(&report));
    assert!(output.excerpt.iter().any(|line| line.as_str() == test), "{output:?}");
    assert_eq!(ids(&output), ids(&failing(test)));
}

#[test]
fn a_finding_that_moves_is_the_same_and_a_second_one_is_not() {
    let at = |line: u32| format!("cart.ts({line},3): error TS2532: Object is possibly 'undefined'.\n");
    assert!(is_same(&at(9), &at(4)) && is_same(&at(4).repeat(2), &at(4)));
    assert!(!is_same(&(at(4) + &at(9)), &at(4)));
}

#[test]
fn causes_are_bounded_and_the_rest_still_count() {
    let test = |n: usize| format!("FAILED t.py::test_{n} - assert 0\n");
    for count in [150, 900] {
        let many: String = (0..count).map(test).collect();
        let base = failing(&many);
        assert_eq!(base.causes.len(), MAX_CAUSES);
        assert!(!ids(&failing(&(many + &test(count)))).is_subset(&ids(&base)));
    }
    let [forwards, backwards] = [(0..150).map(test).collect::<String>(), (0..150).rev().map(test).collect()];
    assert_eq!(ids(&failing(&forwards)), ids(&failing(&backwards)));
}

#[test]
fn every_failed_step_has_causes_though_few_are_quoted() {
    let log: String =
        (0..6).map(|n| format!("##[group]Run x\nx\n##[endgroup]\nerror: no part {n}\n{EXIT}\n")).collect();
    assert_eq!(read(log).causes.len(), 6);
}

#[test]
fn output_that_says_nothing_has_no_cause() {
    let binary: Vec<u8> = (0..40_000u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    let endless = "word ".repeat(100_000);
    for output in
        [&b""[..], &binary, endless.as_bytes(), b"##[error]The operation was canceled.", b"make: *** [all] Error 2"]
    {
        assert_eq!(read(output).causes, []);
        assert_eq!(read([output, b"\n", EXIT.as_bytes()].concat()).causes, []);
    }
    for sentence in [
        "Your tests failed on CircleCI",
        "This commit cannot be built",
        "Build #12 failed (3 minutes, 4 seconds)",
        "Deployment has failed",
        "The Travis CI build failed",
        "Process completed with exit code 1.",
        "Bash exited with code '1'.",
        "The operation was canceled.",
    ] {
        assert_eq!(Output::of_text(sentence).causes, [], "{sentence}");
        for annotation in [sentence.to_owned(), format!(".github:7: {sentence}"), format!("Build log:7: {sentence}")] {
            assert_eq!(Output::of_annotations(&[Text::line(&annotation, 240)]).causes, [], "{annotation}");
        }
    }
    assert_eq!(Output::of_text("71.2% of diff hit (target 80%)").causes.len(), 1);
}

#[test]
fn a_lost_runner_and_a_failed_download_are_cis_fault() {
    for output in [
        "IOError: logged\n##[error]The runner has received a shutdown signal.\n##[error]The operation was canceled.",
        "npm error code ECONNRESET\nnpm error network aborted\nnpm error network This is a problem with the network",
        "curl: (28) Failed to connect to dl.example port 443: Connection timed out",
        "error: failed to get `shop` as a dependency\n\nCaused by:\n  download of config.json failed\n\nCaused by:\n  [28] Timeout was reached",
        "* What went wrong:\nCould not resolve all files.\n> Could not GET 'https://repo.example/a.pom'. Received status code 502",
        "ERROR: failed to solve: node:22: failed to resolve source metadata: 429 Too Many Requests",
        "go: example.com/a@v1.0.0: Get \"https://proxy.golang.org/a\": dial tcp 10.0.0.1:443: i/o timeout",
    ] {
        let causes = failing(output).causes;
        assert!(!causes.is_empty() && causes.iter().all(|cause| cause.is_ci_fault), "{causes:?}");
    }
    let lost = Text::line("The hosted runner: r-12 lost communication with the server. Verify that it runs.", 240);
    assert!(Output::of_annotations(&[lost]).causes[0].is_ci_fault);

    for output in [
        "npm error 404 Not Found - GET https://registry.example/left-pad/-/left-pad-1.3.0.tgz",
        "FAILED t.py::test_download - TimeoutError: download timed out",
        "Error: connect ETIMEDOUT 10.0.0.4:5432",
        "curl: (56) Connection reset by peer from localhost:8080",
        "src/download.ts(3,1): error TS2304: Cannot find name 'timeout'.",
        "TypeError: download() got an unexpected keyword argument 'timeout'",
    ] {
        let causes = failing(output).causes;
        assert!(!causes.is_empty() && causes.iter().all(|cause| !cause.is_ci_fault), "{causes:?}");
    }
}

#[test]
fn an_annotation_has_the_id_of_the_same_error_in_a_log() {
    for (annotation, line) in [
        (
            "src/cart.ts:3: Cannot find name 'totl'.",
            "##[error]src/cart.ts(3,9): error TS2304: Cannot find name 'totl'.",
        ),
        ("cart.c:5: 'totl' undeclared", "cart.c:5:20: error: 'totl' undeclared"),
        (".github:12: No files were found", "##[error]No files were found"),
    ] {
        assert_eq!(ids(&Output::of_annotations(&[Text::line(annotation, 240)])), ids(&failing(line)), "{line}");
    }
}

#[test]
fn a_cause_is_masked_bounded_and_stored_whole() {
    let output = failing(&format!("error: {} refused {} at last", github_token(), "again ".repeat(99)));
    let line = &output.causes[0].line;
    assert!(line.starts_with("error: [masked] refused") && line.ends_with("at last") && line.chars().count() <= 240);
    assert_eq!(serde_json::from_str::<Output>(&serde_json::to_string(&output).unwrap()).unwrap(), output);
    assert_eq!(serde_json::from_str::<Output>("{}").unwrap(), Output::default());
}
