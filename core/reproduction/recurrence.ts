import { isCaseEvidence } from '../engine/evidence.ts';
import { ledgerOf } from '../engine/judge/job-ledgers.ts';
import { NEVER_RUN } from '../engine/ledger/trial-history.ts';
import type { CasePolicy } from '../engine/policy.ts';
import { MAX_REPEATS } from '../options/shared.ts';
import type { Explanation } from '../protocol/result.ts';
import type { Rate } from '../statistics/fisher.ts';
import type { Evidence } from '../suites/schemas.ts';
import {
  compareRerun,
  type JudgedResult,
  namesOf,
  narrowPolicy,
  type Reproduction,
  soughtFailures,
} from './recorded-failures.ts';

/** Reruns go on until a failure that is still there would stay hidden this rarely. */
const WANTED_MISS_CHANCE = 0.001;

/** Above this chance, reruns that ended sooner have not shown that a failure is gone. */
const ACCEPTED_MISS_CHANCE = 0.01;

export interface RerunRecord<Result extends JudgedResult = JudgedResult> {
  result: Result;
  evidence: Evidence[];
}

/** How one recorded failure fared in all the reruns. */
export interface Recurrence {
  name: string;
  recurred: boolean;
  /** Null for one that has no rate, such as lost support or a failed build. */
  recorded: Rate | null;
  here: Rate;
  /** The chance that it is still there, at its recorded rate, and did not show. Null if it showed. */
  missChance: number | null;
}

/**
 * The chance that a failure passes this many runs. A record of a few runs leaves its true rate open,
 * so this averages over all the rates that fit: two failures in two runs may be one in three.
 */
export function chanceToMiss({ failures, runs }: Rate, passes: number): number {
  let chance = 1;
  for (let done = 0; done < passes; done++) {
    chance *= (runs - failures + 1 + done) / (runs + 2 + done);
  }
  return chance;
}

function runsToShow(recorded: Rate): number {
  let runs = 1;
  while (runs < MAX_REPEATS && chanceToMiss(recorded, runs) > WANTED_MISS_CHANCE) runs++;
  return runs;
}

export function recurrencesOf(recorded: JudgedResult, reruns: RerunRecord[]): Recurrence[] {
  const counters = reruns.map(rateCounterOf);
  const blamedAgain = new Set(
    reruns.flatMap(({ result }) => compareRerun(recorded, result).recurred),
  );
  const failOnBase = new Set(
    reruns.flatMap(({ result }) =>
      result.explanations.filter((it) => it.base?.failures).flatMap(namesOf),
    ),
  );
  return soughtFailures(recorded).flatMap((failure) =>
    namesOf(failure).map((name) => {
      const { failures = 0, runs = 0 } = failure.head ?? {};
      const rate = failures > 0 ? { failures, runs } : null;
      const here = counters.map((rateOf) => rateOf(failure, name)).reduce(addRates);
      // A judge forgives a failure that shows once, but this one has shown before.
      const recurred = blamedAgain.has(name) || (here.failures > 0 && !failOnBase.has(name));
      const missChance = rate ? chanceToMiss(rate, here.runs) : Number(here.runs === 0);
      const showed = recurred || here.failures > 0;
      return { name, recurred, recorded: rate, here, missChance: showed ? null : missChance };
    }),
  );
}

function addRates(a: Rate, b: Rate): Rate {
  return { failures: a.failures + b.failures, runs: a.runs + b.runs };
}

/** Tells how often head ran into a failure in one rerun. */
function rateCounterOf({ result, evidence }: RerunRecord): (of: Explanation, name: string) => Rate {
  const { head, end } = ledgerOf(evidence.filter(isCaseEvidence));
  return ({ cases, title }, name) => {
    if (cases.length === 0) {
      const again = result.explanations.find((it) => it.title === title);
      const runs = Number(again !== undefined || end?.reason === 'finished');
      return again?.head ?? { failures: again ? 1 : 0, runs };
    }
    const id = head.catalogue.idOf(name);
    const history = id === undefined ? NEVER_RUN : head.historyOf(id);
    return addRates(history.apart, history['in-batch']);
  };
}

/** What to run for the failures that have had too few runs, or null if there are none. */
export function nextRerun<Policy extends CasePolicy>(
  whole: Policy,
  recorded: JudgedResult,
  recurrences: Recurrence[],
): Policy | null {
  const owed = new Map<string, number>();
  for (const { name, recorded: rate, here, missChance } of recurrences) {
    // A case that did not run here would not run the next time either.
    if (!rate || missChance === null || here.runs === 0) continue;
    const runs = runsToShow(rate) - here.runs;
    if (runs > 0) owed.set(name, runs);
  }
  if (owed.size === 0) return null;
  const explanations = soughtFailures(recorded)
    .filter((failure) => namesOf(failure).some((name) => owed.has(name)))
    .map((failure) => ({ ...failure, cases: failure.cases.filter((name) => owed.has(name)) }));
  const policy = narrowPolicy(whole, { explanations });
  // What needs the other cases may need the workers too, so it is run anew just as it was.
  return policy === whole ? whole : { ...policy, repeats: Math.max(...new Set(owed.values())) };
}

export function reproductionOf(
  recorded: JudgedResult,
  result: JudgedResult,
  all: Recurrence[],
): Reproduction {
  if (all.length === 0) return compareRerun(recorded, result);
  const names = (recurred: boolean): string[] =>
    all.filter((it) => it.recurred === recurred).map(({ name }) => name);
  const missing = names(false);
  return { reproduced: missing.length === 0, recurred: names(true), missing };
}

/** It did not show, and had too few runs for that to mean that it is gone. */
export function isUndecided({ missChance }: Recurrence): boolean {
  return missChance !== null && missChance > ACCEPTED_MISS_CHANCE;
}
