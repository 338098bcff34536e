# An idle Pi is woken by a failing check, shows its PR in the status line and in /prs, and is woken again after /new.
setup_pi
check "setup wires the package" quietly pr-tracker setup --yes --agent pi
check "doctor tries it" grep -q '^ok .*Pi: .*recorded a test event' <(pr-tracker doctor)

tui pi
await "Pi starts" shows mock
enter PLAY_open saw PLAY_open
await "the session listens" listens
opener=$(listener)
check "the session follows its PR" follows "$opener"
fail_check
await "the failure reaches the model" saw "$FAILURE"
await "it counts as delivered" nothing_pending
await "the status line has it" shows '1 PR · 1 failing'
await "the session listens again" listens
check "the model has it once" told_once "$FAILURE"
enter /prs shows 'acme/app#1 Fix'

another_listens() { listens && test "$(listener)" != "$opener"; }
enter /new another_listens
sim prs '{"repo": "acme/app", "number": 1,
  "reviews": [{"author": "ann", "state": "changes_requested", "body": "Please add a test"}]}'
await "a review reaches the model" saw 'review: changes requested'
check "it came in the new conversation" not grep -q PLAY_open <(grep -F 'review: changes' "$OUT/requests.jsonl")
