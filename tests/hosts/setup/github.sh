# The simulator as github.com, for the product and for the real gh, with an empty acme/app.
export PR_URL=https://github.com/acme/app/pull/1 FAILURE='checks failing on #1'
export OPEN='gh pr create --head topic --base main --title Fix --body Because'

setup_github() {
  export PR_TRACKER_GITHUB_API_URL=http://127.0.0.1:8099 GH_TOKEN=dummy GH_NO_UPDATE_NOTIFIER=1 GH_TELEMETRY=false
  node /mnt/github-sim/server.js --port 8099 --ignore-stdin >/dev/null &
  node /mnt/rig/gh-socket.mjs /tmp/gh.sock 8099 &
  mkdir -p ~/.config/gh
  printf 'version: "1"\nhttp_unix_socket: /tmp/gh.sock\n' >~/.config/gh/config.yml
  git remote add origin https://github.com/acme/app.git
  play open "$OPEN"
  await "GitHub answers" sim repos '{"repo": "acme/app"}'
  await "gh has its socket" test -S /tmp/gh.sock
}

# Puts the checkout on the PR's branch, turns `sessions.auto_resume` on, and has notifications written to ~/notified.
allow_auto_resume() {
  git switch -qc topic
  mkdir -p ~/.config/pr-tracker
  cat >~/.config/pr-tracker/settings.toml <<'TOML'
sessions.auto_resume = true
notify.command = ["sh", "-c", 'echo "$0" >>~/notified']
TOML
}

# sim ROUTE JSON: a call to the simulator's control API.
sim() { curl -fs -o /dev/null "$PR_TRACKER_GITHUB_API_URL/_sim/$1" -d "$2"; }
start_check() { sim prs '{"repo": "acme/app", "number": 1, "checks": [{"name": "test"}]}'; }
comment() { sim prs "$(jq -n --arg body "$1" '{repo: "acme/app", number: 1, append: true, comments: [{author: "ann", $body}]}')"; }
fail_check() { sim prs '{"repo": "acme/app", "number": 1, "checks": [{"name": "test", "conclusion": "failure"}]}'; }
