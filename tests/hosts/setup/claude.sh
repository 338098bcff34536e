# Claude Code: a dummy key, no onboarding, and the probe at each event.
setup_claude() {
  export ANTHROPIC_BASE_URL=$MODEL_URL ANTHROPIC_API_KEY=dummy CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
  mkdir -p ~/.claude
  jq -n '{hasCompletedOnboarding: true, theme: "dark", customApiKeyResponses: {approved: ["dummy"], rejected: []},
    projects: {"/home/dev/app": {hasTrustDialogAccepted: true}}}' >~/.claude.json
  probe_hooks 30 SessionStart SessionEnd UserPromptSubmit PostToolUse PostToolUseFailure StopFailure Stop |
    jq '{permissions: {disableAutoMode: "disable", allow: ["Bash"]}, hooks: .}' >~/.claude/settings.json
}

# Starts an interactive session, which opens a PR and goes idle while its check runs.
claude_opens_pr() {
  tui claude
  await "Claude Code starts" fired 'SessionStart startup'
  say PLAY_open fired UserPromptSubmit
  await "the session is idle" idle
  check "the session follows its PR" follows "$(last_session)"
  start_check
}
