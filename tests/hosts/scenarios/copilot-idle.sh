# An idle Copilot CLI is woken by a failing check through the extension, and again after /clear.
setup_copilot
echo '{"experimental": true}' >~/.copilot/settings.json
check "setup wires the hooks" quietly pr-tracker setup --yes --agent copilot

tui copilot --allow-all
await "the extension loads" pgrep -f extension_bootstrap
say PLAY_open fired UserPromptSubmit
opener=$(last_session)
await "the session follows its PR" follows "$opener"
await "it listens" listens "$opener"
fail_check
await "the failure reaches the model" saw "$FAILURE"
check "GitHub's words did not arrive as the user's prompt" not grep -qF "$FAILURE" "$OUT/hooks.jsonl"
await "it listens again" listens "$opener"

say /clear fired SessionEnd
await "the new session takes the PR" follows_nothing "$opener"
comment 'Please add a test'
await "a comment wakes the new session" saw 'Please add a test'
check "doctor is content" quietly pr-tracker doctor
