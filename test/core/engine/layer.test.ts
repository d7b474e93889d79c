import { describe, expect, it } from 'vitest';
import { checksOf, renderCheck } from '../../../core/github/checks.ts';
import { dispatchesOf, runShadersOf } from '../../../core/layer/coverage.ts';
import { renderResult } from '../../../core/reports/result.ts';
import { renderRun } from '../../../core/reports/run.ts';
import { judgeEvidence } from '../../../core/suites/judge.ts';
import { TWIN } from '../../support/fleet.ts';
import { indexOf, ran, recordingOf } from '../../support/recordings.ts';
import { casesOf } from '../../support/script.js';
import { simulate } from '../../support/simulation.ts';
import { job, report } from '../github/reports.ts';

const BASE = indexOf({ add: '1', scale: '1', coop2: '1', gone: '1' });
const HEAD = indexOf({ add: '1', scale: '2', coop2: '2', novelty: '1' });
const healthy = { cases: [...casesOf('ADD', 3), ...casesOf('SCALE', 3)] };

const loaded = { type: 'layer', side: 'head', problem: null, faults: null };

function judged(layerEvidence, given = {}, head = healthy) {
  const { evidence, policy } = simulate({ base: healthy, head, policy: given });
  return judgeEvidence([...layerEvidence, ...evidence], { suite: 'ops', policy });
}

/** The evidence of a job whose processes, each given one op, recorded these events. */
function recorded(eventsByOp) {
  const kept = HEAD.shaders.map(({ name }) => name);
  return [
    loaded,
    { type: 'shaders', built: kept.length, changed: HEAD.changedSince(BASE), kept },
    ...Object.entries(eventsByOp).map(([op, events]) =>
      dispatchesOf(recordingOf(events), HEAD, [op]),
    ),
  ];
}

function runOf(results) {
  const jobs = Object.entries(results).map(([target, result]) => job(target, 'pass', result));
  return report(jobs, { state: 'done', verdict: 'pass', shaders: runShadersOf(jobs) });
}

describe('shader coverage', () => {
  const plain = judged(recorded({ ADD: ran(1, 'add'), SCALE: ran(1, 'scale') })).result;

  it('counts a changed shader as run only if it was dispatched', () => {
    const onlyCompiled = ran(2, 'coop2').slice(0, -1);
    const { result } = judged(recorded({ SCALE: [...ran(1, 'scale'), ...onlyCompiled] }));
    expect(result.shaders.changed).toEqual({
      ran: ['scale'],
      untested: ['coop2', 'novelty'],
      unsure: [],
    });
    expect(renderResult(result, 'terminal')).toContain('3 changed, 1 ran, 2 did not');
  });

  it.each([
    [{ idBound: 'coop2'.length }, ['novelty'], ['coop2', 'scale']],
    [{}, [], ['coop2', 'novelty', 'scale']],
  ])('calls nothing untested that a stranger with %o may be', (fields, untested, unsure) => {
    const { result } = judged(recorded({ ADD: ran(1, 'rewrite', fields) }));
    expect(result.shaders).toMatchObject({ unidentified: 1, changed: { untested, unsure } });
  });

  it('adds up over the targets, in every form of report', () => {
    const big = judged(recorded({ SCALE: [...ran(1, 'scale'), ...ran(2, 'coop2')] })).result;
    const whole = runOf({ plain, big });
    const checks = checksOf(whole).map((check) => renderCheck(check).output.summary);
    const texts = [renderRun(whole.run, 'terminal'), renderRun(whole.run, 'markdown'), checks[0]];
    for (const text of texts) {
      expect(text).toContain('3 changed, 2 ran, 1 ran on no GPU in this lab');
      expect(text).toMatch(/Untested: `?novelty/);
      expect(text).toMatch(/Only `?big`? ran `?coop2/);
    }
  });

  it('calls nothing untested that a job without the layer may have run', () => {
    const blind = judged([{ ...loaded, problem: 'it is not built' }]).result;
    expect(blind).toMatchObject({ verdict: 'pass', notes: [expect.stringMatching(/not built/)] });
    expect(runOf({ plain, blind }).run.shaders).toEqual({
      ran: ['scale'],
      untested: [],
      unsure: ['coop2', 'novelty'],
    });
  });

  it.each([
    ['all of its op', {}, ['coop2']],
    ['other ops', { ops: 'ADD' }, []],
    ['part of its op', { params: 'n=1' }, []],
  ])("misses a shader of last night's only if head ran %s", (_, selection, expected) => {
    const night = judged(
      recorded({ ADD: ran(1, 'add'), SCALE: [...ran(1, 'scale'), ...ran(2, 'coop2')] }),
    );
    const policy = { selection, dispatchedLastNight: night.learnt.dispatched };
    const { result } = judged(recorded({ ADD: ran(1, 'add'), SCALE: ran(1, 'scale') }), policy);
    expect(result.shaders.noLongerDispatched).toEqual(expected);
    expect(/no longer by head/.test(renderResult(result, 'terminal'))).toBe(expected.length > 0);
  });
});

describe('a twin', () => {
  const imposed = { type: 'twin', notImitated: ['`subgroupSize` is 8, not 128'] };
  const broken = {
    cases: [...casesOf('ADD', 3, () => ({ does: 'fail' })), ...casesOf('SCALE', 3)],
  };

  it('is marked, says what stayed, and is part of the command that reproduces', () => {
    const { result } = judged([loaded, imposed], { twin: TWIN }, broken);
    expect(result.explanations[0].command).toMatch(/^vklab ops head --twin small /);
    const check = renderCheck(checksOf(runOf({ result }))[0]).output.summary;
    for (const text of [renderResult(result, 'terminal'), check]) {
      expect(text).toMatch(/as twin `?small/);
      expect(text).toMatch(/Not imitated: `?subgroupSize`? is 8, not 128/);
    }
  });

  it('is reproduced with the timeouts that were not the usual ones', () => {
    const commandWith = (policy) =>
      judged([loaded, imposed], { twin: TWIN, ...policy }, broken).result.explanations[0].command;
    expect(commandWith({})).not.toContain('timeout');
    expect(commandWith({ hangTimeoutSeconds: 1, compileTimeoutSeconds: 2 })).toContain(
      '--hang-timeout 1 --compile-timeout 2',
    );
  });

  it.each([
    ['an agent that knows no twins', []],
    ['a layer that did not load', [{ ...loaded, problem: 'it is not built' }]],
    ['a layer that never imposed it', [loaded]],
  ])('gets no verdict from %s', (_, layerEvidence) => {
    expect(judged(layerEvidence, { twin: TWIN })).toMatchObject({
      result: { verdict: 'unjudged', device: null, reason: expect.stringMatching(/^A twin needs/) },
      labFault: true,
    });
  });
});

it.each([
  ['a plain device', [loaded], {}, expect.any(Number)],
  ['a twin', [loaded, { type: 'twin', notImitated: [] }], { twin: TWIN }, null],
  ['injected faults', [{ ...loaded, faults: 'hang' }], {}, null],
])('learns the -j that a class survives from %s', (_, layerEvidence, given, workers) => {
  const fragile = { cases: casesOf('ADD', 200), inParallel: 1 };
  const { evidence, policy } = simulate({ base: fragile, head: fragile, policy: given });
  const { learnt } = judgeEvidence([...layerEvidence, ...evidence], { suite: 'ops', policy });
  expect(learnt.workers).toEqual(workers);
});
