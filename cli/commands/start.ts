import { type Command, Option } from 'commander';
import { opOf } from '../../core/cases/case.ts';
import type { Run } from '../../core/protocol/run.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { lockFolder } from '../folder-lock.ts';
import { interruption } from '../interruption.ts';
import { type EmbeddingOptions, withEmbeddedLab } from '../lab/embedded.ts';
import { addListenOptions, type ListenFlags, labSettings } from '../options/listen.ts';
import { addRunOptions, type RunChoices, type RunFlags, readRunChoices } from '../runs/options.ts';
import { exitCodeOf, preparePrinting } from '../runs/report.ts';
import { judgeSource, refuseSameSides } from '../runs/submit.ts';
import { prepareSample } from '../sample/repository.ts';
import { asksForCompileDevices, setUpCompileDevices } from '../setup/compile-devices.ts';
import { setUpMachine } from '../setup/install-requirements.ts';
import { type ResolvedSource, resolveSource, type SourceContext } from '../source/source.ts';

type StartFlags = RunFlags & ListenFlags & { harmless?: boolean };

/** Any of these means the user's own change, and not the sample. */
const SOURCE_FLAGS = ['repo', 'base', 'head', 'pr', 'patch'] as const;

const PLANTED_OP = 'SCALE';

const EXAMPLES = `
With no --scope, -o or -p, only the cases that the change affects run. On a terminal
the lab then stays up until Ctrl-C. The exit code is 0 when the planted bug was found; for any other
change it is that of "vklab run".

Examples:
  npm start                     catch the bug that the sample plants in scale.comp
  npm start -- --harmless       see a harmless edit of that shader pass
  npm start -- --suite fuzz     catch the planted bug with random graphs
  npm start -- --repo ../llama.cpp --base master --head my-branch`;

export function define(command: Command): void {
  const harmless = new Option('--harmless', "judge the sample's harmless edit instead");
  command.addOption(harmless.conflicts([...SOURCE_FLAGS]));
  addRunOptions(command);
  addListenOptions(command);
  command.addHelpText('after', EXAMPLES).action(start);
}

async function start(flags: StartFlags): Promise<void> {
  const isOwnChange = SOURCE_FLAGS.some((flag) => flags[flag] !== undefined);
  const asked = affectedByDefault(readRunChoices(flags));
  const choices = isOwnChange ? asked : onlyOpsByDefault(asked);
  const printRun = preparePrinting(flags);
  const staysUp = process.stdin.isTTY === true && process.stdout.isTTY === true;
  const options = labOptions(flags, staysUp);
  const context = { cwd: process.cwd(), dataFolder: options.dataFolder, signal: interruption() };

  // A mistake in the user's refs is reported before anything slow.
  let source = isOwnChange ? await resolveSource(flags, context) : null;
  try {
    if (source) refuseSameSides(source, flags, choices);
    await lockFolder(options.dataFolder, 'lab');
    await setUpMachine({ dataFolder: options.dataFolder, purpose: 'lab' });
    if (asksForCompileDevices(choices.options)) await setUpCompileDevices();
    source ??= await resolveSample(flags, context);
    const chosen = source;
    console.error(`Starting a lab in ${options.dataFolder}`);
    await withEmbeddedLab(options, context.signal, async (connection) => {
      console.error(`Sign in to the dashboard: ${(await connection.lab.signInLink()).url}`);
      const run = await judgeSource(connection, chosen, choices);
      printRun(run, connection.address);
      process.exitCode = isOwnChange || flags.harmless ? exitCodeOf(run) : checkPlanted(run);
      if (staysUp) await connection.stayUp();
    });
  } finally {
    await source?.scratch.remove();
  }
}

/** A first look should take minutes, and the whole suite takes hours on a software device. */
function affectedByDefault(choices: RunChoices): RunChoices {
  const { scope, selection } = choices.options;
  if (scope ?? selection.ops ?? selection.params) return choices;
  return { ...choices, options: { ...choices.options, scope: 'affected' } };
}

/** The ops suite finds the planted bug, and a first look should not wait for fuzzing. */
function onlyOpsByDefault(choices: RunChoices): RunChoices {
  return { ...choices, options: { ...choices.options, suites: choices.options.suites ?? ['ops'] } };
}

function labOptions(flags: ListenFlags, staysUp: boolean): EmbeddingOptions {
  const options = labSettings(flags, process.env);
  if (staysUp) return options;
  const portChosen = flags.port !== undefined || Boolean(process.env.VKLAB_PORT);
  return { ...options, port: portChosen ? options.port : 0, unlisted: true };
}

async function resolveSample(
  { harmless }: StartFlags,
  context: SourceContext,
): Promise<ResolvedSource> {
  context.signal.throwIfAborted();
  const { repo, base, ...heads } = await prepareSample(context.dataFolder);
  return resolveSource({ repo, base, head: harmless ? heads.harmless : heads.planted }, context);
}

/** A regression alone is not enough: a head that fails to build is one too. */
function checkPlanted(run: Run): number {
  const found = run.jobs
    .flatMap(({ result }) => result?.changes ?? [])
    .some(({ name, change }) => change === 'regressed' && opOf(name) === PLANTED_OP);
  const outcome = found ? 'found' : 'did NOT find';
  console.error(`\nThe lab ${outcome} the bug that the sample plants in ${PLANTED_OP}.`);
  if (found) return EXIT_CODES.pass;
  return run.verdict === 'pass' ? EXIT_CODES.failure : exitCodeOf(run);
}
