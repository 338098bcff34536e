# An idle Qwen Code is woken through its inbox, again after a woken turn fails, and has the tools without asking.
setup_qwen
check "setup wires the hooks" quietly pr-tracker setup --yes --agent qwen
play open "$OPEN" '@subscriptions {}'

tui qwen
await "Qwen Code starts" fired 'SessionStart startup'
say PLAY_open fired UserPromptSubmit
await "the session is idle" idle
check "the session follows its PR" follows "$(last_session)"
check "the tools answer for that session" grep -qF "$PR_URL" <(grep -F subscriptions "$OUT/hooks.jsonl")

touch "$OUT/api-error"
fail_check
await "the failure reaches the model" saw "$FAILURE"
await "the woken turn fails" shows 'scripted failure'
rm "$OUT/api-error"
comment 'Please add a test'
await "a comment wakes it again" saw 'Please add a test'
check "doctor is content" quietly pr-tracker doctor
