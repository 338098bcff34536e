# `claude -p` runs waiters in the foreground. Ours must not hold it up, although the session has an open PR.
setup_claude
check "setup wires the hooks" quietly pr-tracker setup --yes

# ended_promptly: a background hook that is still running would cost 30 s at exit.
ended_promptly() {
  jq -es 'now - (map(select(.hook_event_name == "Stop")) | last.probe_time) < 20' "$OUT/hooks.jsonl" >/dev/null
}

check "claude -p opens a PR and exits" quietly claude -p PLAY_open
check "it did not linger after its turn" ended_promptly
check "the session follows its PR" follows "$(last_session)"

check "a resumed claude -p exits" quietly claude -p --resume "$(last_session)" hello
check "it did not linger either" ended_promptly
check "no waiter is left" not waiter_runs
