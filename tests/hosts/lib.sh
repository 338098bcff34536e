# Sourced before every scenario, inside the namespaces: defines the helpers, then starts the model and GitHub.
export MODEL_URL=http://127.0.0.1:8787 PLAYS=$OUT/plays.json

# Long enough for a busy machine. Only a failing scenario waits this out.
PATIENCE=90

# until_true SECONDS COMMAND...
until_true() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.2
  done
}
not() { ! "$@"; }
# quietly COMMAND...: shows its output only if it fails.
quietly() {
  timeout "$PATIENCE" "$@" >"$OUT/last-output" 2>&1 || { cat "$OUT/last-output" && return 1; }
}

# check WHAT COMMAND...: the scenario fails unless COMMAND succeeds now.
check() {
  "${@:2}" || { echo "FAILED: $1"; exit 1; }
  printf '%4d s  %s\n' "$SECONDS" "$1"
}
# await WHAT COMMAND...: the scenario fails unless COMMAND comes to succeed.
await() { check "$1" until_true "$PATIENCE" "${@:2}"; }

# play NAME COMMAND...: a prompt that holds PLAY_NAME makes the model run these shell commands in turn.
play() {
  jq --arg name "$1" '.[$name] = $ARGS.positional' "$PLAYS" --args "${@:2}" >"$PLAYS.new"
  mv "$PLAYS.new" "$PLAYS"
}
# saw TEXT: has TEXT reached the model?
saw() { grep -qF -- "$1" "$OUT/requests.jsonl"; }

# probe_hooks TIMEOUT EVENT...: a hooks table that logs each event. It stands for the user's own hooks, too.
probe_hooks() {
  jq -n --argjson timeout "$1" '$ARGS.positional
    | map({(.): [{hooks: [{type: "command", command: "probe-hook", $timeout}]}]}) | add' --args "${@:2}"
}
# events: one line for each hook event so far, such as "SessionStart clear".
events() { jq -r '[.hook_event_name, .source // empty] | join(" ")' "$OUT/hooks.jsonl"; }
fired() { events | grep -qx -- "$1"; }
last_session() { jq -r .session_id "$OUT/hooks.jsonl" | tail -1; }

# follows SESSION: does the ledger have the PR under that session?
follows() { pr-tracker list --scope session --session "$1" | grep -qF "$PR_URL"; }
follows_nothing() { pr-tracker list --scope session --session "$1" | jq -en 'input.prs == []' >/dev/null; }
waiter_runs() { pgrep -f 'pr-tracker hook wait' >/dev/null; }
hook_runs() { pgrep -f 'pr-tracker hook($| --)' >/dev/null; }
# listens SESSION: does `status` say that news would start a turn?
listens() { pr-tracker status --json | jq -e --arg id "$1" 'any(.sessions[]; .session_id == $id and .listening)' >/dev/null; }
# idle: the turn is over, so that only a waiter can bring news.
idle() { fired Stop && waiter_runs && not hook_runs; }
# move_is OWNER REASON: is that the PR's next move?
move_is() { [ "$(pr-tracker list --scope all | jq -r '.prs[0].next_move | "\(.owner) \(.reason)"')" = "$*" ]; }

# Interactive hosts run in a private tmux server.
tm() { tmux -L hosts "$@"; }
tui() {
  if tm has-session 2>/dev/null; then
    tm respawn-pane -k "$*; echo HOST EXITED; sleep infinity"
  else
    tm new-session -d -x 160 -y 50 "$*; echo HOST EXITED; sleep infinity"
  fi
}
screen() { tm capture-pane -p 2>/dev/null | grep -v '^\s*$'; }
shows() { screen | grep -qE -- "$1"; }

# say TEXT COMMAND...: types TEXT and submits it, which COMMAND confirms.
# A host drops keys while it starts, and takes an Enter close behind them for part of a paste, so both are repeated.
say() {
  await "typed $1" type_line "$1"
  await "submitted $1" press_enter "${@:2}"
}
type_line() { tm send-keys C-u && tm send-keys -l "$1" && until_true 10 shows "^[❯›>].$1"; }
press_enter() { tm send-keys Enter && until_true 3 "$@"; }

explain_failure() {
  (($? != 0)) || return 0
  set +e
  echo "--- screen" && screen
  echo "--- hook events" && events
  echo "--- processes" && pgrep -af pr-tracker
  echo "--- pr-tracker status" && pr-tracker status
  echo "--- pr-tracker log" && pr-tracker log
}
trap explain_failure EXIT

echo '{}' >"$PLAYS"
touch "$OUT"/{requests,hooks}.jsonl
git init -q -b main .
git -c user.name=dev -c user.email=dev@example.com commit -q --allow-empty -m init
# Codex runs commands in a login shell, which resets PATH.
echo "export PATH=$PATH" >~/.bash_profile

for setup in /mnt/rig/setup/*.sh; do
  # shellcheck source=/dev/null
  source "$setup"
done
node /mnt/rig/model-server.mjs 2>"$OUT/model.log" &
setup_github
await "the model answers" curl -s -o /dev/null "$MODEL_URL"
