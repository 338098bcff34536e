// The separate host that serves job logs.
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { clock } from './clock.js';
import { takeLogFaults } from './faults.js';

const FILLER_LINES_PER_CHUNK = 1000;

/** The log in pieces: generated lines until `logPadding` bytes have gone, then each line that the test gave. */
function* pieces(job) {
  const stamp = (i) => job.completedAt.replace('Z', `.${String(i).padStart(7, '0')}Z`);
  yield Buffer.from('\uFEFF');
  if (job.given.logPadding) {
    const filler = Buffer.from(Array.from({ length: FILLER_LINES_PER_CHUNK }, (_, i) => `${stamp(0)} test filler::case_${i} ... ok\n`).join(''));
    for (let sent = 0; sent < job.given.logPadding; sent += filler.length) yield filler;
  }
  const ending = job.conclusion === 'FAILURE' ? '##[error]Process completed with exit code 1.' : 'Done.';
  const lines = (job.given.log ?? `##[group]Run ${job.name}\n##[endgroup]\n${ending}`).replace(/\n$/, '').split('\n');
  for (const [i, line] of lines.entries()) yield Buffer.from(/^\d{4}-\d\d-\d\dT\S+Z /.test(line) ? `${line}\n` : `${stamp(i)} ${line}\n`);
}

export async function serveLog(sim, req, res) {
  const { stats } = sim;
  stats.logDownloads++;
  if (req.headers.authorization) stats.logAuthForwarded++;
  const job = sim.links.get(req.url);
  if (!job) return void res.writeHead(403).end('<Error><Code>AuthenticationFailed</Code></Error>');

  const { latency, logDelay } = sim.config;
  if (latency?.log) await sleep(latency.log, null, { ref: false });
  if (logDelay && clock(sim.config) < job.changedMs + logDelay) return void res.writeHead(404).end('<Error><Code>BlobNotFound</Code></Error>');

  const faults = takeLogFaults(sim, job.repo);
  if (faults.length) stats.faulted++;
  const body = [...pieces(job)];
  res.writeHead(200, { 'content-type': 'text/plain', 'content-length': body.reduce((sum, piece) => sum + piece.length, 0) });
  if (faults.some((fault) => fault.kind === 'stalled_log')) {
    res.write(Buffer.concat(body.slice(0, 2)));
    return void sim.hang(res);
  }

  const pause = faults.find((fault) => fault.kind === 'slow_log')?.ms;
  async function* paced() {
    for (const piece of pause || job.given.logPadding ? body : [Buffer.concat(body)]) {
      stats.bytesOut += piece.length;
      yield piece;
      if (pause) await sleep(pause, null, { ref: false });
    }
  }
  // A client may hang up as soon as it has seen enough.
  await pipeline(paced, res).catch(() => {});
}
