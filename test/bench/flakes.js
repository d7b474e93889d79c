// Prints how often the ops suite turns a run red, beside the plain program, whose exit code is red
// whenever a failure shows. It drives the real plan and judge against scripted programs.
import { casesOf } from '../support/script.js';
import { simulateCompare } from '../support/simulation.ts';

const RUNS = 1000;

function report(title, base, head) {
  const runs = Array.from({ length: RUNS }, (_, seed) => simulateCompare({ base, head, seed }));
  const shown = runs.filter(({ explanations }) => explanations.length > 0).length;
  const reds = runs.filter(({ verdict }) => verdict === 'regression').length;
  console.log(
    `${title}: of ${RUNS} runs, the plain program is red in ${shown} and vklab in ${reds}`,
  );
}

for (const does of ['fail', 'crash']) {
  const flaky = { cases: casesOf('ADD', 30, (n) => (n < 20 ? { does, rate: 0.02 } : {})) };
  report(`unchanged, 20 cases ${does} at 2%`, flaky, flaky);
  const head = { cases: casesOf('ADD', 6, (n) => (n === 3 ? { does, rate: 0.5 } : {})) };
  report(`one case starts to ${does} at 50%`, { cases: casesOf('ADD', 6) }, head);
}
