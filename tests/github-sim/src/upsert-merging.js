// A pull request's base, its merge group and its merge commit.
import { sha1 } from './store.js';
import { syncChecks, syncDeployments } from './upsert-commits.js';

/** The branch that a PR will land on, and whose rules judge it. */
export const trunkOf = (pr) => pr.stack?.baseRefName ?? pr.baseRefName;

export function joinStack({ store, repo, pr }, number) {
  if (number === (pr.stack?.number ?? null)) return;
  if (pr.stack) pr.stack.prs = pr.stack.prs.filter((other) => other !== pr);
  if (number && !repo.stacks.get(number)?.prs.length) {
    repo.stacks.set(number, store.add('PullRequestStack', 'PRS', { repo, number, baseRefName: pr.baseRefName, prs: [] }));
  }
  pr.stack = repo.stacks.get(number) ?? null;
  pr.stack?.prs.push(pr);
}

/** Puts the merge commit at the tip of the base, unless the base has moved on. */
function land({ store, repo, pr }) {
  if (pr.mergeCommit && store.branch(repo, trunkOf(pr)) === pr.mergeCommit.parents[0]) store.push(repo, trunkOf(pr), pr.mergeCommit.oid);
}

/** Moves the base, and returns the commit that `baseChecks` belong to. */
export function syncBase(job, { baseHistory = [], baseSha }) {
  const { store, repo, pr } = job;
  for (const { sha, checks } of [...baseHistory, ...(baseSha ? [{ sha: baseSha }] : [])]) {
    if (!repo.commits.has(sha)) land(job);
    const commit = store.push(repo, pr.baseRefName, sha);
    if (checks) syncChecks(job, commit, checks, 'push');
  }
  const tip = store.branch(repo, pr.baseRefName);
  return tip === pr.mergeCommit ? tip.parents[0] : tip;
}

/** The commit that the queue tests. Each stay in the queue has its own. */
function mergeGroup({ store, repo, pr }) {
  const base = store.branch(repo, trunkOf(pr));
  const branch = `gh-readonly-queue/${trunkOf(pr)}/pr-${pr.number}-${base.oid}`;
  return (pr.mergeGroup ??= store.child(repo, sha1(`${pr.id}:queue:${pr.events.length}`), [base, pr.tip], branch));
}

export function syncQueue(job, input) {
  const { store, repo, pr, now, event } = job;
  if (input.queueChecks) syncChecks(job, mergeGroup(job), input.queueChecks, 'merge_group');
  const queue = pr.state === 'OPEN' ? input.mergeQueue : null;
  if (queue) {
    if (!pr.mergeQueueEntry) event('AddedToMergeQueueEvent', { enqueuer: store.viewer });
    pr.isMergeQueueEnabled = true;
    const headCommit = mergeGroup(job);
    pr.mergeQueueEntry ??= store.add('MergeQueueEntry', 'MQE', {
      repo, pr, enqueuedAt: now(), enqueuer: store.viewer, state: 'QUEUED', position: 1, headCommit, baseCommit: headCommit.parents[0],
    });
    Object.assign(pr.mergeQueueEntry, queue);
  } else if (queue === null && pr.mergeQueueEntry) {
    const reason = input.dequeueReason ?? (pr.state === 'MERGED' ? 'merged' : 'manual');
    event('RemovedFromMergeQueueEvent', {
      reason, enqueuer: pr.mergeQueueEntry.enqueuer, beforeCommit: reason === 'merge_conflict' ? null : pr.mergeGroup,
      actor: store.actor(input.dequeuedBy ?? (reason === 'manual' ? store.viewerLogin : 'github-merge-queue[bot]')),
    });
    pr.mergeQueueEntry = pr.mergeGroup = null;
  }
}

export function syncMerge(job, input) {
  const { store, repo, pr, now } = job;
  // What is said of the merge commit before there is one waits for it.
  for (const key of ['mergeSha', 'mergeChecks', 'mergeDeployments']) if (input[key]) (pr.awaitingMerge ??= {})[key] = input[key];
  if (pr.state !== 'MERGED') return void (pr.mergeCommit = null);

  const { mergeSha = sha1(`${pr.id}:merge`), mergeChecks, mergeDeployments } = pr.awaitingMerge ?? {};
  pr.mergeCommit ??= store.child(repo, mergeSha, [store.branch(repo, trunkOf(pr))], trunkOf(pr));
  pr.mergeCommit.committedDate ??= now();
  if (pr.awaitingMerge || pr.stack) land(job);
  if (mergeChecks) syncChecks(job, pr.mergeCommit, mergeChecks, 'push');
  if (mergeDeployments) syncDeployments(job, pr.mergeCommit, mergeDeployments);
  pr.awaitingMerge = null;
}
