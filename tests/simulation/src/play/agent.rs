//! Each PR's agent, as Claude Code's hooks report it. It knows only what it is told, and does not always finish.

use std::collections::BTreeSet;

use pr_tracker_sdk::{DeferOptions, HookOptions};
use serde_json::{Value, json};

use super::waiter::Waiter;
use super::{Play, Result, message};
use crate::judge::Wake;
use crate::world::{MINUTE, Need, POISON, Place, SECOND, State, Time, Why, World, sha};

/// How a turn ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Finishes,
    GivesUp,
    Defers,
    /// No hook fires.
    IsInterrupted,
    Closes,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Activity {
    #[default]
    Idle,
    Working {
        until: Time,
        next_call_at: Time,
        ending: Ending,
    },
    Interrupted,
    Closed,
}

#[derive(Default)]
pub(super) struct Agent {
    pub(super) activity: Activity,
    /// What it means to see to in this turn.
    pub(super) tasks: BTreeSet<Need>,
    /// What it was told in earlier turns, and left undone.
    pub(super) dropped: BTreeSet<Need>,
    /// What it had left undone when it last pushed.
    pub(super) pushed_past: BTreeSet<Need>,
    pub(super) waiter: Option<Waiter>,
    /// The Stop hook has continued this turn.
    was_continued: bool,
    knows_of_merge: bool,
}

pub(super) fn session(pr: usize) -> String {
    format!("session-{}", pr + 1)
}

impl Play {
    pub(super) fn open_pr(&mut self, repo: usize) -> Result<()> {
        let pr = self.world.open(repo);
        self.agents.push(Agent::default());
        self.shell(pr, "gh pr create --fill", &self.world.url(pr))?;
        self.stop(pr)
    }

    pub(super) fn advance_agent(&mut self, pr: usize) -> Result<()> {
        let now = self.world.now;
        let is_long_over =
            matches!(self.world.prs[pr].state, State::Merged(at) | State::Closed(at) if now > at + 25 * MINUTE);
        match &mut self.agents[pr].activity {
            &mut Activity::Working { until, ending, .. } if until <= now => self.end_turn(pr, ending),
            Activity::Working { next_call_at, .. } if *next_call_at <= now => {
                *next_call_at = now + self.world.rng.u64(20 * SECOND..90 * SECOND);
                self.call(pr, "PostToolUse", json!({"tool_name": "Read"}))
            }
            Activity::Idle if is_long_over || self.world.about_every(400 * MINUTE) => self.close(pr),
            _ => Ok(()),
        }
    }

    /// The person tells the agent what the PR needs, and sees that it does it.
    pub(super) fn prompt(&mut self, pr: usize, needs: Vec<Need>) -> Result<()> {
        self.world.note(pr, format_args!("the person prompts its agent: {needs:?}"));
        self.stop_waiter(pr)?;
        if self.agents[pr].activity == Activity::Closed {
            self.call(pr, "SessionStart", json!({"source": "resume"}))?;
        }
        self.agents[pr].tasks.extend(needs);
        self.agents[pr].was_continued = false;
        self.agents[pr].knows_of_merge = self.world.prs[pr].state != State::Open;
        self.call(pr, "UserPromptSubmit", json!({"prompt": "See to your PR"}))?;
        self.begin_turn(pr, Ending::Finishes);
        Ok(())
    }

    pub(super) fn wake(&mut self, pr: usize, message: &str) {
        let asked = self.hear(pr, "wake", message);
        let was_asked_lately =
            !message::asks_for(message, &self.world, pr, &self.judge.ended_lately(pr, self.world.now)).is_empty();
        let is_in_hand =
            asked.iter().all(|&need| !self.world.is_for_agent(pr, need) || self.is_with_other_agent(pr, need));
        let names_failed_merge = self.world.failed_merge(pr).is_some_and(|commit| message.contains(&sha(commit)[..7]));
        let wake = Wake {
            asked,
            names_failed_merge,
            is_in_hand,
            was_asked_lately,
            has_good_news: message::has_good_news(message),
        };
        self.judge.woken(&self.world, pr, &wake);
        if !self.agents[pr].dropped.is_empty() && self.world.percent(50) {
            let agent = &mut self.agents[pr];
            agent.tasks.append(&mut agent.dropped);
        }
        let ending = match self.world.rng.u32(..100) {
            _ if self.agents[pr].tasks.is_empty() => Ending::Finishes,
            0..8 => Ending::GivesUp,
            8..12 => Ending::Defers,
            12..17 => Ending::IsInterrupted,
            17..21 => Ending::Closes,
            _ => Ending::Finishes,
        };
        self.begin_turn(pr, ending);
    }

