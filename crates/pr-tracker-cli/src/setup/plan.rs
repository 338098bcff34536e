//! Everything that one run of setup would do: worked out first, shown, and only then applied.

use std::path::Path;

use super::agent_files;
use super::agents::{self, Agent};
use super::change::Change;
use super::files::managed::ManagedFile;
use super::files::own_settings::OwnSettings;
use super::machine::Machine;
use super::receipts::Receipts;
use super::service::Service;
use crate::output::{BAD, BOLD, GOOD, paint};

pub(crate) struct Request<'a> {
    /// The agents to wire. Empty means every one that is installed.
    pub(crate) agents: Vec<&'static dyn Agent>,
    pub(crate) guard: bool,
    /// Let the agent use our MCP tools without asking.
    pub(crate) approve: bool,
    pub(crate) service: bool,
    pub(crate) settings_path: &'a Path,
    pub(crate) state_dir: &'a Path,
}

pub(crate) struct Plan<'a> {
    machine: &'a Machine,
    receipts: Receipts,
    is_removal: bool,
    steps: Vec<Step>,
    /// The changes to read-only files, each with its title. The user has to make them.
    by_hand: Vec<(&'static str, Change)>,
    /// What could not be done. A problem never holds up the other changes.
    pub(crate) problems: Vec<String>,
    /// What the user should know or do afterwards.
    pub(crate) notes: Vec<String>,
}

struct Step {
    title: &'static str,
    change: Change,
    /// The service to start after the change, or to stop before a removal.
    service: Option<Service>,
    note: Option<&'static str>,
}

impl<'a> Plan<'a> {
    pub(crate) fn wiring(machine: &'a Machine, request: &Request<'_>) -> Result<Self, String> {
        let mut chosen = request.agents.clone();
        if chosen.is_empty() {
            chosen.extend(agents::ALL.iter().filter(|agent| agent.is_installed(machine)));
        }
        if chosen.is_empty() && !request.service {
            return Err(format!(
                "found none of {}; install one, or name it: pr-tracker setup --agent {}",
                agents::titles(),
                agents::ALL[0].name()
            ));
        }
        // An installed service is kept up to date, or it would go on running an executable that has moved.
        let service = if request.service { Some(Service::available(machine)?) } else { Service::installed(machine) };

        let mut plan = Self::new(machine, request, false);
        let can_wire_any = chosen.iter().any(|agent| agent.obstacle(machine).is_none());
        for agent in chosen {
            if let Some(obstacle) = agent.obstacle(machine) {
                // An agent that merely happens to be installed does not fail the run.
                let told = if request.agents.is_empty() && can_wire_any { &mut plan.notes } else { &mut plan.problems };
                told.push(format!("{} is not wired: {obstacle}, then run setup again", agent.title()));
                continue;
            }
            for (position, file) in
                agent_files::files(agent, machine, request.guard, request.approve).iter().enumerate()
            {
                // If an agent's hooks file cannot be edited, its other files are left alone too.
                if plan.add(agent.title(), file.as_ref(), agent.next_step()).is_none() && position == 0 {
                    break;
                }
            }
            for event in agent.hooks_file(machine).iter().flat_map(|file| file.events_with_wrapped_hooks()) {
                plan.notes.push(format!(
                    "{}: a command of your own at {event} also runs `pr-tracker hook`. Setup leaves it alone; take \
                     that part out so that the hook runs once.",
                    agent.title()
                ));
            }
        }
        if !plan.steps.is_empty() {
            plan.add_own_settings(request);
        }
        if let Some(service) = service {
            plan.add_service(service);
        }
        Ok(plan)
    }

    pub(crate) fn removal(machine: &'a Machine, request: &Request<'_>) -> Self {
        let mut plan = Self::new(machine, request, true);
        let mut is_still_needed = false;
        for agent in agents::ALL {
            let is_chosen =
                request.agents.is_empty() || request.agents.iter().any(|named| named.name() == agent.name());
            for file in agent_files::files(*agent, machine, false, false) {
                if is_chosen {
                    plan.add(agent.title(), file.as_ref(), None);
                } else {
                    is_still_needed |= file.entries_on_disk().is_ok_and(|entries| !entries.is_empty());
                }
            }
        }
        // The service goes first: its folder may be inside one that was made for the settings.
        if let Some(service) = Service::installed(machine).filter(|_| request.service || !is_still_needed) {
            plan.add_service(service);
        }
        if !is_still_needed {
            plan.add_own_settings(request);
        }
        plan
    }

