// Branches, the merge queue, merge commits and stacks.
import assert from 'node:assert/strict';
import { afterEach, test } from 'node:test';
import { call, gql, headers, pr, put, sim, url } from './client.js';

const red = (more) => ({ name: 'test', conclusion: 'failure', ...more });
const green = (more) => ({ name: 'test', conclusion: 'success', ...more });
const log = (id) => fetch(`${url}/repos/acme/web/actions/jobs/${id}/logs`, { headers });
async function repository(fields) {
  const { data, errors } = await gql(`{ repository(owner:"acme", name:"web") { ${fields} } }`);
  assert.equal(errors, undefined);
  return data.repository;
}
const other = async (number, fields) => (await repository(`pullRequest(number:${number}) { ${fields} }`)).pullRequest;
const removals = async (fields, number = 1) => (await other(number,
  `timelineItems(last:9, itemTypes:[REMOVED_FROM_MERGE_QUEUE_EVENT]) { nodes { ... on RemovedFromMergeQueueEvent { ${fields} } } }`)).timelineItems.nodes;
async function baseHistory() {
  const { ref } = await repository('ref(qualifiedName:"refs/heads/main") { target { ... on Commit { history(first:3) { nodes { oid statusCheckRollup { state } } } } } }');
  return ref.target.history.nodes.map((commit) => `${commit.oid} ${commit.statusCheckRollup?.state}`);
}

afterEach(async () => assert.deepEqual((await sim('GET', 'stats')).unmodelled, {}));

test('a removal from the queue names its merge group, whose jobs have logs and annotations', async () => {
  await put({ checks: [green()], mergeQueue: {}, queueChecks: [{ name: 'test' }] });
  const { headCommit } = (await pr('mergeQueueEntry { headCommit { oid } }')).mergeQueueEntry;
  const { queueSha } = await put({ mergeQueue: null, dequeueReason: 'failed_checks', queueChecks: [red({ id: 7, log: 'boom', annotations: [{ message: 'bad' }] })] });
  assert.deepEqual(await removals(`reason actor { __typename login } beforeCommit { oid statusCheckRollup { contexts(first:9) { nodes {
    ... on CheckRun { databaseId annotations(first:1) { nodes { message } } checkSuite { workflowRun { event } } } } } } }`), [{
    reason: 'failed_checks', actor: { __typename: 'Bot', login: 'github-merge-queue' },
    beforeCommit: { oid: headCommit.oid, statusCheckRollup: { contexts: { nodes: [
      { databaseId: 7, annotations: { nodes: [{ message: 'bad' }] }, checkSuite: { workflowRun: { event: 'merge_group' } } },
    ] } } },
  }]);
  assert.equal((await pr('statusCheckRollup { state }')).statusCheckRollup.state, 'SUCCESS');
  assert.match(await (await log(7)).text(), /boom/);
  await sim('POST', 'commits', { repo: 'acme/web', sha: queueSha, checks: [red({ id: 7, log: 'later' })] });
  assert.match(await (await log(7)).text(), /later/);
  assert.equal((await call('POST', 'commits', { repo: 'acme/web', sha: 'unknown' })).status, 404);
});

test('each stay in the queue has its own group, and a conflict has none', async () => {
  await put({ queueChecks: [red()] });
  for (const removal of [{ dequeueReason: 'failed_checks' }, {}, { dequeuedBy: 'ann' }, { dequeueReason: 'merge_conflict' }]) {
    await put({ mergeQueue: {} });
    await put({ mergeQueue: null, ...removal });
  }
  assert.deepEqual((await removals('actor { login } beforeCommit { statusCheckRollup { state } }')).map((event) => [event.actor.login, event.beforeCommit]), [
    ['github-merge-queue', { statusCheckRollup: { state: 'FAILURE' } }], ['octocat', { statusCheckRollup: null }],
    ['ann', { statusCheckRollup: null }], ['github-merge-queue', null],
  ]);
});

