# Pi: a provider on loopback, and the npm package on PATH.
setup_pi() {
  export PI_OFFLINE=1 PATH=/mnt/npm/bin:$PATH
  mkdir -p ~/.pi/agent
  jq -n --arg url "$MODEL_URL" \
    '{providers: {mock: {baseUrl: $url, api: "anthropic-messages", apiKey: "dummy", models: [{id: "mock"}]}}}' \
    >~/.pi/agent/models.json
  echo '{"defaultProvider": "mock", "defaultModel": "mock"}' >~/.pi/agent/settings.json
}
