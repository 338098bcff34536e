// What GitHub does to the rest of one of its own stacks when a pull request merges or leaves the queue.
import { sha1 } from './store.js';
import { upsert } from './upsert.js';

export function upsertWithStack(store, input) {
  const pr = store.findRepo(input.repo)?.prs.get(input.number);
  if (!pr?.stack || pr.state !== 'OPEN') return upsert(store, input);

  const { baseRefName, prs } = pr.stack;
  const open = prs.filter((other) => other.state === 'OPEN');
  const [below, above] = [open.slice(0, open.indexOf(pr)), open.slice(open.indexOf(pr) + 1)];
  const change = (other, fields) => upsert(store, { repo: input.repo, number: other.number, at: input.at, ...fields });
  const wasQueued = pr.mergeQueueEntry;

  if (input.state === 'MERGED') for (const other of below) change(other, { state: 'MERGED' });
  upsert(store, input);
  if (pr.state === 'MERGED') {
    above.forEach((other, i) => change(other, { ...(i === 0 && { base: baseRefName }), sha: sha1(`${other.tip.oid}:rebased`), forcePush: true }));
  } else if (wasQueued && !pr.mergeQueueEntry) {
    for (const other of above) change(other, { mergeQueue: null, dequeueReason: input.dequeueReason, dequeuedBy: input.dequeuedBy });
  }
  return pr;
}
