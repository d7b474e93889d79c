import { randomUUID } from 'node:crypto';
import { urlOf } from '../e2e/lab/test-lab.ts';
import { serviceVariables } from './services.ts';

/** A lab with no agent of its own, which lasts for one test. `start` is a test lab's. */
export async function startEmptyLab({ start }) {
  const tokens = { VKLAB_TOKEN: randomUUID(), VKLAB_JOIN_TOKEN: randomUUID() };
  const lab = start('lab', ['serve', '--port', '0'], { ...(await serviceVariables()), ...tokens });
  const env = { ...tokens, VKLAB_URL: await urlOf(lab) };
  const command = (...args: string[]) => start('client', [...args, '--json'], env);
  return {
    command,
    startAgent: (flags: string[], variables = {}) =>
      start('agent', ['agent', ...flags], { ...env, ...variables }),
    async logOf({ id }) {
      const headers = { authorization: `Bearer ${tokens.VKLAB_TOKEN}` };
      return (await fetch(new URL(`api/jobs/${id}/log`, env.VKLAB_URL), { headers })).text();
    },
    /** Why its one agent is paused. */
    pause: async () =>
      JSON.parse((await command('devices', '--lab').ending).stdout).agents[0].pause,
  };
}
