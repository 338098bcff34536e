# The official MCP client calls every tool, with no hooks, no setup and no watcher.
start_check
check "every tool answers within its schema" quietly node /mnt/rig/mcp-client.mjs
check "no server is left" not server_runs
