// Accounts, forks, rulesets, Enterprise Server and awkward logs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fault, gql, headers, on, post, pr, put, sim, url } from './client.js';

const as = (token) => ({ headers: { authorization: `Bearer ${token}` } });
const repository = async (name, fields) => (await gql(`{ repository(owner:"${name.replace('/', '", name:"')}") { ${fields} } }`)).data.repository;
const failing = (fields) => put({ checks: [{ id: 7, name: 'test', conclusion: 'failure', ...fields }] });
const download = () => fetch(`${url}/repos/acme/web/actions/jobs/7/logs`, { headers });

test('a repository can be private, and stays so', async () => {
  await put();
  assert.deepEqual(await repository('acme/web', 'isPrivate visibility'), { isPrivate: false, visibility: 'PUBLIC' });
  await sim('POST', 'repos', [{ repo: 'acme/web', private: true }, { repo: 'acme/web' }]);
  assert.deepEqual(await repository('acme/web', 'isPrivate visibility'), { isPrivate: true, visibility: 'PRIVATE' });
});

test('rulesets and branch protection name their own checks, and both are required', async () => {
  await put({ requiredChecks: ['lint'], rulesetChecks: ['test', 'e2e'], checks: ['lint', 'test'].map((name) => ({ name, conclusion: 'success' })) });
  const found = await pr(`mergeStateStatus
    baseRef { refUpdateRule { requiredStatusCheckContexts }
      rules(first:10) { nodes { type parameters { ... on RequiredStatusChecksParameters { requiredStatusChecks { context } } } } } }
    statusCheckRollup { contexts(first:5) { nodes { ... on CheckRun { isRequired(pullRequestNumber:1) } } } }`);
  assert.deepEqual(found.baseRef.refUpdateRule.requiredStatusCheckContexts, ['lint']);
  assert.deepEqual(found.baseRef.rules.nodes, [
    { type: 'DELETION', parameters: null },
    { type: 'REQUIRED_STATUS_CHECKS', parameters: { requiredStatusChecks: [{ context: 'test' }, { context: 'e2e' }] } },
  ]);
  assert.deepEqual(found.statusCheckRollup.contexts.nodes, [{ isRequired: true }, { isRequired: true }]);
  assert.equal(found.mergeStateStatus, 'BLOCKED');
});

test('the list of commits can lag behind the head', async () => {
  const read = async () => {
    const { headRefOid, commits } = await pr('headRefOid commits(last:1) { nodes { commit { oid statusCheckRollup { state } } } }');
    return [headRefOid, commits.nodes[0].commit.oid, commits.nodes[0].commit.statusCheckRollup?.state];
  };
  await put({ sha: 'a', checks: [{ name: 'test', conclusion: 'success' }] });
  await put({ sha: 'b', staleCommits: true });
  assert.deepEqual(await read(), ['b', 'a', 'SUCCESS']);
  await put({ staleCommits: false });
  assert.deepEqual(await read(), ['b', 'b', undefined]);
});

test('a fork knows its parent and the PRs opened from it', async () => {
  await sim('POST', 'repos', [{ repo: 'acme/web', defaultBranch: 'trunk' }, { repo: 'octocat/mine', parent: 'acme/web' }]);
  await put({ head: 'topic', headOwner: 'octocat' });
  assert.deepEqual(await pr('baseRefName headRepository { nameWithOwner }'), { baseRefName: 'trunk', headRepository: { nameWithOwner: 'octocat/mine' } });
  assert.deepEqual(await repository('octocat/mine', 'isFork parent { defaultBranchRef { name } } ref(qualifiedName:"topic") { associatedPullRequests { totalCount } }'), {
    isFork: true, parent: { defaultBranchRef: { name: 'trunk' } }, ref: { associatedPullRequests: { totalCount: 1 } },
  });
  assert.deepEqual(await repository('acme/web', 'isFork ref(qualifiedName:"topic") { name }'), { isFork: false, ref: null });
});

