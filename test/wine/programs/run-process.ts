// Runs one program as the agent does, and prints how that went. It is bundled, and run under Wine.

import { readFileSync } from 'node:fs';
import { hostVariables } from '../../../agent/platforms/host-variables.ts';
import { jobObjectVariables } from '../../../agent/platforms/process-tree.ts';
import { localTransport } from '../../../agent/transports/local.ts';

const { file, args, probe, stopAt } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const lines: string[] = [];
const stop = new AbortController();
const transport = localTransport({ ...hostVariables(process.env), ...jobObjectVariables(probe) });
const exit = await transport.run({
  file,
  args,
  env: {},
  onLine: (line) => (line === stopAt ? stop.abort() : lines.push(line)),
  signal: stop.signal,
});
console.log(JSON.stringify({ ...exit, lines }));
