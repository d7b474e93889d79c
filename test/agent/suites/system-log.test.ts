import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { runProgram } from '../../../agent/suites/run-program.ts';
import { Transcript } from '../../../core/engine/process/transcript.ts';
import { shellProgram } from '../../support/programs.ts';
import { machineWith, sandboxWith } from '../../support/sandbox.ts';
import { scratchFolder } from '../../support/vklab.ts';

// A flood from other programs, some with the ids that a sandbox gives, and then the program's child.
const DMESG = `#!/bin/sh
for n in $(seq 50); do echo "firefox[$n]: segfault at 0 ip 7f sp 7e error 4"; done
sed 's/.*/worker[&]: segfault at 0 ip 7f sp 7e error 4/' "$(dirname "$0")/pids"
`;

test.each([
  ['this machine', machineWith],
  ['the sandbox', (env) => sandboxWith({ env })],
])("in %s only the kernel's lines about the program's own processes count", async (_, open) => {
  const bin = await scratchFolder();
  await writeFile(join(bin, 'dmesg'), DMESG, { mode: 0o755 });
  const transport = await open({ PATH: `${bin}:${process.env.PATH}` });
  const seconds = `2.0${process.pid}`;
  const file = await shellProgram(`sleep ${seconds}; exit 139`);
  await transport.push(dirname(file));

  const launch = {
    file,
    args: [],
    transcript: new Transcript(),
    hangSeconds: 600,
    limitSeconds: 600,
    activity: '',
  };
  const runner = { transport, log() {}, progress() {}, signal: new AbortController().signal };
  const watching = runProgram(launch, { file, env: {} }, runner);
  const child = await vi.waitUntil(
    async () => (await execa('pgrep', ['-fx', `sleep ${seconds}`], { reject: false })).stdout,
    { timeout: 60_000 },
  );
  await writeFile(join(bin, 'pids'), `${child}\n`);

  expect((await watching).systemLog).toEqual([expect.stringContaining(`worker[${child}]`)]);
});
