# Pi names no session to its servers, so its extension ties the two together.
setup_pi
check "setup wires the server" quietly pr-tracker setup --yes --agent pi
jq '.mcpServers["pr-tracker"].exposure = "direct"' ~/.pi/agent/mcp.json >/tmp/mcp.json
mv /tmp/mcp.json ~/.pi/agent/mcp.json
subscribes_as pi pi -p
