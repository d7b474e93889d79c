import { InputError } from '../../core/errors.ts';
import type { Run } from '../../core/protocol/run.ts';
import type { RunTrust, Trust } from '../../core/protocol/trust.ts';
import { shortId } from '../../core/text-format.ts';
import { sameVariables } from '../../core/variables.ts';
import type { LabClient } from '../client/lab-client.ts';
import type { LabConnection } from '../lab/connection.ts';
import type { ResolvedSource, SourceOptions } from '../source/source.ts';
import { uploadSource } from '../source/upload.ts';
import { followRun } from './follow.ts';
import type { RunChoices } from './options.ts';

/** Two equal sides cost a build and a whole suite, and can show nothing about a change. */
export function refuseSameSides(
  { base, head }: ResolvedSource,
  named: SourceOptions,
  { baseEnv, headEnv }: RunChoices,
): void {
  const isOnPurpose = named.base !== undefined && named.base === named.head;
  if (isOnPurpose || base.tree !== head.tree || !sameVariables(baseEnv, headEnv)) return;
  const ref = head.commit ? shortId(head.commit) : 'HEAD';
  throw new InputError(
    [
      `There is no change to judge: head (${head.label}) has the same files as base (${base.label}).`,
      'Edit something, or name a change with --head, --base, --pr or --patch.',
      `  --base ${ref}~1 --head ${ref}   judges the last commit`,
      `  --base ${ref} --head ${ref}     tests that commit against itself`,
    ].join('\n'),
  );
}

/** Submits a run, and follows it to its end. */
export async function judgeSource(
  connection: LabConnection,
  source: ResolvedSource,
  choices: RunChoices,
): Promise<Run> {
  const { id } = await submitRun(connection.lab, source, choices, connection.signal);
  return followRun(connection, id, choices);
}

async function submitRun(
  lab: LabClient,
  source: ResolvedSource,
  { options, baseEnv, headEnv, ...asked }: RunChoices,
  signal: AbortSignal,
): Promise<Run> {
  const { repository, base, head, about } = source;
  const least = (side: keyof RunTrust): Trust =>
    asked[side] === 'trusted' ? source.trust[side] : asked[side];
  const [trust, baseTrust] = [least('trust'), least('baseTrust')];
  if (trust !== asked.trust) {
    console.error(
      "This is another person's code, so it runs only in a sandbox. If you have read it and trust it, pass --trusted.",
    );
  }
  await uploadSource(lab, source, signal);
  signal.throwIfAborted();
  // Ctrl-C does not abort this call: its reply has the id to cancel the run by.
  const run = await lab.callWithRetries('POST /api/runs', {
    body: {
      repository,
      base: { ...base, env: baseEnv },
      head: { ...head, env: headEnv },
      trust,
      baseTrust,
      options,
      about,
    },
  });
  console.error(`Run ${run.id}: ${head.label} against ${base.label}, in ${repository}`);
  if (base.tree === head.tree) console.error('Base and head have the same files.');
  return run;
}
