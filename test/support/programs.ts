import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { join as shellJoin } from 'shlex';
import { scratchFolder } from './vklab.ts';

const PLAYER = fileURLToPath(new URL('scripted-program.js', import.meta.url));

/** An executable that runs these lines of shell. */
export async function shellProgram(lines: string) {
  const file = join(await scratchFolder(), 'test-backend-ops');
  await writeFile(file, `#!/bin/sh\n${lines}\n`, { mode: 0o755 });
  return file;
}

/** An executable that speaks test-backend-ops' command line, as script.js describes. */
export async function scriptedProgram(script: object) {
  const scriptFile = join(await scratchFolder(), 'script.json');
  await writeFile(scriptFile, JSON.stringify(script));
  return shellProgram(`exec ${shellJoin([process.execPath, PLAYER, scriptFile])} "$@"`);
}
