# An idle Claude Code is woken by a failing check, and again by a review, with nothing done after `setup`.
setup_claude
check "setup wires the hooks" quietly pr-tracker setup --yes

claude_opens_pr
fail_check
await "the failure reaches the model" saw "$FAILURE"

sim prs '{"repo": "acme/app", "number": 1,
  "reviews": [{"author": "ann", "state": "changes_requested", "body": "Please add a test"}]}'
await "a later review reaches the model too" saw 'review: changes requested'
