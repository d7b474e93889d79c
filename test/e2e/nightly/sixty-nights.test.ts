import { expect, test } from 'vitest';
import { configOf, REPOSITORY, startNightLab } from '../../orchestrator/nightly/night-lab.ts';
import { eventually } from '../../orchestrator/test-lab.ts';
import { QUEUE_BACKENDS } from '../../support/services.ts';

const LINE = '30 2 * * *';
const HOUR_MS = 3_600_000;

/** Berlin's clocks skip 02:30 on 28 March 2027, and show it twice on 31 October. */
const SEASONS = {
  postgres: { first: '2027-03-01', change: '2027-03-29', offsets: [1, 2] },
  redis: { first: '2027-10-01', change: '2027-11-01', offsets: [2, 1] },
};

/** By the number of the night, from 0. The lab is down for three, and back at noon after the last. */
const OUTAGE = [40, 41, 42];
const BROKEN = { SCALE: { from: 10, until: 20 }, ROLL: { from: 41, until: 50 } };

function instantsOf({ first, change, offsets: [before, after] }) {
  return Array.from({ length: 60 }, (_, night) => {
    const day = Date.parse(first) + night * 24 * HOUR_MS;
    return day + (2.5 - (day < Date.parse(change) ? before : after)) * HOUR_MS;
  });
}

function brokenAt(night: number) {
  const spans = Object.entries(BROKEN);
  return spans.filter(([, { from, until }]) => from <= night && night < until).map(([op]) => op);
}

test.each(QUEUE_BACKENDS)('60 nights over two replicas on %s queues', async (backend) => {
  const instants = instantsOf(SEASONS[backend]);
  const config = configOf({ schedule: LINE, timezone: 'Europe/Berlin' });
  const time = new Date(instants[0] - HOUR_MS).toISOString();
  const lab = await startNightLab({ backend, config, time });
  let replica = await lab.startReplica();
  const queues = await lab.openQueues();
  await lab.serve();

  const commits = [];
  for (const [night, instant] of instants.entries()) {
    if (night === OUTAGE[0]) await Promise.all([lab.server.close(), replica.close()]);
    commits.push(await lab.commit({ broken: brokenAt(night) }));
    if (night === OUTAGE.at(-1)) {
      lab.setTime(instant + 10 * HOUR_MS);
      [replica] = await Promise.all([lab.startReplica(), lab.restart()]);
    } else if (OUTAGE.includes(night)) continue;
    // The job scheduler goes by the real clock. Its message is lost, or else comes early and twice.
    else if (night % 10 === 5) lab.setTime(instant + 60_000);
    else {
      queues.send('nights', REPOSITORY);
      lab.setTime(instant + 60_000);
      queues.send('nights', REPOSITORY);
    }
    const latest = { dueAt: new Date(instant).toISOString(), state: 'done' };
    await eventually(async () => expect((await lab.nights()).nights[0]).toMatchObject(latest));
    // An hour on, the clocks that were put back show the night's time again.
    if (!OUTAGE.includes(night)) lab.setTime(instant + HOUR_MS + 60_000);
    if (night === 25) await lab.restart();
  }

  const missed = OUTAGE.slice(0, -1);
  const regressing = [BROKEN.SCALE.from, OUTAGE.at(-1)];
  const expected = instants.map((instant, night) => ({
    schedule: LINE,
    dueAt: new Date(instant).toISOString(),
    ...(missed.includes(night)
      ? { state: 'missed', runId: null, reason: expect.stringContaining('The lab was down') }
      : { commit: commits[night], verdict: regressing.includes(night) ? 'regression' : 'pass' }),
  }));
  expect((await lab.nights()).nights.toReversed()).toMatchObject(expected);
  const runs = await lab.sql(`SELECT id FROM "Run" WHERE trigger = 'nightly'`);
  expect(runs).toHaveLength(60 - missed.length);

  // ROLL broke while the lab was down, so its commit never had a night of its own.
  const records = Object.entries(BROKEN).map(([op, { from }]) => ({
    title: `3 cases of \`${op}\` fail`,
    state: 'fixed',
    blame: { kind: 'commit', commit: { id: commits[from] } },
  }));
  await eventually(async () =>
    expect((await lab.regressions()).toReversed()).toMatchObject(records),
  );
});
