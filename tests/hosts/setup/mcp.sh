# For the scenarios in which a host calls our MCP tools. The plugin's marketplace is at /mnt/marketplace.
export REVIEW='Please add a test'
# Or Claude Code offers MCP tools only after a search.
export ENABLE_TOOL_SEARCH=false

add_review() {
  sim prs "$(jq -n --arg body "$REVIEW" \
    '{repo: "acme/app", number: 1, reviews: [{author: "ann", state: "changes_requested", $body}]}')"
}
server_runs() { pgrep -f 'pr-tracker mcp' >/dev/null; }

# results TOOL: what each call of that tool gave, as the hooks saw it.
results() {
  jq -c --arg tool "$1" 'select(.tool_name // "" | test("pr.tracker.*_\($tool)$")).tool_response' "$OUT/hooks.jsonl"
}
called() { [ -n "$(results "$1")" ]; }
answered() { results "$1" | grep -qF -- "$2"; }

# allow_in_claude RULE: what the user does by answering "always" at a prompt.
allow_in_claude() {
  jq --arg rule "$1" '.permissions.allow += [$rule]' ~/.claude/settings.json >/tmp/settings.json
  mv /tmp/settings.json ~/.claude/settings.json
}
# most_offered REGEX: the most times that it appears in one request to the model.
most_offered() {
  grep -noE -- "$1" "$OUT/requests.jsonl" | cut -d: -f1 | uniq -c | sort -n | awk 'END { print $1 + 0 }'
}

# subscribes_as AGENT COMMAND...: one turn of that host subscribes, and the PR ends up with its own session alone.
subscribes_as() {
  start_check
  play watch '@subscribe {"pr": "acme/app#1"}'
  check "$1 subscribes" quietly "${@:2}" PLAY_watch
  check "its session follows the PR" test "$(pr-tracker who 1 --json | jq -r '.matches[].agent')" = "$1"
  check "the skills were offered" saw watch-pr-feedback
}
