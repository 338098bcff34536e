# Copilot CLI is never held up by the plugin or by a repository's hooks for Claude Code, and gets its news once.
setup_copilot
check "the marketplace is added" quietly copilot plugin marketplace add /mnt/marketplace
check "the plugin installs" quietly copilot plugin install pr-tracker@pr-tracker
mkdir .claude
# shellcheck disable=SC2016 # The variable is text in the file.
sed 's|\\"${CLAUDE_PLUGIN_ROOT}/scripts/pr-tracker\\"|pr-tracker|' /mnt/marketplace/plugin/hooks/hooks.json |
  jq '.hooks.Stop[0].hooks += [{type: "command", command: "pr-tracker hook wait && touch ~/by-hand"}]' >.claude/settings.json

play red "$OPEN" 'turn-red test' '@subscriptions {}'
check "a run that opens a PR ends" quietly copilot --allow-all --trust-folder -p PLAY_red
check "the repository's hooks ran" test -e ~/by-hand
check "the session follows its PR" follows "$(last_session)"
check "it is known as Copilot's" grep -q '"agent": *"copilot"' <(pr-tracker who 1 --json)
check "the failure reached the model" saw "$FAILURE"
check "the tools answer for that session" grep -qF "$PR_URL" <(grep -F subscriptions "$OUT/hooks.jsonl")

git switch -qc topic
check "a run on the PR's branch ends too" quietly copilot --allow-all --trust-folder -p hello
