# Claude Code, with hooks wired by hand and refreshes run by hand, opens a PR, goes idle and is woken by a failing check.
setup_claude
jq '{type: "command", command: "pr-tracker hook", timeout: 10} as $hook
  | .hooks[][0].hooks += [$hook]
  | .hooks.Stop[0].hooks += [{type: "command", command: "pr-tracker hook wait", asyncRewake: true, timeout: 3600}]' \
  ~/.claude/settings.json >~/wired.json
mv ~/wired.json ~/.claude/settings.json

claude_opens_pr
pr-tracker refresh --force
fail_check
pr-tracker refresh --force
await "the failure reaches the model" saw "$FAILURE"
