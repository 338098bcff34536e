# setup_opencode PLUGIN_FILE: a provider on loopback, and that plugin.
setup_opencode() {
  export OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1
  export npm_config_offline=true # it installs its plugin types at start-up; let that fail at once
  mkdir -p ~/.config/opencode/plugins
  cp "$1" ~/.config/opencode/plugins/
  jq -n --arg url "$MODEL_URL/v1" '{model: "mock/mock", permission: "allow",
    provider: {mock: {npm: "@ai-sdk/anthropic", options: {baseURL: $url, apiKey: "dummy"}, models: {mock: {}}}}}' \
    >~/.config/opencode/opencode.json
}
