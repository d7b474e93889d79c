// Times each of the dashboard's pages, at the API and in Chromium, on a year of generated history.
//   npm run bench:dashboard -- [--runs N] [--days N] [--rounds N] [--keep FOLDER] [--serve]
// With --serve it prints a link that signs in, and serves until Ctrl-C. With --keep the generated
// lab stays in that folder, and is used again from there.
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import Table from 'cli-table3';
import { median, quantile } from 'simple-statistics';
import { measureInBrowser } from './dashboard-browser.js';
import { pagesOf } from './dashboard-pages.js';
import { withGeneratedLab } from './generated-lab.js';

const LIMIT_MS = 200;
const WARM_UP_ROUNDS = 3;

const { values: flags } = parseArgs({
  options: {
    runs: { type: 'string', default: '20000' },
    days: { type: 'string', default: '365' },
    rounds: { type: 'string', default: '40' },
    keep: { type: 'string' },
    serve: { type: 'boolean' },
  },
});

/** The calls come as a browser's do: by cookie, with gzip. */
async function signIn({ url, adminToken: secret }) {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' } };
  const reply = await fetch(`${url}/api/session`, { ...request, body: JSON.stringify({ secret }) });
  const headers = { cookie: reply.headers.get('set-cookie').split(';')[0] };
  return async (path) => {
    const began = performance.now();
    const response = await fetch(url + path, { headers });
    const body = await response.arrayBuffer();
    if (!response.ok) throw new Error(`${path}: ${response.status} ${Buffer.from(body)}`);
    return { path, bytes: body.byteLength, ms: performance.now() - began };
  };
}

/** A page makes all its calls at once, and has waited when the last has come. */
async function measure(get, pages) {
  const loads = new Map(Object.keys(pages).map((name) => [name, []]));
  for (let round = -WARM_UP_ROUNDS; round < Number(flags.rounds); round++) {
    for (const [name, callsOf] of Object.entries(pages)) {
      const calls = await Promise.all(callsOf(round + WARM_UP_ROUNDS).map(get));
      if (round >= 0) loads.get(name).push(calls.toSorted((a, b) => b.ms - a.ms));
    }
  }
  return loads;
}

function report(loads) {
  const head = ['Page', 'Calls', 'KB', 'Median ms', 'p95 ms', 'Last to answer'];
  const table = new Table({ head, style: { head: [], border: [], compact: true } });
  for (const [name, rounds] of loads) {
    const times = rounds.map(([last]) => last.ms);
    const [calls] = rounds;
    const kilobytes = calls.reduce((sum, { bytes }) => sum + bytes, 0) / 1000;
    const p95 = quantile(times, 0.95);
    const last = calls[0].path.split('?')[0].split('/').at(-1).slice(0, 12);
    table.push([name, calls.length, ...[kilobytes, median(times), p95].map(Math.round), last]);
    if (p95 > LIMIT_MS) process.exitCode = 1;
  }
  console.log(table.toString());
  console.log(`${process.exitCode ? 'NOT every' : 'Every'} page is within ${LIMIT_MS} ms at p95.`);
}

const extent = { runs: Number(flags.runs), days: Number(flags.days) };
await withGeneratedLab(extent, flags.keep, async (lab, generated) => {
  if (!flags.serve) {
    report(await measure(await signIn(lab), pagesOf(generated)));
    if (!(await measureInBrowser(lab, generated))) process.exitCode = 1;
    return;
  }
  await lab.vklab({ stdout: 'inherit' })`node dist/vklab.js dashboard`;
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
});
