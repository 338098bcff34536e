# `adopt`, `list` and `untrack` work from Codex's workspace-write sandbox, where the state folder is read-only.
setup_codex workspace-write
pr-tracker setup --yes
pr-tracker init
start_check

codex_exec() { timeout "$PATIENCE" codex exec --dangerously-bypass-hook-trust "$@" >>"$OUT/codex.log" 2>&1; }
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
check "adopt says that it worked" printed "pr-tracker adopt $PR_URL" 'acme/app#1'
check "the session follows the PR" follows "$session"
check "list shows the PR" printed "$list" "$PR_URL"

play untrack "pr-tracker untrack $PR_URL"
check "Codex untracks" codex_exec resume "$session" PLAY_untrack
check "untrack says that it worked" printed "pr-tracker untrack $PR_URL" 'acme/app#1'
check "the session no longer follows the PR" follows_nothing "$session"
