import { createHash } from 'node:crypto';

const HISTORY = ['health', 'measures', 'flaky', 'support'];

/** What a lab's API says of all that it has stored, by path. */
export async function readReplies(url, token) {
  const replies = {};
  async function get(path) {
    const response = await fetch(`${url}/api/${path}`, {
      headers: { authorization: `Bearer ${token}` },
    });
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    const isJson = response.headers.get('content-type')?.includes('json');
    replies[path] = isJson ? await response.json() : digestOf(await response.text());
    return replies[path];
  }

  for (const { id } of (await get('runs?limit=100')).runs) await readRun(get, id);
  for (const { name } of (await get('repositories')).repositories) {
    for (const part of ['nights', 'targets', ...HISTORY.map((it) => `history/${it}`)]) {
      await get(`repositories/${name}/${part}`);
    }
  }
  for (const { id } of (await get('regressions')).regressions) await readRegression(get, id);
  for (const path of ['agents', 'fleet', 'builds', 'tokens', 'actions']) await get(path);
  return replies;
}

async function readRun(get, runId) {
  await get(`runs/${runId}/summary`);
  for (const { id, result } of (await get(`runs/${runId}`)).jobs) {
    for (const part of ['', '/summary', '/cases', '/timings', '/log'])
      await get(`jobs/${id}${part}`);
    const [changed] = result.changes;
    if (changed) await get(`jobs/${id}/case?name=${encodeURIComponent(changed.name)}`);
  }
}

async function readRegression(get, id) {
  const { repository, symptoms, bisections } = await get(`regressions/${id}`);
  for (const bisection of bisections) await get(`bisections/${bisection.id}`);
  const name = encodeURIComponent(symptoms[0].name);
  await get(`repositories/${repository}/history/case?name=${name}`);
}

const digestOf = (text) => ({
  length: text.length,
  sha256: createHash('sha256').update(text).digest('hex'),
});
