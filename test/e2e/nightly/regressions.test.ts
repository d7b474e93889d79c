import { describe, expect, test } from 'vitest';
import { renderNight } from '../../../core/reports/nightly-run.ts';
import { AT, configOf, startNightLab } from '../../orchestrator/nightly/night-lab.ts';
import { eventually } from '../../orchestrator/test-lab.ts';
import { GEFORCE, RADEON } from '../../support/fleet.ts';
import { git } from '../../support/git.ts';

const TARGETS = { nv: { device: { vendor: 'nvidia' } }, amd: { device: { vendor: 'amd' } } };
const NEW_DRIVER = { 'driver.version': '2.0' };

const blaming = (id) => ({ kind: 'commit', commit: { id } });
const byTitle = (records) => records.toSorted((a, b) => a.title.localeCompare(b.title));
const THE_DRIVER = {
  kind: 'environment',
  differences: [{ key: 'driver.version', before: '1.0', now: '2.0' }],
};

/** A lab whose first night has passed. `machine` can be changed between nights. */
async function afterOneNight({ devices = [GEFORCE], ...options } = {}) {
  const lab = await startNightLab(options);
  const machine = {};
  const agents = await Promise.all(devices.map((device) => lab.serve(device, machine)));
  const tonight = async (request = {}) => lab.findings(await lab.night(request));
  expect(await tonight()).toEqual([]);
  async function commits(...behaviours) {
    const made = [];
    for (const behaviour of behaviours) made.push(await lab.commit(behaviour));
    return made;
  }
  const detail = async ({ id }) => (await lab.call(`GET /api/regressions/${id}`)).body;
  return Object.assign(lab, { machine, agents, tonight, commits, detail });
}

