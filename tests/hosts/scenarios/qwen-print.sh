# `qwen -p` gets news with a tool call, and is not held up by a waiter.
setup_qwen
check "setup wires the hooks" quietly pr-tracker setup --yes
play red "$OPEN" 'turn-red test'

check "a run that opens a PR ends" quietly qwen --yolo -p PLAY_red
check "the session follows its PR" follows "$(last_session)"
check "the failure reached the model" saw "$FAILURE"
await "no waiter is left" not waiter_runs
