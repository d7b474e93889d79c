import { pino } from 'pino';
import { expect, test } from 'vitest';
import { saveToken } from '../../agent/lease/credentials.ts';
import { joinLab } from '../../agent/lease/enrol.ts';
import { PROTOCOL_VERSION } from '../../core/api/lease.ts';
import { InputError } from '../../core/errors.ts';
import { scratchFolder } from '../support/vklab.ts';
import { startLab } from './test-lab.ts';

test.each([
  ['older', 1, "Update the agent's vklab"],
  ['newer', PROTOCOL_VERSION + 1, "Update the lab's vklab"],
])('an agent whose protocol is %s is told how to upgrade', async (_, protocol, remedy) => {
  const lab = await startLab();
  const { token } = await lab.enrol();
  const { url, joinToken } = lab.server;
  const [folder, logger] = [await scratchFolder(), pino({ enabled: false })];
  const { signal } = new AbortController();
  const joining = { url, joinToken, name: 'other', version: '9.9.9', folder, logger, signal };
  // The rest of another protocol's body may have any shape.
  const join = () => joinLab(joining, { profile: { protocol } }).catch((error) => error);

  const whenEnrolling = await join();
  await saveToken(folder, joining, token);
  const whenPolling = await join();

  for (const error of [whenEnrolling, whenPolling]) {
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(
      `The agent speaks protocol ${protocol} and the lab speaks ${PROTOCOL_VERSION}. ${remedy}`,
    );
    expect(error.message).toContain('vklab invite --update');
  }
  expect((await lab.call('GET /api/agents')).body.agents).toMatchObject([{ name: 'bench' }]);
});
