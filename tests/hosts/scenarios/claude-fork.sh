# After /branch, and then /background, the new session has the PR and is woken for it.
setup_claude
check "setup wires the hooks" quietly pr-tracker setup --yes
forks() { [ "$(events | grep -c 'SessionStart fork')" = "$1" ]; }
latest_fork() { jq -r 'select(.source == "fork").session_id' "$OUT/hooks.jsonl" | tail -1; }

claude_opens_pr
say /branch forks 1
await "the branch follows the PR" follows "$(latest_fork)"
say /background shows 'HOST EXITED'
await "the session goes on in the background" forks 2
await "that session follows the PR" follows "$(latest_fork)"

fail_check
await "the failure reaches the model" saw "$FAILURE"
