import { splitList } from '../../../cases/case.ts';
import { isCaseName, selectionMatcher } from '../../../cases/selection.ts';
import { ask, type Steps } from '../../../engine/steps.ts';
import { InputError } from '../../../errors.ts';
import { checkCase } from '../../../graphs/cases.ts';
import { casesOfTestFile, checkTestFile } from '../../../graphs/test-file.ts';
import { checkSetting, splitCase } from '../device-settings.ts';
import { graphsOfModel } from '../model-graphs.ts';
import type { FuzzPolicy } from '../policy.ts';
import { confirm } from './confirm.ts';
import { SIMPLEST_GRAPH } from './corpus.ts';
import type { FuzzSession } from './session.ts';

// The graphs that a person or a bisection asks for. All of them run, as they are, whatever the budget.

function namedIn({ selection }: FuzzPolicy): string[] {
  return splitList(selection.ops ?? '').filter(isCaseName);
}

/** Throws an InputError that says what is wrong with one. */
export function checkGiven(policy: FuzzPolicy): void {
  for (const name of [...namedIn(policy), ...(policy.cases ?? [])]) {
    const { graph, setting } = splitCase(name);
    checkCase(graph);
    checkSetting(setting);
  }
  if (policy.testFile !== undefined) checkTestFile(policy.testFile);
}

/** Whether a list of graphs takes the place of random ones. */
export function hasList({ cases, testFile, models }: FuzzPolicy): boolean {
  return cases !== null || testFile !== undefined || models.length > 0;
}

function* listedGraphs(session: FuzzSession): Steps<string[]> {
  const { cases, testFile, models } = session.policy;
  // A bisection for a broken build names no case, and must still see the device work.
  if (cases) return cases.length > 0 ? cases : [SIMPLEST_GRAPH];
  const { workers: _, ...target } = session.targetOf('head');
  const graphs = testFile === undefined ? [] : yield* casesOfTestFile(testFile, target);
  for (const model of models) {
    const header = yield* ask('readModelHeader', model);
    if (!('tensors' in header)) throw new InputError(header.detail);
    graphs.push(...graphsOfModel(header));
  }
  return graphs;
}

function* givenGraphs(session: FuzzSession): Steps<string[]> {
  const { policy } = session;
  const named = namedIn(policy);
  if (named.length > 0 || !hasList(policy)) return named;
  const selected = (yield* listedGraphs(session)).filter(selectionMatcher(policy.selection));
  if (selected.length === 0) throw new InputError('-o and -p select none of the given ops.');
  return selected;
}

export function* runGiven(session: FuzzSession): Steps {
  const ids = yield* session.list([...new Set(yield* givenGraphs(session))]);
  if (ids.length === 0) return;
  session.activity = 'testing';
  const outcomes = yield* session.trial('head', ids);
  for (let round = 1; round < session.policy.repeats; round++) {
    for (const side of session.sides) yield* session.trial(side, ids);
  }
  yield* confirm(session, ids);
  for (const [name, outcome] of outcomes) {
    if (outcome.status !== 'discarded') continue;
    // What the others showed is still worth a report.
    const of = ids.length > 1 ? 'graph' : 'input';
    yield* session.refuse(of, `\`${name}\` can't be run: ${outcome.message}.`);
  }
}