    fn new(machine: &'a Machine, request: &Request<'_>, is_removal: bool) -> Self {
        let receipts = Receipts::load(request.state_dir);
        Self { machine, receipts, is_removal, steps: vec![], by_hand: vec![], problems: vec![], notes: vec![] }
    }

    fn add(&mut self, title: &'static str, file: &dyn ManagedFile, note: Option<&'static str>) -> Option<&mut Step> {
        let work_out = if self.is_removal { Change::removal } else { Change::wiring };
        match work_out(file, &self.receipts) {
            Ok(change) if change.by_hand.is_some() => {
                let advice = "make the change shown above, or make it writable, and run setup again";
                self.problems.push(format!("left {} alone: it is read-only; {advice}", file.path().display()));
                self.by_hand.push((title, change));
                None
            }
            Ok(change) => {
                self.steps.push(Step { title, change, service: None, note });
                self.steps.last_mut()
            }
            Err(reason) => {
                self.problems.push(left_alone(file.path(), &reason));
                None
            }
        }
    }

    fn add_own_settings(&mut self, request: &Request<'_>) {
        self.add("Settings", &OwnSettings { path: request.settings_path.to_owned() }, None);
    }

    fn add_service(&mut self, service: Service) {
        let is_removal = self.is_removal;
        let note = (!is_removal).then_some("The service gets no token from your shell: it needs `gh auth login`.");
        if let Some(step) = self.add("Service", &service, note)
            && (step.change.is_needed() || !service.is_loaded())
        {
            step.service = Some(service);
        }
    }

    pub(crate) fn has_work(&self) -> bool {
        self.steps.iter().any(|step| step.change.is_needed() || step.service.is_some())
    }

    pub(crate) fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for Step { title, change, service, .. } in &self.steps {
            let (title, path) = (paint(BOLD, title), self.machine.show(&change.path));
            if change.is_needed() {
                lines.push(format!("{title}: {} {path}", change.verb()));
            } else if !self.is_removal && change.leaves_a_file() {
                lines.push(format!("{title}: {path} is up to date"));
            }
            for (sign, style, entries) in [('-', BAD, &change.removed), ('+', GOOD, &change.added)] {
                let show = |entry: &String| paint(style, format!("  {sign} {}", entry.replace(char::is_control, " ")));
                lines.extend(entries.iter().map(show));
            }
            if service.is_some() {
                lines.push(
                    if self.is_removal { "  and stop it" } else { "  and start it, now and at every login" }.into(),
                );
            }
        }
        for (title, change) in &self.by_hand {
            let (title, path) = (paint(BOLD, title), self.machine.show(&change.path));
            if !change.removed.is_empty() {
                lines.push(format!("{title}: {path} is read-only. Take these out of it:"));
                lines
                    .extend(change.removed.iter().map(|entry| format!("  - {}", entry.replace(char::is_control, " "))));
            }
            if let Some(ours) = change.by_hand.as_deref().filter(|ours| !ours.is_empty()) {
                lines.push(format!("{title}: {path} is read-only. Merge this into it:"));
                lines.extend(ours.lines().map(str::to_owned));
            }
        }
        lines
    }

    pub(crate) fn apply(&mut self) {
        for step in std::mem::take(&mut self.steps) {
            match self.apply_step(&step) {
                Ok(()) if step.change.is_needed() => {
                    let note = step.note.filter(|note| !self.notes.iter().any(|told| told == note));
                    self.notes.extend(note.map(String::from));
                }
                Ok(()) => {}
                Err(problem) => self.problems.push(problem),
            }
        }
    }

    fn apply_step(&mut self, step: &Step) -> Result<(), String> {
        let path = &step.change.path;
        if let Some(service) = step.service.as_ref().filter(|_| self.is_removal) {
            service.stop().map_err(|reason| left_alone(path, &reason))?;
        }
        let backup = step.change.apply(&mut self.receipts).map_err(|error| left_alone(path, &error.to_string()))?;
        if let Some(backup) = backup {
            self.notes.push(format!("Kept a backup at {}", self.machine.show(&backup)));
        }
        if let Some(service) = step.service.as_ref().filter(|_| !self.is_removal) {
            let advice = "put that right and run `pr-tracker setup --service` again";
            service.start().map_err(|reason| format!("the service is written, but {reason}; {advice}"))?;
        }
        Ok(())
    }
}

fn left_alone(path: &Path, reason: &str) -> String {
    format!("left {} alone: {reason}; put that right and run setup again", path.display())
}
