# opencode: a provider on loopback, and the npm package on PATH.
setup_opencode() {
  export OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1
  export npm_config_offline=true # it installs its plugin types at start-up; let that fail at once
  export PATH=/mnt/npm/bin:$PATH
  mkdir -p ~/.config/opencode
  jq -n --arg url "$MODEL_URL/v1" '{model: "mock/mock", permission: "allow",
    agent: {careful: {mode: "primary", prompt: "You are the CAREFUL agent."}},
    provider: {mock: {npm: "@ai-sdk/anthropic", options: {baseURL: $url, apiKey: "dummy"}, models: {mock: {}}}}}' \
    >~/.config/opencode/opencode.json
}
