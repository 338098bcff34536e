# `adopt`, `list` and `untrack` work from Codex's workspace-write sandbox, where the state folder is read-only.
setup_codex workspace-write
check "setup wires the hooks" quietly pr-tracker setup --yes
quietly pr-tracker init
start_check

codex_exec() { quietly codex exec --dangerously-bypass-hook-trust "$@"; }
# printed COMMAND TEXT: did the agent's shell command print TEXT?
printed() {
  jq -r --arg command "$1" 'select(.tool_input.command == $command).tool_response' "$OUT/hooks.jsonl" | grep -qF "$2"
}

write='touch ~/.local/state/pr-tracker/written'
list='pr-tracker list --scope session'
play adopt "$write" "pr-tracker adopt $PR_URL" "$list"
check "Codex adopts and lists" codex_exec PLAY_adopt
session=$(last_session)
check "the sandbox keeps the state folder read-only" printed "$write" 'Read-only file system'
check "adopt leaves it to the hook" printed "pr-tracker adopt $PR_URL" 'hook will do this'
check "the session follows the PR" follows "$session"
check "list shows the PR" printed "$list" "$PR_URL"

play untrack "pr-tracker untrack $PR_URL"
check "Codex untracks" codex_exec resume "$session" PLAY_untrack
check "untrack leaves it to the hook" printed "pr-tracker untrack $PR_URL" 'hook will do this'
check "the session no longer follows the PR" follows_nothing "$session"