test('the merge commit has its own checks, and stands on the base', async () => {
  await put({ baseSha: 'parent', baseChecks: [green()], mergeSha: 'merge' });
  assert.equal((await pr('mergeCommit { oid }')).mergeCommit, null);
  await put({ state: 'merged', mergeChecks: [{ name: 'test' }] });
  await put({ mergeChecks: [red()], baseChecks: [green()] });
  assert.deepEqual((await pr('mergeCommit { statusCheckRollup { state } parents(first:1) { nodes { oid statusCheckRollup { state } } } }')).mergeCommit, {
    statusCheckRollup: { state: 'FAILURE' }, parents: { nodes: [{ oid: 'parent', statusCheckRollup: { state: 'SUCCESS' } }] },
  });
  await put({ baseSha: 'mended', baseChecks: [green()] });
  await put({ mergeChecks: [red()] });
  assert.deepEqual(await baseHistory(), ['mended SUCCESS', 'merge FAILURE', 'parent SUCCESS']);
});

test('a bare merge leaves the base alone', async () => {
  await put({ baseSha: 'parent', baseChecks: [red()] });
  await put({ state: 'merged' });
  assert.equal((await baseHistory())[0], 'parent FAILURE');
});

test('a deployment keeps its id as its status moves', async () => {
  const read = async () => (await pr('mergeCommit { deployments(last:9) { nodes { id environment state latestStatus { state logUrl description } } } }')).mergeCommit.deployments.nodes;
  await put({ state: 'merged', mergeDeployments: [{ environment: 'staging', state: null }, { environment: 'production' }] });
  const [staging, production] = await read();
  assert.deepEqual([staging.state, staging.latestStatus, production.state], ['PENDING', null, 'IN_PROGRESS']);
  const failed = { state: 'FAILURE', logUrl: 'https://deploy.example.invalid/1', description: 'No capacity' };
  await put({ mergeDeployments: [{ environment: 'staging', state: 'success' }, { environment: 'production', ...failed }] });
  assert.deepEqual(await read(), [
    { ...staging, state: 'ACTIVE', latestStatus: { state: 'SUCCESS', logUrl: null, description: null } },
    { ...production, state: 'FAILURE', latestStatus: failed },
  ]);
});

test("the base's older commits keep their checks", async () => {
  const history = [{ sha: 'a', checks: [green()] }, { sha: 'b', checks: [red()] }];
  await put({ baseHistory: history });
  await put({ baseHistory: history, baseSha: 'c', baseChecks: [{ name: 'test' }] });
  assert.deepEqual(await baseHistory(), ['c PENDING', 'b FAILURE', 'a SUCCESS']);
  await sim('POST', 'commits', { repo: 'acme/web', branch: 'main', sha: 'd', checks: [green()] });
  assert.deepEqual(await baseHistory(), ['d SUCCESS', 'c PENDING', 'b FAILURE']);
});

test('only some triggers make PR checks, and a suite can wait with no jobs', async () => {
  const createdAt = '2024-01-01T00:00:00Z';
  await put({ checks: [green(), red({ name: 'nightly', event: 'schedule' }), { name: 'Stuck', kind: 'suite', createdAt }] });
  const found = await pr(`mergeStateStatus statusCheckRollup { state }
    commits(last:1) { nodes { commit { checkSuites(first:9) { nodes { status createdAt workflowRun { event } checkRuns { totalCount } } } } } }`);
  assert.deepEqual([found.mergeStateStatus, found.statusCheckRollup.state], ['CLEAN', 'SUCCESS']);
  const [, nightly, stuck] = found.commits.nodes[0].commit.checkSuites.nodes;
  assert.deepEqual([nightly.workflowRun.event, nightly.checkRuns.totalCount], ['schedule', 1]);
  assert.deepEqual(stuck, { status: 'QUEUED', createdAt, workflowRun: { event: 'pull_request' }, checkRuns: { totalCount: 0 } });
});

