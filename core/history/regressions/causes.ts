import { groupBy } from '../../groups.ts';
import type { Cause } from '../../protocol/bisection.ts';
import { type Blame, type Commit, commitSchema } from '../../protocol/blame.ts';
import { shortId } from '../../words.ts';
import type { CommitGraph } from '../bisection/commit-graph.ts';
import type { BisectAnswer } from '../bisection/search.ts';
import type { MeasuredSymptom } from '../bisection/trial.ts';
import type { BisectGoal } from './inquiry.ts';
import { titleOf } from './title.ts';

export interface BisectContext extends BisectGoal {
  graph: CommitGraph;
  good: Commit;
  bad: Commit;
  /** How the lab let the last trial down. */
  fault: string | null;
}

type Doubt = Extract<Blame, { kind: 'unknown' }>['doubt'];

const WHY_A_RANGE = {
  skipped: 'The commits before the last of them do not build, or could not be tested.',
  unconfirmed: 'No one commit was confirmed against its parent, as when small changes add up.',
  stopped: 'The search had to stop.',
};

/** Gathers the complaints that came to the same answer. */
export function causesOf(
  answers: Map<MeasuredSymptom, BisectAnswer[]>,
  context: BisectContext,
): Cause[] {
  const blamed = [...answers].flatMap(([symptom, own]) =>
    own.map((answer) => ({ symptom, blame: blameOf(answer, symptom, context) })),
  );
  return [...groupBy(blamed, ({ blame }) => JSON.stringify(blame)).values()].map((group) =>
    causeOf(
      group.map(({ symptom }) => symptom),
      group[0].blame,
    ),
  );
}

export function causeOf(complaints: MeasuredSymptom[], blame: Blame): Cause {
  const symptoms = complaints.map(({ kind, name }) => ({ kind, name }));
  return { title: titleOf(complaints), symptoms, blame };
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
  // A commit that is level with one which has fallen behind the reference has fallen behind too.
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

/** Equal for two blames of one cause, on whatever target. Null where it could still be any. */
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
