# The plugin alone wakes Claude Code and gives it the tools, and `setup` before or after it doubles nothing.
setup_claude
check "the marketplace is valid" quietly claude plugin validate --strict /mnt/marketplace
check "the plugin is valid" quietly claude plugin validate --strict /mnt/marketplace/plugin
check "the marketplace is added" quietly claude plugin marketplace add /mnt/marketplace
check "the plugin installs" quietly claude plugin install pr-tracker@pr-tracker

claude_opens_pr
fail_check
await "the failure wakes the session, with no watcher" saw "$FAILURE"
check "no watcher was needed" not pgrep -f 'refresh --watch'
say /exit shows 'HOST EXITED'

one_server() { [ "$(most_offered '"name":"mcp__[a-z_-]*__pending_events"')" = 1 ]; }
play list '@subscriptions {}'
check "the plugin is turned off" quietly claude plugin disable pr-tracker@pr-tracker
check "setup wires everything" quietly pr-tracker setup --yes --agent claude
check "the plugin is turned on beside it" quietly claude plugin enable pr-tracker@pr-tracker
check "Claude Code lists its PRs" quietly claude -p PLAY_list
check "the tool ran without a prompt" called subscriptions
check "the tools were offered once" one_server

: >"$OUT/requests.jsonl"
: >"$OUT/hooks.jsonl"
check "setup makes way for the plugin" quietly pr-tracker setup --yes --agent claude
check "Claude Code lists its PRs again" quietly claude -p PLAY_list
check "the plugin's tool ran without a prompt" called subscriptions
check "the tools were offered once" one_server
check "so were the skills" test "$(most_offered '- (pr-tracker:)?watch-pr-feedback')" = 1
check "doctor is content" quietly pr-tracker doctor
