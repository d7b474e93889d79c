import { expect, test } from 'vitest';
import { judgeWithoutBase } from '../../../../core/suites/ops/judge/without-base.ts';
import { casesOf } from '../../../support/script.js';
import { simulate } from '../../../support/simulation.ts';

function curesOf(deed, seed: number) {
  const head = { cases: casesOf('ADD', 2, (n) => (n ? deed : {})) };
  const { evidence, policy } = simulate({ head, seed });
  return judgeWithoutBase(evidence, policy).explanations.flatMap(({ cures }) => cures ?? []);
}

test.each(['fail', 'crash'])('no switch seems to cure a case that does %s now and then', (does) => {
  const seeds = Array.from({ length: 60 }, (_, seed) => seed);
  expect(seeds.flatMap((seed) => curesOf({ does, rate: 0.4 }, seed))).toEqual([]);
  expect(curesOf({ does, curedBy: 'GGML_VK_DISABLE_F16' }, 1)).toEqual(['GGML_VK_DISABLE_F16=1']);
});
