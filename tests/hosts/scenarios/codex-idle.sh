# An idle Codex is woken by a failing check, with nothing done after `setup` but trusting the hooks.
setup_codex danger-full-access
check "setup wires the hooks" quietly pr-tracker setup --yes

tui codex
trust_codex_hooks
say PLAY_open fired UserPromptSubmit
await "the session is idle" idle
check "the session follows its PR" follows "$(last_session)"

fail_check
await "the failure reaches the model" saw "$FAILURE"
check "GitHub's words did not arrive as the user's prompt" not grep -qF "$FAILURE" "$OUT/hooks.jsonl"
