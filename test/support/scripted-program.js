import { existsSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { play } from './script.js';

const [scriptFile, ...args] = process.argv.slice(2);
const script = JSON.parse(readFileSync(scriptFile, 'utf8'));
const grave = `${scriptFile}.dead`;
const world = {
  random: Math.random,
  deviceIsDead: () => existsSync(grave),
  killDevice: () => writeFileSync(grave, ''),
};
const { prefix = '', lineEnd = '\n' } = script;

const events = play(script, args, process.env, world);
let event = events.next();
for (; !event.done; event = events.next()) {
  const { out, err, wait, unfinished } = event.value;
  if (wait) await delay(wait * 1000);
  else writeSync(err ? 2 : 1, `${prefix}${err ?? out}${unfinished ? '' : lineEnd}`);
}
const { code, signal, hang } = event.value;
if (hang) await delay(600_000);
if (signal) process.kill(process.pid, signal);
process.exitCode = code;
