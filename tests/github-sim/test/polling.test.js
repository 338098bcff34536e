// Actions over REST, delays and the secondary limits.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fault, gql, headers, on, post, pr, put, sim, url } from './client.js';

const config = (fields) => sim('POST', 'config', fields);
const get = (path, more) => fetch(`${url}/repos/acme/web/actions/${path}`, { headers: { ...headers, ...more } });
const read = async (path) => (await get(path)).json();
const job = (name, conclusion, more) => ({ name, conclusion, ...more });
const stopClock = (t) => (t.mock.timers.enable({ apis: ['Date'], now: Date.now() }), t.mock.timers);

test('runs and jobs have the ids that GraphQL gives, even to a token that cannot read check runs', async () => {
  const { checks } = await put({
    head: 'topic', sha: 'a', baseChecks: [job('test', 'success')],
    checks: [job('test', 'failure'), job('lint', null), job('other', 'failure', { app: 'jenkins' })],
  });
  const { commits } = await pr('commits(last:1) { nodes { commit { checkSuites(first:1) { nodes { workflowRun { databaseId } } } } } }');
  await fault({ kind: 'partial', field: 'CheckRun' });
  const { total_count: total, workflow_runs: [run] } = await read('runs?head_sha=a');
  assert.deepEqual([total, run.id, run.head_branch, run.status, run.conclusion],
    [1, commits.nodes[0].commit.checkSuites.nodes[0].workflowRun.databaseId, 'topic', 'in_progress', null]);
  assert.deepEqual(await read(`runs/${run.id}`), run);
  const { jobs } = await read(`runs/${run.id}/jobs`);
  assert.deepEqual(jobs.map((j) => [j.id, j.conclusion, j.steps[0].conclusion]), [[checks[0].databaseId, 'failure', 'failure'], [checks[1].databaseId, null, null]]);
  assert.deepEqual(await read(`jobs/${jobs[0].id}`), jobs[0]);
  const base = await read(`workflows/${run.workflow_id}/runs?branch=main&event=push&status=completed&exclude_pull_requests=true`);
  assert.deepEqual(base.workflow_runs.map((r) => r.conclusion), ['success']);
  for (const path of ['runs/1', 'runs/1/jobs', `jobs/${checks[2].databaseId}`, 'workflows/1/runs']) assert.equal((await get(path)).status, 404, path);
  assert.deepEqual((await sim('GET', 'stats')).unmodelled, {});
});

test('jobs are listed by attempt', async () => {
  await put({ checks: [job('lint', 'success'), job('test', 'failure')] });
  await put({ checks: [job('lint', 'success'), job('test', 'success', { attempt: 2 })] });
  const [{ id, run_attempt: attempt }] = (await read('runs')).workflow_runs;
  const list = async (path) => (await read(`runs/${id}/${path}`)).jobs.map((j) => `${j.name} ${j.conclusion}`).sort();
  assert.deepEqual([attempt, await list('jobs'), await list('attempts/1/jobs'), await list('jobs?filter=all')], [
    2, ['lint success', 'test success'], ['lint success', 'test failure'], ['lint success', 'test failure', 'test success'],
  ]);
  assert.equal((await get(`runs/${id}/attempts/3/jobs`)).status, 404);
});

test('lists are paged, and a rename keeps the query', async () => {
  await put({ checks: Array.from({ length: 130 }, (_, i) => job(`job ${i}`, 'success')) });
  const [{ id }] = (await read('runs')).workflow_runs;
  assert.equal((await read(`runs/${id}/jobs`)).jobs.length, 30);
  await sim('POST', 'rename', { from: 'acme/web', to: 'acme/site' });
  const [, next] = /<([^>]+)>; rel="next"/.exec((await get(`runs/${id}/jobs?per_page=500`)).headers.get('link'));
  const last = await fetch(next, { headers });
  assert.deepEqual([(await last.json()).jobs[0].name, last.headers.get('link').includes('next')], ['job 100', false]);
});

test('the REST version is checked and counted', async () => {
  await put();
  const statuses = [];
  for (const version of ['2022-11-28', '2020-01-01', undefined]) statuses.push((await get('runs', version && { 'x-github-api-version': version })).status);
  assert.deepEqual([statuses, (await sim('GET', 'stats')).apiVersions], [[200, 400, 200], { '2022-11-28': 1, '2020-01-01': 1, none: 1 }]);
});