test('an earlier attempt can still be read', async () => {
  const { checks: [first] } = await put({ checks: [red({ log: 'flake' })] });
  await put({ checks: [green({ attempt: 2, title: 'a', summary: 'b', text: 'c' })] });
  const { commits } = await pr(`commits(last:1) { nodes { commit { checkSuites(first:1) { nodes { workflowRun { runAttempt }
    checkRuns(first:9) { nodes { title summary text } } all: checkRuns(first:9, filterBy:{checkType:ALL}) { nodes { conclusion } } } } } } }`);
  assert.deepEqual(commits.nodes[0].commit.checkSuites.nodes, [{
    workflowRun: { runAttempt: 2 }, checkRuns: { nodes: [{ title: 'a', summary: 'b', text: 'c' }] }, all: { nodes: [{ conclusion: 'FAILURE' }, { conclusion: 'SUCCESS' }] },
  }]);
  assert.match(await (await log(first.databaseId)).text(), /flake/);
});

test('a log is missing, then written, then expired', async () => {
  for (const [more, status] of [[{ logReady: false }, 404], [{ logReady: true }, 200], [{ log: null }, 410]]) {
    await put({ checks: [red({ id: 7, ...more })] });
    assert.equal((await log(7)).status, status);
  }
});

test('a merged PR no longer follows its branch', async () => {
  const read = () => repository(`pullRequest(number:1) { headRefOid headRef { target { oid } } commits { totalCount } }
    ref(qualifiedName:"topic") { associatedPullRequests(states:OPEN) { totalCount } } object(oid:"b") { oid }`);
  await put({ head: 'topic', sha: 'a' });
  await put({ state: 'merged' });
  await put({ sha: 'b' });
  const pullRequest = { headRefOid: 'a', headRef: { target: { oid: 'b' } }, commits: { totalCount: 1 } };
  assert.deepEqual(await read(), { pullRequest, ref: { associatedPullRequests: { totalCount: 0 } }, object: { oid: 'b' } });
  await put({ headDeleted: true });
  assert.deepEqual(await read(), { pullRequest: { ...pullRequest, headRef: null }, ref: null, object: { oid: 'b' } });
  await put({ sha: 'c' });
  assert.equal((await read()).pullRequest.headRef.target.oid, 'c');
});

test('a closed PR catches up with its branch when it is reopened', async () => {
  await put({ sha: 'a', state: 'closed' });
  assert.equal((await put({ sha: 'b' })).sha, 'a');
  assert.equal((await put({ state: 'open' })).sha, 'b');
});

test('a protected branch shows one rule to an admin and another to the rest', async () => {
  const read = async () => (await repository('ref(qualifiedName:"release") { refUpdateRule { pattern } branchProtectionRule { pattern } }')).ref;
  await sim('POST', 'repos', { repo: 'acme/web', protectedBranches: ['release'] });
  assert.deepEqual(await read(), { refUpdateRule: { pattern: 'release' }, branchProtectionRule: null });
  await sim('POST', 'repos', { repo: 'acme/web', admin: true });
  assert.deepEqual(await read(), { refUpdateRule: null, branchProtectionRule: { pattern: 'release' } });
});

test('a force-push is in the timeline of the PR and of those on top of it', async () => {
  const compare = async () => (await other(2, 'baseRef { compare(headRef:"upper") { status } }')).baseRef.compare.status;
  await put({ head: 'lower', sha: 'a' });
  await put({ number: 2, head: 'upper', base: 'lower' });
  assert.equal(await compare(), 'AHEAD');
  await put({ sha: 'b', forcePush: true });
  for (const [number, side] of [[1, 'Head'], [2, 'Base']]) {
    const { timelineItems } = await other(number, `timelineItems(last:9, itemTypes:[${side.toUpperCase()}_REF_FORCE_PUSHED_EVENT]) {
      nodes { ... on ${side}RefForcePushedEvent { beforeCommit { oid } afterCommit { oid } } } }`);
    assert.deepEqual(timelineItems.nodes, [{ beforeCommit: { oid: 'a' }, afterCommit: { oid: 'b' } }]);
  }
  assert.deepEqual([await compare(), (await pr('commits { totalCount }')).commits.totalCount], ['DIVERGED', 1]);
  assert.equal((await call('POST', 'prs', { repo: 'acme/web', number: 1, forcePush: true })).status, 400);
});

