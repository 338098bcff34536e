# Under `pi -p`, news comes with a tool's result, continues a turn and comes with a prompt; the guard refuses a comment.
setup_pi
check "setup wires the package" quietly pr-tracker setup --yes --guard --agent pi
refresh_by_hand

play open "$OPEN" "pr-tracker refresh --force" "turn-red first" "gh pr comment 1 --body Unsigned" \
  "pr-tracker pause && turn-red second"
# The pause ends while the model writes its answer, after the last tool call.
echo 'pr-tracker unpause' >"$OUT/before-done"
check "pi -p opens a PR and exits" quietly pi -p PLAY_open
check "the model is offered the skills" saw review-comments
check "a failure came with a tool's result" in_tool_result "$FAILURE: CI / first"
check "the guard refused the comment" in_tool_result 'signature'
check "a later one continued the turn" told_once "$FAILURE: CI / second"
check "both count as delivered" nothing_pending

turn-red third
check "pi -p resumes" quietly pi -p --continue hello
check "a failure came with the prompt" told_once "$FAILURE: CI / third"
check "it counts as delivered" nothing_pending
