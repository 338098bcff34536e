# Claude Code is still woken after a woken turn ends in an API error.
setup_claude
check "setup wires the hooks" quietly pr-tracker setup --yes

claude_opens_pr
touch "$OUT/api-error"
fail_check
await "the woken turn fails" fired StopFailure
rm "$OUT/api-error"
await "the turn is known to be over" move_is you stalled
await "the session listens" listens "$(last_session)"
comment 'Please add a test'
await "a comment wakes it again" saw 'Please add a test'
