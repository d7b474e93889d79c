import { expect, test } from 'vitest';
import { sliceOf } from '../../../core/engine/slicing.ts';
import { answerTo, questionOn } from '../../../core/health/second-opinions.ts';
import { unjudged } from '../../../core/protocol/result.ts';
import { judgeJob } from '../../../core/suites/judge.ts';
import { jobSpecSchema } from '../../../core/suites/schemas.ts';
import { casesOf } from '../../support/script.js';
import { simulate } from '../../support/simulation.ts';

test('a sound peer can clear a slice that died between cases', () => {
  const side = { tree: 'a'.repeat(40), commit: null, label: 'a side', env: {} };
  const build = { cmakeArgs: [], target: 'test-backend-ops' };
  const job = { suite: 'ops', policy: { slices: 2 }, build, base: side, head: side };
  const question = questionOn(
    jobSpecSchema.parse(job),
    {
      ...unjudged('Head dies between cases.'),
      verdict: 'regression',
      device: { name: 'A GPU', software: false },
      explanations: [{ change: 'regressed', cases: [] }],
    },
    [],
  );
  const sound = { cases: [...casesOf('ADD', 3), ...casesOf('MUL', 3)] };
  const { policy } = sliceOf(question.spec, 1);
  const { evidence } = simulate({ base: sound, head: sound, policy });
  const { result } = judgeJob(question.spec, evidence);
  expect(answerTo(question, result, evidence)).toEqual({ agrees: false, unseen: [] });
});
