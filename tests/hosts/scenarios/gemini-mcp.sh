# Gemini CLI names no session to its servers, so its hook ties the two together. The approved tools need no prompt.
setup_gemini
check "setup wires the server" quietly pr-tracker setup --yes
start_check

play watch '@subscribe {"pr": "acme/app#1"}' '@subscriptions {}'
check "Gemini CLI subscribes" quietly gemini --yolo -p PLAY_watch
session=$(last_session)
check "the hooks' session follows the PR" follows "$session"
check "the server has learnt the session" answered subscriptions "$session"
check "the server had the token" answered subscribe PENDING

play drop '@unsubscribe {"pr": "acme/app#1"}'
check "Gemini CLI takes a turn that may not ask" quietly gemini --resume "$session" -p PLAY_drop
check "it has unsubscribed" follows_nothing "$session"
check "the skills were offered" saw watch-pr-feedback