describe('a tracked regression', () => {
  test('is one record for each cause on two targets and replicas, from open to fixed', async () => {
    const config = configOf({}, { targets: TARGETS });
    const lab = await afterOneNight({ config, devices: [GEFORCE, RADEON] });
    await lab.startReplica();
    const one = { broken: ['SCALE'], unsupported: ['ADD'] };
    const both = { ...one, broken: ['SCALE', 'ROLL'] };
    const [, first, , , , second] = await lab.commits({}, one, one, { builds: false }, one, both);

    const [roll, scale] = byTitle(await lab.tonight());
    const places = [{ target: expect.any(String) }, { target: expect.any(String) }];
    expect(byTitle(await lab.regressions())).toMatchObject([
      { title: '3 cases of `ROLL` fail', state: 'open', blame: blaming(second), places },
      {
        title: '3 cases of `SCALE` fail, and 3 cases of `ADD` lost support',
        kind: 'failure',
        cases: 6,
        blame: blaming(first),
        places,
      },
    ]);
    const { finding, command, bisections, symptoms } = await lab.detail(scale);
    expect(finding.kind).toBe('wrong-result');
    expect(command).toContain('SCALE');
    expect(symptoms[0].targets.toSorted()).toEqual(['amd', 'nv']);
    // The second target only checks, and confirms what the first has found.
    const { body: whole } = await lab.call(`GET /api/bisections/${bisections[1].id}`);
    expect(whole.steps.map(({ purpose }) => purpose)).toEqual(['check', 'confirm', 'confirm']);
    expect(whole.regressions.map(({ id }) => id).sort()).toEqual([roll.id, scale.id].sort());
    expect(bisections[1]).toMatchObject({
      steps: [{ purpose: 'check' }, { purpose: 'confirm', head: { id: first }, outcome: 'bad' }],
      causes: [{ blame: blaming(first) }],
    });
    expect(await lab.run({ id: bisections[0].steps[0].runId })).toMatchObject({
      trigger: 'bisection',
      parentId: scale.places[0].runId,
    });

    const note = 'Reported upstream';
    const known = await lab.call(`POST /api/regressions/${roll.id}/acknowledge`, { note });
    expect(known.body).toMatchObject({ state: 'acknowledged', acknowledgement: { note } });
    const { actions } = (await lab.call('GET /api/actions')).body;
    expect(actions[0]).toMatchObject({ action: 'acknowledge', subject: roll.id, detail: note });
    expect(await lab.tonight()).toEqual([]);

    await lab.commit({ broken: ['ROLL'], unsupported: ['ADD'] });
    expect(await lab.tonight()).toMatchObject([
      {
        id: scale.id,
        state: 'open',
        kind: 'lost-support',
        cases: 3,
        title: '3 cases of `ADD` lost support',
      },
    ]);
    await lab.commit({ broken: ['ROLL'] });
    expect(await lab.tonight()).toMatchObject([{ id: scale.id, state: 'fixed' }]);
    expect(await lab.regressions('?state=unfixed')).toMatchObject([{ id: roll.id }]);
    expect(await lab.regressions('?target=amd&case=ADD(type=f32,n=1)')).toMatchObject([
      { id: scale.id },
    ]);
    expect(await lab.regressions('?repository=other')).toEqual([]);
    const late = await lab.call(`POST /api/regressions/${scale.id}/acknowledge`, { note });
    expect(late).toMatchObject({ status: 409, body: { message: 'This regression is fixed.' } });
  });

  test('names the ops that `scope: affected` would have missed', async () => {
    const lab = await afterOneNight();
    const gap = await lab.commitShader('scale', { broken: ['SCALE', 'ROLL'], retraced: ['SCALE'] });
    // A pull request that edits the CPU's reference would have run them all.
    const unknown = await lab.commit(
      { broken: ['SCALE', 'ROLL', 'ADD'], retraced: ['SCALE'] },
      { 'src/ggml-cpu/ops.cpp': '// edited' },
    );
    const night = await lab.night();
    const regressions = byTitle(await lab.findings(night));
    expect(regressions).toMatchObject([
      { blame: blaming(unknown), outsideScope: [] },
      { blame: { ...blaming(gap), affected: ['SCALE'] }, outsideScope: ['ROLL'] },
    ]);
    const report = renderNight({ ...night, regressions }, 'markdown');
    expect(report.match(/would have missed[^.]*/g)).toEqual(['would have missed `ROLL`']);
  });

  test('can be cancelled, acknowledged and searched again, and keeps its note', async () => {
    const lab = await afterOneNight();
    const [, culprit] = await lab.commits({}, { broken: ['ADD'] }, { broken: ['ADD'] });
    const [agent] = lab.agents;
    await agent.stop();
    const night = await lab.startNight();
    await agent.doOne();
    const [record] = await eventually(async () => {
      const records = await lab.regressions();
      expect(records).toMatchObject([{ blame: { doubt: 'searching' } }]);
      expect((await lab.detail(records[0])).bisections[0].steps).toHaveLength(1);
      return records;
    });
    const again = () => lab.call(`POST /api/regressions/${record.id}/bisect`);
    expect((await again()).status).toBe(409);

    const [{ id, steps }] = (await lab.detail(record)).bisections;
    expect((await lab.call(`POST /api/bisections/${id}/cancel`)).body.state).toBe('cancelled');
    expect(await lab.run({ id: steps[0].runId })).toMatchObject({ state: 'cancelled' });
    expect(await lab.findings(night)).toMatchObject([{ blame: { doubt: 'cancelled' } }]);
    await lab.call(`POST /api/regressions/${record.id}/acknowledge`, { note: 'Later' });

    expect((await again()).body.blame.doubt).toBe('searching');
    await agent.resume();
    await lab.findings(night);
    expect(await lab.detail(record)).toMatchObject({
      id: record.id,
      state: 'acknowledged',
      blame: blaming(culprit),
      bisections: [{ state: 'cancelled' }, { state: 'done', startedBy: expect.any(String) }],
    });
  });

  test('of the build is bisected, and fixed when it builds again', async () => {
    const lab = await afterOneNight();
    const [, culprit] = await lab.commits({}, { builds: false }, { builds: false });
    expect(await lab.tonight()).toMatchObject([
      { title: 'The build fails', blame: blaming(culprit) },
    ]);
    await lab.commit();
    expect(await lab.tonight()).toMatchObject([{ state: 'fixed' }]);
  });

  test('is fixed when its cases are switched off, which is one of its own', async () => {
    const lab = await afterOneNight();
    await lab.commit({ broken: ['ADD'] });
    const [{ id }] = await lab.tonight();
    const off = await lab.commit({ unsupported: ['ADD'] });
    expect(await lab.tonight()).toMatchObject([
      { id, state: 'fixed' },
      { kind: 'lost-support', state: 'open', blame: blaming(off) },
    ]);
  });

  test('comes of a night against an older base, and only once', async () => {
    const lab = await startNightLab();
    await lab.serve();
    const culprit = await lab.commit({ broken: ['ADD'] });
    await lab.commit({ broken: ['ADD'] });
    expect(await lab.findings(await lab.night())).toEqual([]);
    const against = async () => lab.findings(await lab.night({ base: lab.first }));
    expect(await against()).toMatchObject([{ cases: 3, blame: blaming(culprit) }]);
    expect(await against()).toEqual([]);
  });

  test('does not go on blaming a commit that a force-push dropped', async () => {
    const lab = await afterOneNight();
    await lab.commit({ broken: ['ADD'] });
    const [{ id }] = await lab.tonight();
    await git(lab.origin, 'reset', '--quiet', '--hard', lab.first);
    const [, culprit] = await lab.commits({}, { broken: ['ADD'] });
    expect(await lab.tonight()).toMatchObject([
      { id, state: 'fixed' },
      { state: 'open', blame: blaming(culprit) },
    ]);
  });

  test('that comes and goes is fixed only when many runs pass', async () => {
    const lab = await afterOneNight();
    const flaky = { flaky: ['ROLL'] };
    const [, culprit] = await lab.commits({}, flaky, flaky);
    const records = await lab.tonight({ options: { repeats: 60 } });
    expect(records).toMatchObject([{ kind: 'intermittent', cases: 3, blame: blaming(culprit) }]);
    for (const behaviour of [flaky, flaky]) {
      await lab.commit(behaviour);
      await lab.tonight();
      expect(await lab.regressions()).toMatchObject([{ state: 'open' }]);
    }
    await lab.commit();
    expect(await lab.tonight()).toMatchObject([{ id: records[0].id, state: 'fixed' }]);
  });

  test('of speed names each commit that slowed a case, and ends when it recovers', async () => {
    const lab = await afterOneNight({ config: configOf({ suites: ['timing'] }) });
    const [some, more] = [{ slow: { ADD: 1.2 } }, { slow: { ADD: 1.8, ROLL: 1.3 } }];
    const [, first, , second] = await lab.commits({}, some, some, more, more);
    expect(byTitle(await lab.tonight())).toMatchObject([
      { kind: 'slowdown', cases: 1, blame: blaming(first) },
      { kind: 'slowdown', cases: 2, blame: blaming(second) },
    ]);
    await lab.commit();
    expect(await lab.tonight()).toMatchObject([{ state: 'fixed' }, { state: 'fixed' }]);
  });
});

