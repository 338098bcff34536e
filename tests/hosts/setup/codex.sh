# setup_codex SANDBOX: a provider on loopback and the probe at each event. The hooks start out untrusted.
setup_codex() {
  export MOCK_KEY=dummy
  mkdir -p ~/.codex
  cat >~/.codex/config.toml <<TOML
model = "gpt-6-sol"
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "$1"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "$MODEL_URL/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[projects."/home/dev/app"]
trust_level = "trusted"
TOML
  probe_hooks 30 SessionStart UserPromptSubmit PostToolUse Stop | jq '{hooks: .}' >~/.codex/hooks.json
}

# Answers the review of new hooks that an interactive Codex starts with.
trust_codex_hooks() {
  await "Codex asks about the hooks" shows 'Trust all'
  await "the hooks are trusted" choose_trust_all
  await "the question is gone" not shows 'Trust all'
}
choose_trust_all() {
  if shows '›.*Trust all'; then tm send-keys Enter; elif shows 'Trust all'; then tm send-keys 2; fi
  until_true 3 grep -q trusted_hash ~/.codex/config.toml
}
