import { opOf } from '../../../cases/case.ts';
import { assessCases } from '../../../engine/ledger/assessed-cases.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { GraphOutcome } from '../../../graphs/run-graphs.ts';
import {
  failureOfGraph,
  type GraphFailure,
  isExplainedBy,
  isSameBug,
  simplestOfEach,
} from '../failures.ts';
import { examine } from './confirm.ts';
import type { FuzzSession } from './session.ts';
import { lastOf, type ShrinkPath, shrink } from './shrink.ts';
import { isClearlyWorse, notInherited, worseThanBase } from './suspects.ts';

/** A report with more than this many new bugs would not be read. */
const MAX_REGRESSIONS = 8;
const MAX_OLD_BUGS = 200;

/** How many failures of one signature are looked into at a time. */
const TRIES = 3;

/** Sorts head's failures into the change's and the old ones, and makes one case of each bug. */
export class Triage {
  /** The smallest forms of the bugs that are blamed on the change, and of those that are not. */
  readonly #regressions: GraphFailure[] = [];
  readonly #oldBugs: GraphFailure[];
  /** Old failures are only counted in a job that is about a change. */
  readonly counted: GraphFailure[] = [];
  readonly #suspects: GraphFailure[] = [];
  readonly #session: FuzzSession;
  readonly #describesOldBugs: boolean;

  constructor(session: FuzzSession, corpus: GraphFailure[] | null) {
    this.#session = session;
    this.#oldBugs = corpus ?? [];
    this.#describesOldBugs = corpus !== null;
  }

  get hasEnough(): boolean {
    return this.#regressions.length >= MAX_REGRESSIONS;
  }

  isBlamed(op: string): boolean {
    return this.#regressions.some(({ name }) => opOf(name) === op);
  }

  /** Those that fail on head alone, and that no regression stands for. */
  get unblamed(): GraphFailure[] {
    // Once it has enough it looks into no more, and so has cleared none of them.
    return this.hasEnough ? [] : this.#withoutBlamed(this.#suspects);
  }

  *take(failures: GraphFailure[]): Steps {
    if (!this.#session.host.base) return yield* this.#takeOld(failures);
    // If these few prove to be the change's, base need not compile the pipelines of all the others.
    const few = simplestOfEach(failures, TRIES);
    yield* this.#compareWithBase(few);
    yield* this.#compareWithBase(failures.filter((failure) => !few.includes(failure)));
  }

  #withoutBlamed(failures: GraphFailure[]): GraphFailure[] {
    const blamed = new Set(this.#regressions.map(({ signature }) => signature));
    return failures.filter(({ signature }) => !blamed.has(signature));
  }

  *#compareWithBase(failures: GraphFailure[]): Steps {
    if (this.hasEnough) return;
    const session = this.#session;
    const fresh = this.#withoutBlamed(failures);
    session.activity = 'checking failures';
    const onBase = yield* session.run('base', namesOf(fresh));
    const suspects = fresh.filter(({ name }) => isSound(onBase.get(name)));
    this.#suspects.push(...suspects);
    const clear = suspects.filter((suspect) => isClearlyWorse(suspect, onBase.get(suspect.name)));
    yield* this.#takeSuspects(yield* notInherited(session, simplestOfEach(clear, TRIES), onBase));
    yield* this.#takeOld(fresh.filter(({ name }) => failureOfGraph(onBase.get(name))));
  }

  *#takeSuspects(suspects: GraphFailure[]): Steps {
    const session = this.#session;
    const likely = yield* worseThanBase(session, suspects);
    const chosen = simplestOfEach(likely, 1).slice(0, MAX_REGRESSIONS - this.#regressions.length);
    const paths = yield* whileBaseIsSound(session, yield* shrink(session, chosen));
    const cleared = yield* this.#blame(paths);
    // The smallest form of a race may show too seldom to be proven.
    const shrunk = cleared.filter(({ failures }) => failures.length > 1);
    yield* this.#blame(
      shrunk.map(({ failures }) => ({ failures: [failures[0]], isComplete: false })),
    );
  }

  /** Returns the paths whose end was not shown to be the change's doing. */
  *#blame(paths: ShrinkPath[]): Steps<ShrinkPath[]> {
    const { ledger, policy } = this.#session;
    const ids = yield* makeCases(this.#session, paths);
    const regressed = assessCases(ledger, policy, ids).filter((it) => it.change === 'regressed');
    const names = new Set(regressed.map(({ id }) => ledger.head.catalogue.nameOf(id)));
    this.#regressions.push(...paths.map(lastOf).filter(({ name }) => names.has(name)));
    return paths.filter((path) => !names.has(lastOf(path).name));
  }

  *#takeOld(failures: GraphFailure[]): Steps {
    if (!this.#describesOldBugs) return void this.counted.push(...failures);
    const room = Math.max(MAX_OLD_BUGS - this.#oldBugs.length, 0);
    const chosen = simplestOfEach(unexplained(failures, this.#oldBugs), 1).slice(0, room);
    const paths = yield* shrink(this.#session, chosen, this.#session.secondsLeft);
    yield* makeCases(this.#session, withoutKnown(paths, this.#oldBugs));
    this.#oldBugs.push(
      ...paths.map(lastOf).filter(({ name }) => !namesOf(this.#oldBugs).includes(name)),
    );
  }
}

const namesOf = (failures: GraphFailure[]): string[] => failures.map(({ name }) => name);

/** A graph that base declines and head gets wrong is the change's too. */
function isSound(outcome: GraphOutcome | undefined): boolean {
  return outcome?.status === 'passed' || outcome?.status === 'unsupported';
}

function unexplained(failures: GraphFailure[], known: GraphFailure[]): GraphFailure[] {
  return failures.filter((failure) => !known.some((bug) => isExplainedBy(bug, failure)));
}

/** A failure can shrink into a bug that it did not look like at first. */
function withoutKnown(paths: ShrinkPath[], known: GraphFailure[]): ShrinkPath[] {
  return paths.filter((path) => !known.some((bug) => isSameBug(bug, lastOf(path))));
}

/** Shrinking can slide from the new bug into an old one. This cuts each path where it did. */
function* whileBaseIsSound(session: FuzzSession, paths: ShrinkPath[]): Steps<ShrinkPath[]> {
  const onBase = yield* session.run('base', namesOf(paths.flatMap((it) => it.failures.slice(1))));
  return paths.map((path) => {
    const [first, ...steps] = path.failures;
    const sound = steps.findLastIndex(({ name }) => isSound(onBase.get(name))) + 1;
    if (sound === steps.length) return path;
    return { failures: [first, ...steps.slice(0, sound)], isComplete: false };
  });
}

function* makeCases(session: FuzzSession, paths: ShrinkPath[]): Steps<number[]> {
  for (const path of paths) {
    const { name } = lastOf(path);
    yield* session.record({ type: 'fuzz-shrunk', name, isSmallest: path.isComplete });
  }
  return yield* examine(session, namesOf(paths.map(lastOf)));
}
