import { opOf } from '../../cases/case.ts';
import { isFailure } from '../../cases/outcome.ts';
import { groupBy } from '../../group-by.ts';
import { ruleOf } from '../../layer/validation.ts';
import {
  type CaseChange,
  CHANGES,
  type Change,
  type Explanation,
  explanationOf,
} from '../../protocol/result.ts';
import { count } from '../../text-format.ts';
import { type AssessedCase, alphaOf, assessCases, removedCases } from '../ledger/assessed-cases.ts';
import { assessIncident } from '../ledger/assessment.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { type CaseScope, scopeOf } from '../ledger/scope.ts';
import { recordOf } from '../ledger/trial-history.ts';
import type { CasePolicy } from '../policy.ts';
import { failureOf } from '../process/execution.ts';
import type { RebuildSteps } from '../suite.ts';
import { explainCases, explainIncident, settingOf } from './explanations.ts';
import type { JobLedgers } from './job-ledgers.ts';

interface JudgedChanges {
  changes: CaseChange[];
  explanations: Explanation[];
  /** Cases that head does not support, and that base never got to answer for. */
  unchecked: number;
}

/** All that differs between the sides or fails on head, case by case and in groups. */
export function changesOf(
  accounts: JobLedgers,
  policy: CasePolicy,
  scope: CaseScope,
  rebuild?: RebuildSteps,
): JudgedChanges {
  const { ledger, slices } = accounts;
  const listed = ledger.head.program !== null && ledger.base.program !== null;
  const pairs = listed ? assessBySlice(accounts, policy, scope.selected) : [];
  const removed = listed ? removedOf(ledger, policy) : [];
  const changes = pairs.flatMap(({ id, change, head, base }): CaseChange[] => {
    if (!change) return [];
    const setting = settingOf(head);
    return [
      {
        name: ledger.head.catalogue.nameOf(id),
        change,
        ...(head.finding && { kind: head.finding.kind }),
        base: base && recordOf(base, base[setting].runs > 0 ? setting : 'apart'),
        head: recordOf(head, setting),
      },
    ];
  });
  const notable = pairs.filter(({ change }) => change !== null && change !== 'added');
  const explanations = [
    ...explainCases(ledger, notable, rebuild),
    ...explainIncidents(slices, rebuild),
    ...explainStartViolations(ledger),
    ...explainRemovedFailures(removed),
  ];
  return {
    changes: inReportOrder(unlessIdentical([...changes, ...removed], policy)),
    explanations: inReportOrder(unlessIdentical(explanations, policy)),
    unchecked: pairs.length - changes.length,
  };
}

/**
 * Each case is judged at the false-alarm rate of its slice, which decided how often it was rerun.
 */
function assessBySlice(
  { ledger, slices }: JobLedgers,
  policy: CasePolicy,
  ids: number[],
): AssessedCase[] {
  const bySlice = groupBy(ids, (id) => slices.find(({ head }) => head.cases.has(id)) ?? ledger);
  return [...bySlice]
    .flatMap(([slice, own]) => assessCases(ledger, policy, own, alphaOf(slice)))
    .sort((a, b) => a.id - b.id);
}

/** Each slice confirmed its own crashes. Equal ones are reported once. */
function explainIncidents(slices: Ledger[], rebuild?: RebuildSteps): Explanation[] {
  const all = slices.flatMap((ledger) =>
    [...ledger.head.incidents].map(([stage, head]) => {
      const base = ledger.base.incidentAt(stage);
      const { change } = assessIncident(stage, head, base, alphaOf(ledger));
      return explainIncident(ledger, { stage, change, head, base }, rebuild);
    }),
  );
  return [...groupBy(all, ({ change, title }) => `${change} ${title}`).values()].map(
    ([one]) => one,
  );
}

function removedOf(ledger: Ledger, policy: CasePolicy): CaseChange[] {
  const { base } = ledger;
  return removedCases(ledger, scopeOf(base.catalogue, policy).selected).map((id) => ({
    name: base.catalogue.nameOf(id),
    change: 'removed',
    base: recordOf(base.historyOf(id), 'apart'),
    head: null,
  }));
}

/** Deleting a failing test makes a suite green too, so it is shown. */
function explainRemovedFailures(removed: CaseChange[]): Explanation[] {
  const failing = removed.filter(({ base }) => base !== null && isFailure(base.outcome));
  return [...groupBy(failing, ({ name }) => opOf(name))].map(([op, group]) =>
    explanationOf({
      change: 'removed',
      title: `\`${op}\`: ${count(group.length, 'case')} that failed on base`,
      cases: group.map(({ name }) => name),
      base: group[0].base,
    }),
  );
}

const DIFFERENCES = new Set<Change | null>(['regressed', 'lost-support', 'fixed']);

/** Between identical sides, whatever differs is chance or the device. */
function unlessIdentical<Item extends Pick<Explanation, 'change'>>(
  items: Item[],
  { identicalSides }: CasePolicy,
): Item[] {
  if (!identicalSides) return items;
  return items.map((item) => (DIFFERENCES.has(item.change) ? { ...item, change: 'flaky' } : item));
}

export function inReportOrder<Item extends Pick<Explanation, 'change'>>(items: Item[]): Item[] {
  const rankOf = ({ change }: Item): number => (change ? CHANGES.indexOf(change) : -1);
  return items.toSorted((a, b) => rankOf(a) - rankOf(b));
}

/**
 * The rules of Vulkan that head breaks before any case. Put down to the first case, one that base
 * breaks too would fail every case that is rerun, on both sides, and so hide all else.
 */
function explainStartViolations({ head, base }: Ledger): Explanation[] {
  const known = new Set(base.program?.violations?.map(ruleOf));
  const errors = (base.program && head.program?.violations) ?? [];
  return errors.map((error) =>
    explanationOf({
      change: known.has(ruleOf(error)) ? 'pre-existing' : 'regressed',
      title: `The program breaks \`${ruleOf(error)}\` as it starts`,
      finding: failureOf([error]).finding,
    }),
  );
}
