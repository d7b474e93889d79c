import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { serveGit } from '../../support/git-server.ts';
import { AT, startNightLab } from './night-lab.ts';

test("a remote's password is used, and never shown", async () => {
  const lab = await startNightLab();
  const server = createServer((request, response) => {
    const isKnown = request.headers.authorization === `Basic ${btoa('lab:s3cr@t')}`;
    if (isKnown) void serveGit(lab.origin, request, response);
    else response.writeHead(403).end();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const address = `127.0.0.1:${server.address().port}/ggml.git`;
  const follow = (password) =>
    lab.call(`PUT ${AT}/remote`, { url: `http://lab:${password}@${address}` });

  const refused = await follow('s3cr-wrong');
  expect(refused).toMatchObject({ status: 400, body: { message: expect.stringContaining('403') } });
  expect((await follow('s3cr%40t')).body).toEqual({ url: `http://${address}`, branch: 'main' });
  const tip = await lab.commit();
  expect((await lab.run(await lab.startNight())).head.commit).toBe(tip);
  const actions = await lab.call('GET /api/actions');
  expect(JSON.stringify([refused.body, actions.body, lab.logLines])).not.toContain('s3cr');
});
