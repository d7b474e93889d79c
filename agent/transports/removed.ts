import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { LabError } from '../../core/errors.ts';
import type { ProcessExit } from '../platforms/process.ts';

const NOT_FOUND = 127;

/**
 * The exit of a program on this machine, unless it was pushed and is gone. Another agent that shares
 * the bundles may drop one that is in use, and each case after that would seem to crash.
 */
export function unlessRemoved(exit: ProcessExit, file: string, pushed: Set<string>): ProcessExit {
  if (exit.code !== NOT_FOUND || !pushed.has(dirname(file)) || existsSync(file)) return exit;
  throw new LabError(`${file} was removed while the task was using it.`);
}
