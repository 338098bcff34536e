// Actions over REST: workflow runs, their jobs, and the redirect to a job's log.
import { randomUUID } from 'node:crypto';
import { checkTypes, jobsOf } from './types-checks.js';

export const NOT_FOUND = { status: 404, body: { message: 'Not Found' } };

const { Commit, CheckSuite, CheckRun } = checkTypes;
const lower = (word) => word?.toLowerCase() ?? null;
const suitesOf = (repo) => [...repo.commits.values()].flatMap((commit) => Commit.checkSuites(commit, {})).filter((suite) => suite.workflowName);
const workflowRun = (suite, { sim }) => CheckSuite.workflowRun(suite, {}, sim);
const findSuite = (id, ctx) => suitesOf(ctx.repo).find((suite) => workflowRun(suite, ctx).databaseId === Number(id));
const findJob = (id, { repo }) => [...repo.commits.values()].flatMap((commit) => [...commit.checks, ...commit.replacedChecks])
  .find((c) => c.databaseId === Number(id) && c.given.kind === 'check' && c.checkSuite.workflowName);

function runBody(suite, ctx) {
  const run = workflowRun(suite, ctx);
  const url = `${ctx.repoApi}/actions/runs/${run.databaseId}`;
  return {
    id: run.databaseId, node_id: run.id, name: suite.workflowName, workflow_id: run.workflow.databaseId, event: suite.event,
    head_branch: suite.commit.branchName ?? null, head_sha: suite.commit.oid, run_number: run.runNumber, run_attempt: run.runAttempt(),
    status: lower(CheckSuite.status(suite)), conclusion: lower(CheckSuite.conclusion(suite)),
    check_suite_id: suite.databaseId, check_suite_node_id: suite.id, url, html_url: run.url, jobs_url: `${url}/jobs`,
    created_at: run.createdAt, run_started_at: run.createdAt, updated_at: run.updatedAt(),
  };
}

function jobBody(job, ctx) {
  const runId = workflowRun(job.checkSuite, ctx).databaseId;
  const progress = (item) => ({ status: lower(item.status), conclusion: lower(item.conclusion), started_at: item.startedAt, completed_at: item.completedAt });
  return {
    id: job.databaseId, node_id: job.id, name: job.name, workflow_name: job.checkSuite.workflowName, run_id: runId, run_attempt: job.given.attempt,
    head_branch: job.commit.branchName ?? null, head_sha: job.commit.oid, ...progress(job),
    url: `${ctx.repoApi}/actions/jobs/${job.databaseId}`, run_url: `${ctx.repoApi}/actions/runs/${runId}`,
    check_run_url: `${ctx.repoApi}/check-runs/${job.databaseId}`, html_url: CheckRun.url(job, {}, ctx.sim),
    steps: CheckRun.steps(job, {}).map((step) => ({ name: step.name, number: step.number, ...progress(step) })),
  };
}

function page(key, items, { url }, toBody = (item) => item) {
  const number = (name, fallback) => Math.max(0, Number.parseInt(url.searchParams.get(name), 10)) || fallback;
  const [size, at] = [Math.min(100, number('per_page', 30)), number('page', 1)];
  const last = Math.ceil(items.length / size);
  const links = Object.entries({ ...(at < last && { next: at + 1, last }), ...(at > 1 && { prev: at - 1, first: 1 }) }).map(([rel, n]) => {
    const target = new URL(url);
    target.searchParams.set('page', n);
    return `<${target}>; rel="${rel}"`;
  });
  const body = { total_count: items.length, [key]: items.slice((at - 1) * size, at * size).map(toBody) };
  return { headers: links.length ? { link: links.join(', ') } : {}, body };
}

const RUN_FILTERS = {
  head_sha: (run) => [run.head_sha], branch: (run) => [run.head_branch], event: (run) => [run.event],
  status: (run) => [run.status, run.conclusion], check_suite_id: (run) => [String(run.check_suite_id)],
};

function listRuns(ctx, workflowId) {
  let runs = suitesOf(ctx.repo).map((suite) => runBody(suite, ctx)).sort((a, b) => b.id - a.id);
  if (workflowId) runs = runs.filter((run) => run.workflow_id === Number(workflowId));
  if (workflowId && !runs.length) return NOT_FOUND;
  for (const [name, value] of ctx.url.searchParams) {
    if (Object.hasOwn(RUN_FILTERS, name)) runs = runs.filter((run) => RUN_FILTERS[name](run).includes(value));
    else if (!['page', 'per_page', 'exclude_pull_requests'].includes(name)) ctx.sim.unmodelled(`actions/runs?${name}`);
  }
  return page('workflow_runs', runs, ctx);
}

function listJobs(ctx, runId, attempt) {
  const suite = findSuite(runId, ctx);
  if (!suite || (attempt && (attempt < 1 || attempt > workflowRun(suite, ctx).runAttempt()))) return NOT_FOUND;
  let jobs = jobsOf(suite, attempt || ctx.url.searchParams.get('filter') === 'all' ? 'ALL' : 'LATEST');
  // An attempt also lists the jobs that it did not run again.
  if (attempt) jobs = [...new Map(jobs.filter((job) => job.given.attempt <= attempt).map((job) => [job.name, job])).values()];
  return page('jobs', jobs, ctx, (job) => jobBody(job, ctx));
}

function logRedirect({ sim }, job) {
  if (job?.status !== 'COMPLETED' || job.given.logReady === false) return NOT_FOUND;
  if (job.given.log === null) return { status: 410, body: { message: 'Gone' } };
  const link = `/logs/${randomUUID()}`;
  sim.links.set(link, job);
  setTimeout(() => sim.links.delete(link), 60_000).unref();
  return { status: 302, headers: { location: sim.logUrl + link }, body: '' };
}

const one = (find, toBody) => (ctx, id) => {
  const record = find(id, ctx);
  return record ? { body: toBody(record, ctx) } : NOT_FOUND;
};

/** Paths under a repository, each with what answers a GET of it. */
export const ACTIONS_ROUTES = [
  [/^\/actions(?:\/workflows\/(\d+))?\/runs$/, listRuns],
  [/^\/actions\/runs\/(\d+)$/, one(findSuite, runBody)],
  [/^\/actions\/runs\/(\d+)(?:\/attempts\/(\d+))?\/jobs$/, listJobs],
  [/^\/actions\/jobs\/(\d+)$/, one(findJob, jobBody)],
  [/^\/actions\/jobs\/(\d+)\/logs$/, (ctx, id) => logRedirect(ctx, findJob(id, ctx))],
];
