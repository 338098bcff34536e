// npm's `prepare`: builds the native module and the executables, and puts them where package.json names them.
// It calls cargo itself, because a global install from git has no build tools from npm.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {{ reason: string, target: { name: string }, executable: string | null, filenames: string[] }} Message */

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "crates/pr-tracker-node/dist");

/**
 * @param {string} problem
 * @returns {never}
 */
function fail(problem) {
  console.error(`pr-tracker: ${problem}`);
  process.exit(1);
}

/**
 * @param {string[]} command
 * @returns {Message[]} what was built
 */
function build(command) {
  const profile = process.env.PR_TRACKER_CARGO_PROFILE || "release";
  const flags = ["--locked", `--profile=${profile}`, "--message-format=json-render-diagnostics"];
  const cargo = spawnSync(process.env.CARGO || "cargo", [...command, "--package=pr-tracker-node", ...flags], {
    cwd: root,
    stdio: ["ignore", "pipe", "inherit"],
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (cargo.error) fail(`cannot run cargo (${cargo.error.message}); install Rust from https://rustup.rs and try again`);
  if (cargo.status !== 0) fail("cargo could not build it, for the reason above");
  /** @type {Message[]} */
  const messages = cargo.stdout.split("\n").flatMap((line) => (line.startsWith("{") ? JSON.parse(line) : []));
  return messages.filter(({ reason }) => reason === "compiler-artifact");
}

// Both builds name both packages, so the dependencies have the same features and are compiled once.
const commands = build(["build", "--bins", "--package=pr-tracker-cli"]);
// With the rlib beside it, cargo would not optimise the module at link time.
const library = build(["rustc", "--lib", "--crate-type=cdylib", "--features=with-command"])
  .flatMap(({ target, filenames }) => (target.name === "pr_tracker_node" ? filenames : []))
  .find((path) => /\.(so|dylib)$/.test(path));
if (!library) fail("cargo built no native module; only Linux and macOS are supported");

// New files, since writing over one that a running agent has loaded would crash it.
rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
copyFileSync(library, join(dist, "pr-tracker.node"));
for (const { executable } of commands) {
  if (executable) copyFileSync(executable, join(dist, basename(executable)));
}
