import type { Kind } from '../../../diagnosis/finding.ts';
import { groupBy } from '../../../groups.ts';
import type { Variables } from '../../../protocol/job.ts';
import type { CuresEvidence, ProgramEvidence } from '../evidence.ts';
import type { Ledger } from '../ledger.ts';
import { assessCases } from '../pairs.ts';
import type { OpsPolicy } from '../policy.ts';
import { alone, runBatch } from './batch.ts';
import type { Seen } from './reading.ts';
import type { Session, Steps } from './session.ts';

const SWITCHES = ['FUSION', 'ASYNC', 'COOPMAT2', 'COOPMAT', 'INTEGER_DOT_PRODUCT', 'F16'].map(
  (feature) => `GGML_VK_DISABLE_${feature}`,
);

/** Each family costs a process for every switch, and a maintainer starts with the first few. */
const MAX_FAMILIES = 8;
export const PASSES_TO_CURE = 3;
/** A case that fails only now and then passes under some switch by luck. These runs tell it apart. */
const FAILURES_TO_BE_STEADY = 9;
/** Most switches leave a hang as it is, and each of them waits this long. */
const MAX_HANG_SECONDS = 30;

/** These stop a case short of its own failure: without fp16, ggml needs more shared memory. */
const OBSTACLES: Kind[] = ['device-limit', 'init-failure'];

/** Asks what a maintainer would ask next: which of ggml's features does a failure depend on? */
export function* findCures(session: Session): Steps {
  const { head } = session.ledger;
  if (!head.program || !(head.program.backend ?? 'Vulkan').startsWith('Vulkan')) return;
  session.activity = 'switching features off';
  for (const id of patientsOf(session.ledger, session.policy, session.bench.base !== undefined)) {
    // It has failed beside other suspects. If it passes by itself, every switch would seem a cure.
    const mayBeVictim = head.historyOf(id).outcome === 'failed';
    if (mayBeVictim && (yield* tryWith(session, id, {})) === 'passed') continue;
    const trials: RemedyTrial[] = [];
    for (const env of remedies(head.program)) {
      trials.push({ env, seen: yield* tryWith(session, id, env) });
      if (session.spent >= session.budget) return;
    }
    const rerun = (): Steps<RemedyTrial['seen']> => tryWith(session, id, {}, 1);
    if (yield* isCureBelievable(trials, rerun)) {
      yield* session.record(curesOf(session.ledger, id, trials));
    }
  }
}

/** If a switch seems to cure the case, it must then fail each time without one. */
export function* isCureBelievable<Step, Reply>(
  trials: RemedyTrial[],
  rerun: () => Generator<Step, RemedyTrial['seen'], Reply>,
): Generator<Step, boolean, Reply> {
  if (!trials.some(({ seen }) => seen === 'passed')) return true;
  for (let failures = 0; failures < FAILURES_TO_BE_STEADY; failures++) {
    const seen = yield* rerun();
    if (typeof seen !== 'object') return false;
    // Each costs a timeout, so one more hang has to do.
    if (seen.outcome === 'hung') break;
  }
  return true;
}

/** One case of each family that is to be blamed. Only a sure failure can show a cure. */
export function patientsOf(ledger: Ledger, policy: OpsPolicy, hasBase: boolean): number[] {
  const { head } = ledger;
  const sure = [...head.cases]
    .filter(([, { apart }]) => apart.failures > 0 && apart.failures === apart.runs)
    .map(([id]) => id);
  const blamed = hasBase
    ? assessCases(ledger, policy, sure)
        .filter(({ change }) => change === 'regressed' || change === 'exposed')
        .map(({ id }) => id)
    : sure;
  const families = groupBy(
    blamed,
    (id) => `${head.catalogue.opOf(id)} ${head.historyOf(id).outcome}`,
  );
  return [...families.values()].slice(0, MAX_FAMILIES).map(([first]) => first);
}

/** What a case did with some switches set: it passed each time, or this stopped it. */
export interface RemedyTrial {
  env: Variables;
  seen: Seen | undefined;
}

export function curesOf({ head }: Ledger, id: number, trials: RemedyTrial[]): CuresEvidence {
  const ailment = head.historyOf(id).finding?.kind;
  const isObstacle = (kind: Kind): boolean => kind !== ailment && OBSTACLES.includes(kind);
  const couldNotRun = ({ seen }: RemedyTrial): boolean =>
    typeof seen === 'object' ? isObstacle(seen.finding.kind) : seen === 'unsupported';
  const cures = trials.filter(({ seen }) => seen === 'passed').map(describeRemedy);
  const untried = trials.filter(couldNotRun).map(describeRemedy);
  return { type: 'cures', case: id, cures, ...(untried.length > 0 && { untried }) };
}

function describeRemedy({ env }: RemedyTrial): string {
  return Object.entries(env)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
}

export function remedies({ env, traits }: ProgramEvidence): Variables[] {
  // A program that prints no banner may have it.
  const hasCoopmat2 = traits['matrix cores']?.includes('coopmat2') ?? true;
  return SWITCHES.filter((name) => !(name in env)).map((name) => ({
    [name]: '1',
    // ggml would go on using the newer extension with only the older one switched off.
    ...(name.endsWith('COOPMAT') && hasCoopmat2 && { GGML_VK_DISABLE_COOPMAT2: '1' }),
  }));
}

function* tryWith(
  session: Session,
  id: number,
  env: Variables,
  runs = PASSES_TO_CURE,
): Steps<RemedyTrial['seen']> {
  const hangs = session.ledger.head.historyOf(id).outcome === 'hung';
  const { hangTimeoutSeconds } = session.policy;
  const hangSeconds = hangs ? Math.min(hangTimeoutSeconds, MAX_HANG_SECONDS) : undefined;
  for (let passes = 0; passes < runs; passes++) {
    if (session.spent >= session.budget) return undefined;
    const { seen, death } = yield* runBatch(session, 'head', alone(id), { env, hangSeconds });
    if (seen.get(id) !== 'passed') return seen.get(id) ?? death?.failure;
  }
  return 'passed';
}