    fn begin_turn(&mut self, pr: usize, ending: Ending) {
        let is_quick =
            |need: &Need| self.world.why(*need).is_some_and(Why::passes_on_rerun) || matches!(need, Need::Behind(_));
        let minutes = if self.agents[pr].tasks.iter().all(is_quick) { 0..1 } else { 2..12 };
        let (until, next_call_at) = (self.world.in_minutes(minutes), self.world.now);
        self.agents[pr].activity = Activity::Working { until, next_call_at, ending };
    }

    fn end_turn(&mut self, pr: usize, ending: Ending) -> Result<()> {
        let tasks = std::mem::take(&mut self.agents[pr].tasks);
        self.world.note(pr, format_args!("its agent: {ending:?}"));
        if ending != Ending::Finishes {
            self.agents[pr].dropped.extend(&tasks);
        }
        match ending {
            Ending::Finishes => self.work(pr, &tasks)?,
            Ending::Defers if self.world.prs[pr].state == State::Open => {
                let mut options = DeferOptions::default();
                options.session = Some(session(pr));
                self.tracker.defer(&self.world.url(pr), "I need your decision", &options)?;
            }
            Ending::GivesUp | Ending::Defers => {}
            Ending::IsInterrupted => {
                self.agents[pr].activity = Activity::Interrupted;
                return Ok(());
            }
            Ending::Closes => return self.close(pr),
        }
        if self.agents[pr].tasks.is_empty() {
            return self.stop(pr);
        }
        // Its last calls brought more news.
        self.begin_turn(pr, Ending::Finishes);
        Ok(())
    }

    fn work(&mut self, pr: usize, tasks: &BTreeSet<Need>) -> Result<()> {
        let mut needs = self.world.needs(pr);
        needs.retain(|need| tasks.contains(need) && self.world.is_for_agent(pr, *need));
        let is_open = self.world.prs[pr].state == State::Open;
        // An agent that has not heard of the merge pushes all the same.
        let can_push = is_open || !self.agents[pr].knows_of_merge;
        let is_flaky = |need: &Need| need.cause().is_some_and(|cause| self.world.causes[cause].why.passes_on_rerun());
        let (flaky, changes): (Vec<Need>, Vec<Need>) = needs.iter().copied().partition(is_flaky);
        let is_request = |need: &Need| matches!(need, Need::Request(_));
        let pushes = can_push && !changes.is_empty() && (!changes.iter().all(is_request) || self.world.percent(75));
        if pushes {
            self.push(pr, &changes)?;
        } else if let [Need::Dequeued(..)] = flaky[..] {
            self.world.submit(pr);
            self.shell(pr, &format!("gh pr merge {}", self.world.url(pr)), "")?;
        } else if !flaky.is_empty() {
            self.rerun(pr)?;
        }
        for need in needs {
            match need {
                Need::Request(request) => self.reply(pr, request, pushes)?,
                Need::BrokeBase(_) => self.world.mend_base(self.world.prs[pr].repo),
                Need::Stranded(_) => self.world.rescue(pr),
                _ => {}
            }
        }
        Ok(())
    }

    fn push(&mut self, pr: usize, needs: &[Need]) -> Result<()> {
        let (old, branch) = (sha(self.world.prs[pr].head), format!("topic-{}", pr + 1));
        self.agents[pr].pushed_past = self.agents[pr].dropped.clone();
        let (commit, is_forced) = self.world.push(pr, needs);
        let (old, new) = (&old[..7], &sha(commit)[..7]);
        let (option, report) = match is_forced {
            true => ("--force-with-lease ", format!(" + {old}...{new} {branch} -> {branch} (forced update)")),
            false => ("", format!("   {old}..{new}  {branch} -> {branch}")),
        };
        let output = format!("To github.com:{}.git\n{report}\n", self.world.repo_of(pr).name);
        self.shell(pr, &format!("git push {option}origin {branch}"), &output)
    }

