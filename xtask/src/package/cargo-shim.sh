#!/bin/bash
# Stands in for cargo during `cargo xtask package`. Every file in a new clone looks new to cargo, so each install would
# compile our crates again. This gives a file its time from the checkout, if its content is the same.
set -eu

if [[ ${1-} =~ ^(build|rustc)$ && -d crates ]]; then
  find . -type f -not -path './.git/*' -print0 | while IFS= read -r -d '' file; do
    if cmp -s "$file" "$SNAPSHOT/$file"; then touch -r "$SNAPSHOT/$file" "$file"; fi
  done
fi
CARGO=$REAL_CARGO exec "$REAL_CARGO" "$@"
