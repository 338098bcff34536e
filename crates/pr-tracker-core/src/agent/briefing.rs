//! What a session is told about its own PRs: with the first, and whenever it has lost its context.

use super::identity::Variables;
use super::table::{Waking, named};
use super::waking::Inbox;
use crate::delivery::message::Place;
use crate::moves::{NextMove, Owner};
use crate::reference::PrRef;
use crate::settings::Settings;

/// Agents cut a hook's reply at about 10,000 characters.
const MAX_REPLY_BYTES: usize = 9800;
const MAX_LIST_BYTES: usize = 6000;
const ON_GREEN: &str = "Passing checks will not wake you unless you run `pr-tracker adopt --wake-on-green URL`.";

/// One of a session's PRs.
#[derive(Debug, Clone)]
pub struct Listed<'a> {
    /// The PR.
    pub pr: &'a PrRef,
    /// Its branch and folder.
    pub place: Place,
    /// Its next move, once it has been read.
    pub next_move: Option<NextMove>,
}

/// Which parts a session is owed.
#[derive(Debug, Clone, Copy)]
pub struct Owed {
    /// It has never been told how its PRs are watched.
    pub introduction: bool,
    /// It has lost its context, or taken a PR over.
    pub list: bool,
}

/// Whether news would start a turn in an idle session of this agent.
pub fn can_be_woken(agent: &str, is_process_known: bool, variables: &Variables, settings: &Settings) -> bool {
    let has_a_way = |waking| match waking {
        // Only the extension tells us of the agent's process.
        Waking::Extension => is_process_known,
        Waking::Inbox { .. } => Inbox::of(waking, variables).is_some(),
        Waking::Exit | Waking::Queue => !variables.is_headless(agent),
    };
    settings.notify.wake && named(agent).and_then(|row| row.waking).is_some_and(has_a_way)
}

/// The briefing, or `None` if nothing is owed or there is no PR to speak of.
pub fn briefing(owed: Owed, prs: &[Listed<'_>], can_be_woken: bool, settings: &Settings) -> Option<String> {
    let (mut lines, first) = (Vec::new(), prs.first().filter(|_| owed.introduction || owed.list)?);
    if owed.list || prs.len() > 1 {
        lines.push("[pr-tracker] This session's pull requests, which are being watched:".to_owned());
        let mut used = 0;
        lines.extend(prs.iter().map(line).take_while(|line| {
            used += line.len() + 1;
            used <= MAX_LIST_BYTES
        }));
        let left_out = prs.len() + 1 - lines.len();
        lines.extend((left_out > 0).then(|| format!("{left_out} more are in `pr-tracker list --scope session`.")));
    } else {
        lines.push(format!("[pr-tracker] {} is now watched for this session.", first.pr.url()));
    }
    let causes = match &settings.for_repo(first.pr.repo()).notify.wake_on {
        Some(kinds) => kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", "),
        None => "a failing check, a review or feedback, a conflict, or trouble with its merge".to_owned(),
    };
    lines.push(match can_be_woken {
        true if owed.introduction && !causes.is_empty() => {
            format!(
                "You will be woken for {causes}. {ON_GREEN} Do not poll or sleep: end your turn when your work is done."
            )
        }
        true => "You will be told what changes, so do not poll.".to_owned(),
        false => {
            "Nothing can wake this session, even with `pr-tracker adopt --wake-on-green`: news comes with your next \
                  tool call or prompt. Do not poll for it."
                .to_owned()
        }
    });
    Some(lines.join("\n"))
}

/// Whether a briefing and a message of news both fit one reply. If not, the briefing waits for the next.
pub fn fits_beside(briefing: &str, news: &str) -> bool {
    briefing.len() + news.len() + 2 <= MAX_REPLY_BYTES
}

fn line(Listed { pr, place, next_move }: &Listed<'_>) -> String {
    let place = place.phrase().map(|place| format!(", {place}")).unwrap_or_default();
    let Some(NextMove { owner, detail, .. }) = next_move else { return format!("- {}{place}", pr.url()) };
    let whose = match owner {
        Owner::Agent => "yours",
        Owner::You => "your user's",
        Owner::OtherPr => "another pull request's",
        Owner::Ci => "CI's",
        Owner::Reviewer => "a reviewer's",
        Owner::Merge => "GitHub's",
        Owner::Nobody => "nobody's",
    };
    format!("- {}{place}. The next move is {whose}: {detail}", pr.url())
}
