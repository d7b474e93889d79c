import { expect, test } from 'vitest';
import { script } from '../../orchestrator/scripted-judge.ts';
import { eventually, startLab } from '../../orchestrator/test-lab.ts';
import { scratchFolder, vklab } from '../../support/vklab.ts';

const RED = script('regression', { reason: 'ADD regressed.' });

async function remoteLab() {
  const lab = await startLab();
  const { url, adminToken } = lab.server;
  const env = { VKLAB_URL: url, VKLAB_TOKEN: adminToken, VKLAB_DATA_DIR: await scratchFolder() };
  return { lab, agent: await lab.enrol(), command: (...args) => vklab(args, { env }) };
}

const refusal = (text) => ({ exitCode: 2, stdout: '', stderr: expect.stringMatching(text) });

test('runs are listed, shown and cancelled by a piece of their ids', async () => {
  const { lab, agent, command } = await remoteLab();
  const red = await lab.submit({ about: { pull: 7, title: 'Fuse \x1b[2Jadd' } });
  await (await agent.lease()).complete(RED);
  const { jobs } = await lab.finished(red);
  const open = await lab.submit();
  const [redId, openId] = [red, open].map(({ id }) => id.slice(-8));

  const { stdout: listing } = await command('runs');
  expect(listing).toMatch(new RegExp(`${openId}.*\n.*${redId}.*Regression.*#7 Fuse add`));
  const found = await command('runs', '#7', '--verdict', 'regression', '--json');
  expect(JSON.parse(found.stdout)).toMatchObject({ runs: [{ id: red.id }], next: null });

  expect(await command('show', redId.toUpperCase())).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('Regression: ADD regressed.'),
  });
  expect(JSON.parse((await command('show', jobs[0].id, '--json')).stdout)).toEqual(
    await lab.run(red),
  );
  expect(await command('show')).toMatchObject({
    exitCode: 3,
    stderr: expect.stringMatching(/^Now: /),
  });

  expect(await command('cancel', open.id.slice(0, 4))).toMatchObject(refusal(/fits several runs/));
  expect(await command('cancel', '%')).toMatchObject(refusal(/not 4 or more digits/));
  expect(await command('cancel', '0'.repeat(12))).toMatchObject(refusal(/has no run/));
  expect((await command('cancel', openId)).stdout).toContain('is cancelled');
  expect(await lab.run(open)).toMatchObject({ state: 'cancelled' });
  expect((await command('cancel', redId)).stdout).toContain('was over already');
  expect(await command('repro', openId)).toMatchObject(refusal(`Run ${open.id} has no job with`));
});

test('a log is followed to its end as plain text, and each line comes once', async () => {
  const { lab, agent, command } = await remoteLab();
  const run = await lab.submit();
  const lease = await agent.lease();
  const long = Array.from({ length: 1500 }, (_, index) => `${index} ${'x'.repeat(500)}`);
  await lease.log(0, `${long.join('\n')}\n`);
  await lease.log(1, `${long.join('\n')}\n`);
  const following = command('log', '--follow');
  let printed = '';
  following.stdout.on('data', (text) => {
    printed += text;
  });
  await eventually(() => expect(printed).toContain('1499 '));
  await lease.log(2, '\x1b]0;title\x07ADD(): \x1b[31mFAIL\x1b[0m\n');
  await lease.complete(RED);

  const lines = [...long, ...long, 'ADD(): FAIL'];
  expect((await following).stdout.split('\n').slice(1)).toEqual(lines);
  const items = JSON.parse((await command('log', run.id, '--suite', 'ops', '--json')).stdout);
  expect(items).toHaveLength(lines.length);
  expect(items.at(-1)).toMatchObject({
    jobId: lease.jobId,
    attemptId: lease.id,
    text: lines.at(-1),
  });
  expect(await command('log', '--suite', 'timing')).toMatchObject(refusal(/It has .* --suite ops/));
});

test('a rerun with --fail-fast ends at the first confirmed regression', async () => {
  const { lab, agent, command } = await remoteLab();
  const first = await lab.submit();
  await (await agent.lease()).complete(script('pass'));
  await lab.finished(first);

  const repeating = command('rerun', first.id.slice(-8), '--fail-fast', '--json');
  const lease = await agent.lease();
  await lease.evidence(0, [...RED, { type: 'first-red' }]);

  const { exitCode, stdout } = await repeating;
  expect(JSON.parse(stdout)).toMatchObject({
    parentId: first.id,
    state: 'cancelled',
    verdict: 'regression',
  });
  expect(exitCode).toBe(1);
});

test('a data folder that never had a lab gets none for a listing', async () => {
  const env = { VKLAB_URL: '', DATABASE_URL: '', VKLAB_DATA_DIR: await scratchFolder() };
  expect(await vklab(['runs'], { env })).toMatchObject(refusal(/has no runs yet/));
});
