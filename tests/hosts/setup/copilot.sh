# Copilot CLI: a provider on loopback, no login, and the probe at each event.
setup_copilot() {
  export COPILOT_PROVIDER_TYPE=anthropic COPILOT_PROVIDER_BASE_URL=$MODEL_URL COPILOT_PROVIDER_API_KEY=dummy
  export COPILOT_MODEL=claude-sonnet-4.5 COPILOT_OFFLINE=true COPILOT_AUTO_UPDATE=false
  mkdir -p ~/.copilot/hooks
  jq -n '{trusted_folders: ["/home/dev/app"], banner: "never"}' >~/.copilot/config.json
  probe_hooks 30 SessionStart SessionEnd UserPromptSubmit PostToolUse PostToolUseFailure Stop |
    jq '{hooks: .}' >~/.copilot/hooks/probe.json
}
