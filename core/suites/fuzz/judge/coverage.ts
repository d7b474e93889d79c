import { sum } from 'simple-statistics';
import { isFailure } from '../../../cases/outcome.ts';
import type { CaseCoverage } from '../../../engine/judge/coverage.ts';
import { earlyEnd, type Obstacle } from '../../../engine/judge/unjudged-reasons.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import { isSoftwareName } from '../../../ggml/test-output.ts';
import { noOutcomes } from '../../../protocol/result.ts';
import { count, grouped, listed } from '../../../text-format.ts';
import { type DeviceSetting, subgroupSizeOf } from '../device-settings.ts';
import type {
  FuzzEvidence,
  FuzzReachEvidence,
  FuzzRefusalEvidence,
  FuzzRoundEvidence,
} from '../evidence.ts';
import type { FuzzPolicy } from '../policy.ts';

/** How much a job ran, and what it says if it found nothing. */
export interface FuzzCoverage extends CaseCoverage {
  summary: string;
  notes: string[];
  /** Nothing could be fuzzed, whatever the change is. */
  isInapplicable: boolean;
}

const MAX_NAMES = 8;

export function fuzzCoverage(
  evidence: FuzzEvidence[],
  ledger: Ledger,
  policy: FuzzPolicy,
): FuzzCoverage {
  const rounds = evidence.filter((item) => item.type === 'fuzz-round');
  const total = (field: 'traced' | 'affected' | 'passed' | 'failed' | 'discarded'): number =>
    sum(rounds.map((round) => round[field]));
  const counts = { ...noOutcomes(), passed: total('passed') };
  for (const { outcome } of ledger.head.cases.values()) counts[outcome] += 1;
  const failing = [...ledger.head.cases.values()].filter(({ outcome }) => isFailure(outcome));
  const computed = counts.passed + total('failed') + failing.length;
  const hasBase = ledger.base.program !== null;
  const isUnaffected = hasBase && computed === 0 && total('traced') > 0 && total('affected') === 0;
  const [refusal, ...laterRefusals] = evidence.filter((item) => item.type === 'fuzz-refusal');
  const idle = computed === 0 && !isUnaffected;
  const hasNoGraphs = ledger.end?.reason === 'finished' && total('traced') === 0 && idle;
  const { program } = ledger.head;
  const reason = 'that ggml or the CPU refused, or that were too large';
  return {
    device: program && { name: program.device, software: isSoftwareName(program.device) },
    counts,
    leftOut: total('discarded') > 0 ? [{ cases: total('discarded'), reason }] : [],
    obstacle:
      earlyEnd(ledger.end, hasBase) ??
      (refusal && obstacleOf(refusal)) ??
      (idle
        ? { reason: 'The device computed none of the selected graphs.', labFault: false }
        : null),
    // If only head refuses the harness, the change has done that, and must not pass by it.
    isInapplicable: refusal ? ['host', 'base'].includes(refusal.of) : hasNoGraphs,
    summary: isUnaffected
      ? `The change alters the trace of none of ${count(total('traced'), 'graph')}, so none was run.`
      : `${count(counts.passed, 'graph')} passed${hasBase ? ', and none regressed' : ''}.`,
    notes: [
      ...(ledger.end?.reason === 'stopped' ? notesOnLastRound(rounds) : []),
      ...laterRefusals.slice(0, MAX_NAMES).map(({ problem }) => problem),
      ...notesOnRounds(rounds, total('failed'), policy),
      ...evidence.filter((item) => item.type === 'fuzz-reach').flatMap(notesOnReach),
      ...evidence
        .filter((item) => item.type === 'fuzz-known')
        .map(
          ({ graphs, examples }) =>
            `Base fails ${grouped(graphs)} of the graphs too, such as ${some(examples, 3)}. Nightly runs and \`vklab fuzz\` look into those.`,
        ),
    ],
  };
}

function obstacleOf({ of, problem }: FuzzRefusalEvidence): Obstacle {
  const reason = {
    input: problem,
    graph: problem,
    host: `No graph was run, since that needs vklab's harness, and ${problem}.`,
    base: `No graph was run, since vklab's harness can't work with base's build: ${problem}.`,
    head: `No graph was run, since vklab's harness can't work with this build: ${problem}.`,
  }[of];
  return { reason, labFault: false };
}

function some(names: string[], most = MAX_NAMES): string {
  const shown = names.slice(0, most).map((name) => `\`${name}\``);
  return listed(names.length > most ? [...shown, `${grouped(names.length - most)} more`] : shown);
}

function notesOnRounds(all: FuzzRoundEvidence[], failed: number, { seed }: FuzzPolicy): string[] {
  const rounds = all.filter((round) => round.passed + round.failed > 0);
  if (rounds.length === 0) return [];
  const graphs = sum(rounds.map(({ passed }) => passed)) + failed;
  const ops = [...new Set(rounds.flatMap((round) => round.ops))].sort();
  const sizes = rounds.flatMap(({ setting }) => subgroupSizeOf(setting as DeviceSetting) ?? []);
  const subgroups = [...new Set(sizes)].map(String);
  return [
    `Ran ${count(graphs, 'random graph')} of ${some(ops)}, from seed ${seed}. ${failed > 0 ? grouped(failed) : 'None'} failed.`,
    ...(subgroups.length > 0 ? [`Lavapipe was given subgroups of ${listed(subgroups)}.`] : []),
  ];
}

function notesOnLastRound(rounds: FuzzRoundEvidence[]): string[] {
  const { examples = [] } = rounds.at(-1) ?? {};
  return examples.map((name) => `Failed just before the stop, and not confirmed: \`${name}\`.`);
}

function notesOnReach(reach: FuzzReachEvidence): string[] {
  const { reached, unlisted, wanted, unreached, unreachedNames, untracedShaders } = reach;
  return [
    reached > 0 &&
      `They reached ${count(reached, 'pipeline')}, ${grouped(unlisted)} of them beyond the test program's cases.`,
    unreached > 0 &&
      `Still unreached: ${grouped(unreached)} of the ${count(wanted, 'pipeline')} that were aimed at, of ${some(unreachedNames)}.`,
    untracedShaders.length > 0 &&
      `Changed, and dispatched by no case or graph on this device: ${some(untracedShaders)}.`,
  ].filter((note) => note !== false);
}