test('a review request stays in the timeline after it is met', async () => {
  for (const reviewRequests of [['ann'], ['ann', 'acme/core'], []]) await put({ reviewRequests });
  const { timelineItems } = await pr(`timelineItems(last:10, itemTypes:[REVIEW_REQUESTED_EVENT]) {
    nodes { ... on ReviewRequestedEvent { requestedReviewer { ... on User { login } ... on Team { slug } } } } }`);
  assert.deepEqual(timelineItems.nodes.map((event) => event.requestedReviewer), [{ login: 'ann' }, { slug: 'core' }]);
});

test('each token has its own viewer and sees its own repositories', async () => {
  await sim('POST', 'config', { viewers: { work: 'octo-corp' } });
  await sim('POST', 'repos', { repo: 'acme/web', visibleTo: ['work'] });
  const { id } = await failing();
  const query = `{ viewer { login } node(id:"${id}") { id } }`;
  assert.deepEqual((await gql(query, {}, as('work'))).data, { viewer: { login: 'octo-corp' }, node: { id } });
  assert.deepEqual((await gql(query, {}, as('home'))).data, { viewer: { login: 'octocat' }, node: null });
  assert.equal((await gql(on('id'))).errors[0].type, 'NOT_FOUND');
  assert.equal((await download()).status, 404);
  assert.equal((await (await fetch(`${url}/user`, as('work'))).json()).login, 'octo-corp');
});

test('an older Enterprise Server lacks newer fields and has no rate limit', async () => {
  await put();
  assert.equal((await pr('mergeStateStatus')).mergeStateStatus, 'CLEAN');
  await sim('POST', 'config', { enterprise: true, rateLimit: 0 });
  assert.match((await gql(on('mergeStateStatus'))).errors[0].message, /mergeStateStatus/);
  const res = await post('{ rateLimit { cost } viewer { login } }');
  assert.deepEqual(await res.json(), { data: { rateLimit: null, viewer: { login: 'octocat' } } });
  assert.equal(res.headers.get('x-ratelimit-limit'), null);
});

test('a huge log is generated, with the cause at its end', async () => {
  await failing({ logPadding: 30_000_000, log: '##[error]boom' });
  let size = 0;
  let tail = Buffer.alloc(0);
  for await (const chunk of (await download()).body) {
    size += chunk.length;
    tail = Buffer.concat([tail, chunk]).subarray(-100);
  }
  assert.ok(size > 30_000_000 && size < 30_100_000, `${size} bytes`);
  assert.match(tail.toString(), /\.\.\. ok\n\S+Z ##\[error\]boom\n$/);
});

test('a log can be slow, or stall until the faults are cleared', async () => {
  await failing({ log: 'one\ntwo\nthree' });
  await fault({ kind: 'slow_log', ms: 50, count: 1 });
  const began = Date.now();
  assert.match(await (await download()).text(), /three\n$/);
  assert.ok(Date.now() - began >= 140);

  await fault({ kind: 'stalled_log' });
  const stalled = await download();
  assert.equal(stalled.status, 200);
  const broken = assert.rejects(stalled.text());
  await sim('DELETE', 'faults');
  await broken;
});

test('a fault can be kept for big batches', async () => {
  const { id } = await put();
  await fault({ kind: 'http', status: 502, overIds: 2 });
  const status = async (n) => (await post('query($ids:[ID!]!) { rateLimit { cost } nodes(ids:$ids) { id } }', { ids: Array(n).fill(id) })).status;
  assert.deepEqual([await status(2), await status(3)], [200, 502]);
  assert.equal((await post(`{ ${['a', 'b', 'c'].map((alias) => `${alias}: repository(owner:"acme", name:"web") { id }`).join(' ')} }`)).status, 502);
});

test('a fault can be kept for large queries', async () => {
  await put();
  await fault({ kind: 'http', status: 502, overNodes: 50 });
  const status = async (n) => (await post(`{ repository(owner:"acme", name:"web") { pullRequests(first: ${n}) { nodes { id } } } }`)).status;
  assert.deepEqual([await status(50), await status(51)], [200, 502]);
});
