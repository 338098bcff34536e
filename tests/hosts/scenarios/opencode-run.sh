# Under `opencode run`, news comes with a tool's result or a prompt, and none is lost at exit; the guard refuses a comment.
setup_opencode
check "setup wires the plugin" quietly pr-tracker setup --yes --guard --agent opencode
refresh_by_hand

play open "$OPEN" "pr-tracker refresh --force" "turn-red first" "gh pr comment 1 --body Unsigned" \
  "pr-tracker list --scope session >~/own.json" "pr-tracker pause && turn-red second"
echo 'pr-tracker unpause' >"$OUT/before-done"
check "opencode run opens a PR and exits" quietly opencode run PLAY_open
check "a failure came with a tool's result" in_tool_result "$FAILURE: CI / first"
check "the guard refused the comment" in_tool_result 'signature'
check "the shell knows its session" grep -qF "$PR_URL" ~/own.json
check "a failure at the very end stays queued" something_pending

check "opencode run resumes" quietly opencode run --continue hello
check "it came with the prompt" told_once "$FAILURE: CI / second"
check "it counts as delivered" nothing_pending
