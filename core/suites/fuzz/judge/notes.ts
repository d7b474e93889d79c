import { sum } from 'simple-statistics';
import { count, grouped, listed } from '../../../text-format.ts';
import { type DeviceSetting, subgroupSizeOf } from '../device-settings.ts';
import type {
  FuzzEvidence,
  FuzzLostBatchEvidence,
  FuzzReachEvidence,
  FuzzRoundEvidence,
} from '../evidence.ts';
import type { FuzzPolicy } from '../policy.ts';

const MAX_NAMES = 8;

/** What a job ran, what it left out, and the failures that are no cases. */
export function fuzzNotes(evidence: FuzzEvidence[], policy: FuzzPolicy): string[] {
  const rounds = evidence.filter((item) => item.type === 'fuzz-round');
  const isStopped = evidence.some((item) => item.type === 'end' && item.reason === 'stopped');
  const [, ...laterRefusals] = evidence.filter((item) => item.type === 'fuzz-refusal');
  const lost = evidence.filter((item) => item.type === 'fuzz-lost-batch');
  return [
    ...(isStopped ? notesOnLastRound(rounds) : []),
    ...laterRefusals.slice(0, MAX_NAMES).map(({ problem }) => problem),
    ...notesOnRounds(rounds, policy),
    ...new Set(lost.filter(({ setting }) => setting !== '').map(describeLoss)),
    ...evidence.filter((item) => item.type === 'fuzz-reach').flatMap(notesOnReach),
    ...evidence.flatMap(notesOnCounted),
  ];
}

export function describeLoss({ side, setting, problem }: FuzzLostBatchEvidence): string {
  const graphs = setting ? `Graphs with \`${setting}\`` : 'Some graphs';
  return `${graphs} could not be run on ${side}, since vklab's harness failed: ${problem}.`;
}

function some(names: string[], most = MAX_NAMES): string {
  const shown = names.slice(0, most).map((name) => `\`${name}\``);
  return listed(names.length > most ? [...shown, `${grouped(names.length - most)} more`] : shown);
}

function notesOnRounds(all: FuzzRoundEvidence[], { seed }: FuzzPolicy): string[] {
  const rounds = all.filter((round) => round.passed + round.failed > 0);
  if (rounds.length === 0) return [];
  const failed = sum(rounds.map((round) => round.failed));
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

function notesOnCounted(item: FuzzEvidence): string[] {
  if (item.type !== 'fuzz-known' && item.type !== 'fuzz-unblamed') return [];
  const examples = some(item.examples, 3);
  return [
    item.type === 'fuzz-known'
      ? `Base fails ${grouped(item.graphs)} of the graphs too, such as ${examples}. Nightly runs and \`vklab fuzz\` look into those.`
      : `${count(item.graphs, 'graph')} failed on head alone, such as ${examples}. Chance, rounding or an old bug can explain that.`,
  ];
}
