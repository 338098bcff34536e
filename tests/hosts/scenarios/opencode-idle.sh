# An idle opencode is woken by a failing check, as the agent that the user chose.
setup_opencode
check "setup wires the plugin" quietly pr-tracker setup --yes --agent opencode
check "doctor tries it" grep -q '^ok .*opencode: .*recorded a test event' <(pr-tracker doctor)

tui opencode --agent careful
await "opencode starts" shows 'ctrl\+p'
enter PLAY_open saw PLAY_open
await "the session listens" listens
check "the session follows its PR" follows "$(listener)"
fail_check
await "the failure reaches the model" saw "$FAILURE"
check "it woke the same agent" grep -q CAREFUL <(grep -F "$FAILURE" "$OUT/requests.jsonl")
await "it counts as delivered" nothing_pending
await "the session listens again" listens
check "the model has it once" told_once "$FAILURE"
