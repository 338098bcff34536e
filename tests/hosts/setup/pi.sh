# setup_pi PACKAGE_FOLDER: a provider on loopback, and that package's extension.
setup_pi() {
  export PI_OFFLINE=1
  mkdir -p ~/.pi/agent
  jq -n --arg url "$MODEL_URL" \
    '{providers: {mock: {baseUrl: $url, api: "anthropic-messages", apiKey: "dummy", models: [{id: "mock"}]}}}' \
    >~/.pi/agent/models.json
  echo '{"defaultProvider": "mock", "defaultModel": "mock"}' >~/.pi/agent/settings.json
  pi install "$1"
}
