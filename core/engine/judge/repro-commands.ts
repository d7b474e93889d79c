import { FAULTS } from '../../layer/variables.ts';
import { type ShellCommand, shellLine } from '../../shell.ts';
import type { ProgramEvidence } from '../evidence.ts';
import type { SideLedger } from '../ledger/ledger.ts';
import type { BatchRequest } from '../ledger/trial-history.ts';
import { argumentsOf, filterByName, filterFor, type TestArguments } from '../process/launch.ts';
import type { RebuildSteps } from '../suite.ts';

export function buildLines({ commands }: RebuildSteps, os: string): string[] {
  return commands.map((command) => shellLine({ ...command, env: {} }, os));
}

/** A command that is longer than this is not read, and hard to paste. */
const READABLE = 400;

/** Runs the first of these cases, or their op if they are the whole of it. */
export function commandForCases(
  head: SideLedger,
  cases: number[],
  rebuild?: RebuildSteps,
): string | null {
  const { whole, others } = head.catalogue.splitByOp(cases);
  const { ops, params }: Pick<TestArguments, 'ops' | 'params'> =
    others.length === 0
      ? { ops: [...whole.keys()].join() }
      : filterByName(head.catalogue, cases, 0);
  return commandFor(head, { ops, params, workers: 1 }, rebuild);
}

/** Runs a whole batch, widened to its ops where naming every case would take too much. */
export function commandForBatch(
  head: SideLedger,
  batch: BatchRequest | null,
  rebuild?: RebuildSteps,
): string | null {
  const { cases, workers } = batch ?? { cases: head.catalogue.ids().slice(0, 1), workers: 1 };
  const exact = filterFor(head.catalogue, cases, READABLE);
  const wholeOps = [...new Set(cases.map((id) => head.catalogue.opOf(id)))].join();
  const selection = exact.cases.length === cases.length ? exact : { ops: wholeOps };
  return commandFor(head, { ...selection, workers }, rebuild);
}

/** Runs one case on the inputs of a seed, which only the harness can do. */
export function commandForReplay(
  { program, catalogue }: SideLedger,
  id: number,
  seed: number,
  rebuild?: RebuildSteps,
): string | null {
  if (!program) return null;
  const selection = { ...filterByName(catalogue, [id], 0), workers: 0 };
  const command = underLayer({ ...program, file: rebuild?.file ?? program.file }, selection);
  return shellLine({ ...command, args: [...command.args, '--seed', String(seed)] }, program.os);
}

type Selection = Pick<TestArguments, 'ops' | 'params' | 'workers'>;

function commandFor(
  { program }: SideLedger,
  selection: Selection,
  rebuild?: RebuildSteps,
): string | null {
  if (!program) return null;
  const { os, env, backend, twin } = program;
  const file = rebuild?.file ?? program.file;
  const command =
    twin || env[FAULTS]
      ? underLayer({ ...program, file }, selection)
      : { env, file, args: argumentsOf({ ...selection, mode: 'test', backend }) };
  return [...(rebuild ? buildLines(rebuild, os) : []), shellLine(command, os)].join('\n');
}

/** By itself the program would meet neither the twin nor the faults. */
function underLayer(
  { file, env, backend, twin, hangTimeout, compileTimeout }: ProgramEvidence,
  { ops, params, workers }: Selection,
): ShellCommand {
  const flags = [
    ...Object.entries({
      '--twin': twin,
      '--device': backend,
      '-o': ops,
      '-p': params,
      '-j': workers,
    }),
    ...Object.entries({ '--hang-timeout': hangTimeout, '--compile-timeout': compileTimeout }),
    ...Object.entries(env).map(([name, value]) => ['--env', `${name}=${value}`] as const),
  ];
  const args = flags.flatMap(([flag, value]) => (value ? [flag, String(value)] : []));
  return { env: {}, file: 'vklab', args: ['ops', file, ...args] };
}
