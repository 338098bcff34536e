//! `cargo xtask eval-panes`: a classifier's precision and recall on the screens in `tests/panes`.

use std::fs;
use std::io::{Seek, Write};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use pr_tracker_core::panes::{Frames, Question, Screen};
use pr_tracker_core::reference::{GITHUB_COM, PrRef, Reference, Repo};

const SCREENS: &str = include_str!("../../tests/panes/screens.txt");

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Seconds that one answer may take
    #[arg(long, default_value_t = 30)]
    timeout: u64,
    /// The classifier: a program and its arguments, as in panes.classifier
    #[arg(required = true, allow_hyphen_values = true, trailing_var_arg = true)]
    command: Vec<String>,
}

struct Case {
    name: String,
    origin: Option<Repo>,
    worked_on: Vec<PrRef>,
    screen: Screen,
}

/// Links between a screen and a PR.
#[derive(Debug, Default, PartialEq)]
struct Score {
    right: usize,
    wrong: usize,
    missed: usize,
    exact_screens: usize,
    failed_calls: usize,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let cases = cases()?;
    let score = evaluate(&cases, |prompt| ask(&args, prompt));
    let share = |of: usize| match of {
        0 => "undefined (no links)".to_owned(),
        _ => format!("{:.2} ({} of {of})", score.right as f64 / of as f64, score.right),
    };
    println!("\nprecision      {}", share(score.right + score.wrong));
    println!("recall         {}", share(score.right + score.missed));
    println!("exact screens  {} of {}", score.exact_screens, cases.len());
    println!("failed calls   {}", score.failed_calls);
    ensure!(score.failed_calls < cases.len(), "the classifier never answered");
    Ok(())
}

/// Scores a classifier with the product's own prompt and validation. As in the product, a failed call links no PR.
fn evaluate(cases: &[Case], mut classifier: impl FnMut(&str) -> Result<String>) -> Score {
    let mut score = Score::default();
    for case in cases {
        let question = Question { origin: case.origin.as_ref(), earlier: &Frames::default(), current: &case.screen };
        let answer = classifier(&question.prompt())
            .and_then(|output| Ok(question.read_answer(&output, |host| host == GITHUB_COM)?));
        let linked = answer.as_deref().unwrap_or_default();
        let (wrong, missed) = (absent_from(&case.worked_on, linked), absent_from(linked, &case.worked_on));
        let is_exact = answer.is_ok() && wrong.is_empty() && missed.is_empty();
        score.right += linked.len() - wrong.len();
        score.wrong += wrong.len();
        score.missed += missed.len();
        score.exact_screens += usize::from(is_exact);
        score.failed_calls += usize::from(answer.is_err());
        match &answer {
            Ok(_) if is_exact => println!("ok      {}", case.name),
            Ok(_) => println!("wrong   {}: added [{}], missed [{}]", case.name, wrong.join(" "), missed.join(" ")),
            Err(error) => println!("failed  {}: {error:#}", case.name),
        }
    }
    score
}

fn absent_from(list: &[PrRef], prs: &[PrRef]) -> Vec<String> {
    prs.iter().filter(|pr| !list.contains(pr)).map(PrRef::to_string).collect()
}

fn ask(args: &Args, prompt: &str) -> Result<String> {
    let (folder, output, mut input) = (tempfile::tempdir()?, tempfile::NamedTempFile::new()?, tempfile::tempfile()?);
    input.write_all(prompt.as_bytes())?;
    input.rewind()?;
    let program = &args.command[0];
    let mut command = Command::new(if program.contains('/') { std::path::absolute(program)? } else { program.into() });
    command.args(&args.command[1..]).env("PR_TRACKER_DISABLE", "1").current_dir(&folder);
    let mut child =
        command.stdin(input).stdout(output.reopen()?).spawn().with_context(|| format!("cannot start {program}"))?;
    let started = Instant::now();
    while child.try_wait()?.is_none() {
        if started.elapsed().as_secs() >= args.timeout {
            child.kill()?;
            child.wait()?;
            bail!("no answer within {} s", args.timeout);
        }
        thread::sleep(Duration::from_millis(10));
    }
    let status = child.wait()?;
    ensure!(status.success(), "it ended with {status}");
    Ok(String::from_utf8_lossy(&fs::read(output)?).into_owned())
}

fn cases() -> Result<Vec<Case>> {
    let case = |text: &str| {
        let (heading, screen) = text.split_once('\n')?;
        let [name, origin, prs] = heading.split(" | ").collect::<Vec<_>>()[..] else { return None };
        let exact = |typed| if let Ok(Reference::Exact(pr)) = Reference::parse(typed) { Some(pr) } else { None };
        Some(Case {
            name: name.to_owned(),
            origin: if origin == "-" { None } else { Some(Repo::parse(origin)?) },
            worked_on: prs.split(' ').filter(|&pr| pr != "-").map(exact).collect::<Option<_>>()?,
            screen: Screen::new(screen, u32::MAX),
        })
    };
    SCREENS
        .split("\n=== ")
        .skip(1)
        .map(|text| case(text).with_context(|| format!("a bad heading in: {text}")))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_labels_pass_validation_and_lie_on_both_sides() {
        let cases = cases().unwrap();
        let mut labels = cases.iter().map(|case| &case.worked_on);
        let score = evaluate(&cases, |_| {
            let entry = |pr: &PrRef| json!({"repo": pr.repo().full_name(), "number": pr.number()});
            Ok(json!({"working_prs": labels.next().unwrap().iter().map(entry).collect::<Vec<_>>()}).to_string())
        });
        assert_eq!(score.exact_screens, cases.len());
        let idle = cases.iter().filter(|case| case.worked_on.is_empty()).count();
        assert!(idle >= 15 && cases.len() - idle >= 15);
    }

    #[test]
    fn a_command_is_scored_by_its_links() {
        let script = r#"grep -q 'acme/web' && echo '{"working_prs": [{"repo": "acme/web", "number": 412}]}'"#;
        let args = Args { timeout: 60, command: ["sh", "-c", script].map(str::to_owned).into() };
        let score = evaluate(&cases().unwrap()[..3], |prompt| ask(&args, prompt));
        assert_eq!(score, Score { right: 1, wrong: 1, missed: 2, exact_screens: 1, failed_calls: 1 });
    }
}
