import { supportOf } from '../../core/history/op-support.ts';
import { CASE_STATES } from '../../core/protocol/case-states.ts';
import { MEASURES } from '../../core/protocol/history.ts';
import { insertRows } from '../../orchestrator/store/bulk.ts';
import { randomness } from './timing-simulation.ts';

const ENVIRONMENT = { hash: 'generated', content: { 'gpu.name': 'Generated GPU' } };
const FLAKY_CASES = 200;
const FLAKE_RATE = 0.1;
const NIGHTS_PER_DRIVER = 90;

/**
 * Fills the history tables as nights would have, far faster than recording each. On each track a
 * tenth of the cases are unsupported and 200 are flaky, every night one case loses support, and
 * every perf case is timed every night and has a step.
 *
 * `tracks` are `{ target, lineage }`, and `nights`, oldest first, `{ runId, commit, at }`.
 */
export async function generateHistory(db, { repository, tracks, nights, cases, perfCases }) {
  const repositoryName = repository;
  await db.knownEnvironment.createMany({ data: ENVIRONMENT, skipDuplicates: true });
  await insertRows(
    db,
    'KnownCase',
    cases.map((name, number) => ({ repositoryName, number, name })),
  );
  for (const [seed, { target, lineage }] of tracks.entries()) {
    const random = randomness(seed);
    const data = { repositoryName, target, lineage, states: new Uint8Array() };
    const track = await db.track.create({ data });
    const ops = await addPoints(db, track, 'ops', nights, cases.length);
    const timing = await addPoints(db, track, 'timing', nights, perfCases.length);
    await addCases(db, track, ops, cases, random);
    await insertRows(db, 'Series', [
      ...MEASURES.map((quantity) => seriesOf(track, quantity, '', ops, 300, random)),
      ...perfCases.flatMap((name) => [
        seriesOf(track, 'ratio', name, timing, 1, random),
        seriesOf(track, 'reference', name, timing, 100, random),
      ]),
    ]);
  }
  await db.$executeRaw`ANALYZE`;
}

async function addPoints(db, { id, repositoryName, lineage }, suite, nights, passed) {
  const classOn = (n) => `${lineage} 25.${Math.floor(n / NIGHTS_PER_DRIVER)}`;
  const data = nights.map(({ runId, commit, at }, n) => ({
    trackId: id,
    repositoryName,
    suite,
    runId,
    jobId: `${runId}-${id}-${suite}`,
    at,
    commit,
    tree: commit,
    reference: suite === 'timing' ? nights[0].commit : null,
    class: classOn(n),
    formerClass: n > 0 && classOn(n - 1) !== classOn(n) ? classOn(n - 1) : null,
    environmentHash: ENVIRONMENT.hash,
    verdict: 'pass',
    reason: 'Generated.',
    built: true,
    tested: true,
    passed,
    failing: 0,
    flaky: 0,
    worse: 0,
    notRun: '',
  }));
  const points = await db.point.createManyAndReturn({ data, select: { id: true } });
  return points.map((point) => point.id);
}

async function addCases(db, { id: trackId }, pointIds, names, { uniform }) {
  const states = names.map((_, number) => (number % 10 === 9 ? 'unsupported' : 'passed'));
  const flaky = [...states.keys()].filter((number) => number % 10 === 0).slice(0, FLAKY_CASES);
  const turns = [];
  const changes = [];
  for (const [n, pointId] of [...pointIds.entries()].slice(1)) {
    const turn = (caseNumber, now) => {
      const [before, flake] = [states[caseNumber], now === 'flaky' ? 'failed' : null];
      states[caseNumber] = now;
      if (now === before && !flake) return;
      turns.push({ pointId, caseNumber, before, now, flake, earlierId: pointIds[n - 1] });
    };
    for (const number of flaky) turn(number, uniform() < FLAKE_RATE ? 'flaky' : 'passed');
    const lost = 10 * n + 1;
    if (lost >= names.length) continue;
    turn(lost, 'unsupported');
    changes.push({ pointId, op: names[lost].split('(')[0], types: 'f32', gained: 0, lost: 1 });
  }
  const bytes = Uint8Array.from(states, (state) => CASE_STATES.indexOf(state));
  await db.track.update({ where: { id: trackId }, data: { states: bytes } });
  await insertRows(db, 'Turn', turns);
  await insertRows(db, 'SupportChange', changes);
  const ops = supportOf({ names, states: bytes }, () => true);
  await insertRows(
    db,
    'OpSupport',
    ops.map((op) => ({ trackId, ...op })),
  );
}

function seriesOf({ id: trackId }, quantity, name, pointIds, level, { uniform }) {
  const after = 1 + Math.floor(uniform() * (pointIds.length - 1));
  const valueOn = (n) => level * (n < after ? 1 : 1.1) * (0.99 + 0.02 * uniform());
  const values = pointIds.map((_, n) => Number(valueOn(n).toPrecision(5)));
  const [from, to] = [Math.log(level), Math.log(1.1 * level)];
  const steps = [{ kind: 'step', from, to, before: after - 1, after }];
  return { trackId, quantity, name, pointIds, values, steps };
}
