import { opOf } from '../../cases/case.ts';
import { groupBy } from '../../group-by.ts';
import type { Cause } from '../../protocol/bisection.ts';
import {
  type Blame,
  type Commit,
  commitSchema,
  REGRESSION_KINDS,
  type RegressionKind,
} from '../../protocol/blame.ts';
import { count, factor, listed, percent, shortId, TWOFOLD } from '../../text-format.ts';
import type { CommitGraph } from '../bisection/commit-graph.ts';
import type { BisectAnswer } from '../bisection/search.ts';
import type { MeasuredSymptom } from '../bisection/trial.ts';
import type { BisectGoal } from './symptoms.ts';

export interface BisectContext extends BisectGoal {
  graph: CommitGraph;
  good: Commit;
  bad: Commit;
  /** The lab fault that stopped the last trial, if any. */
  fault: string | null;
}

type Doubt = Extract<Blame, { kind: 'unknown' }>['doubt'];

const WHY_A_RANGE = {
  skipped: 'The commits before the last of them do not build, or could not be tested.',
  unconfirmed: 'No one commit was confirmed against its parent, as when small changes add up.',
  stopped: 'The search had to stop.',
};

/** Groups the symptoms that have the same cause. */
export function causesOf(
  answers: Map<MeasuredSymptom, BisectAnswer[]>,
  context: BisectContext,
): Cause[] {
  const blamed = [...answers].flatMap(([symptom, own]) =>
    own.map((answer) => ({ symptom, blame: blameOf(answer, symptom, context) })),
  );
  return [...groupBy(blamed, ({ blame }) => JSON.stringify(blame)).values()].map((group) => {
    const symptoms = group.map(({ symptom }) => symptom);
    return causeOf(symptoms, group[0].blame);
  });
}

export function causeOf(measured: MeasuredSymptom[], blame: Blame): Cause {
  const symptoms = measured.map(({ kind, name }) => ({ kind, name }));
  return { title: titleOf(measured), symptoms, blame };
}

function blameOf(answer: BisectAnswer, symptom: MeasuredSymptom, context: BisectContext): Blame {
  const commitOf = (id: string): Commit => commitSchema.parse(context.graph.get(id));
  if (answer.kind === 'commit') return { kind: 'commit', commit: commitOf(answer.id) };
  if (answer.kind === 'none') return withoutCommit(answer.why, symptom, context);
  return {
    kind: 'range',
    good: commitOf(answer.good),
    bad: commitOf(answer.bad),
    commits: context.graph.line(answer.good, answer.bad).length - 1,
    why: withFault(WHY_A_RANGE[answer.why], context),
  };
}

function withoutCommit(
  why: Extract<BisectAnswer, { kind: 'none' }>['why'],
  { kind, name }: MeasuredSymptom,
  context: BisectContext,
): Blame {
  const { good, bad, differences, dropped, behindReference } = context;
  if (why === 'unclear') {
    const said = withFault('No trial could tell the bad commit from the good one.', context);
    return { kind: 'unknown', doubt: 'inconclusive', why: said };
  }
  // If the bad commit is slower than the reference, an equally fast good commit is slower too.
  if (why === 'bad-passes' && !behindReference.includes(name)) return badPasses(bad);
  if (dropped)
    return rewritten(dropped, `${shortId(good.id)}, the last that both share, is no better.`);
  // A good commit that can't be built has shown nothing of a case.
  const wasRerun = why !== 'good-unbuilt' || kind === 'build';
  if (wasRerun && differences.length > 0) return { kind: 'environment', good, differences };
  if (why === 'bad-passes') return badPasses(bad);
  const trouble = why === 'good-unbuilt' || kind === 'build' ? 'does not build' : 'goes wrong too';
  return {
    kind: 'unknown',
    doubt: 'good-fails',
    why: `The good commit, ${shortId(good.id)}, ${trouble}, so no commit after it can be blamed.`,
  };
}

function withFault(why: string, { fault }: BisectContext): string {
  return fault ? `${why} ${fault}` : why;
}

export function badPasses(bad: Commit): Blame {
  const why = `The bad commit, ${shortId(bad.id)}, did no worse than the good one.`;
  return { kind: 'unknown', doubt: 'bad-passes', why };
}

export function rewritten(dropped: string, outcome: string): Blame {
  const why = `The last good commit, ${shortId(dropped)}, is no longer in the branch's history, as after a force-push. ${outcome}`;
  return { kind: 'unknown', doubt: 'not-ancestor', why };
}

/** A search that ends in one of these has shown that no commit which it could try is to blame. */
const NOT_THE_CODE: Doubt[] = ['good-fails', 'not-ancestor'];

/** A key that is equal for the same cause on any target. Null if the cause is still unknown. */
export function causeKeyOf(blame: Blame): string | null {
  switch (blame.kind) {
    case 'commit':
      return blame.commit.id;
    case 'range':
      return `${blame.good.id}..${blame.bad.id}`;
    case 'environment':
      return JSON.stringify(blame.differences.map(({ key, before, now }) => [key, before, now]));
    case 'unknown':
      return NOT_THE_CODE.includes(blame.doubt) ? blame.why : null;
  }
}

const MAX_OPS_NAMED = 3;

/** What one case does, and what several do. */
const VERBS = {
  failure: ['fails', 'fail'],
  intermittent: ['fails now and then', 'fail now and then'],
  'lost-support': ['lost support', 'lost support'],
} as const;

/** Such as "6 cases of `SCALE` fail, and 1 case of `ADD` got 12.0% slower". */
export function titleOf(symptoms: MeasuredSymptom[]): string {
  const byKind = groupBy(symptoms, ({ kind }) => kind);
  const clauses = REGRESSION_KINDS.flatMap((kind) => clausesOf(kind, byKind.get(kind) ?? []));
  const title = clauses.join(', and ') || 'nothing was seen to get worse';
  return title.charAt(0).toUpperCase() + title.slice(1);
}

function clausesOf(kind: RegressionKind, symptoms: MeasuredSymptom[]): string[] {
  if (symptoms.length === 0) return [];
  if (kind === 'build') return ['the build fails'];
  const names = new Set(symptoms.map(({ name }) => name));
  const crash = names.delete('') ? ['the test program dies outside any case'] : [];
  if (names.size === 0) return crash;
  const ops = [...new Set([...names].map(opOf))].sort();
  const whose = ops.length > MAX_OPS_NAMED ? count(ops.length, 'op') : listed(ops.map(quoted));
  const verb =
    kind === 'slowdown' ? lossOf(symptoms, names.size) : VERBS[kind][names.size > 1 ? 1 : 0];
  return [...crash, `${count(names.size, 'case')} of ${whose} ${verb}`];
}

function quoted(op: string): string {
  return `\`${op.replaceAll('`', '')}\``;
}

function lossOf(symptoms: MeasuredSymptom[], cases: number): string {
  const worst = symptoms.reduce((most, { size }) => Math.max(most, size), 1);
  const loss = worst < TWOFOLD ? percent(worst - 1) : factor(worst);
  return `got ${cases > 1 ? 'up to ' : ''}${loss} slower`;
}
