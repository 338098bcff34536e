//! The alerts about sessions that an upgrade of the ledger's format has cut off.

use std::collections::BTreeSet;

use pr_tracker_core::base::text::Text;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::concern::ConcernKind;
use pr_tracker_core::delivery::needs_you::Need;

use crate::error::Result;
use crate::ledger::Ledger;
use crate::os::process;

/// One alert for the sessions that need a prompt, and one for those that need a restart. Each is sent once for an
/// upgrade, and names a session until that has happened or the session has ended.
pub(super) fn cut_off_needs(ledger: &Ledger, now: Timestamp) -> Result<Vec<Need>> {
    let (cut_off, mut to_prompt, mut to_restart) = (ledger.cut_off()?, BTreeSet::new(), BTreeSet::new());
    for listener in &cut_off {
        let Some(row) = ledger.session(&listener.session)? else { continue };
        let name = format!("{} in {}", row.agent, row.cwd.as_deref().unwrap_or("an unknown folder"));
        let name = Text::line(&name, 200).to_string();
        let is_idle_since = !row.mid_turn && row.active_at <= listener.at;
        if !listener.is_hook && process::is_running(&listener.process) {
            to_restart.insert(name);
        } else if listener.is_hook && is_idle_since && row.liveness().is_live(now) {
            to_prompt.insert(name);
        }
    }
    let alert = |(step, sessions, what): (&str, BTreeSet<String>, &str)| {
        let at = cut_off.first().filter(|_| !sessions.is_empty())?.at.millis();
        let text = format!("pr-tracker was upgraded. {what}: {}", Vec::from_iter(sessions).join(", "));
        let headline =
            format!("pr-tracker was upgraded, and some sessions need a {step}; `pr-tracker status` names them");
        Some(Need::notice(ConcernKind::Unheard, format!("upgrade:{at}:{step}"), headline, text))
    };
    let steps = [
        ("prompt", to_prompt, "Send each of these sessions any prompt, or nothing can wake it"),
        ("restart", to_restart, "Restart these sessions, whose MCP server or extension no longer works"),
    ];
    Ok(steps.into_iter().filter_map(alert).collect())
}
