# The Claude Code and Codex commands in docs/guides/panes.md work as classifiers, with no shell and with the hooks off.
setup_claude
setup_codex workspace-write
pr-tracker setup --yes
start_check
sim prs '{"repo": "acme/app", "number": 2}'

# classify_with NUMBER COMMAND: a new screen is asked about, and the model answers with that PR.
classify_with() {
  play closing_words "{\"working_prs\": [{\"repo\": \"acme/app\", \"number\": $1}]}"
  printf '[panes]\ntimeout_seconds = %d\nclassifier = "%s"\n' "$PATIENCE" "$2" >"$OUT/panes.toml"
  tui "echo fixing acme/app PR $1"
  await "the pane shows PR $1" shows "PR $1"
  PR_TRACKER_CONFIG=$OUT/panes.toml pr-tracker panes --force --socket "$(tm display -p '#{socket_path}')"
  check "the screen reached the model" saw "fixing acme/app PR $1"
  check "who finds the pane" pr-tracker who "$1"
}
no_session() { pr-tracker status --json | jq -e '.sessions == []' >/dev/null; }

classify_with 1 "claude -p --model haiku --tools '' --strict-mcp-config --no-session-persistence"
check "Claude Code offered no shell" not saw '"name":"Bash"'
classify_with 2 "codex exec --ephemeral --skip-git-repo-check --sandbox read-only --disable shell_tool -"
check "Codex described its tools" saw "### \`apply_patch"
check "a shell was not among them" not saw "### \`exec_command"
check "neither became a session" no_session
