import { expect, test } from 'vitest';
import { judgeEvidence } from '../../../../core/suites/judge.ts';
import { casesOf } from '../../../support/script.js';
import { simulateCompare } from '../../../support/simulation.ts';

const CLEAN = { cases: casesOf('ADD', 4) };
const MISUSING = { cases: casesOf('ADD', 4, (n) => (n === 2 ? { does: 'misuse' } : {})) };

/** Unchanged ggml breaks this rule under a layer that is older than its headers. */
const OLD = { startViolations: ['VUID-VkInstanceCreateInfo-pNext-pNext'] };

const validate = (base, head) => simulateCompare({ base, head, policy: { validation: true } });
const told = ({ explanations }) => explanations.map(({ change, title }) => `${change}: ${title}`);

test('an error fails the case that it comes in, whatever both sides break as they start', () => {
  const run = validate({ ...CLEAN, ...OLD }, { ...MISUSING, ...OLD });
  expect(run.counts).toMatchObject({ passed: 3, failed: 1 });
  expect(run.changes).toMatchObject([
    { name: MISUSING.cases[2].name, change: 'regressed', kind: 'validation' },
  ]);
  expect(told(run)).toContain(
    'pre-existing: The program breaks `VUID-VkInstanceCreateInfo-pNext-pNext` as it starts',
  );
});

test.each([
  ['as it starts', { startViolations: [...OLD.startViolations, 'VUID-new'] }],
  ['at exit', { ...OLD, exitViolations: ['VUID-new'] }],
])('a rule that only head breaks %s is a regression of no case', (when, head) => {
  const run = validate({ ...CLEAN, ...OLD }, { ...CLEAN, ...head });
  expect(run).toMatchObject({ verdict: 'regression', changes: [], counts: { passed: 4 } });
  expect(run.reason).toContain(when);
  expect(run.explanations[0].finding.lines.join()).toContain('VUID-new');
});

test('errors count only where the job validates', () => {
  expect(simulateCompare({ base: CLEAN, head: { ...MISUSING, ...OLD } }).verdict).toBe('pass');
});

test.each([
  ['VK_LAYER_KHRONOS_validation, VK_LAYER_MESA_overlay', 'pass'],
  ['VK_LAYER_MESA_overlay', 'unjudged'],
])('a machine with %s gives %s', (layers, verdict) => {
  const { evidence, policy } = validate(CLEAN, CLEAN);
  const machine = { type: 'environment', side: 'head', environment: { 'loader.layers': layers } };
  const { result } = judgeEvidence([machine, ...evidence], { suite: 'ops', policy });
  expect(result.verdict).toBe(verdict);
});
