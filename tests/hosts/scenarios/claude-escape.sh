# Claude Code is still woken after Escape in the turn that opened the PR, and in a turn that a wake started.
setup_claude
check "setup wires the hooks" quietly pr-tracker setup --yes
play slow "$OPEN" 'sleep 600'

tui claude
await "Claude Code starts" fired 'SessionStart startup'
say PLAY_slow fired UserPromptSubmit
await "the second command runs" pgrep -fx 'sleep 600'
tm send-keys Escape
await "the turn is interrupted" shows Interrupted
check "no Stop fired" not fired Stop
await "the session listens" listens "$(last_session)"

play slow "$OPEN" 'sleep 600' 'sleep 601'
fail_check
await "the failure reaches the model" saw "$FAILURE"
await "the woken turn is at work" pgrep -fx 'sleep 601'
check "the move is the agent's" move_is agent failing
tm send-keys Escape
await "the turn is known to be over" move_is you stalled
comment 'Please add a test'
await "a comment wakes it again" saw 'Please add a test'