async function stack(more) {
  for (const number of [1, 2, 3, 4]) await put({ number, stack: 9, sha: `sha${number}`, head: `b${number}`, base: number > 1 ? `b${number - 1}` : 'main', ...more });
}

test("a stack is judged by its base's rules", async () => {
  await stack();
  await put({ requiredChecks: ['test'] });
  assert.deepEqual(await other(2, `mergeStateStatus baseRef { refUpdateRule { pattern } } stackEntry { position }
    stack { number size baseRefName entries(first:1) { nodes { pullRequest { number } } } }`), {
    mergeStateStatus: 'BLOCKED', baseRef: { refUpdateRule: null }, stackEntry: { position: 2 },
    stack: { number: 9, size: 4, baseRefName: 'main', entries: { nodes: [{ pullRequest: { number: 1 } }] } },
  });
  assert.deepEqual((await repository('ref(qualifiedName:"main") { refUpdateRule { requiredStatusCheckContexts } }')).ref.refUpdateRule.requiredStatusCheckContexts, ['test']);
  await put({ number: 4, stack: null });
  assert.deepEqual(await other(4, 'mergeStateStatus stack { size } stackEntry { position }'), { mergeStateStatus: 'CLEAN', stack: null, stackEntry: null });
});

test('a merge in a stack takes those below, and rebases those above', async () => {
  await stack();
  await put({ number: 2, state: 'merged' });
  const { nodes } = (await repository('pullRequests(first:9) { nodes { number state baseRefName headRefOid } }')).pullRequests;
  assert.deepEqual(nodes.map((p) => [p.state, p.baseRefName, p.headRefOid === `sha${p.number}`]), [
    ['MERGED', 'main', true], ['MERGED', 'b1', true], ['OPEN', 'main', false], ['OPEN', 'b3', false],
  ]);
  assert.deepEqual((await other(4, 'baseRef { compare(headRef:"b4") { aheadBy behindBy } }')).baseRef.compare, { aheadBy: 1, behindBy: 0 });
});

test('a PR that leaves the queue takes those above it along', async () => {
  await stack({ mergeQueue: {} });
  await put({ number: 3, mergeQueue: null, dequeueReason: 'failed_checks' });
  assert.deepEqual([await removals('reason', 2), await removals('reason', 4)], [[], [{ reason: 'failed_checks' }]]);
});

test('a review can be edited, a thread outdated and a comment added after the merge', async () => {
  const remarks = (body) => ({ reviews: [{ author: 'ann', body }], threads: [{ line: 3, outdated: body === 'after', comments: [{ author: 'ann', body }] }] });
  const { updatedAt } = await put({ state: 'merged', ...remarks('before') });
  await put({ ...remarks('after'), comments: [{ body: 'Please revert' }] });
  const times = 'nodes { createdAt updatedAt lastEditedAt }';
  const found = await pr(`updatedAt comments { totalCount } reviews(first:9) { ${times} }
    reviewThreads(first:9) { nodes { isOutdated line originalLine comments(first:9) { ${times} } } }`);
  const [{ comments, ...thread }] = found.reviewThreads.nodes;
  assert.deepEqual([thread, found.comments.totalCount, found.updatedAt > updatedAt], [{ isOutdated: true, line: null, originalLine: 3 }, 1, true]);
  for (const edited of [...found.reviews.nodes, ...comments.nodes]) assert.ok(edited.lastEditedAt > edited.createdAt && edited.updatedAt === edited.lastEditedAt);
});