describe('a regression whose target leaves the config', () => {
  const withTargets = (targets) => ({ 'vklab.yml': configOf({}, { targets }) });

  test('follows a rename, and is closed where nothing takes its place', async () => {
    const config = configOf({}, { targets: TARGETS });
    const lab = await afterOneNight({ config, devices: [GEFORCE, RADEON] });
    await lab.commit({ broken: ['ADD', 'ROLL'] });
    const [record] = await lab.tonight();

    await lab.commit({ broken: ['ADD'] }, withTargets({ rtx: TARGETS.nv }));
    await lab.tonight();
    const { state, title, symptoms, fixes } = await lab.detail(record);
    expect([state, title]).toEqual(['open', '3 cases of `ADD` fail']);
    expect(symptoms.flatMap(({ targets }) => targets)).toEqual(['rtx', 'rtx', 'rtx']);
    expect(fixes.find(({ runId }) => runId === null).targets).toEqual(['amd']);
    const { targets } = (await lab.call(`GET ${AT}/targets`)).body;
    expect(targets.map(({ health }) => health)).toEqual(['away', 'away', 'regression']);

    const fix = await lab.commit();
    expect(await lab.tonight()).toMatchObject([{ id: record.id, state: 'fixed' }]);
    expect((await lab.detail(record)).fixes.map(({ commits }) => commits)).toContainEqual([
      expect.objectContaining({ id: fix }),
    ]);
  });
});

describe('after a new driver', () => {
  test("what the last good commit fails too is the driver's, and the rest a commit's", async () => {
    const lab = await afterOneNight();
    Object.assign(lab.machine, { broken: ['ADD'], environment: NEW_DRIVER });
    const [, culprit] = await lab.commits({}, { broken: ['ROLL'] }, { broken: ['ROLL'] });
    expect(byTitle(await lab.tonight())).toMatchObject([
      { title: '3 cases of `ADD` fail', blame: { ...THE_DRIVER, good: { id: lab.first } } },
      { title: '3 cases of `ROLL` fail', blame: blaming(culprit) },
    ]);
  });

  test("a reference that slows too is the driver's", async () => {
    const lab = await afterOneNight({ config: configOf({ suites: ['timing'] }) });
    Object.assign(lab.machine, { slow: { SCALE: 1.5 }, environment: NEW_DRIVER });
    await lab.commit();
    expect(await lab.tonight()).toMatchObject([{ kind: 'slowdown', blame: THE_DRIVER }]);
  });
});

describe('the environment is not blamed', () => {
  test('for a case that the good commit can no longer be built to run', async () => {
    const lab = await afterOneNight();
    Object.assign(lab.machine, { unbuildable: [lab.first], environment: NEW_DRIVER });
    await lab.commit({ broken: ['ADD'] });
    await lab.tonight();
    const why = expect.stringContaining('does not build');
    expect(await lab.tonight()).toMatchObject([{ blame: { doubt: 'good-fails', why } }]);
  });

  test('for a flake that was there before it changed', async () => {
    const lab = await startNightLab();
    const machine = { flaky: ['ADD'] };
    await lab.serve(GEFORCE, machine);
    const tonight = async () => lab.findings(await lab.night({ options: { repeats: 60 } }));
    await tonight();
    // A lucky night.
    machine.flaky = [];
    await tonight();
    Object.assign(machine, { flaky: ['ADD', 'ROLL'], environment: NEW_DRIVER });
    expect(await tonight()).toMatchObject([
      { title: '3 cases of `ROLL` fail now and then', blame: THE_DRIVER },
    ]);
  });
});

