# A resumed Claude Code is woken before anything is typed.
setup_claude
check "setup wires the hooks" quietly pr-tracker setup --yes

claude_opens_pr
say /exit shows 'HOST EXITED'
await "the waiter ends with its session" not waiter_runs

tui claude --resume "$(last_session)"
await "the session resumes" fired 'SessionStart resume'
fail_check
await "the failure reaches the model" saw "$FAILURE"
