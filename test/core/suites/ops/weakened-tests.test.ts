import { describe, expect, it } from 'vitest';
import { isSourceOf, readTestDiff } from '../../../../core/cases/test-change.ts';
import { tolerant } from '../../../../core/planning/job-spec.ts';
import { judgeEvidence } from '../../../../core/suites/judge.ts';
import { modelPolicySchema } from '../../../../core/suites/model/policy.ts';
import { judgeOps } from '../../../../core/suites/ops/judge/judge.ts';
import { casesOf } from '../../../support/script.js';
import { simulateCompare } from '../../../support/simulation.ts';
import { simulate as simulateModel } from '../model/simulation.ts';

const BASE = [...casesOf('ADD', 40), ...casesOf('MUL', 40), ...casesOf('SCALE', 4)];
const compare = (cases, policy = {}, base = BASE) =>
  simulateCompare({
    base: { cases: base },
    head: { cases },
    policy: { testsOnly: true, ...policy },
  });
const without = (pattern: RegExp) => BASE.filter(({ name }) => !pattern.test(name));
const edited = (from: RegExp, to: string) =>
  BASE.map(({ name }) => ({ name: name.replace(from, to) }));

describe('with the backend unchanged', () => {
  it.each([
    ["an op's every case", without(/SCALE/), '4 cases of SCALE'],
    ["most of an op's cases", without(/MUL.*n=\d\d/), '30 cases of MUL'],
    ['all cases but one', BASE.slice(0, 1), '83 cases of ADD, MUL and SCALE'],
  ])('removing %s blocks, until it is accepted', (_, cases, what) => {
    const { verdict, reason, evidence, policy } = compare(cases);
    expect(verdict).toBe('regression');
    expect(reason).toBe(`Head weakens the tests: ${what} went out of the tests.`);
    const accepted = judgeOps(evidence, tolerant({ suite: 'ops', policy }).policy).result;
    expect(accepted).toMatchObject({ verdict: 'pass', reason: expect.stringContaining(reason) });
  });

  it('so does renaming them onto the skip list', () => {
    const skips = [{ params: 'slow=1', reason: 'slow' }];
    expect(compare(edited(/(?<=SCALE.*)\)/, ',slow=1)'), { skips }).verdict).toBe('regression');
  });

  it.each([
    ['prunes a few cases', without(/n=[12]\)/)],
    ['renames an op', edited(/SCALE/, 'AFFINE')],
    ['renames a parameter', edited(/n=/, 'ne=')],
    ["replaces an op's cases by others", edited(/(?<=MUL.*)n=/, 'n=100')],
  ])('a change that %s passes', (_, cases) => {
    const reason = `${cases.length} cases passed, and none regressed.`;
    expect(compare(cases)).toMatchObject({ verdict: 'pass', reason });
  });

  it('a failure that goes away is a loosened test, and no fix', () => {
    const base = [{ ...BASE[0], does: 'fail' }, ...BASE.slice(1)];
    expect(compare(BASE, { recheckOnBase: 'all' }, base)).toMatchObject({
      verdict: 'pass',
      reason: expect.stringContaining("1 case of ADD passed only by head's own tests"),
      changes: [{ change: 'loosened' }],
    });
  });
});

it('the model suite blocks a head that takes a tool away, until that is accepted', () => {
  const head = { tools: ['llama-completion', 'llama-server'] };
  const { result, evidence } = simulateModel({
    head,
    policy: { removedTools: ['llama-perplexity'] },
  });
  expect(result).toMatchObject({
    verdict: 'regression',
    reason: 'Head removes `llama-perplexity`, and with it 8 cases.',
  });
  const policy = modelPolicySchema.parse({
    models: [{ source: 'tiny-dense-f32' }],
    removedTools: ['llama-perplexity'],
  });
  expect(judgeEvidence(evidence, tolerant({ suite: 'model', policy })).result.verdict).toBe('pass');
});

describe('a diff of the tests', () => {
  const read = (...lines: string[]) => readTestDiff(['@@ -1 +1 @@', ...lines].join('\n'));
  const TOLERANCE = ['    double max_nmse_err() override {', '        return 5e-4;', '    }'];
  const added = (lines: string[]) => lines.map((line) => `+${line}`);

  it('that adds cases, and a test with its own tolerance, leaves the old ones alone', () => {
    const test = ['// GGML_OP_NEW', 'struct test_new : public test_case {', ...TOLERANCE, '};', ''];
    const cases = ['for (int n : {1, 2}) {', '  test_cases.emplace_back(new test_new(n));', '}'];
    expect(read(...added([...test, ...cases]))).toEqual({
      onlyAddsCases: true,
      toleranceEdits: [],
    });
  });

  it('shows a tolerance that is raised, or added to an old test', () => {
    expect(read(` ${TOLERANCE[0]}`, `-${TOLERANCE[1]}`, '+        return 1;')).toEqual({
      onlyAddsCases: false,
      toleranceEdits: ['- return 5e-4;', '+ return 1;'],
    });
    expect(read(...added(TOLERANCE))).toEqual({
      onlyAddsCases: false,
      toleranceEdits: ['+ return 5e-4;'],
    });
  });

  it("counts the folder's CMake files and headers, and no other program", () => {
    const files = ['CMakeLists.txt', 'testing.h', 'test-backend-ops.cpp', 'test-chat.cpp'];
    const own = files.filter((file) => isSourceOf('test-backend-ops', `tests/${file}`));
    expect(own).toEqual(files.slice(0, 3));
  });
});