describe('no commit is blamed', () => {
  test('on a target where the good one fails, though one is on another', async () => {
    const lab = await startNightLab({ config: configOf({}, { targets: TARGETS }) });
    const radeon = {};
    await Promise.all([lab.serve(GEFORCE), lab.serve(RADEON, radeon)]);
    await lab.findings(await lab.night());
    radeon.broken = ['ADD'];
    await lab.commit();
    const culprit = await lab.commit({ broken: ['ADD'] });
    const records = await lab.findings(await lab.night());
    expect(records.toSorted((a, b) => a.blame.kind.localeCompare(b.blame.kind))).toMatchObject([
      { blame: blaming(culprit), places: [{ target: 'nv' }] },
      { blame: { doubt: 'good-fails' }, places: [{ target: 'amd' }] },
    ]);
  });

  test('when the good one fails and nothing is known to have changed', async () => {
    const lab = await afterOneNight();
    Object.assign(lab.machine, { broken: ['ADD'] });
    await lab.commit();
    const why = expect.stringContaining(
      `The good commit, ${lab.first.slice(0, 9)}, goes wrong too`,
    );
    expect(await lab.tonight()).toMatchObject([{ blame: { doubt: 'good-fails', why } }]);
  });

  test('for what a force-push brought back, though one is for what it broke', async () => {
    const lab = await startNightLab();
    await lab.serve();
    const fork = await lab.commit({ broken: ['ADD'] });
    const dropped = await lab.commit();
    await lab.findings(await lab.night());
    await git(lab.origin, 'reset', '--quiet', '--hard', fork);
    await lab.commit({ broken: ['ADD'] });
    const culprit = await lab.commit({ broken: ['ADD', 'ROLL'] });

    const why = expect.stringMatching(`${dropped.slice(0, 9)}.*force-push.*${fork.slice(0, 9)}`);
    expect(byTitle(await lab.findings(await lab.night()))).toMatchObject([
      { title: '3 cases of `ADD` fail', blame: { doubt: 'not-ancestor', why } },
      { title: '3 cases of `ROLL` fail', blame: blaming(culprit) },
    ]);
  });
});

test('a bisection by hand follows a merge, refuses disorder, and leaves no record', async () => {
  const lab = await startNightLab();
  await lab.serve();
  await git(lab.origin, 'switch', '--quiet', '--create', 'topic');
  const culprit = await lab.commit({ broken: ['ADD'] });
  const topic = await lab.commit({ broken: ['ADD'] });
  await git(lab.origin, 'switch', '--quiet', 'main');
  const good = await lab.commit();
  await git(lab.origin, 'merge', '--quiet', '--no-commit', '--strategy=ours', 'topic');
  const bad = await lab.commit({ broken: ['ADD'] });
  const start = (request) => lab.call(`POST ${AT}/bisections`, request);
  const causesOf = async (request) => {
    const { id } = (await start(request)).body;
    return eventually(async () => {
      const { body } = await lab.call(`GET /api/bisections/${id}`);
      expect(body.state).toBe('done');
      return body.causes;
    });
  };

  expect(await causesOf({ good, bad })).toMatchObject([{ blame: blaming(culprit) }]);
  expect(await causesOf({ good: topic, bad })).toMatchObject([{ blame: { doubt: 'good-fails' } }]);
  expect(await causesOf({ good: lab.first, bad: good })).toMatchObject([
    { symptoms: [], blame: { doubt: 'bad-passes' } },
  ]);
  expect(await causesOf({ good, bad, options: { selection: { ops: 'TYPO' } } })).toMatchObject([
    { blame: { doubt: 'inconclusive', why: 'No case matches TYPO.' } },
  ]);
  expect(await lab.regressions()).toEqual([]);

  const refusals = [
    [{ good: bad, bad: good }, 'Are the two swapped?'],
    [{ good, bad: topic }, `both share is ${lab.first.slice(0, 9)}`],
    [{ good, bad: good }, 'are both'],
    [{ good, bad, options: { targets: ['none'] } }, 'There is no target'],
  ];
  for (const [request, words] of refusals) {
    const message = expect.stringContaining(words);
    expect(await start(request)).toMatchObject({ status: 400, body: { message } });
  }
});
