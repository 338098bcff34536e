# The address and the checksum are placeholders. The release workflow fills them in and attaches the result.
class PrTracker < Formula
  desc "Tells coding agents when their pull requests' checks or reviews change"
  homepage "https://example.invalid/OWNER/REPOSITORY"
  url "https://example.invalid/OWNER/REPOSITORY/archive/refs/tags/v0.1.0.tar.gz"
  sha256 "0000000000000000000000000000000000000000000000000000000000000000"
  license "MIT"

  depends_on "rust" => :build
  depends_on "gh"

  def install
    system "cargo", "install", *std_cargo_args(path: "crates/pr-tracker-cli")
  end

  def caveats
    <<~EOS
      Log in with `gh auth login`, then wire your agents:
        pr-tracker setup
      The hooks start the watcher when it is needed, so the service is optional.
    EOS
  end

  # The watcher exits once nothing has been open for ten minutes, and at once if another one runs.
  service do
    run [opt_bin/"pr-tracker", "refresh", "--watch"]
    run_type :interval
    interval 60
    environment_variables PATH: std_service_path_env, PR_TRACKER_LOG_FILE: var/"log/pr-tracker.log"
    error_log_path var/"log/pr-tracker.log"
  end

  test do
    ENV["PR_TRACKER_STATE_DIR"] = testpath/"state"
    assert_match version.to_s, shell_output("#{bin}/pr-tracker --version")

    pull_request = "https://github.com/acme/app/pull/7"
    payload = {
      session_id:      "test",
      hook_event_name: "PostToolUse",
      tool_name:       "Bash",
      tool_input:      { command: "gh pr create --fill" },
      tool_response:   { stdout: pull_request },
    }
    pipe_output("#{bin}/pr-tracker hook", payload.to_json, 0)
    assert_match pull_request, shell_output("#{bin}/pr-tracker list --scope session --session test")
  end
end
