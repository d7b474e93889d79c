import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { Execution } from '../../core/engine/process/execution.ts';
import type { Launch } from '../../core/engine/process/launch.ts';
import { makeAtomically } from '../../filesystem/atomic-write.ts';
import { keepRecent } from '../cache/lru-folders.ts';
import type { ObservedLaunch } from './run-program.ts';

/** A side's traces take about a megabyte. */
const KEPT_OUTPUTS = 128;

/** Seven times what they take before they are compressed. */
const MAX_OUTPUT_LENGTH = 64 * 2 ** 20;

const AT_ONCE = { seconds: 0, longestWaitSeconds: 0, silentSeconds: 0 };

/** Gives a repeatable launch the output that is kept in `folder`, or else runs it and keeps that. */
export async function recallOrRun(
  { transcript }: Launch,
  folder: string,
  run: (onOutput: ObservedLaunch['onOutput']) => Promise<Execution>,
): Promise<Execution> {
  const file = join(folder, 'stdout.gz');
  await keepRecent(folder, KEPT_OUTPUTS);
  const kept = await readFile(file)
    .then(promisify(gunzip))
    .catch(() => null);
  if (kept) {
    for (const line of String(kept).split('\n')) transcript.push(line, 'stdout');
    return { transcript, code: 0, signal: null, stoppedFor: null, systemLog: [], ...AT_ONCE };
  }
  const lines: string[] = [];
  let room = MAX_OUTPUT_LENGTH;
  const execution = await run((line, stream) => {
    room -= line.length + 1;
    if (room >= 0 && stream === 'stdout') lines.push(line);
  });
  if (execution.code === 0 && transcript.closed && room >= 0) {
    const packed = await promisify(gzip)(lines.join('\n'), { level: 1 });
    await makeAtomically(file, (path) => writeFile(path, packed));
  }
  return execution;
}
