import { setImmediate as settled } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Workload } from '../../../agent/tasks/device-slots.ts';
import { GEFORCE, RADEON } from '../../support/fleet.ts';

const DEVICES = [GEFORCE, RADEON];

/** A task that runs, once its place is free, until the test ends it. */
function start(workload, id, device, suite = 'ops') {
  const task = { begun: false, end() {} };
  workload.start({ id, deviceId: device.id, spec: { suite } }, DEVICES, async ({ vacated }) => {
    await vacated;
    task.begun = true;
    await new Promise((resolve) => {
      task.end = resolve;
    });
  });
  return task;
}

test.each([
  ['a free GPU', 'ops', 2, true],
  ["the owner's last task", 'ops', 1, false],
  ['a timing', 'timing', 2, false],
])('whether an agent asks for more beside %s', async (_, suite, most, asks) => {
  const workload = new Workload();
  const task = start(workload, 'a', GEFORCE, suite);
  const room = workload.untilRoom(DEVICES, most).then(() => true);
  expect(await Promise.race([room, settled(false)])).toBe(asks);
  await settled();
  task.end();
  expect(await room).toBe(true);
});

test('a task waits for the cancelled one that is still on its GPU', async () => {
  const workload = new Workload();
  const tasks = [GEFORCE, GEFORCE, RADEON].map((gpu, id) => start(workload, String(id), gpu));
  await settled();
  expect(tasks.map(({ begun }) => begun)).toEqual([true, false, true]);
  tasks[0].end();
  await settled();
  expect(tasks[1].begun).toBe(true);
  expect(workload.leases).toEqual(['1', '2']);
});