    fn rerun(&mut self, pr: usize) -> Result<()> {
        let (run, repo) = (self.world.run_id(pr), self.world.repo_of(pr).name);
        let refusal = format!("run {run} cannot be rerun; This workflow is already running");
        let output = if self.world.rerun(pr) { "" } else { &refusal };
        self.world.note(pr, format_args!("its agent re-runs the failed jobs: {output:?}"));
        self.shell(pr, &format!("gh run rerun {run} --failed -R {repo}"), output)
    }

    fn reply(&mut self, pr: usize, request: usize, has_pushed: bool) -> Result<()> {
        let (reply, place, text) = self.world.reply(pr, request, has_pushed);
        let (id, url, repo) = (World::remark_id(pr, reply), self.world.url(pr), self.world.repo_of(pr).name);
        let (command, output) = match place {
            Place::Thread(opener) => (
                format!(
                    "gh api repos/{repo}/pulls/{}/comments/{}/replies -f body='{text}'",
                    pr + 1,
                    World::remark_id(pr, opener)
                ),
                json!({"id": id, "html_url": format!("{url}#discussion_r{id}")}).to_string(),
            ),
            _ => (format!("gh pr comment {url} --body '{text}'"), format!("{url}#issuecomment-{id}")),
        };
        self.shell(pr, &command, &output)
    }

    fn stop(&mut self, pr: usize) -> Result<()> {
        let fields = json!({"stop_hook_active": std::mem::take(&mut self.agents[pr].was_continued)});
        if let Some(message) = self.hook(pr, "Stop", fields.clone())? {
            self.agents[pr].was_continued = true;
            self.wake(pr, &message);
            return Ok(());
        }
        self.agents[pr].activity = Activity::Idle;
        self.agents[pr].waiter = Some(Waiter::start(self.tracker.clone(), self.payload(pr, "Stop", fields)));
        self.collect_waiter(pr)
    }

    /// Waits for the waiter's poll, and wakes the agent if it says so.
    pub(super) fn collect_waiter(&mut self, pr: usize) -> Result<()> {
        let Some(waiter) = self.agents[pr].waiter.take_if(|waiter| waiter.has_ended()) else { return Ok(()) };
        match waiter.finish()? {
            Some(claim) => {
                self.tracker.acknowledge(&claim)?;
                self.wake(pr, claim.text());
            }
            None => self.world.note(pr, "its waiter ends"),
        }
        Ok(())
    }

    pub(super) fn stop_waiter(&mut self, pr: usize) -> Result<()> {
        self.agents[pr].waiter.take().map_or(Ok(()), |waiter| waiter.finish().map(drop))
    }

    fn close(&mut self, pr: usize) -> Result<()> {
        self.world.note(pr, "its session is closed");
        self.agents[pr].activity = Activity::Closed;
        self.hook(pr, "SessionEnd", json!({"reason": "other"}))?;
        self.stop_waiter(pr)
    }

    fn shell(&mut self, pr: usize, command: &str, output: &str) -> Result<()> {
        let call = json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": output, "stderr": ""}});
        self.call(pr, "PostToolUse", call)
    }

    fn call(&mut self, pr: usize, event: &str, fields: Value) -> Result<()> {
        if let Some(message) = self.hook(pr, event, fields)? {
            self.hear(pr, "told", &message);
        }
        Ok(())
    }

    /// Takes on what the message asks for, and returns that.
    fn hear(&mut self, pr: usize, how: &str, message: &str) -> Vec<Need> {
        let headlines: Vec<&str> = message.lines().filter(|line| line.starts_with("- ")).collect();
        self.world.note(pr, format_args!("{how}: {}", headlines.join(" ")));
        if message.contains(POISON) {
            self.judge.leaked(&self.world, pr);
        }
        self.agents[pr].knows_of_merge |= message::tells_of_merge(message, pr);
        let asked = message::asks_for(message, &self.world, pr, &self.world.needs(pr));
        self.agents[pr].tasks.extend(&asked);
        asked
    }

    fn hook(&self, pr: usize, event: &str, fields: Value) -> Result<Option<String>> {
        let reply = self.tracker.hook(&self.payload(pr, event, fields), &HookOptions::default())?;
        Ok(reply.and_then(|reply| Some(reply["hookSpecificOutput"]["additionalContext"].as_str()?.to_owned())))
    }

    fn payload(&self, pr: usize, event: &str, mut fields: Value) -> String {
        fields["session_id"] = session(pr).into();
        fields["hook_event_name"] = event.into();
        fields["cwd"] = json!(self.folder.path());
        fields.to_string()
    }
}
