import { Option } from 'commander';
import type { Run } from '../../core/protocol/run.ts';
import type { Venue } from '../lab/venue.ts';
import type { Source, SourceOptions } from '../source/source.ts';
import { uploadHistory } from '../source/upload.ts';
import { followRun } from './follow.ts';
import type { RunChoices } from './options.ts';

/** Later nights are compared with this one, so it runs the branch as the config says. */
const NOT_AT_NIGHT = [
  'pr',
  'patch',
  'scope',
  'env',
  'baseEnv',
  'headEnv',
  'untrusted',
  'untrustedBase',
];

export function nightlyOption(): Option {
  const help =
    "start a night now: of the branch that the lab follows, or else of this checkout's HEAD";
  return new Option('--nightly', help).conflicts(NOT_AT_NIGHT);
}

/** A night is of a commit, so the working tree's edits are no part of it. Nor does it need a base. */
export function sourceAtNight({ repo, head = 'HEAD', base = head }: SourceOptions): SourceOptions {
  return { repo, head, base };
}

/** Starts a night, and follows it to its end. */
export async function runNight(
  venue: Venue,
  source: Source,
  named: Pick<SourceOptions, 'base' | 'head'>,
  choices: RunChoices,
): Promise<Run> {
  const { lab, signal } = venue;
  const { repository } = source;
  const { branch } = await lab.nights(repository, signal);
  const { head, base } = source;
  const commit = named.head || branch === null ? head.commit : null;
  const since = named.base ? base.commit : null;
  const commits = [commit, since].filter((sha) => sha !== null);
  await uploadHistory(lab, source, commits, signal);
  signal.throwIfAborted();
  // This call is seen through even after Ctrl-C: its reply has the id to cancel the run by.
  const night = await lab.startNight(repository, { commit, base: since, options: choices.options });
  console.error(`Run ${night.runId}: a night of ${repository} at ${night.commit.slice(0, 9)}`);
  return followRun(venue, night.runId, choices);
}
