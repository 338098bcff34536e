//! Which token goes to which GitHub.

use crate::support::*;

const COMPANY: &str = "ghe.corp.example";
const COMPANY_PR: &str = "https://ghe.corp.example/acme/web/pull/1";

/// A gh that writes down its calls, and gives `USER-token` for `--user USER`, else `HOST-token`.
fn fake_gh(rig: &Rig) {
    rig.program("gh", r#"echo "$*" >> "$HOME/calls"; for last; do :; done; echo "$last-token""#);
}

fn tokens(sim: &Sim) -> Vec<String> {
    keys(&sim.stats()["tokens"]).into_iter().map(String::from).collect()
}

/// A second GitHub, known to the rig under this name.
fn second_github(rig: &Rig, host: &str, root: &str) -> Sim {
    let sim = Sim::start();
    sim.post("config", json!({"webUrl": format!("https://{host}")}));
    rig.settings(format!("[github]\napi_urls = {{ '{host}' = '{}{root}' }}\n", sim.url()));
    sim
}

fn put(sim: &Sim, fields: Value) {
    sim.post("prs", merge(json!({"repo": REPO, "number": 1}), fields));
}

#[test]
fn the_token_comes_from_ghs_variables_in_order_and_then_from_gh() {
    let mut rig = rig();
    fake_gh(&rig);
    rig.set_env("GITHUB_TOKEN", "second-token");
    rig.set_env("GH_ENTERPRISE_TOKEN", "company-token");
    rig.create(1, json!({}));
    for (expected, variable) in [(TOKEN, "GH_TOKEN"), ("second-token", "GITHUB_TOKEN"), ("github.com-token", "")] {
        assert_eq!(rig.read("calls"), "");
        rig.sim.reset_stats();
        rig.refresh();
        assert_eq!(tokens(&rig.sim), [expected]);
        assert!(!is_stored(&rig, expected));
        status(&rig).lacks(expected);
        rig.unset_env(variable);
    }
    assert_eq!(rig.read("calls"), "auth token --hostname github.com\n");
}

#[test]
fn with_no_login_the_pr_is_kept_and_status_says_how_to_log_in() {
    let mut rig = rig();
    rig.unset_env("GH_TOKEN");
    rig.watch(1, checks([red("test")]));
    assert_eq!((rig.sim.count("requests"), rig.tracked()), (0, vec![url(1)]));
    status(&rig).has("gh auth login");
    rig.call(&["show", &url(2)]).output().exits(1).stderr.has("gh auth login");
    fake_gh(&rig);
    rig.refresh();
    rig.woken().has(FAILING);
}

#[test]
fn a_work_pr_under_the_personal_account_is_kept_until_its_account_is_set() {
    let rig = rig();
    fake_gh(&rig);
    rig.sim.post("config", json!({"viewers": {"octo-corp-token": "octo-corp"}}));
    rig.sim.post("repos", json!({"repo": "corp/secret", "private": true, "visibleTo": ["octo-corp-token"]}));
    rig.create(2, json!({}));
    rig.watch(("corp/secret", 1), checks([merge(red("test"), json!({"log": "error: the cause"}))]));
    assert_eq!(rig.tracked().len(), 2);
    status(&rig).has("corp/secret").has(VIEWER).has("github.accounts");

    rig.settings("[github]\naccounts = { corp = 'octo-corp' }\n");
    rig.refresh();
    rig.woken().has(FAILING).has("the cause");
    rig.read("calls").has("auth token --hostname github.com --user octo-corp");
    assert_eq!(problems(&rig), "");

    // Each account is "the user" on its own PRs.
    rig.github(("corp/secret", 1), comment("octo-corp", &format!("Please look again\n{SIGNATURE}")));
    rig.change(2, comment(VIEWER, &format!("Please look again\n{SIGNATURE}")));
    assert_eq!(rig.told(), "");
}

/// `corp/secret` is hidden from `GH_TOKEN`, and gh's login sees it.
fn with_a_repository_for_gh_alone() -> Rig {
    let rig = rig();
    fake_gh(&rig);
    rig.sim.post("repos", json!({"repo": "corp/secret", "private": true, "visibleTo": ["github.com-token"]}));
    rig
}

#[test]
fn ghs_login_reads_a_repository_that_the_variable_cannot_see() {
    let rig = with_a_repository_for_gh_alone();
    rig.sim.post("repos", json!({"repo": REPO, "visibleTo": [TOKEN]}));
    rig.create(2, json!({}));
    rig.watch(("corp/secret", 1), json!({}));
    rig.github(2, checks([red("test")]));
    rig.change(("corp/secret", 1), checks([merge(red("build"), json!({"log": "error: the cause"}))]));
    rig.woken().has(FAILING).has("the cause").has(&url(2));
    assert_eq!(problems(&rig), "");
    assert!(!is_stored(&rig, "github.com-token"));
}

#[test]
fn commands_and_pushes_reach_a_repository_that_only_ghs_login_sees() {
    let rig = with_a_repository_for_gh_alone();
    let failure = checks([merge(red("test"), json!({"log": "error: the cause"}))]);
    rig.github(("corp/secret", 1), merge(merge(failure, json!({"head": "topic"})), comment("ann", "Please fix it")));
    rig.cli(&["show", "corp/secret#1"]).has("the cause");
    rig.cli(&["feedback", "list", "corp/secret#1"]).has("Please fix it");
    rig.agent().within(rig.checkout("secret", "corp/secret", "topic")).shell("git push", "");
    rig.refresh();
    assert_eq!(rig.tracked(), [url(("corp/secret", 1))]);
}

#[test]
fn one_name_on_two_hosts_is_two_prs_each_with_its_own_token() {
    let mut rig = rig();
    rig.set_env("GH_ENTERPRISE_TOKEN", "company-token");
    let company = second_github(&rig, COMPANY, "/api/v3");
    put(&company, checks([merge(red("company-job"), json!({"log": "error: the cause"}))]));
    rig.agent().shell("gh pr create", COMPANY_PR);
    rig.watch(1, json!({}));

    assert_eq!(rig.tracked(), [COMPANY_PR, &url(1)]);
    rig.woken().has_once(FAILING).has(COMPANY_PR).has("the cause").lacks(&url(1));
    assert_eq!((tokens(&rig.sim), tokens(&company)), (vec![TOKEN.to_owned()], vec!["company-token".to_owned()]));

    company.fault(json!({"kind": "rate_limit", "resetIn": 900}));
    rig.refresh();
    rig.change(1, checks([red("test")]));
    rig.woken().has(&url(1));
    rig.cli(&["untrack", COMPANY_PR, "--all-sessions"]);
    assert_eq!(rig.tracked(), [url(1)]);
}

#[test]
fn a_ghe_com_host_takes_the_ordinary_variables() {
    let mut rig = rig();
    rig.set_env("GH_ENTERPRISE_TOKEN", "company-token");
    let tenant = second_github(&rig, "corp.ghe.com", "");
    put(&tenant, checks([red("test")]));
    rig.agent().shell("gh pr create", "https://corp.ghe.com/acme/web/pull/1");
    rig.refresh();
    rig.woken().has(FAILING);
    assert_eq!(tokens(&tenant), [TOKEN]);
}

#[test]
fn an_older_enterprise_server_works() {
    let rig = rig();
    fake_gh(&rig);
    let company = second_github(&rig, COMPANY, "/api/v3");
    company.post("config", json!({"enterprise": true}));
    put(&company, checks([running("test")]));
    rig.agent().shell("gh pr create", COMPANY_PR);
    rig.refresh();
    put(&company, merge(checks([red("test")]), inline("ann", "Handle the empty cart")));
    rig.refresh();
    rig.woken().has(FAILING).has("Handle the empty cart");
    put(&company, checks([green("test")]));
    rig.refresh();
    rig.told().has(PASSING);
    assert_eq!(tokens(&company), ["ghe.corp.example-token"]);
}

#[test]
fn a_host_that_nobody_set_up_draws_no_token() {
    let mut rig = rig();
    fake_gh(&rig);
    rig.unset_env("GH_TOKEN");
    for host in ["unknown.invalid", "github.com.unknown.invalid", "github.com@unknown.invalid"] {
        let pr = format!("https://{host}/acme/web/pull/1");
        rig.agent().shell("gh pr create", &pr);
        rig.call(&["record", "--session", SESSION, "--text", &pr]).output();
        rig.call(&["adopt", &pr, "--session", SESSION]).output().exits(1);
        rig.call(&["show", &pr]).output().exits(1);
    }
    let checkout = rig.checkout("web", REPO, "topic");
    rig.git(&checkout, &["remote", "set-url", "origin", "git@unknown.invalid:acme/web.git"]);
    rig.agent().within(checkout).shell("git push", "");
    rig.refresh();
    assert_eq!((rig.tracked(), rig.read("calls"), rig.sim.count("requests")), (vec![], String::new(), 0));
}

#[test]
fn a_host_is_set_up_by_the_settings_or_by_ghs_login() {
    for (file, text) in [
        (".config/pr-tracker/settings.toml", "[github]\nhosts = ['ghe.corp.example']\n"),
        (".config/gh/hosts.yml", "ghe.corp.example:\n    user: octo-corp\n    git_protocol: ssh\n"),
    ] {
        let rig = rig();
        rig.write(file, text);
        rig.agent().shell("gh pr create", COMPANY_PR);
        assert_eq!(rig.tracked(), [COMPANY_PR], "{file}");
    }
}

#[test]
fn plain_http_is_for_loopback_only() {
    let mut rig = rig();
    rig.create(1, json!({}));
    // The simulator is also the proxy, so a request that did go out would be counted and go no further.
    for variable in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
        rig.set_env(variable, rig.sim.url().to_owned());
    }
    rig.set_env("PR_TRACKER_GITHUB_API_URL", "http://api.example.invalid");
    let said = rig.call(&["refresh", "--force"]).output().to_string() + &rig.call(&["status"]).output().to_string();
    said.has("PR_TRACKER_GITHUB_API_URL");
    assert_eq!(rig.sim.count("requests"), 0);
}
