# Pi and opencode run no hook that could be logged, so these ask the ledger and the model instead.
listener() { pr-tracker status --json | jq -er 'first(.sessions[] | select(.listening) | .session_id)'; }
listens() { listener >/dev/null; }
nothing_pending() { pr-tracker status --json | jq -e '.pending_events == 0' >/dev/null; }
something_pending() { pr-tracker status --json | jq -e '.pending_events > 0' >/dev/null; }
# told_once TEXT: the model's last request has TEXT exactly once.
told_once() { test "$(grep -F -- "$1" "$OUT/requests.jsonl" | tail -1 | grep -oF -- "$1" | wc -l)" = 1; }
# enter TEXT COMMAND...: like `say`, for an editor that shows no prompt sign.
enter() {
  await "typed $1" type_bare "$1"
  await "submitted $1" press_enter "${@:2}"
}
type_bare() { tm send-keys C-u && tm send-keys -l "$1" && until_true 10 shows "^\W*${1#/}\W*\$"; }
# in_tool_result TEXT: the model got TEXT in the result of a tool call.
in_tool_result() {
  jq -c '.body.messages[].content | arrays[] | select(.type == "tool_result")' "$OUT/requests.jsonl" | grep -qF -- "$1"
}
# With no watcher, the scenario alone decides when news arrives.
refresh_by_hand() { printf '[refresh]\nautostart = false\n' >~/.config/pr-tracker/settings.toml; }
