# After `setup` and a /clear, Claude Code subscribes, is woken by a review, and uses the other tools without a prompt.
setup_claude
check "setup wires the server" quietly pr-tracker setup --yes
allow_in_claude mcp__pr-tracker__subscribe
allow_in_claude Agent
start_check

tui claude
await "Claude Code starts" fired 'SessionStart startup'
await "it starts the server" server_runs
say /clear fired 'SessionStart clear'
session=$(last_session)

play watch '@subscriptions {}' '@subscribe {"pr": "acme/app#1"}'
say PLAY_watch fired UserPromptSubmit
await "the session is idle" idle
check "the server's instructions reached the model" saw 'Sign every comment'
check "the server knows the new session" answered subscriptions "$session"
check "the session follows the PR" follows "$session"

play drop '@unsubscribe {"pr": "acme/app#1"}'
play delegate '@agent drop'
say PLAY_delegate saw PLAY_delegate
await "a subagent unsubscribes" called unsubscribe
await "its parent still follows the PR" follows "$session"

add_review
await "the review wakes the session" saw "$REVIEW"
play work '@pending_events {}' '@feedback_tick {}'
say PLAY_work saw PLAY_work
await "the server does not give it again" answered pending_events 'No pending events'
await "a tick queues the review" answered feedback_tick "$REVIEW"
check "the skills were offered" saw watch-pr-feedback
