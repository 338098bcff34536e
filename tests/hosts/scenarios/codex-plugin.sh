# The plugin alone wakes Codex and gives it the tools, and `setup` before or after it doubles nothing.
setup_codex danger-full-access
check "the marketplace is added" quietly codex plugin marketplace add /mnt/marketplace
check "the plugin installs" quietly codex plugin add pr-tracker@pr-tracker

play watch '@subscribe {"pr": "acme/app#1"}'
start_check
tui codex
trust_codex_hooks
say PLAY_watch fired UserPromptSubmit
await "the session is idle" idle
check "the session follows the PR" follows "$(last_session)"
check "the skills were offered" saw watch-pr-feedback
fail_check
await "the failure wakes the session, with no watcher" saw "$FAILURE"
check "setup makes way for the plugin" quietly pr-tracker setup --yes
check "doctor is content" quietly pr-tracker doctor
say /quit shows 'HOST EXITED'
check "the daemon stops" quietly codex app-server daemon stop

play drop '@unsubscribe {"pr": "acme/app#1"}'
check "Codex runs in its sandbox" quietly codex exec --dangerously-bypass-hook-trust -s workspace-write PLAY_drop
check "the plugin's tool ran without a prompt" called unsubscribe

check "the plugin is removed" quietly codex plugin remove pr-tracker@pr-tracker
check "setup wires everything" quietly pr-tracker setup --yes
check "the plugin installs beside it" quietly codex plugin add pr-tracker@pr-tracker
check "Codex has one server" test "$(codex mcp list --json | jq length)" = 1
