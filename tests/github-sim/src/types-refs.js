// Branches, and the rules that protect them.
import { ordered } from './connection.js';
import { notFound } from './errors.js';
import { trunkOf } from './upsert-merging.js';

/** `pr` is given for a pull request's base, whose rules that pull request states. */
export const ref = (repo, name, target = repo.branches.get(name), pr = undefined) => ({ __typename: 'Ref', id: `REF_${repo.id}_${name}`, repo, name, target, pr });

export function findRef(repo, qualifiedName) {
  const name = qualifiedName.replace(/^refs\/heads\//, '');
  return repo.branches.has(name) && !repo.deletedBranches.has(name) ? ref(repo, name) : null;
}

/** A commit and all that it descends from, nearest first. */
export function ancestry(commit) {
  const found = new Set([commit]);
  for (const { parents = [] } of found) for (const parent of parents) found.add(parent);
  return [...found];
}

const unique = (names) => [...new Set(names)];
const withStack = (pr) => pr.stack?.prs ?? [pr];
const protectedNames = (prs) => unique(prs.flatMap((pr) => [...pr.requiredChecks, ...pr.tip.checks.filter((c) => c.given.required).map((c) => c.name)]));
const rulesetNames = (prs) => unique(prs.flatMap((pr) => pr.rulesetChecks));
export const requiredNames = (pr) => unique([...protectedNames(withStack(pr)), ...rulesetNames(withStack(pr))]);

/** The pull requests that say what a branch requires. */
const judgedBy = ({ repo, name, pr }) => (pr ? withStack(pr) : [...repo.prs.values()]).filter((other) => trunkOf(other) === name);

function protection(branch) {
  const { repo, name } = branch;
  const names = protectedNames(judgedBy(branch));
  if (!names.length && !repo.protectedBranches.includes(name)) return null;
  return {
    id: `BPR_${branch.id}`, repo, pattern: name, allowsDeletions: false, allowsForcePushes: false, viewerCanPush: true,
    requiredStatusCheckContexts: names, requiresStatusChecks: names.length > 0,
  };
}

/** A ruleset's rules. As on GitHub, the one about checks sits among others that have no parameters. */
function rules(branch) {
  const { repo } = branch;
  const names = rulesetNames(judgedBy(branch));
  if (!names.length) return [];
  const repositoryRuleset = { id: `RRS_${repo.id}`, name: 'Default branch', enforcement: 'ACTIVE' };
  const rule = (type, parameters) => ({ id: `RRU_${branch.id}_${type}`, repo, repositoryRuleset, type, parameters });
  return [rule('DELETION', null), rule('REQUIRED_STATUS_CHECKS', {
    __typename: 'RequiredStatusChecksParameters', repo, strictRequiredStatusChecksPolicy: false, doNotEnforceOnCreate: false,
    requiredStatusChecks: names.map((context) => ({ context, integrationId: null })),
  })];
}

function compare({ id, repo, target: baseTarget }, { headRef }) {
  const headTarget = findRef(repo, headRef)?.target ?? repo.commits.get(headRef);
  if (!headTarget) return notFound(`a head ref with the name '${headRef}'`);
  const [base, head] = [baseTarget, headTarget].map((commit) => new Set(ancestry(commit)));
  const commits = [...head].filter((c) => !base.has(c)).reverse();
  const [aheadBy, behindBy] = [commits.length, [...base].filter((c) => !head.has(c)).length];
  const status = aheadBy ? (behindBy ? 'DIVERGED' : 'AHEAD') : behindBy ? 'BEHIND' : 'IDENTICAL';
  return { id: `CMP_${id}_${headTarget.oid}`, repo, baseTarget, headTarget, commits, aheadBy, behindBy, status };
}

export const refTypes = {
  Ref: {
    prefix: 'refs/heads/', repository: (branch) => branch.repo, rules, compare,
    // Only an admin may read the rule itself, and an admin can be given no `refUpdateRule`.
    branchProtectionRule: (branch) => (branch.repo.admin ? protection(branch) : null),
    refUpdateRule: (branch) => (branch.repo.admin ? null : protection(branch)),
    associatedPullRequests(branch, { states, baseRefName, orderBy }, { store }) {
      const prs = store.allPrs().filter((pr) => [pr.repo, store.headRepo(pr)].includes(branch.repo) && pr.headRefName === branch.name);
      return ordered(prs.filter((pr) => (!states || states.includes(pr.state)) && (!baseRefName || pr.baseRefName === baseRefName)), orderBy);
    },
  },
};
