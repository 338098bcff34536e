# Gemini CLI cannot be woken, so it is told of a failing check at its next turn.
setup_gemini
check "setup wires the hooks" quietly pr-tracker setup --yes

queued() { pr-tracker drain --peek --session "$1" | grep -qF "$FAILURE"; }

check "Gemini CLI opens a PR" quietly gemini --yolo -p PLAY_open
session=$(last_session)
check "the session follows its PR" follows "$session"

fail_check
await "the watcher queues the failure" queued "$session"
check "Gemini CLI takes another turn" quietly gemini --yolo --resume "$session" -p hello
check "the failure reached the model" saw "$FAILURE"
check "it is no longer queued" not queued "$session"
