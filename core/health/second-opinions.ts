import * as z from 'zod';
import { isFatal } from '../cases/outcome.ts';
import type { CasePolicy } from '../engine/policy.ts';
import type { JobSpec } from '../engine/suite.ts';
import { MAX_REPEATS } from '../options/shared.ts';
import { narrowed } from '../planning/narrow-spec.ts';
import type { Explanation, JobResult, SideRecord } from '../protocol/result.ts';
import { blamingSkips } from '../suites/class-skips.ts';
import { outcomesOf } from '../suites/judge.ts';
import { checksCases, withPolicy } from '../suites/registry.ts';
import { type Evidence, jobSpecSchema } from '../suites/schemas.ts';

/** Failures that one device saw, for a second device of its class to repeat. */
export const questionSchema = z.object({
  /** A red verdict, or failures on both sides, behind which a regression could hide. */
  about: z.enum(['regression', 'pre-existing']),
  /** With none, the peer repeats all of `spec`. */
  cases: z.array(z.string()),
  spec: jobSpecSchema,
});
export type PeerQuestion = z.infer<typeof questionSchema>;

/** Null if the peer hit a lab fault, or has failures of its own. */
export type PeerAnswer = { agrees: true } | { agrees: false; unseen: string[] } | null;

/** A peer first runs a few cases of each failure. If none fails, it runs the others too. */
export const SAMPLE_CASES = { each: 3, most: 24 };

/** The accepted chance that a peer misses a failure which comes and goes. */
const MISS = 0.01;

/** What to ask a peer before this result counts. `shared` are the failures that peers have too. */
export function questionOn(
  spec: JobSpec,
  result: JobResult,
  shared: string[],
): PeerQuestion | null {
  // No device had a part in a failed build, and no peer must run what takes a machine down.
  if (result.device === null || blamingSkips(spec, result).length > 0) return null;
  if (result.verdict !== 'regression') return onPreExisting(spec, result, new Set(shared));
  const whole: PeerQuestion = { about: 'regression', cases: [], spec: unsliced(spec) };
  if (checksCases(spec)) return onBlamedCases(spec, result) ?? whole;
  const cases = result.timings
    .filter(({ result: pace, problem }) => pace === 'slower' || problem?.sides.join() === 'head')
    .map(({ name }) => name);
  if (cases.length === 0) return whole;
  const { budgetSeconds } = spec.policy;
  const narrow = narrowed(spec, { cases, repeats: 1, neighbours: false });
  return { ...whole, cases, spec: withPolicy(narrow, { budgetSeconds }) };
}

/** One slice alone never passes, so it could not clear a change or a device. */
export function unsliced(spec: JobSpec): JobSpec {
  return checksCases(spec) ? withPolicy<JobSpec>(spec, { slices: 1 }) : spec;
}

function onBlamedCases(
  spec: JobSpec<CasePolicy>,
  { explanations }: JobResult,
): PeerQuestion | null {
  const blocks = ({ change }: Explanation): boolean =>
    change === 'regressed' || (change === 'lost-support' && !spec.policy.allowLostSupport);
  const blamed = explanations.filter(blocks);
  if (blamed.some(({ cases }) => cases.length === 0)) return null;
  // Each hang costs minutes, so hangs are only repeated where there is nothing else.
  const quick = blamed.filter(({ head }) => head?.outcome !== 'hung');
  const chosen = quick.length > 0 ? quick : blamed.slice(0, 1);
  const each = quick.length > 0 ? SAMPLE_CASES.each : 1;
  const cases = chosen.flatMap((it) => it.cases.slice(0, each)).slice(0, SAMPLE_CASES.most);
  if (cases.length === 0) return null;
  const repeats = Math.min(...chosen.map(({ head }) => repeatsToSee(head)));
  const neighbours = chosen.some(({ needsNeighbours }) => needsNeighbours);
  const narrow = narrowed(spec, { cases, repeats, neighbours });
  return { about: 'regression', cases, spec: narrow };
}

/** The rate is taken a little lower than measured, because a few runs overestimate it. */
function repeatsToSee(head: SideRecord | null): number {
  if (!head || head.failures === 0) return 1;
  if (head.outcome === 'hung' && head.failures === head.runs) return 1;
  const rate = head.failures / (head.runs + 2);
  return Math.min(Math.ceil(Math.log(MISS) / Math.log(1 - rate)), MAX_REPEATS);
}

function onPreExisting(spec: JobSpec, result: JobResult, shared: Set<string>): PeerQuestion | null {
  const failures = result.explanations.filter(
    ({ change, needsNeighbours }) => change === 'pre-existing' && !needsNeighbours,
  );
  const cases = failures.flatMap((it) => it.cases).filter((name) => !shared.has(name));
  if (!checksCases(spec) || cases.length === 0) return null;
  // A failure counts as pre-existing from four runs in five, so one pass would prove little.
  const repeats = failures.some(({ head }) => head && isFatal(head.outcome)) ? 2 : 4;
  const narrow = narrowed(spec, { cases, repeats, neighbours: false });
  const { budgetSeconds } = spec.policy;
  return { about: 'pre-existing', cases, spec: withPolicy(narrow, { budgetSeconds }) };
}

/** What a device's run of the question's spec says of what the first device saw. */
export function answerTo(
  question: PeerQuestion,
  result: JobResult,
  evidence: Evidence[],
): PeerAnswer {
  const { about, cases } = question;
  const sound = soundCases(question, result, evidence);
  if (about === 'pre-existing') {
    // Base passes what regressed here, so the first device hid a regression.
    for (const { name, change } of result.changes) if (change === 'regressed') sound.add(name);
    const unseen = cases.filter((name) => sound.has(name));
    if (unseen.length > 0) return { agrees: false, unseen };
    return result.changes.some(({ change }) => change === about) ? { agrees: true } : null;
  }
  // A head that does not build on the peer says nothing of the cases.
  if (result.verdict === 'regression') return result.device ? { agrees: true } : null;
  const diesToo = result.explanations.some((it) => it.cases.length === 0);
  const isClear = result.verdict === 'pass' && !diesToo && cases.every((name) => sound.has(name));
  return isClear ? { agrees: false, unseen: cases } : null;
}

/** The cases in which head did well every time. */
function soundCases(
  { spec }: PeerQuestion,
  { timings }: JobResult,
  evidence: Evidence[],
): Set<string> {
  const sound = checksCases(spec)
    ? outcomesOf(spec, evidence).filter(({ outcome }) => outcome === 'passed')
    : timings.filter(({ result }) => result === 'same' || result === 'faster');
  return new Set(sound.map(({ name }) => name));
}
