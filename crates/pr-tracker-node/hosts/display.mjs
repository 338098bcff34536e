// Pull requests as text for a person. The ledger has already cleaned what came from GitHub.

/** @import { PullRequest } from "../index.mjs" */

/**
 * Two lines for each, with a stack's children indented below their parent.
 *
 * @param {readonly PullRequest[]} prs
 */
export function listing(prs) {
  const lines = prs.flatMap((pr) => {
    const indent = "  ".repeat(pr.depth);
    const heading = `${indent}${pr.repo}#${pr.number} ${pr.title ?? ""}`.trimEnd();
    return [heading, `${indent}  ${[...facts(pr), pr.url].join(" · ")}`];
  });
  return lines.join("\n");
}

/** @param {PullRequest} pr */
function facts(pr) {
  if (pr.state !== "open") return [pr.state];
  if (pr.needs_hydrate) return ["not read yet"];
  /** @type {[unknown, string][]} */
  const candidates = [
    [pr.is_draft, "draft"],
    [pr.checks_fail, `${pr.checks_fail} failing`],
    [pr.checks_pending, `${pr.checks_pending} running`],
    [pr.checks_pass, `${pr.checks_pass} passed`],
    [pr.review_state === "approved", "approved"],
    [pr.review_state === "changes_requested", "changes requested"],
    [pr.mergeable === "CONFLICTING", "conflicting"],
    [!pr.watching, "no longer watched"],
  ];
  return candidates.flatMap(([holds, fact]) => (holds ? fact : []));
}
