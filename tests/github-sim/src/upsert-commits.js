// Merges checks and deployments into a commit.
import { clock } from './clock.js';
import { BadInput, iso } from './input.js';

export function upsertCommit(store, input) {
  const repo = store.findRepo(input.repo);
  if (!input.branch && !repo?.commits.has(input.sha)) throw new BadInput(`no commit ${input.sha} in ${input.repo}; give a branch to push it to`, 404);
  const commit = input.branch ? store.push(store.ensureRepo(input.repo), input.branch, input.sha) : repo.commits.get(input.sha);
  const job = { store, repo: commit.repo, now: () => iso(clock(store.config) / 1000), append: input.append };
  if (input.checks) syncChecks(job, commit, input.checks, commit.checksEvent ?? 'push');
  if (input.deployments) syncDeployments(job, commit, input.deployments);
  return commit;
}

export function syncChecks({ store, repo, now, append }, commit, inputs, defaultEvent) {
  commit.checksEvent ??= defaultEvent;
  const seen = new Map();
  const items = inputs.map((input) => {
    const item = { kind: 'check', event: defaultEvent, attempt: 1, ...input };
    if (item.workflow === undefined) item.workflow = item.app ? null : item.kind === 'suite' ? item.name : 'CI';
    item.app ??= item.workflow ? 'github-actions' : 'external-ci';
    item.status ??= item.conclusion ? 'COMPLETED' : item.kind === 'suite' ? 'QUEUED' : 'IN_PROGRESS';
    item.conclusion = item.status === 'COMPLETED' ? item.conclusion ?? 'SUCCESS' : null;
    // The same name twice means a later run of the same workflow.
    const name = JSON.stringify([item.kind, item.app, item.workflow, item.event, item.name]);
    seen.set(name, (seen.get(name) ?? 0) + 1);
    item.run ??= seen.get(name);
    item.key = item.kind === 'status' ? item.name : `${name}${item.run}/${item.attempt}`;
    return item;
  });
  const latest = items.filter((item, i) => item.kind !== 'status' || !items.slice(i + 1).some((later) => later.key === item.key));
  // A finished check run that starts again is a re-run, which has a new id.
  const rerun = (c, item) => item.kind === 'check' && c.status === 'COMPLETED' && item.status !== 'COMPLETED';

  const checks = store.sync(commit.checks, latest, {
    append,
    matchers: [(c, item) => c.key === item.key && !rerun(c, item)],
    create: (item) => store.add(...(item.kind === 'status' ? ['StatusContext', 'SC'] : ['CheckRun', 'CR']), { repo, commit, startedAt: null }),
    update(c, item) {
      if (c.status !== item.status || c.conclusion !== item.conclusion) Object.assign(c, { changedAt: now(), changedMs: clock(store.config) });
      const started = ['IN_PROGRESS', 'COMPLETED'].includes(item.status);
      const startedAt = c.startedAt ?? (started ? iso(Date.parse(now()) / 1000 + item.run - 1) : null);
      Object.assign(c, { given: item, key: item.key, name: item.name, status: item.status, conclusion: item.conclusion });
      c.startedAt = item.startedAt === undefined ? startedAt : item.startedAt;
      c.completedAt = item.status === 'COMPLETED' ? item.completedAt ?? [c.changedAt, c.startedAt ?? ''].sort()[1] : null;
      if (item.kind === 'status') return;
      const key = JSON.stringify([item.app, item.workflow, item.event, item.run]);
      if (!commit.suites.has(key)) {
        const { app: slug, workflow: workflowName, event, run } = item;
        commit.suites.set(key, store.add('CheckSuite', 'CS', { repo, commit, slug, workflowName, event, run, createdAt: now() }));
      }
      c.checkSuite = commit.suites.get(key);
      if (item.createdAt) c.checkSuite.createdAt = item.createdAt;
    },
  });
  const earlier = commit.checks;
  commit.checks = append ? checks.filter((c) => c.label !== undefined || checks.findLast((other) => other.key === c.key) === c) : checks;

  // A job that was run again can still be read, with its log.
  const kept = new Set(commit.checks);
  for (const old of earlier.filter((c) => !kept.has(c) && c.given.kind === 'check' && c.status === 'COMPLETED')) {
    if (!commit.checks.some((c) => c.checkSuite === old.checkSuite && c.name === old.name)) continue;
    commit.replacedChecks.push(old);
    store.nodes.set(old.id, old);
  }
}

export function syncDeployments({ store, repo, now, append }, commit, items) {
  commit.deployments = store.sync(commit.deployments, items, {
    append,
    matchers: [(deployment, item) => deployment.environment === item.environment],
    create: () => store.add('Deployment', 'DE', { repo, commit, creator: store.viewer, createdAt: now(), updatedAt: now(), statuses: [] }),
    update(deployment, { environment, state = 'IN_PROGRESS', description = null, logUrl = null, environmentUrl = null }) {
      deployment.environment = environment;
      const fields = { environment, state, description, logUrl, environmentUrl };
      if (!state || Object.entries(fields).every(([key, value]) => deployment.statuses[0]?.[key] === value)) return;
      deployment.updatedAt = now();
      deployment.statuses.unshift(store.add('DeploymentStatus', 'DES', { repo, deployment, creator: store.viewer, createdAt: now(), updatedAt: now(), ...fields }));
    },
  });
}
