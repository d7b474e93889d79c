import type { Launch } from '../../../engine/process/launch.ts';
import { ask, type Steps } from '../../../engine/steps.ts';
import { graphOf } from '../../../graphs/cases.ts';
import { scriptOf } from '../../../graphs/script.ts';
import { harnessLaunch, startProblemOf } from '../../../harness/launch.ts';
import { SIDES, type SideName } from '../../../protocol/job.ts';
import { MAX_TURNS, type PairEvidence } from '../evidence.ts';
import type { OpCase } from '../ledger.ts';
import { deathAtCase, type ResidentSample, ResidentTranscript } from '../resident-samples.ts';
import { NO_ROW } from '../samples.ts';
import { settlePair } from './resident-trouble.ts';
import type { TimingSession } from './session.ts';

/** Long enough that submitting and waking are a small part, and too short for a clock to drift. */
const SAMPLE_MICROSECONDS = 4000;
/** A slow case gets fewer turns, down to one. */
const CASE_MICROSECONDS = 400_000;

/** Cases of one list, for one pair of processes. */
export interface ResidentBatch {
  cases: OpCase[];
  /** The processes begin no case after this long. */
  seconds: number;
}

interface PairScript extends ResidentBatch {
  /** For each case and turn, the side that goes first. */
  orders: SideName[][];
  hangSeconds: number;
}

/** Starts a fresh process for each side, and records a pair for each case that they get to. */
export function* timeResident(session: TimingSession, batch: ResidentBatch): Steps {
  // The harness goes through the program's list again for each step back.
  const cases = batch.cases.toSorted(
    (a, b) => (session.placeOf(a, 'head') ?? 0) - (session.placeOf(b, 'head') ?? 0),
  );
  // The calibration takes a turn too.
  const orders = cases.map(() => Array.from({ length: MAX_TURNS + 1 }, () => session.tossCoin()));
  // What sets the earlier process apart, such as where its memory lies, falls to either side.
  const first = session.tossCoin();
  const sides: SideName[] = first === 'base' ? ['base', 'head'] : ['head', 'base'];
  const hangSeconds = hangSecondsOf(session, cases);
  const script = { ...batch, cases, orders, hangSeconds };
  const launches = sides.map((side) => launchOf(session, script, side));
  const executions = yield* ask('runTogether', launches);
  const seconds = Math.max(...executions.map((execution) => execution.seconds));
  session.spent += seconds;

  const [base, head] = SIDES.map((side) => {
    const at = sides.indexOf(side);
    const [transcript, execution] = [launches[at]?.transcript, executions[at]];
    if (!transcript || !execution) throw new TypeError(`There was no process for ${side}.`);
    const isCut = execution.stoppedFor === 'budget';
    const problem = startProblemOf(transcript, execution) ?? otherDevice(session, side, transcript);
    const samples = [...transcript.samples, deathAtCase(transcript, execution)];
    return { samples, isCut, problem: isCut ? null : problem };
  });
  if (!base || !head) return;
  const problem = base.problem ?? head.problem;
  if (problem) return yield* session.record({ type: 'no-harness', problem });

  const isCut = base.isCut || head.isCut;
  // With no word of even the first case, trying the same again would never end.
  const silence = isCut ? null : UNREPORTED;
  let unexplained = seconds;
  for (const [index, subject] of cases.entries()) {
    const [ofBase, ofHead] = [base, head].map(
      ({ samples }) => samples[index] ?? (index === 0 ? silence : null),
    );
    if (!ofBase || !ofHead) {
      if (isCut) session.noteCutShort(subject, first, unexplained);
      return;
    }
    unexplained -= ofBase.sample.seconds + ofHead.sample.seconds;
    yield* settlePair(session, subject, pairOf(subject, first, ofBase, ofHead), hangSeconds);
  }
}

/** A case is stopped sooner than a hang would be, to leave the others their part of the budget. */
function hangSecondsOf(session: TimingSession, cases: OpCase[]): number {
  const { policy, slowOnHead, caseLimitSeconds } = session;
  if (cases.some(({ name }) => slowOnHead.has(name))) return policy.hangTimeoutSeconds;
  return Math.min(policy.hangTimeoutSeconds, caseLimitSeconds);
}

const UNREPORTED: ResidentSample = { sample: { seconds: 0, trouble: NO_ROW }, turns: [] };

function launchOf(
  session: TimingSession,
  { cases, seconds, orders, hangSeconds }: PairScript,
  side: SideName,
): Launch & { transcript: ResidentTranscript } {
  const transcript = new ResidentTranscript(side, cases, hangSeconds);
  const list = cases[0]?.list;
  const orderOf = (index: number): string =>
    (orders[index] ?? []).map((first) => Number(first === side)).join('');
  const launch = harnessLaunch({
    ...session.targetOf(side),
    mode: list === 'graph' ? 'perf' : list,
    script: [
      ['time'],
      ['side', side],
      ['seed', session.policy.seed >>> 0],
      ['sample-microseconds', SAMPLE_MICROSECONDS],
      ['case-microseconds', CASE_MICROSECONDS],
      ['script-microseconds', Math.ceil(seconds * 1e6)],
      ...cases.map((it, index) => ['case', session.placeOf(it, side) ?? index, orderOf(index)]),
      ...(list === 'graph' ? cases.flatMap(({ name }) => scriptOf(graphOf(name))) : []),
    ],
    transcript,
    hangSeconds,
    limitSeconds: session.secondsLeft,
    activity: session.activity,
  });
  return { ...launch, transcript };
}

function otherDevice(
  session: TimingSession,
  side: SideName,
  { description }: ResidentTranscript,
): string | null {
  return description === session.expected(side).device ? null : `it opened ${description}`;
}

function pairOf(
  { name }: OpCase,
  first: SideName,
  base: ResidentSample,
  head: ResidentSample,
): PairEvidence {
  const turns = base.turns.flatMap((time, turn): [number, number][] => {
    const onHead = head.turns[turn];
    return onHead === undefined ? [] : [[time, onHead]];
  });
  return { type: 'pair', subject: name, first, base: base.sample, head: head.sample, turns };
}
