# After `setup`, Codex calls the tools from inside its sandbox, under the session that its hooks know.
setup_codex workspace-write
check "setup wires the server" quietly pr-tracker setup --yes
start_check
codex_exec() { quietly codex exec --dangerously-bypass-hook-trust "$@"; }

play watch '@subscribe {"pr": "acme/app#1"}' '@subscriptions {}'
check "Codex tries to subscribe" codex_exec PLAY_watch
check "a tool that setup approved runs" called subscriptions
check "subscribe needs the user's approval" follows_nothing "$(last_session)"

check "Codex subscribes, once allowed" \
  codex_exec -c 'mcp_servers.pr-tracker.tools.subscribe.approval_mode="approve"' PLAY_watch
session=$(last_session)
check "the hooks' session follows the PR" follows "$session"
check "the server had the token" answered subscribe '"checks_rollup":"PENDING"'

add_review
check "GitHub is read" pr-tracker refresh --force
play work '@pending_events {}' '@feedback_tick {}' '@unsubscribe {"pr": "1"}'
check "Codex takes another turn" codex_exec resume "$session" PLAY_work
check "the review reached the model" saw "$REVIEW"
check "the server did not give it again" answered pending_events 'No pending events'
check "a tick queues the review" answered feedback_tick "$REVIEW"
check "the skills were offered" saw watch-pr-feedback
check "it has unsubscribed" follows_nothing "$session"
