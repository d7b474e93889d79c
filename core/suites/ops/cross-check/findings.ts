import { opOf } from '../../../cases/case.ts';
import { isFailure, type Outcome } from '../../../cases/outcome.ts';
import type { CaseEvidence } from '../../../engine/evidence.ts';
import { changesOf } from '../../../engine/judge/changes.ts';
import { type JobLedgers, ledgersOf } from '../../../engine/judge/job-ledgers.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import { scopeOf } from '../../../engine/ledger/scope.ts';
import type { RebuildSteps } from '../../../engine/suite.ts';
import { groupBy } from '../../../group-by.ts';
import type { SideName } from '../../../protocol/job.ts';
import {
  type CaseChange,
  type Change,
  type Explanation,
  explanationOf,
} from '../../../protocol/result.ts';
import { count } from '../../../text-format.ts';
import type { OpsPolicy } from '../policy.ts';
import { crossCheckPolicy } from './case-choice.ts';
import type { CrossCheckEvidence } from './evidence.ts';

/** One side's tests on the other side's backend, over all the slices of a job. */
export interface CrossCheck {
  cases: string[];
  problem: string | null;
  accounts: JobLedgers;
  outcomeOf: (name: string) => Outcome;
}

export interface CrossCheckFindings {
  changes: CaseChange[];
  explanations: Explanation[];
}

/** Null if none was begun. */
export function readCrossCheck(
  evidence: CrossCheckEvidence[],
  job: Ledger,
  tests: SideName,
): CrossCheck | null {
  const own = job[tests];
  const starts = evidence
    .filter((it) => it.type === 'cross-check')
    .filter((it) => it.tests === tests);
  if (starts.length === 0) return null;
  const steps: CaseEvidence[] = [];
  let isOwn = false;
  for (const entry of evidence) {
    if (entry.type === 'cross-check') isOwn = entry.tests === tests;
    else if (isOwn && entry.item.type !== 'same-listing') steps.push(entry.item);
    else if (isOwn && entry.item.type === 'same-listing')
      steps.push({ type: 'listing', side: entry.item.side, cases: listingOf(job, tests) });
  }
  const accounts = ledgersOf(steps);
  const { head } = accounts.ledger;
  return {
    cases: starts.flatMap(({ cases }) => own.unpack(cases).map((id) => own.catalogue.nameOf(id))),
    problem: starts.find(({ problem }) => problem)?.problem ?? null,
    accounts,
    outcomeOf: (name) => head.historyOf(head.catalogue.idOf(name) ?? -1).outcome,
  };
}

/** A side's cases as it listed them, repeats included. */
export function listingOf(job: Ledger, side: SideName): string[] {
  const { catalogue } = job[side];
  return catalogue.sequence(catalogue.ids()).map((id) => catalogue.nameOf(id));
}

/** What base's tests find in head's backend, where head's own tests find nothing. */
export function findWeakened(
  { cases, accounts }: CrossCheck,
  job: Ledger,
  policy: OpsPolicy,
  rebuild?: RebuildSteps,
): CrossCheckFindings {
  const own = crossCheckPolicy(policy, cases);
  const scope = scopeOf(accounts.ledger.head.catalogue, own);
  const found = changesOf(accounts, own, scope, rebuild);
  const onHead = new Map(
    [...job.counterparts()]
      .filter(([id]) => job.head.historyOf(id).outcome === 'passed')
      .map(([id, onBase]) => [job.base.catalogue.nameOf(onBase), job.head.catalogue.nameOf(id)]),
  );
  const meaningOf = (change: Change | null, names: string[]): Change | null => {
    if (change === 'regressed') return 'weakened';
    if (change === 'lost-support') return policy.allowLostSupport ? change : 'weakened';
    if (change === 'unconfirmed') return change;
    return change === 'pre-existing' && names.some((it) => onHead.has(it)) ? 'loosened' : null;
  };
  return {
    changes: found.changes.flatMap((it) => {
      const [change, name] = [meaningOf(it.change, [it.name]), onHead.get(it.name)];
      return change ? { ...it, change, name: name ?? it.name, head: name ? it.head : null } : [];
    }),
    explanations: found.explanations.flatMap((it) => {
      const change = it.cases.length > 0 && meaningOf(it.change, it.cases);
      const names = it.cases.map((name) => onHead.get(name) ?? name);
      return change ? { ...it, change, cases: names, title: `${it.title}, in base's tests` } : [];
    }),
  };
}

/** What each new case does on base's backend. One that passes there does not show the fix. */
export function findWithoutChange(
  { cases, outcomeOf }: CrossCheck,
  job: Ledger,
): CrossCheckFindings {
  const ran = cases.filter((name) => outcomeOf(name) !== 'not-run');
  const wordsFor = (name: string): string => {
    if (isFailure(outcomeOf(name))) return 'failing';
    return outcomeOf(name) === 'passed' ? 'passing even' : 'unsupported';
  };
  const groups = groupBy(ran, (name) => `${opOf(name)} ${wordsFor(name)}`);
  return {
    changes: ran.map((name) => {
      const { outcome, apart } = job.head.historyOf(job.head.catalogue.idOf(name) ?? -1);
      const head = { outcome, failures: apart.failures, runs: apart.runs };
      return { name, change: 'added', base: null, head, withoutChange: outcomeOf(name) };
    }),
    explanations: [...groups.values()].map((names) =>
      explanationOf({
        change: 'added',
        title: `\`${opOf(names[0])}\`: ${count(names.length, 'new case')}, ${wordsFor(names[0])} without the change`,
        cases: names,
      }),
    ),
  };
}
