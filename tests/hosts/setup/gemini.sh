# Gemini CLI: a dummy key and the probe at each event. Its timeouts are in milliseconds.
setup_gemini() {
  export GEMINI_API_KEY=dummy GOOGLE_GEMINI_BASE_URL=$MODEL_URL GEMINI_MODEL=gemini-2.5-pro GEMINI_CLI_TRUST_WORKSPACE=true
  mkdir -p ~/.gemini
  probe_hooks 30000 SessionStart SessionEnd BeforeAgent AfterTool AfterAgent |
    jq '{hooks: ., security: {auth: {selectedType: "gemini-api-key"}}, privacy: {usageStatisticsEnabled: false},
      general: {enableAutoUpdate: false}}' >~/.gemini/settings.json
}
