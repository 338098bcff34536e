//! The forms of line that tools print. The first row that fits a line decides what it is.

use super::signal::Layout::{Above, Flat, Indented, Marked};
use super::signal::Signal::{
    self, Detail, Diagnostic, Error, Exception, Finding, Hint, Listed, LocatedWarning, Passing, Report, Stock, Summary,
    Test, Warning,
};

pub(super) struct Form {
    pub(super) signal: Signal,
    /// Texts of three bytes or more, with `|` between them. The pattern is tried only on a line that holds one.
    /// Letter case is ignored, and `0` stands for any digit.
    pub(super) cues: &'static str,
    /// Matched against the line less its prefixes and indent. It must treat all numbers alike, since lines that differ
    /// only in their numbers share one answer. If it is empty, the cue must stand as a word of its own.
    pub(super) pattern: &'static str,
    #[cfg(test)]
    pub(super) example: &'static str,
}

const fn form(signal: Signal, cues: &'static str, pattern: &'static str, _example: &'static str) -> Form {
    Form {
        signal,
        cues,
        pattern,
        #[cfg(test)]
        example: _example,
    }
}

/// How a line starts or ends when a test passed or only began. These are most of a log, so they skip the table.
pub(super) const PASSING_STARTS: &[&str] = &[
    "ok ",
    "ok\t",
    "PASS",
    "--- PASS",
    "--- SKIP",
    "=== RUN",
    "# Subtest",
    "✓",
    "✔",
    "√",
    "[ RUN  ",
    "[       OK ]",
    "[+] ",
];
pub(super) const PASSING_ENDS: &[&str] = &["... ok", ".. ok", "... ignored", " PASSED", " SKIPPED"];

