# Qwen Code: a dummy key and the probe at each event.
setup_qwen() {
  export ANTHROPIC_BASE_URL=$MODEL_URL ANTHROPIC_API_KEY=dummy ANTHROPIC_MODEL=claude-sonnet-4-5
  mkdir -p ~/.qwen
  probe_hooks 30 SessionStart SessionEnd UserPromptSubmit PostToolUse PostToolUseFailure Stop |
    jq '{hooks: ., security: {auth: {selectedType: "anthropic"}}, privacy: {usageStatisticsEnabled: false},
      general: {enableAutoUpdate: false}, tools: {approvalMode: "default", toolSearch: {enabled: false}}, permissions: {allow: ["Bash"]}}' >~/.qwen/settings.json
}
