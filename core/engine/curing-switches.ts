import type { FailureKind } from '../diagnosis/finding.ts';
import { groupBy } from '../group-by.ts';
import type { Variables } from '../variables.ts';
import type { CaseFailure, CuresEvidence, ProgramEvidence } from './evidence.ts';
import { assessCases } from './ledger/assessed-cases.ts';
import type { Ledger } from './ledger/ledger.ts';
import type { CasePolicy } from './policy.ts';
import type { CaseSession } from './session.ts';
import type { Steps } from './steps.ts';

/** Each has a switch, `GGML_VK_DISABLE_` and its name. */
const FEATURES = ['FUSION', 'ASYNC', 'COOPMAT2', 'COOPMAT', 'INTEGER_DOT_PRODUCT', 'F16'];

/** Trying every switch is slow, so only this many groups of similar failures get it. */
const MAX_FAMILIES = 8;
const PASSES_TO_CURE = 3;
/** A flaky case can pass under a switch by luck. It must fail this often with no switch set. */
const FAILURES_TO_BE_STEADY = 9;

/**
 * These end a case before its own failure can show. Without fp16, say, ggml needs more shared
 * memory.
 */
const OBSTACLES: FailureKind[] = ['device-limit', 'init-failure'];

/** Runs one case on head with these variables. Gives nothing if no result came. */
export type RunCase = (env: Variables) => Steps<'passed' | 'unsupported' | CaseFailure | undefined>;

/** The switches are those of ggml's Vulkan backend. */
export function hasSwitches({ head }: Ledger): boolean {
  return head.program !== null && head.usesVulkan;
}

/** Records which of ggml's features a failure depends on, unless the budget ends first. */
export function* findCures(
  session: CaseSession,
  id: number,
  runCase: RunCase,
  moreFeatures: string[] = [],
): Steps {
  const { program } = session.ledger.head;
  if (!program) return;
  const trials: RemedyTrial[] = [];
  for (const env of remedies(program, [...FEATURES, ...moreFeatures])) {
    const seen = yield* tryWith(session, runCase, env);
    if (seen === undefined && !session.hasTime) return;
    trials.push({ env, seen });
  }
  const seemsCured = trials.some(({ seen }) => seen === 'passed');
  if (seemsCured && !(yield* failsSteadily(session, runCase))) return;
  yield* session.record(curesOf(session.ledger, id, trials));
}

function* failsSteadily(session: CaseSession, runCase: RunCase): Steps<boolean> {
  for (let failures = 0; failures < FAILURES_TO_BE_STEADY; failures++) {
    const seen = session.hasTime ? yield* runCase({}) : undefined;
    if (typeof seen !== 'object') return false;
    // Each costs a timeout, so one more hang has to do.
    if (seen.outcome === 'hung') break;
  }
  return true;
}

/**
 * One case for each op and outcome that the change broke. Only a case that always fails can show a
 * cure.
 */
export function representativeFailures(
  ledger: Ledger,
  policy: CasePolicy,
  hasBase: boolean,
): number[] {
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
interface RemedyTrial {
  env: Variables;
  seen: 'passed' | 'unsupported' | CaseFailure | undefined;
}

function curesOf({ head }: Ledger, id: number, trials: RemedyTrial[]): CuresEvidence {
  const ownKind = head.historyOf(id).finding?.kind;
  const isObstacle = (kind: FailureKind): boolean => kind !== ownKind && OBSTACLES.includes(kind);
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

function remedies({ env, traits }: ProgramEvidence, features: string[]): Variables[] {
  // A program that prints no banner may have it.
  const hasCoopmat2 = traits['matrix cores']?.includes('coopmat2') ?? true;
  const switches = features.map((feature) => `GGML_VK_DISABLE_${feature}`);
  return switches
    .filter((name) => !(name in env))
    .map((name) => ({
      [name]: '1',
      // ggml would go on using the newer extension with only the older one switched off.
      ...(name.endsWith('COOPMAT') && hasCoopmat2 && { GGML_VK_DISABLE_COOPMAT2: '1' }),
    }));
}

export function* tryWith(
  session: CaseSession,
  runCase: RunCase,
  env: Variables,
): ReturnType<RunCase> {
  for (let passes = 0; passes < PASSES_TO_CURE; passes++) {
    const seen = session.hasTime ? yield* runCase(env) : undefined;
    if (seen !== 'passed') return seen;
  }
  return 'passed';
}
