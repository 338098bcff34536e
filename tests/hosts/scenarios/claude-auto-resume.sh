# A closed Claude Code is resumed in the background for a failure, without the permissions that it was once given.
setup_claude
allow_auto_resume
check "setup wires the hooks" quietly pr-tracker setup --yes

tui claude --permission-mode acceptEdits
await "Claude Code starts" fired 'SessionStart startup'
say PLAY_open fired UserPromptSubmit
await "the session is idle" idle
check "it was briefed" saw --wake-on-green
session=$(last_session)
say /exit shows 'HOST EXITED'

fail_check
await "the failure reaches the model" saw "$FAILURE"
check "it is the same session" test "$(last_session)" = "$session"
check "its PRs were listed" saw 'The next move is yours'
check "GitHub's words did not arrive as the user's prompt" not grep -qF "$FAILURE" "$OUT/hooks.jsonl"
check "it has the default permissions" test "$(jq -r '.permission_mode // empty' "$OUT/hooks.jsonl" | tail -1)" = default
await "it listens" listens "$session"
tui "$(grep -o 'claude attach [0-9a-f-]*' ~/notified)"
await "the person can attach" shows 'This session was resumed'