test('a token without Actions sees the failure, but neither its run nor its log', async () => {
  await put({ checks: [job('test', 'failure', { id: 7 })] });
  await fault({ kind: 'no_actions' });
  const { data, errors } = await gql(on('statusCheckRollup { contexts(first:1) { nodes { ... on CheckRun { conclusion checkSuite { workflowRun { id } } } } } }'));
  assert.deepEqual(data.repository.pullRequest.statusCheckRollup.contexts.nodes, [{ conclusion: 'FAILURE', checkSuite: { workflowRun: null } }]);
  assert.deepEqual([errors[0].type, (await get('runs')).status, (await get('jobs/7/logs')).status], ['FORBIDDEN', 403, 403]);
});

test('mergeability is computed only once it is asked for', async (t) => {
  const clock = stopClock(t);
  const ask = async () => Object.values(await pr('mergeable mergeStateStatus')).join(' ');
  await config({ mergeableDelay: 0 });
  await put();
  assert.deepEqual([await ask(), await ask()], ['UNKNOWN UNKNOWN', 'MERGEABLE CLEAN']);
  await config({ mergeableDelay: 2000 });
  await put({ number: 2, baseSha: 'moved' });
  await pr('title');
  clock.tick(5000);
  assert.deepEqual([await ask(), await ask()], ['UNKNOWN UNKNOWN', 'UNKNOWN UNKNOWN']);
  clock.tick(2000);
  assert.equal(await ask(), 'MERGEABLE CLEAN');
});

test('a log comes late', async (t) => {
  const clock = stopClock(t);
  await config({ logDelay: 1500 });
  await put({ checks: [job('test', 'failure', { id: 7 })] });
  const early = await get('jobs/7/logs');
  assert.deepEqual([early.status, early.redirected, (await early.text()).includes('BlobNotFound')], [404, true, true]);
  clock.tick(1500);
  assert.equal((await get('jobs/7/logs')).status, 200);
});

test('latency grows with the batch, and counts as server time', async () => {
  const { id } = await put();
  await config({ latency: { ms: 40, perId: 20 }, secondaryLimits: { graphqlSeconds: 0 } });
  assert.equal((await post('query($ids:[ID!]!) { nodes(ids:$ids) { id } }', { ids: Array(5).fill(id) })).status, 200);
  assert.deepEqual([(await post(on('id'))).status, (await get('runs')).status], [403, 200]);
  assert.ok((await sim('GET', 'stats')).secondaryPeak.graphqlSeconds >= 0.13);
});

test('secondary limits refuse for a minute, and REST has its own', async (t) => {
  const clock = stopClock(t);
  const { id } = await put();
  await config({ secondaryLimits: { graphqlPoints: 6 } });
  await gql(`mutation { addComment(input:{subjectId:"${id}", body:"a"}) { clientMutationId } }`);
  await pr('id');
  const refused = await post(on('id'));
  assert.deepEqual([refused.status, refused.headers.get('retry-after'), (await get('runs')).status], [403, '60', 200]);
  assert.match((await refused.json()).message, /secondary rate limit/);
  clock.tick(60_000);
  await pr('id');
  assert.deepEqual((await sim('GET', 'stats')).secondaryExceeded, { graphqlPoints: 1 });
});

test('a limit that is not enforced is still counted', async () => {
  await fault({ kind: 'hang', count: 100 });
  const hung = Promise.allSettled(Array.from({ length: 100 }, () => post('{ viewer { login } }')));
  while ((await sim('GET', 'stats')).faulted < 100);
  assert.equal((await post('{ viewer { login } }')).status, 200);
  assert.deepEqual((await sim('GET', 'stats')).secondaryExceeded, { concurrent: 1 });
  await sim('DELETE', 'faults');
  await hung;
});

test('a clock that is set dates each change, and renews the budget an hour later', async () => {
  const now = Date.parse('2100-01-01T00:00:00Z');
  await config({ now, rateLimit: 1 });
  await put({});
  assert.deepEqual(await pr('createdAt'), { createdAt: '2100-01-01T00:00:00Z' });
  assert.equal((await gql(on('createdAt'))).errors.length, 1);
  await config({ now: now + 3_600_000 });
  await pr('createdAt');
});
