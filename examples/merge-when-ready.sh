#!/bin/sh
# Merges a pull request once it is ready, and only at the commit that was judged. It needs jq and gh.
# Usage: merge-when-ready.sh [REF]
set -u

result=$(pr-tracker wait "${1:-}" --until ready --timeout 2h --json)
status=$?
field() { printf '%s\n' "$result" | jq -r "$1"; }

case $status in
  0) exec gh pr merge "$(field .url)" --squash --match-head-commit "$(field .commit)" ;;
  3) field '.detail, (.checks[] | "\(.name): \(.causes[0] // .url)")' >&2 ;;
  124) echo "gave up: $(field .detail)" >&2 ;;
esac
exit "$status"
