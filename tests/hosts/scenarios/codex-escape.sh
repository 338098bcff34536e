# Codex is still woken after Escape in the turn that opened the PR, though Escape pauses its queue.
setup_codex danger-full-access
check "setup wires the hooks" quietly pr-tracker setup --yes
play slow "$OPEN" 'sleep 600'

tui codex
trust_codex_hooks
say PLAY_slow fired UserPromptSubmit
await "the second command runs" pgrep -fx 'sleep 600'
tm send-keys Escape
await "the turn is interrupted" shows 'interrupted'
check "no Stop fired" not fired Stop
await "the session listens" listens "$(last_session)"

fail_check
await "the failure reaches the model" saw "$FAILURE"
