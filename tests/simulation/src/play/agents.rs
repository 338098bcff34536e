//! What the sessions do, as Claude Code's hooks report it.

use pr_tracker_sdk::{AdoptOptions, HookOptions};
use serde_json::{Value, json};

use super::{OPEN_PRS, Plant, Play, Result, lock};
use crate::github::link;
use crate::history::weighted;
use crate::oracle::{Delivery, Fate};
use crate::world::{Author, MINUTE, Place, Run, State, Words, sha};

#[derive(Default)]
pub(super) struct Agent {
    /// `/clear` gives it a new id.
    clears: u32,
    has_ended: bool,
    /// A call that has done its work, and whose hook will fire after the next refresh.
    running: Option<Call>,
    /// A push that GitHub will show after the next refresh.
    landing: Option<(usize, u64)>,
}

struct Call {
    number: usize,
    command: String,
    output: String,
    deed: Deed,
}

enum Deed {
    Pushed(u64),
    Reran(Vec<Run>),
    Posted(u64),
}

type Act = fn(&mut Play, usize, usize) -> Result<Option<Call>>;

impl Play {
    /// Perhaps the session does something to a PR.
    pub(super) fn work(&mut self, session: usize) -> Result<()> {
        let mut open = self.open_prs();
        if self.agents[session].has_ended {
            return Ok(());
        }
        if open.len() < OPEN_PRS && self.rng.bool() {
            let parent = self.rng.choice(open).filter(|_| self.rng.u32(..4) == 0);
            let call = self.create(session, parent);
            return self.end_call(session, call);
        }
        let is_own = self.rng.u32(..8) > 0;
        open.retain(|&number| {
            self.oracle.follows(session, number) == is_own
                && self.oracle.has_read(number, self.world().prs[number].head.id)
        });
        let Some(number) = self.rng.choice(open) else { return Ok(()) };
        let own = u32::from(is_own);
        let acts: [(u32, Act); 4] =
            [(6, Self::push), (5 * own, Self::rerun), (2, Self::post), (4 - 4 * own, Self::adopt)];
        match weighted(&mut self.rng, &acts)(self, session, number)? {
            Some(call) if self.rng.u32(..4) == 0 => {
                self.world().prs[number].is_busy = true;
                self.agents[session].running = Some(call);
            }
            Some(call) => self.end_call(session, call)?,
            None => {}
        }
        Ok(())
    }

    fn create(&mut self, session: usize, parent: Option<usize>) -> Call {
        let world = &mut *lock(&self.world);
        let number = world.open(&mut self.rng, session, parent);
        let deed = Deed::Pushed(world.prs[number].head.id);
        Call { number, command: "gh pr create --fill".to_owned(), output: world.url(number), deed }
    }

    fn push(&mut self, session: usize, number: usize) -> Result<Option<Call>> {
        if self.agents.iter().any(|agent| {
            agent.landing.is_some_and(|(other, _)| other == number)
                || agent.running.as_ref().is_some_and(|call| call.number == number)
        }) {
            return Ok(None);
        }
        let world = &mut *lock(&self.world);
        let (old, new, branch) = (world.prs[number].head.id, world.next_id(), format!("topic-{number}"));
        if self.rng.u32(..5) == 0 {
            self.agents[session].landing = Some((number, new));
        } else {
            world.push(number, new, Some(session));
        }
        let range = format!("{}..{}", &sha(old)[..7], &sha(new)[..7]);
        let command = format!("git push origin {branch}");
        let output =
            format!("To github.com:acme/{}.git\n   {range}  {branch} -> {branch}\n", world.repo_of(number).name);
        let exists = format!(
            "a pull request for branch \"{branch}\" into branch \"main\" already exists:\n{}",
            world.url(number)
        );
        Ok(Some(match self.rng.u32(..4) {
            0 => Call {
                number,
                command: command + " && gh pr create --fill",
                output: output + &exists,
                deed: Deed::Pushed(new),
            },
            _ => Call { number, command, output, deed: Deed::Pushed(new) },
        }))
    }

    fn rerun(&mut self, _: usize, number: usize) -> Result<Option<Call>> {
        let world = &mut *lock(&self.world);
        let runs = world.rerun(number);
        let command =
            format!("gh run rerun {} --failed -R acme/{}", world.prs[number].head.id, world.repo_of(number).name);
        Ok((!runs.is_empty()).then(|| Call { number, command, output: String::new(), deed: Deed::Reran(runs) }))
    }

    fn post(&mut self, _: usize, number: usize) -> Result<Option<Call>> {
        let world = &mut *lock(&self.world);
        let thread = world.random_thread(&mut self.rng, number);
        let remark =
            world.write(number, Author::User, thread.map_or(Place::Conversation, Place::Thread), Words::Request);
        let (repo, link) = (world.repo_of(number), link(world, number, &remark));
        let (name, body) = (repo.name, remark.body(repo));
        let (command, output) = match thread {
            Some(thread) => (
                format!("gh api repos/acme/{name}/pulls/{number}/comments/{thread}/replies -f body='{body}'"),
                json!({"id": remark.id, "html_url": link}).to_string(),
            ),
            None => (format!("gh pr comment {number} -R acme/{name} --body '{body}'"), link),
        };
        Ok(Some(Call { number, command, output, deed: Deed::Posted(remark.id) }))
    }

