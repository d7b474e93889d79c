import { Option } from 'commander';
import type { NightFindings } from '../../core/protocol/regression.ts';
import { describeBisectionProgress } from '../../core/reports/bisection.ts';
import type { NightRun } from '../../core/reports/nightly-run.ts';
import { shortId } from '../../core/text-format.ts';
import type { LabConnection } from '../lab/connection.ts';
import type { ResolvedSource, SourceOptions } from '../source/source.ts';
import { refuseUntrusted } from '../source/trust.ts';
import { uploadHistory } from '../source/upload.ts';
import { follow, followRun } from './follow.ts';
import type { RunChoices } from './options.ts';

/** Flags that --nightly refuses: later nights are compared with this one, so it must be like them. */
const NOT_AT_NIGHT = [
  'pr',
  'patch',
  'scope',
  'env',
  'baseEnv',
  'headEnv',
  'untrusted',
  'untrustedBase',
  'failFast',
];

export function nightlyOption(): Option {
  const help =
    "start a night now: of the branch that the lab follows, or else of this checkout's HEAD";
  return new Option('--nightly', help).conflicts(NOT_AT_NIGHT);
}

/** A night is of a commit, so the working tree's edits are no part of it. Nor does it need a base. */
export function sourceAtNight({
  repo,
  head = 'HEAD',
  base = head,
  trusted,
}: SourceOptions): SourceOptions {
  return { repo, head, base, trusted };
}

/** Starts a night, and follows it until its regressions have their causes. */
export async function runNight(
  connection: LabConnection,
  source: ResolvedSource,
  named: Pick<SourceOptions, 'base' | 'head'>,
  choices: RunChoices,
): Promise<NightRun> {
  const { lab, signal } = connection;
  const { repository } = source;
  const { branch } = await lab.call('GET /api/repositories/:name/nights', {
    name: repository,
    signal,
  });
  const { head, base } = source;
  const commit = named.head || branch === null ? head.commit : null;
  const since = named.base ? base.commit : null;
  const commits = [commit, since].filter((sha) => sha !== null);
  if (commits.length > 0 && source.trust.trust === 'untrusted') throw refuseUntrusted('a night');
  await uploadHistory(lab, source, commits, signal);
  signal.throwIfAborted();
  // Ctrl-C does not abort this call: its reply has the id to cancel the run by.
  const night = await lab.callWithRetries('POST /api/repositories/:name/nights', {
    name: repository,
    body: { commit, base: since, options: choices.options },
  });
  console.error(`Run ${night.runId}: a night of ${repository} at ${shortId(night.commit)}`);
  const run = await followRun(connection, night.runId, choices);
  const { regressions } = await follow(connection, {
    noun: 'search for the causes',
    id: run.id,
    read: (lab, signal) => lab.call('GET /api/runs/:id/regressions', { id: run.id, signal }),
    describe: describeSearch,
    cancel: (lab, signal) => lab.cancelBisectionsOf(run.id, signal),
  });
  return { ...run, regressions };
}

function describeSearch({ settled, bisections }: NightFindings): string | null {
  if (settled) return null;
  const searches = bisections.map(
    (it) => `${it.target} ${it.suite}: ${describeBisectionProgress(it)}`,
  );
  return searches.join('; ') || 'comparing with earlier nights';
}
