import { describeScopeGap } from '../history/regressions/scope-gaps.ts';
import type { Regression } from '../protocol/regression.ts';
import { listed } from '../words.ts';
import { blameBlocks } from './blame.ts';
import { type Block, heading, literal, paragraph, strong } from './document.ts';

const TONES = { open: 'bad', acknowledged: 'doubtful', fixed: 'good' } as const;
const STATES = { open: 'Open', acknowledged: 'Acknowledged', fixed: 'Fixed' };
const GAP = 'The map from files to ops has a gap for the shaders that this commit changed.';

/** What broke, where, and whose change it was. */
export function regressionBlocks(regression: Regression): Block[] {
  const { state, title, blame, places, outsideScope = [], acknowledgement: known } = regression;
  const targets = [...new Set(places.map(({ target }) => `\`${target}\``))];
  return [
    heading(2, strong(STATES[state], TONES[state]), `: ${title} on ${listed(targets)}`),
    ...blameBlocks(blame),
    ...(outsideScope.length > 0 ? [paragraph(`${describeScopeGap(outsideScope)}. ${GAP}`)] : []),
    ...(known ? [paragraph(literal(known.by), ' noted: ', literal(known.note))] : []),
  ];
}