    fn adopt(&mut self, session: usize, number: usize) -> Result<Option<Call>> {
        let mut options = AdoptOptions::default();
        options.session = Some(self.id(session));
        options.cwd = Some(self.folder.path().to_owned());
        options.wake_on_green = self.rng.u32(..4) == 0;
        self.world()
            .happen(number, format_args!("session {session} adopts it, wake_on_green: {}", options.wake_on_green));
        let url = self.world().url(number);
        self.tracker.adopt(&url, &options)?;
        self.oracle.adopted(&mut lock(&self.world), session, number, options.wake_on_green);
        Ok(None)
    }

    fn end_call(&mut self, session: usize, Call { number, command, output, deed }: Call) -> Result<()> {
        {
            let world = &mut *lock(&self.world);
            world.note(number, format_args!("session {session}'s hook sees: {command}"));
            match deed {
                Deed::Pushed(head) => self.oracle.pushed(world, session, number, head),
                Deed::Reran(runs) => self.oracle.reran(world, session, number, &runs),
                Deed::Posted(remark) => self.oracle.posted(session, remark),
            }
        }
        let call = json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": output, "stderr": ""}});
        self.hook(session, "PostToolUse", call)
    }

    pub(super) fn finish_call(&mut self, session: usize) -> Result<()> {
        if let Some((number, head)) = self.agents[session].landing.take() {
            let world = &mut *lock(&self.world);
            if world.prs[number].state == State::Open && world.prs[number].head.id < head {
                world.push(number, head, Some(session));
            }
        }
        self.agents[session].running.take().map_or(Ok(()), |call| self.end_call(session, call))
    }

    /// After a refresh the session goes on with its turn, ends it, or does nothing.
    pub(super) fn listen(&mut self, session: usize) -> Result<()> {
        if self.agents[session].running.is_some() {
            return self.finish_call(session);
        }
        match self.rng.u32(..100) {
            0..12 if self.agents[session].has_ended => self.resume(session),
            _ if self.agents[session].has_ended => Ok(()),
            0..55 => self.hook(session, "Stop", json!({})),
            55..62 => self.hook(session, "PostToolUse", json!({"tool_name": "Read"})),
            62..68 => {
                self.oracle.renew_wakes(session);
                self.hook(session, "UserPromptSubmit", json!({"prompt": "Carry on"}))
            }
            68..70 => self.end(session, "other"),
            70 => {
                self.end(session, "clear")?;
                self.agents[session].clears += 1;
                self.oracle.cleared(&lock(&self.world), session);
                self.start(session, "clear")
            }
            _ => Ok(()),
        }?;
        self.finish_call(session)
    }

    /// Takes all that is left.
    pub(super) fn catch_up(&mut self, session: usize) -> Result<()> {
        self.resume(session)?;
        for _ in 0..3 {
            self.world().now += MINUTE / 2;
            self.hook(session, "PostToolUse", json!({"tool_name": "Read"}))?;
        }
        Ok(())
    }

    fn end(&mut self, session: usize, reason: &str) -> Result<()> {
        self.set_ended(session, true, reason);
        self.tracker.hook(&self.payload(session, "SessionEnd", json!({"reason": reason})), &HookOptions::default())?;
        Ok(())
    }

    fn resume(&mut self, session: usize) -> Result<()> {
        self.start(session, "resume")
    }

    fn start(&mut self, session: usize, source: &str) -> Result<()> {
        self.set_ended(session, false, source);
        self.hook(session, "SessionStart", json!({"source": source}))
    }

    fn set_ended(&mut self, session: usize, has_ended: bool, why: &str) {
        self.agents[session].has_ended = has_ended;
        self.oracle.set_ended(session, has_ended);
        let world = &mut *lock(&self.world);
        for number in (1..world.prs.len()).filter(|&number| self.oracle.follows(session, number)) {
            world.note(number, format_args!("session {session} {} ({why})", if has_ended { "ends" } else { "starts" }));
        }
    }

    fn id(&self, session: usize) -> String {
        format!("session-{session}-{}", self.agents[session].clears)
    }

    fn payload(&self, session: usize, event: &str, mut fields: Value) -> String {
        fields["session_id"] = self.id(session).into();
        fields["hook_event_name"] = event.into();
        fields["cwd"] = json!(self.folder.path());
        match self.plant {
            Some(Plant::Payload(from, to)) => fields.to_string().replace(from, to),
            _ => fields.to_string(),
        }
    }

    /// Fires a hook, and has the oracle judge its reply.
    fn hook(&mut self, session: usize, event: &str, fields: Value) -> Result<()> {
        let claim = self.tracker.claim_hook(&self.payload(session, event, fields), &HookOptions::default())?;
        let fate = weighted(&mut self.rng, &[(30, Fate::Acknowledged), (1, Fate::Released), (1, Fate::Lapsed)]);
        match (&claim, fate, self.plant) {
            (None, ..) | (_, Fate::Lapsed, _) | (.., Some(Plant::NoAcknowledgement)) => {}
            (Some(claim), Fate::Acknowledged, _) => self.tracker.acknowledge(claim)?,
            (Some(claim), Fate::Released, _) => self.tracker.release(claim)?,
        }
        let reply = claim.and_then(|claim| claim.reply()).unwrap_or_default();
        let message = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default();
        self.oracle.judge(&mut lock(&self.world), &Delivery { session, is_wake: event == "Stop", message, fate });
        self.oracle.tally.count("hook calls");
        Ok(())
    }
}
