# opencode names no session to its servers, so its plugin ties the two together.
setup_opencode
check "setup wires the server" quietly pr-tracker setup --yes --agent opencode
subscribes_as opencode opencode run
