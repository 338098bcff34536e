# A closed Codex is resumed for a failure, in the configured sandbox and not with the full access that it once had.
setup_codex read-only
allow_auto_resume
check "setup wires the hooks" quietly pr-tracker setup --yes
tui codex
trust_codex_hooks

check "a run with full access opens a PR" quietly codex exec -s danger-full-access PLAY_open
session=$(last_session)
check "the session follows its PR" follows "$session"
play open "$OPEN" 'touch ~/app/written'
: >"$OUT/hooks.jsonl"

fail_check
await "the failure reaches the model" saw "$FAILURE"
await "the turn ends" fired Stop
check "it is the same session" test "$(last_session)" = "$session"
check "it tried to write" grep -q written "$OUT/requests.jsonl"
check "the sandbox is read-only" test ! -e written
check "the person was told" grep -q 'was resumed' ~/notified
