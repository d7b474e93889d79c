import { type Command, Option } from 'commander';
import type { BisectionRequest } from '../../core/api/requests.ts';
import { InputError } from '../../core/errors.ts';
import { readSideVariables } from '../../core/options/variables.ts';
import type { Bisection } from '../../core/protocol/bisection.ts';
import type { Blame } from '../../core/protocol/blame.ts';
import { DEFAULT_SUITE } from '../../core/protocol/job.ts';
import { describeBisectionProgress, renderBisection } from '../../core/reports/bisection.ts';
import { namesOfSuitesThat, SUITE_NAMES } from '../../core/suites/registry.ts';
import { readRunOptions, suiteImpliedBy } from '../../core/suites/run-options.ts';
import { count, listed } from '../../core/text-format.ts';
import { namedLab } from '../client/environment.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { dataFolder } from '../installation.ts';
import { interruption } from '../interruption.ts';
import type { LabConnection } from '../lab/connection.ts';
import { withLab } from '../lab/find-or-start.ts';
import { addSuiteOptions, refuseIneffectiveFlags } from '../options/suite.ts';
import type { ShaderFlags } from '../output/saved-shaders.ts';
import { terminalStyle } from '../output/terminal.ts';
import { follow, followRun } from '../runs/follow.ts';
import { type RunFlags, trustedOption } from '../runs/options.ts';
import { type ResolvedSource, resolveSource } from '../source/source.ts';
import { refuseUntrusted } from '../source/trust.ts';
import { uploadHistory } from '../source/upload.ts';

type BisectFlags = RunFlags & { good: string; bad: string };
type Choices = Omit<BisectionRequest, 'good' | 'bad'>;

const EXAMPLES = `
The first step runs the chosen cases on both commits. The later ones run only those that got worse.
The lab is found as "vklab run" finds it. Exit codes: 0 the bad commit is no worse, 1 a commit or a
range is to blame, 2 bad input or a good commit that fails, 3 the lab could not tell.

Examples:
  vklab bisect --good b6000 -o MUL_MAT                 a failure, from that tag up to HEAD
  vklab bisect --good master~40 --bad master -o ROPE --target rtx --json
  vklab bisect --good b6000 -o SOFT_MAX --repeats 50   a failure that comes and goes
  vklab bisect --good b6000 --suite timing -o MUL_MAT -p q4_K
  vklab bisect --good b6000 --model tiny.gguf
  vklab bisect --good b6000 --suite model -o OUTPUT`;

export function define(command: Command): void {
  command
    .requiredOption('--good <ref>', 'a commit without the trouble')
    .option('--bad <ref>', 'a later one with it', 'HEAD')
    .option('--repo <path|url>', 'the repository (default: the checkout you are in)')
    .addOption(trustedOption());
  addSuiteOptions(command, 'bisect');
  command
    .addOption(new Option('--json', 'print the bisection as JSON').conflicts('markdown'))
    .option('--markdown', 'print the report as Markdown');
  command.addHelpText('after', EXAMPLES).action(bisect);
}

async function bisect(flags: BisectFlags): Promise<void> {
  const choices = readChoices(flags);
  const named = namedLab(process.env);
  const signal = interruption();
  const context = { cwd: process.cwd(), dataFolder: dataFolder(process.env), signal };
  const { repo, good: base, bad: head, trusted } = flags;
  const source = await resolveSource({ repo, base, head, trusted }, context);
  try {
    if (source.trust.trust === 'untrusted') throw refuseUntrusted('a bisection');
    const bisection = await withLab({ named, signal, isTrusted: true }, (connection) =>
      bisectIn(connection, source, choices, flags),
    );
    console.log(reportOf(bisection, flags));
    process.exitCode = exitCodeOf(bisection.causes.map(({ blame }) => blame));
  } finally {
    await source.scratch.remove();
  }
}

function reportOf(bisection: Bisection, { json, markdown }: BisectFlags): string {
  if (json) return JSON.stringify(bisection, null, 2);
  return renderBisection(bisection, markdown ? 'markdown' : 'terminal', terminalStyle());
}

function readChoices(flags: BisectFlags): Choices {
  const options = readRunOptions('bisect', flags);
  const [suite = DEFAULT_SUITE, ...others] = new Set(options.suites ?? [suiteImpliedBy(options)]);
  if (others.length > 0) {
    throw new InputError(`A bisection follows one suite: ${listed(SUITE_NAMES, 'or')}.`);
  }
  const repeating = namesOfSuitesThat((it) => 'repeats' in it.options);
  if (options.repeats && !repeating.includes(suite)) {
    throw new InputError(`--repeats needs --suite ${listed(repeating, 'or')}.`);
  }
  refuseIneffectiveFlags(flags, [suite]);
  return { suite, env: readSideVariables('bisect', flags).head, options };
}

async function bisectIn(
  connection: LabConnection,
  source: ResolvedSource,
  choices: Choices,
  flags: ShaderFlags,
): Promise<Bisection> {
  const { lab, signal } = connection;
  const { repository } = source;
  const [good, bad] = [source.base.commit ?? '', source.head.commit ?? ''];
  await uploadHistory(lab, source, [good, bad], signal);
  signal.throwIfAborted();
  // Ctrl-C does not abort this call: its reply has the id to cancel it by.
  const { id, commits, steps } = await lab.callWithRetries(
    'POST /api/repositories/:name/bisections',
    { name: repository, body: { good, bad, ...choices } },
  );
  console.error(`Bisection ${id}: ${count(commits, 'commit')} of ${repository}`);
  await followRun(connection, steps[0]?.runId ?? '', flags);
  return follow(connection, {
    noun: 'bisection',
    id,
    read: (lab, signal) => lab.call('GET /api/bisections/:id', { id, signal }),
    describe: (it) => (it.state === 'running' ? describeBisectionProgress(it) : null),
    cancel: (lab, signal) => lab.call('POST /api/bisections/:id/cancel', { id, signal }),
  });
}

function exitCodeOf(blames: Blame[]): number {
  const doubts = blames.map((blame) => (blame.kind === 'unknown' ? blame.doubt : null));
  if (doubts.includes(null)) return EXIT_CODES.regression;
  if (doubts.includes('good-fails')) return EXIT_CODES.badInput;
  return doubts.every((doubt) => doubt === 'bad-passes') ? EXIT_CODES.pass : EXIT_CODES.unjudged;
}
