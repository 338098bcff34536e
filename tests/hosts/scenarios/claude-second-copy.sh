# `claude -p --resume` does not end the copy of the session that is still open.
setup_claude
check "setup wires the hooks" quietly pr-tracker setup --yes

claude_opens_pr
session=$(last_session)
check "a second copy runs" quietly claude -p --resume "$session" hello
check "it ended" fired SessionEnd
check "the first still listens" listens "$session"
fail_check
await "the failure reaches the model" saw "$FAILURE"