#[rustfmt::skip]
pub(super) const FORMS: &[Form] = &[
    // Lines that may hold a word of failure and report none.
    form(Passing, " PASSED| SKIPPED| XFAIL", r"^\S+ (?:PASSED|SKIPPED|XFAIL)\b", "tests/test_errors.py::test_fail PASSED [ 10%]"),
    form(Passing, "test result: ok|] Running |' passed |' started", r"^(?:test result: ok|\[INFO\] Running |Test [Cc]ase '.*' (?:passed|started))", "[INFO] Running shop.ErrorTest"),
    form(Passing, "Tests run:", r"^\[(?:INFO|WARNING)\] Tests run:", "[INFO] Tests run: 4, Failures: 0, Errors: 0"),
    form(Passing, " OK|skipped|ok  ", r"^(?:.*: +OK(?: \([\d.]+s\))?$|\S+ \.+ (?:ok|skipped)\b)", "rejects an error:   OK (0.01s)"),
    form(Diagnostic, "[warn] ", r"^\[warn\] \S+\.\w+$", "[warn] src/cart.ts"),
    form(Summary, "Code style issues|Failed with errors", r"^(?:\[warn\] Code style issues|➤ YN\d+: .{0,3}Failed with errors)", "[warn] Code style issues found in 2 files."),
    form(LocatedWarning, "warning", r"^(?:⚠\S* +)?\S+\.\w+[:(]\d[\d:,)]* ?(?i:warning)\b", "cart.c:3:1: warning: this call may fail"),
    form(Warning, "warn|● Console", r"^(?:\[?(?i:warn)|npm (?i:warn)|##\[warning|● Console|\S+ +\w*[wW]arning\b|\S*Warning: )", "npm warn this may fail"),

    // Advice and boilerplate that is the same whatever failed.
    form(Stock, "[ERROR]", r"^\[ERROR\] *(?:$|-> \[Help|\[Help \d|To see the full|Re-run Maven|For more information|After correcting|mvn <|Please refer to|See .* for the individual|See dump files)", "[ERROR] Re-run Maven with a switch for more"),
    form(Stock, "* Try:|Run with |Get more help|Deprecated Gradle|--warning-mode|docs.gradle.org|actionable task", r"^(?:\* Try:|(?:> )?Run with --|[*>] Get more help|Deprecated Gradle|You can use '--warn|(?:See|For more).* https://docs\.gradle|\d+ actionable)", "> Run with --scan for more"),
    form(Stock, "npm err", r"^npm (?:ERR!|error)(?:$| +(?:A complete log|Log files|This is (?:probably not|most likely|a problem related)|Make sure you|If you (?:do|are behind)|not with npm|Tell the author|You can get|Or if that|There is likely|Please include|In most cases|network (?:$|This is a|In most|If you|'proxy')|npm (?:bugs|owner)|\S*(?:_logs|npm-debug)|argv |node +v|npm +v|Linux |Darwin |errno |syscall ))", "npm error A complete log is in /tmp/x.log"),
    form(Stock, "RUST_BACKTRACE|For more information|info Visit|Some errors have|waiting for other jobs|for unfinished jobs", r"^(?:note: [rR]un with|note: Some details|For more information|info Visit|Some errors have|make.*Waiting for unfinished)", "note: run with `RUST_BACKTRACE=1` to see more"),
    form(Stock, "ing directory", r"^\S*(?:make(?:\[\d+\])?|ninja): (?:Enter|Leav)ing directory", "make[1]: Leaving directory '/work'"),
    form(Stock, "originates from a sub|is an issue with the package|hint: See above", r"^(?:note: This|hint: See above)", "note: This error originates from a subprocess"),

    // A failed test that is only named: its error is elsewhere.
    form(Listed, " ... FAIL| ... ERROR", r"^(?:test )?(\S+).* \.\.\. (?:FAILED|FAIL|ERROR)$", "test cart::total ... FAILED"),
    form(Listed, " stdout ----", r"^---- (.+) stdout ----$", "---- cart::total stdout ----"),
    form(Listed, " FAILED| ERROR", r"^(\S+::\S.*) (?:FAILED|ERROR)(?: +\[.*\])?$", "tests/test_cart.py::test_total FAILED [ 50%]"),
    form(Listed, "FAILED |ERROR ", r"^(?:FAILED|ERROR) (?:\[[\d.]+s\] )?(\S+\.py(?:::[^\s\[]+(?:\[.*\])?)?)$", "FAILED tests/test_cart.py::test_total"),
    form(Listed, "s] ", r"^(?:TRY \d+ )?(?:FAIL|SIG[A-Z]+|TIMEOUT) \[ *[\d.]+s\] .*?(\S+)$", "FAIL [   0.012s] shop cart::total"),
    form(Listed, "rspec ./", r"^rspec \./\S+ # (.+)", "rspec ./spec/cart_spec.rb:4 # Cart adds prices"),
    form(Listed, "✘ ", r"^✘ +\d+ (.+?)(?: \([^()]*\))*$", "✘  3 [chromium] › cart.spec.ts:4:5 › total (1.2s)"),
    form(Diagnostic, "× |x e|x t", r"^[×x] [\w-]+\([\w/-]+\): ", "× eslint(no-unused-vars): 'totl' is never used"),
    form(Error, "× ", r"^× (?:No solution found|Failed to |Encountered error|.* did not run successfully)", "× No solution found when resolving dependencies:"),
    form(Listed, "cucumber ", r"^cucumber \S+:\d+ # (?:Scenario: )?(.+)", "cucumber features/cart.feature:4 # Scenario: Adding"),
    form(Listed, " ... FAILED (", r"^(.+) \.\.\. FAILED \(\d+m?s\)$", "adds every price ... FAILED (3ms)"),
    form(Listed, " FAIL | TIMEOUT ", r"^\d+/\d+ (.+?) +(?:FAIL|TIMEOUT) +[\d.]+s", "3/9 shop / cart   FAIL   0.02s   exit status 1"),
    form(Listed, "✕ |× ", r"^[✕×] (.+?)(?: \(?\d+ ?ms\)?)?$", "✕ adds every price (3 ms)"),
    form(Summary, "[  FAILED  ]", r"^\[  FAILED  \] \d+ tests?", "[  FAILED  ] 2 tests, listed below:"),
    form(Listed, "[  FAILED  ]", r"^\[  FAILED  \] ([^\s,]+)(?:,.*[^)])?$", "[  FAILED  ] Cart.Total"),

    // Counts, and a wrapper's word that something inside it failed.
    form(Summary, "Tests run:|Failures:|Errors:|Failed tests:|Tests in error:|Failing tests:|COMPILATION ERROR", r"^(?:\[ERROR\] |✖ )?(?:Tests run: \d|(?:[Ff]ailures|Errors|Failed tests|Tests in error|[Ff]ailing tests): *$|COMPILATION ERROR)", "[ERROR] Tests run: 9, Failures: 1, Errors: 0"),
    form(Summary, "0 fail|0 error|0 problem|0 test|0 example|0 runs|0 offense|0 file|0 spec", r"^(?:[=✖✗×!] *|=+ |(?:\[ERROR\] )?Found |Tests?:? +|Test (?:Suites:|Files) +|Executed |\[error\] )?(?:\d+ [a-z ]+, )*\d+ (?:fail(?:ed|ing|ures?)|errors?|problems?|files? inspected|tests? (?:completed|failed)|offenses?)\b", "2 failed, 80 passed in 3.2s"),
    form(Summary, "FAIL|SHORT TEST SUMMARY|= ERRORS =", r"^(?:FAIL$|FAIL\t|FAILED \((?:fail|err|SKIP)|FAILED \| \d|FAILURES!|FAILURE: Build|test result: FAILED|(?:\[INFO\] )?BUILD FAIL|Build FAILED|Failed! +-|=+ (?:FAILURES|ERRORS|short test summary info) =|# fail +\d|⎯+ Failed |\S+: FAIL code)", "BUILD FAILED in 41s"),
    form(Summary, "0 pass|0 fail|0 skip", r"^\d+ (?:pass|fail|skip)$", "1 fail"),
    form(Summary, "error: ", r"^error: (?:could not compile|aborting due|Test failed$|test failed|test run failed|build failed|\d+ targets? failed|process didn't exit|Could not compile|[Rr]ecipe `.*failed|script .* exited)", "error: could not compile `shop` (lib)"),
    form(Summary, "*** ", r"make(?:\[\d+\])?: \*\*\* \[.*\] Error \d", "make[1]: *** [Makefile:4: test] Error 2"),
    form(Summary, "npm err|ELIFECYCLE|Command failed with", r"^(?:npm (?:ERR!|error) +(?:code (?:ELIFECYCLE|\d)|Exit status|Failed at|Test failed|Lifecycle script|command |path |workspace |location |\S+@\S+ \S+: `)|.{0,4}ELIFECYCLE|error Command failed with exit)", "npm error code 1"),
    form(Summary, "exit code|exited with|exit status", r#"^(?:(?:Error: |ERROR: )?(?:The process '.*' failed with exit code|Process completed with exit code|(?:Bash|PowerShell|Cmd\.exe) exited with code|Job failed: exit code|script returned exit code)|The command ".*exited with \d|exit status \d|Done\. Your build exited|Exited with code)"#, "The process '/usr/bin/git' failed with exit code 1"),
    form(Summary, "was cancel|Canceling since|was cancelled", r"^(?:Error: )?(?:The (?:operation|job|run|strategy configuration) was cancel|Canceling since)", "The operation was canceled."),
    form(Summary, "test failures|failing tests", r"^(?:\[ERROR\] Failed to execute goal.*There (?:are|were) test failures|> There were failing tests)", "> There were failing tests. See the report"),
    form(Summary, "[error] ", r"^\[error\] +(?:Total time|Failed: Total|Failed tests:|\w+ errors? found|\(.*\) (?:Compilation failed|sbt\.TestsFailed))", "[error] Total time: 12 s"),
    form(Summary, "FAILED **", r"\*\* [A-Z ]+ FAILED \*\*$", "** TEST EXECUTE FAILED **"),
    form(Summary, "+ exit ", r"^\++ exit \d", "+ exit 1"),
    form(Summary, "> Task ", r"^> Task \S+ FAILED", "> Task :shop:test FAILED"),

    // A failed test whose error is on its line.
    form(Test, "FAILED |ERROR ", r"^(?:FAILED|ERROR) (?:\[[\d.]+s\] )?\S+\.py\b.* - ", "FAILED tests/test_cart.py::test_total - assert 41 == 42"),
    form(Test, "[ERROR]  ", r"^\[ERROR\] {2,}(?:Run \d+: )?[\w.$>]+[.>]\w+(?::\d+|[ (\[])", "[ERROR]   CartTest.total:88 expected:<42> but was:<41>"),
    form(Test, "error: -[|: error: ", r"^\S+:\d+: error: (?:-\[.*\]|\w+\.\w+) : ", "CartTests.swift:9: error: -[CartTests testTotal] : 41 is not 42"),
    form(Test, "✗ |✘ ", r"^(?:✗ \w+, |✘ Test .* recorded an issue)", "✗ testTotal, XCTAssertEqual failed: 41 is not 42"),
    form(Test, "(Failed)|(SEGFAULT)|(Timeout)|aborted)|(Not Run)", r"^\d+ - \S+ \(", "3 - cart_total (Failed)"),
    form(Test, "FAILED in |TIMEOUT in ", r"^@*//\S+ +(?:FAILED|TIMEOUT) in ", "//shop:cart_test   FAILED in 0.4s"),
    form(Test, "Dubious, |(Wstat: ", r"^\S+ .*(?:Dubious, test returned|\(Wstat: \d+ .*Failed: )", "t/cart.t .... Dubious, test returned 1"),

    // A failed test whose error is on other lines.
    form(Report(Marked), "___ |_ test|_ ERROR", r"^_+ (?:[^_ ]|_\w).* _+$", "________ test_total ________"),
    form(Report(Flat), "FAIL: |ERROR: ", r"^(?:FAIL: \S+(?: \(.*\).*)?$|ERROR: (?:\S+ \([\w.]+\)|\w+\.[\w.]*test[\w.]*$))", "FAIL: test_total (tests.CartTest)"),
    form(Report(Flat), "panicked at", r"^thread '.*panicked at", "thread 'cart::total' panicked at src/cart.rs:7:5:"),
    form(Report(Indented), "=== FAIL", r"^=== FAIL: ", "=== FAIL: shop TestTotal (0.00s)"),
    form(Report(Above), "--- FAIL", r"^--- FAIL: ", "--- FAIL: TestTotal (0.00s)"),
    form(Report(Above), "[  FAILED  ]", r"^\[  FAILED  \] ", "[  FAILED  ] Cart.Total (0 ms)"),
    form(Report(Flat), "<<< ", r"^.*<<< (?:FAILURE|ERROR)!$", "[ERROR] shop.CartTest.total -- Time elapsed: 0.01 s <<< FAILURE!"),
    form(Report(Indented), "*** FAILED|*** ABORTED", r"\*\*\* (?:FAILED|ABORTED) \*\*\*", "- adds every price *** FAILED ***"),
    form(Report(Indented), " FAILED", r"^(?:\S.* > .*|[\w$]+(?:\.[\w$]+)+|\w[\w ]* [\d.]+ \(.*\) .*) FAILED(?: \(.*\))?$", "CartTest > total() FAILED"),
    form(Report(Flat), " FAIL", r"^\S.*: +FAIL(?: \([\d.]+s\))?$", "adds every price:   FAIL (0.06s)"),
    form(Report(Indented), "JUnit ", r"^JUnit (?:Jupiter|Vintage):", "JUnit Jupiter:CartTest:total()"),
    form(Report(Flat), "failed on line", r"^\w+:\w+ failed on line \d", "cart_SUITE:total failed on line 9"),
    form(Report(Indented), "● ", r"^● ", "● Cart › adds every price"),
    form(Report(Flat), "FAIL ", r"^FAIL +\S+.* (?:>|\[) ", "FAIL  cart.test.js > Cart > adds every price"),
    form(Listed, "FAIL ", r"^FAIL +(?:\S+ +)?(\S+\.[cm]?[jt]sx?)\b", "FAIL src/cart.test.js"),
    form(Report(Indented), "not ok ", r"^not ok (?:[^#]|#[^ ]|# [^Tt])*$", "not ok 3 - adds every price"),
    form(Report(Flat), "0) ", r"^\d+\) (?:[\w\\]+::\w+|(?:Failure|Error):$)", "1) Shop\\CartTest::testTotal"),
    form(Report(Indented), "0) ", r"^\d+\) \S", "1) Cart adds every price"),
    form(Report(Flat), "Failure:|Error:", r"^(?:Failure|Error):$", "Failure:"),
    form(Report(Flat), "Failed ", r"^Failed \S.* \[[<\d][\d. a-z]*\]$", "Failed Shop.CartTests.Total [12 ms]"),
    form(Report(Indented), "[FAIL]| [E]", r"^.*\S \[(?:FAIL|E)\]$", "00:02 +3 -1: Cart adds every price [E]"),
    form(Report(Indented), "[-] ", r"^(?:=+ +)?\[-\] ", "[-] adds every price 12ms"),
    form(Report(Flat), "[FAIL|[PANIC", r"^(?:• )?\[(?:FAIL|FAILED|PANICKED)\] ", "[FAIL] Cart [It] adds every price"),
    form(Report(Flat), "── |-- Failure|-- Error", r"^(?:──|--) (?:\d+\. )?(?:Failure|Error)\b", "── Failure (test-cart.R:4): total ──"),
    form(Report(Flat), "FAIL in |ERROR in (|: FAILED:|AIL |FAILED  | => ./", r"^(?:(?:FAIL|ERROR) in \(|\S+:\d+: FAILED:$|\S.* \| FAIL \|$|FAILED  +\S+ > |.* => \./\S+:\d+:\d+$)", "FAIL in (total) (cart_test.clj:7)"),
    form(Report(Indented), "Test Failed|Error During Test", r"^(?:Test Failed: \S|.*(?:Test Failed|Error During Test) at \S)", "Cart: Test Failed at test/runtests.jl:4"),
    form(Report(Indented), "Failed test", r"^# +Failed test", "#   Failed test 'total'"),
    form(Finding, "error|✖ ", r"^(?:✖ +)?\d+:\d+ +(?:error |✖ |[A-Z])", "3:7  error  'totl' is not defined  no-undef"),
    form(Report(Indented), "✖ |✗ |✘ |(fail) ", r"^(?:[✖✗✘]|\(fail\)) ", "✖ adds every price (1.2ms)"),

    // What a failed test or a diagnostic goes on to say.
    form(Detail, "E  ", r"^E  ", "E   assert 41 == 42"),
    form(Detail, "_test.go:0|: Failure", r"^(?:\w+_test\.go:\d+:|\S+:\d+: Failure$)", "cart_test.go:5: Total() = 41, want 42"),
    form(Detail, "expect|actual|received|left:|right:|got:|want:|Which is|Value of|But was|symbol:|Failure/Error|Failed assert", r"^(?:# +|\| +\S* *)?(?i:expect(?:ed|ing)?\b|actual\b|received\b|left:|right:|got:|want:|which is|value of|but was|symbol:|Failure/Error|Failed assert)", "Expected: 42"),
    form(Detail, "─▶|╭─[|,-[|with expansion:", r"^(?:[╰├]─▶|(?:╭─|,-)\[|with expansion:)", "╰─▶ Because cart was not found"),
    form(Detail, "--> |Caused by:", r"^(?:--> \S+:\d|Caused by:)", "--> src/cart.rs:4:20"),

    // A compiler's or linter's finding, or a crash.
    form(Signal::None, "0: note:|0:   |0: In ", r"^\S+:\d+:(?: note:|   | In )", "cart.c:3:1: note: declared here"),
    form(Diagnostic, "error|fatal", r"^(?:❌ +)?\S*[\w)]\.\w+(?::\d+|\(\d+| \(\d+)[\d:,)-]* ?(?:[:-] )?(?i:fatal )?(?i:error)\b", "cart.c:5:20: error: 'totl' undeclared"),
    form(Diagnostic, "error", r"^(?:\S.* : |\S+: )?error (?:TS|CS|MSB|NU|LNK|NETSDK|FS|C)\d+", "Shop.csproj : error NU1101: no such package"),
    form(Diagnostic, "error[|error]|e: ", r"^(?:error\[[\w-]+\]|\[(?:ERROR|error)\] +\S+\.\w+:\[?\d|e: \S+\.kts?\b)", "[ERROR] src/Cart.java:[3,9] cannot find symbol"),
    form(Diagnostic, "0:0|0: |0): ", r"^(?:.{0,4}❌ +)?[\w./\\@-][^\s:]*\.[A-Za-z]\w*(?::\d+:\d+:? +\S|: ?\d+(?::\d+)?:? (?:[A-Z]+\d+|[A-Z]:)| ?\(\d+,\d+\): )", "cart.py:1:8: F401 `os` imported but unused"),
    form(Diagnostic, " ==> |0 DL0|error •|error - ", r"^(?:\S+:\d+: \S+ ==> |\S+:\d+ DL\d|error [•-] .*\.dart:\d)", "README.md:3: teh ==> the"),
    form(Diagnostic, "reformat|Fixing |Diff in |.Failed", r"^(?:[Ww]ould reformat:? \S|(?:reformatted|Fixing) \S+\.\w+$|Diff in \S|.*\.\.\.Failed$)", "would reformat src/cart.py"),
    form(Diagnostic, " line 0", r"^In \S+ line \d+:$", "In deploy.sh line 4:"),
    form(Diagnostic, ".php", r"^Line +\S+\.php", "Line   src/Cart.php"),
    form(Detail, " SC0", r"^\^[-^]* SC\d+", "^-- SC2086 (info): quote this"),
    form(Diagnostic, " ━━━", r"^\S+\.\w+(?::\d+:\d+)? \S+ .*━━━", "src/cart.ts format ━━━━━━━━"),
    form(Diagnostic, "undefined reference|Undefined symbols", r"undefined reference to|^Undefined symbols", "main.c:2: undefined reference to `total'"),
    form(Diagnostic, "Segmentation fault|Fatal Python|Sanitizer: |core dumped|Access violation|Received signal", r"Segmentation fault|Fatal Python error|ERROR: \w+Sanitizer: |\(core dumped\)|^Access violation|[rR]eceived signal:? SIG", "run.sh: line 3: 41 Segmentation fault ./shop"),
    form(Diagnostic, "panic: |fatal error: |** (", r"^(?:panic: |fatal error: |\*\* \((?:Mix|\w*(?:Compile|Syntax|TokenMissing)Error)\))", "panic: assignment to entry in nil map"),

    // An error that stops a tool. A passing test can print one too.
    form(Exception, "Error|Exception|Failure", r#"^(?:Exception in thread ".*" |Uncaught |=> |Unhandled exception\. |\*\* \()?(?:[\w$]+(?:\.|::))*(?:[\w$]+(?:Error|Exception|Failure)|Exception)(?: \[\w+\])?(?:[:)]|$| at \S+:\d)"#, "TypeError: total is not a function"),
    form(Error, "error|fatal|ERR!|ERR_", r"^(?:❌ +|│ |PHP |[\w./+-]+: (?:fatal )?)?(?:(?i:error|fatal|fatal error|parse error)(?: \[\w+\]| \(\w+\))?:|error [A-Za-z@]|ERROR in |npm (?:ERR!|error) |.{0,4}ERR_PNPM|\[(?:ERROR|error|FATAL)\] +\S|Error response from)", "fatal: no such ref"),
    form(Error, "error: |exception: ", r"^.{0,100}(?::| -| \|) (?:[\w.]*Error|error|[\w.]*Exception): ", "link checker: Error: 2 links are broken"),
    form(Error, "[!] |unformatted: |Type error|! LaTeX|! Undefined|Module not found", r"^(?:\[!\] \S|unformatted: |Type error: |! (?:LaTeX Error|Undefined control)|Module not found: )", "[!] Unable to find a specification for `Cart`"),
    form(Error, " YN0", r"^➤ YN\d+: .*(?:No candidates|Error|failed|couldn't|would have been)", "➤ YN0082: │ cart@npm:^9.0.0: No candidates found"),
    form(Error, "go: ", r"^go: \S+@\S+: ", "go: example.com/cart@v1.0.0: unknown revision"),
    form(Error, "What went wrong", r"^\* What went wrong:", "* What went wrong:"),
    form(Error, "E: |curl: (|CMake Error|FAILED: |*** |aborted!|❌|Problem 0", r"^(?:E: |curl: \(\d|CMake Error|FAILED: |\S*make(?:\[\d+\])?: \*\*\* |\w+ aborted!|.{0,4}❌|Problem \d+$)", "E: Unable to locate package libcart"),
    form(Error, "not found|No such file|Permission denied", r"^\S+: (?:line \d+: |\d+: ).*(?:not found|No such file or directory|Permission denied)$", "run.sh: line 3: cargo: command not found"),
    form(Error, "The runner has|lost communication|exceeded the maximum", r"^The (?:[\w-]+ )?(?:runner|job)\b", "The runner has received a shutdown signal."),

    // Words of failure, which a healthy program may log too.
    form(Hint, "GHSA-|CVE-0|RUSTSEC-|PYSEC-|GO-0", r"\b(?:GHSA-\w{4}-|(?:CVE|RUSTSEC|PYSEC|GO)-\d+-\d)", "More info: GHSA-aaaa-bbbb-cccc"),
    form(Hint, "diff --git |modified: ", r"^(?:diff --git a/|modified: +\S+$)", "diff --git a/go.sum b/go.sum"),
    form(Hint, "error|errors|exception|fatal|panic|failure|fail|failed|failing|assertion|traceback|err!", "", "the upload failed twice"),
    form(Hint, "not found|no such file|no space left|out of memory|timed out|denied|killed|unable to|could not|cannot|couldn't|-Werror|exit code|exit status", "", "access denied"),
    form(Hint, "undefined|unexpected|invalid|missing|not defined|does not exist|not installed|mismatch|aborted|refused|broken|violation|out of date", "", "the flag is not defined"),
    form(Hint, "Error|Exception", r"[a-z](?:Error|Exception)\b", "caught a TimeoutException here"),
];
