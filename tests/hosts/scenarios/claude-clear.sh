# After /clear, Claude Code's new conversation is woken for the PR that the old one opened.
setup_claude
check "setup wires the hooks" quietly pr-tracker setup --yes

claude_opens_pr
opener=$(last_session)
say /clear fired 'SessionStart clear'
check "the session has a new id" test "$(last_session)" != "$opener"
await "the new session follows the PR" follows "$(last_session)"

fail_check
await "the failure reaches the model" saw "$FAILURE"
check "it came in the new conversation" not grep -q PLAY_open <(grep -F "$FAILURE" "$OUT/requests.jsonl")
