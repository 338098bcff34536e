# A session from `claude --bg` is woken, and a `claude -p` that it starts is not held up by a waiter.
setup_claude
check "setup wires the hooks" quietly pr-tracker setup --yes
play nested "$OPEN" 'claude -p PLAY_inner && touch ~/returned'
play inner "${OPEN/topic/other}"

check "a background session starts" quietly claude --bg PLAY_nested
await "the nested run returns" test -e ~/returned
session=$(jq -r .session_id "$OUT/hooks.jsonl" | head -1)
check "the session follows its PR" follows "$session"
await "it listens" listens "$session"
fail_check
await "the failure reaches the model" saw "$FAILURE"
