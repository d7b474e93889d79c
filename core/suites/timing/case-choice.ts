import { opOf, splitList, typesOf } from '../../cases/case.ts';
import { counterpartsAmong } from '../../cases/counterparts.ts';
import { entryMatcher, selectionMatcher } from '../../cases/selection.ts';
import { applySkips } from '../../engine/ledger/scope.ts';
import { groupBy } from '../../group-by.ts';
import { familyOf, phaseOf } from './case-families.ts';
import type { TimingPolicy } from './policy.ts';

/** What a policy makes of the perf cases that there are. */
export interface PerfCaseChoice {
  /** In the order of the survey, so that a budget cuts what matters least. */
  chosen: string[];
  /** How many `-o` and `-p` leave out. */
  unselected: number;
  /** By the skip list's reason. */
  skipped: Map<string, string[]>;
  /** How many more there are, which the chosen ones stand for. */
  passedOver: number;
  /** Those of the chosen that take turns over the nights, from tonight's first. */
  rotating: string[];
}

/** The ops and types that most models spend their time in. */
const CORE: Record<string, string[]> = {
  MUL_MAT: ['q4_K', 'q8_0', 'f16'],
  MUL_MAT_ID: ['q4_K'],
  FLASH_ATTN_EXT: ['f16'],
  RMS_NORM: ['f32'],
  ROPE: ['f32'],
  SOFT_MAX: ['f32'],
  ADD: ['f32'],
};

/** The types that people run most, which are timed first. */
const COMMON_TYPES = ['q4_K', 'f16', 'f32', 'q8_0', 'q4_0', 'q6_K', 'q5_K', 'mxfp4', 'iq4_xs'];

/** Of the cases that no trace shows to have changed, these many are timed besides the core set. */
const SAMPLED_CASES = 48;

/** `changed` are those whose traces differ between the sides, where that is known. */
export function chooseCases(
  names: string[],
  changed: Set<string> | null,
  policy: TimingPolicy,
): PerfCaseChoice {
  const named = namedAmong(names, policy);
  const selected = named.filter(selectionMatcher(policy.selection));
  const { wanted, skipped } = applySkips(selected, policy, (name) => name);
  const whole = { unselected: named.length - selected.length, skipped, passedOver: 0 };
  if (policy.rotation !== null) return { ...whole, ...rotate(wanted, policy.rotation) };

  const first = spreadOut(wanted.filter((name) => changed?.has(name))).flat();
  const unchanged = wanted.filter((name) => !changed?.has(name));
  const others = spreadOut(unchanged).flat();
  // No trace shows the host's cost, so a sample of the others is timed as controls.
  const [core] = spreadOut(unchanged.filter(isCore));
  const controls = hasSelection(policy) ? others : [...core, ...others.slice(0, SAMPLED_CASES)];
  const chosen = [...new Set([...first, ...controls])];
  return { ...whole, chosen, rotating: [], passedOver: wanted.length - chosen.length };
}

export function hasSelection({ selection }: TimingPolicy): boolean {
  return (selection.ops ?? selection.params) !== undefined;
}

/** Those that the policy lets a job time. */
export function selectedAmong(names: string[], policy: TimingPolicy): string[] {
  const selected = namedAmong(names, policy).filter(selectionMatcher(policy.selection));
  return applySkips(selected, policy, (name) => name).wanted;
}

function namedAmong(names: string[], { cases }: TimingPolicy): string[] {
  return cases ? [...new Set(counterpartsAmong(cases, names).values())] : names;
}

/** The entries of `-o` that name none of these cases. */
export function entriesLacking(names: string[], { selection }: TimingPolicy): string[] {
  return splitList(selection.ops ?? '').filter((entry) => !names.some(entryMatcher(entry)));
}

/** Which test cases stand in for the perf cases that are lacking. Null where none is lacking. */
export function testCasesWanted(
  perfCases: string[],
  policy: TimingPolicy,
): ((name: string) => boolean) | null {
  const { cases, selection } = policy;
  const isPerfCase = new Set(perfCases);
  if (cases) {
    const isLacking = counterpartsAmong(cases, perfCases).size < cases.length;
    return isLacking ? (name) => !isPerfCase.has(name) : null;
  }
  if (selection.ops === undefined) {
    const ops = new Set(perfCases.map(opOf));
    return selection.params === undefined ? (name) => !ops.has(opOf(name)) : null;
  }
  const lacking = entriesLacking(perfCases, policy);
  return lacking.length > 0 ? selectionMatcher({ ops: lacking.join() }) : null;
}

/** The core set is timed each night. It alternates with the rest, which so moves on under any budget. */
function rotate(names: string[], rotation: number): Pick<PerfCaseChoice, 'chosen' | 'rotating'> {
  const [core] = spreadOut(names.filter(isCore));
  const rest = spreadOut(names)
    .flat()
    .filter((name) => !core.includes(name));
  const from = rotation % Math.max(rest.length, 1);
  const rotating = [...rest.slice(from), ...rest.slice(0, from)];
  return { chosen: inTurns([core, rotating]), rotating };
}

function mainTypeOf(name: string): string {
  return typesOf(name)[0]?.[1] ?? '';
}

function isCore(name: string): boolean {
  return CORE[opOf(name)]?.includes(mainTypeOf(name)) ?? false;
}

/** One case for each op, type and phase, and then the others. The ops take turns in both. */
function spreadOut(names: string[]): [typical: string[], others: string[]] {
  const rarity = (name: string): number => {
    const place = COMMON_TYPES.indexOf(mainTypeOf(name));
    return place < 0 ? COMMON_TYPES.length : place;
  };
  const strata = [...groupBy(names, (name) => `${familyOf(name)} ${phaseOf(name)}`).values()]
    .map((cases) => ({ cases, isOdd: phaseOf(cases[0]) === 'batch', rarity: rarity(cases[0]) }))
    .sort((a, b) => a.rarity - b.rarity);
  // ggml lists odd shapes around the usual ones, so the middle is the likeliest to be usual.
  const typical = new Set(
    strata.flatMap(({ cases, isOdd }) => (isOdd ? [] : (cases[(cases.length - 1) >> 1] ?? []))),
  );
  const others = inTurns(strata.map(({ cases }) => cases.filter((name) => !typical.has(name))));
  const byOp = (some: Iterable<string>): string[] => inTurns([...groupBy(some, opOf).values()]);
  return [byOp(typical), byOp(others)];
}

/** The first of each list, then the second of each, and so on. */
function inTurns(lists: string[][]): string[] {
  return lists
    .flatMap((list) => list.map((name, turn) => ({ name, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ name }) => name);
}
