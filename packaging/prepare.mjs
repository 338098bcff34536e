// npm's `prepare`: builds the native module and the executables, and puts them where package.json names them.
// It calls cargo itself, because a global install from git has no build tools from npm.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {{ reason: string, target: { name: string }, executable: string | null, filenames: string[] }} Message */

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "crates/pr-tracker-node/dist");
// The same packages as in build_backend.py, so that both get the same features and share one target folder's work.
const PACKAGES = ["pr-tracker-cli", "pr-tracker-node", "pr-tracker-py"];

/**
 * @param {string} problem
 * @returns {never}
 */
function fail(problem) {
  console.error(`pr-tracker: ${problem}`);
  process.exit(1);
}

/** @returns {Message[]} */
function build() {
  const profile = process.env.PR_TRACKER_CARGO_PROFILE || "release";
  const args = ["build", "--locked", `--profile=${profile}`, "--message-format=json-render-diagnostics"];
  const cargo = spawnSync(process.env.CARGO || "cargo", [...args, ...PACKAGES.map((name) => `--package=${name}`)], {
    cwd: root,
    stdio: ["ignore", "pipe", "inherit"],
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (cargo.error) fail(`cannot run cargo (${cargo.error.message}); install Rust from https://rustup.rs and try again`);
  if (cargo.status !== 0) fail("cargo could not build it, for the reason above");
  return cargo.stdout.split("\n").flatMap((line) => (line.startsWith("{") ? JSON.parse(line) : []));
}

const artifacts = build().filter(({ reason }) => reason === "compiler-artifact");
const library = artifacts
  .flatMap(({ target, filenames }) => (target.name === "pr_tracker_node" ? filenames : []))
  .find((path) => /\.(so|dylib)$/.test(path));
if (!library) fail("cargo built no native module; only Linux and macOS are supported");

// New files, since writing over one that a running agent has loaded would crash it.
rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
copyFileSync(library, join(dist, "pr-tracker.node"));
for (const { executable } of artifacts) {
  if (executable) copyFileSync(executable, join(dist, basename(executable)));
}
