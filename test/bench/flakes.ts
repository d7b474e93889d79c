// Prints how often the ops suite's blame is wrong, beside the rule "it failed on head and passed
// on base". It drives the real plan and judge against scripted programs.
import { isFailure } from '../../core/cases/outcome.ts';
import { Ledger } from '../../core/suites/ops/ledger.ts';
import { casesOf } from '../support/script.js';
import { simulateCompare } from '../support/simulation.ts';

const RUNS = 1000;

/** Whether the first look alone would have blamed head. */
function blamedAtFirstSight(evidence) {
  const ledger = new Ledger();
  const first = { head: new Map(), base: new Map() };
  for (const item of evidence) {
    ledger.add(item);
    if (item.type !== 'trials') continue;
    for (const [id, { outcome }] of ledger[item.side].cases) {
      if (!first[item.side].has(id)) first[item.side].set(id, outcome);
    }
  }
  return [...first.head].some(([id, outcome]) => isFailure(outcome) && first.base.get(id) === 'passed');
}

function report(title, base, head) {
  const runs = Array.from({ length: RUNS }, (_, seed) => simulateCompare({ base, head, seed, cores: 1 }));
  const shown = runs.filter(({ explanations }) => explanations.length > 0).length;
  const reds = runs.filter(({ verdict }) => verdict === 'regression').length;
  const naive = runs.filter(({ evidence }) => blamedAtFirstSight(evidence)).length;
  console.log(`${title}: a failure showed in ${shown} of ${RUNS}; red ${reds}; with no reruns ${naive}`);
}

for (const does of ['fail', 'crash']) {
  const flaky = { cases: casesOf('ADD', 30, (n) => (n < 20 ? { does, rate: 0.02 } : {})) };
  report(`unchanged, 20 cases ${does} at 2%`, flaky, flaky);
  const head = { cases: casesOf('ADD', 6, (n) => (n === 3 ? { does, rate: 0.5 } : {})) };
  report(`one case starts to ${does} at 50%`, { cases: casesOf('ADD', 6) }, head);
}
