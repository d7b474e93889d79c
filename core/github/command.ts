import { split } from 'shlex';
import { selectionSchema } from '../cases/selection.ts';
import { InputError } from '../errors.ts';
import type { SideName, Variables } from '../protocol/job.ts';
import { type RunOptions, runOptionsSchema } from '../protocol/run.ts';
import { matchesAny } from './globs.ts';

const MAX_COMMAND_LENGTH = 2000;
const USAGE = 'The commands are `run`, `time`, `cancel`, `approve` and `accept REASON`.';

/** A run with choices of its own. It is reported in the comment, and changes no check. */
export interface Experiment {
  options: RunOptions;
  env: Record<SideName, Variables>;
}

export type Command =
  | { name: 'run'; experiment: Experiment | null }
  | { name: 'cancel' }
  | { name: 'approve'; sha: string }
  | { name: 'accept'; sha: string; reason: string };

/** What follows the first `/vklab` that begins a line. One that is quoted or fenced is only talk. */
export function findCommand(comment: string): string | null {
  let fenced = false;
  for (const line of comment.split(/\r\n?|\n/).map((each) => each.trim())) {
    if (/^(```|~~~)/.test(line)) fenced = !fenced;
    if (!fenced && /^\/vklab(\s|$)/i.test(line)) return line.slice('/vklab'.length).trim();
  }
  return null;
}

/** A mistake is an InputError, written for the person who made it. */
export function parseCommand(line: string): Command {
  if (line.length > MAX_COMMAND_LENGTH) {
    throw new InputError(`A command is limited to ${MAX_COMMAND_LENGTH} characters.`);
  }
  const [word = ''] = line.split(/\s/, 1);
  const rest = line.slice(word.length).trim();
  switch (word.toLowerCase()) {
    case 'run':
      return { name: 'run', experiment: rest === '' ? null : parseExperiment(rest) };
    case 'cancel':
      return { name: 'cancel' };
    case 'approve':
      if (/^([0-9a-f]{7,40})?$/i.test(rest)) return { name: 'approve', sha: rest.toLowerCase() };
      throw new InputError("`approve` takes only the commit's id, of 7 to 40 digits.");
    case 'accept':
      return parseAcceptance(rest);
    default:
      throw new InputError(word ? `There is no command \`${word}\`. ${USAGE}` : USAGE);
  }
}

function parseAcceptance(text: string): Command {
  const sha = /^[0-9a-f]{40}\b/i.exec(text)?.[0] ?? '';
  const reason = text.slice(sha.length).trim();
  if (reason === '') throw new InputError('`accept` needs a reason, which stays on record.');
  return { name: 'accept', sha: sha.toLowerCase(), reason };
}

const OPTIONS = new Map([
  ['-o', 'ops'],
  ['--ops', 'ops'],
  ['-p', 'params'],
  ['--params', 'params'],
  ['--target', 'target'],
  ['--env', 'env'],
  ['--base-env', 'base-env'],
  ['--head-env', 'head-env'],
]);

function parseExperiment(text: string): Experiment {
  const given = readOptions(wordsOf(text));
  const all = (name: string): string[] => given.get(name) ?? [];
  const selection = selectionSchema.safeParse({
    ops: given.get('ops')?.join(','),
    params: all('params').at(-1),
  });
  const issue = selection.error?.issues[0];
  if (issue) throw new InputError(`\`--${String(issue.path[0])}\` ${issue.message}.`);
  const targets = all('target').flatMap((names) => names.split(',').filter(Boolean));
  return {
    options: runOptionsSchema.parse({ selection: selection.data, targets }),
    env: {
      base: variablesOf([...all('env'), ...all('base-env')]),
      head: variablesOf([...all('env'), ...all('head-env')]),
    },
  };
}

function wordsOf(text: string): string[] {
  // Phones and Macs curl the quotes and join the dashes as people type.
  const plain = text.replace(/[“”]/g, '"').replace(/[‘’]/g, "'").replaceAll('—', '--');
  try {
    return split(plain.replace(/\s/g, ' '));
  } catch {
    throw new InputError('The command has a quote or a backslash that is left open.');
  }
}

/** The values of each option. A word that follows none is a target. */
function readOptions(words: string[]): Map<string, string[]> {
  const given = new Map<string, string[]>();
  const rest = words.values();
  for (const word of rest) {
    const [, flag = '--target', inline] = /^(-[^=]*)(?:=(.*))?$/.exec(word) ?? [];
    const name = OPTIONS.get(flag);
    if (!name) {
      const known = [...OPTIONS.keys()].join(' ');
      throw new InputError(`There is no option \`${flag}\`. The options are \`${known}\`.`);
    }
    const value = word.startsWith('-') ? (inline ?? rest.next().value) : word;
    if (value === undefined) throw new InputError(`\`${flag}\` needs a value.`);
    given.set(name, [...(given.get(name) ?? []), value]);
  }
  return given;
}

function variablesOf(settings: string[]): Variables {
  const entries = settings.map((setting) => {
    const [, name, value] = /^([A-Za-z]\w*)=([\w.,-]{0,64})$/.exec(setting) ?? [];
    if (name) return [name, value];
    throw new InputError(`\`${setting}\` must be NAME=VALUE, with a word or number for a value.`);
  });
  return Object.fromEntries(entries);
}

/** Other people lend the machines, so a command may set only what `vklab.yml` lists. */
export function checkSettings({ env }: Experiment, allowed: string[]): void {
  const isAllowed = matchesAny(allowed);
  const refused = Object.keys({ ...env.base, ...env.head }).find(
    (name) => !name.startsWith('GGML_VK_') || !isAllowed(name),
  );
  if (!refused) return;
  const list = allowed.map((glob) => `\`${glob}\``).join(', ') || 'none';
  throw new InputError(`A command can't set \`${refused}\`. \`github.settings\` allows ${list}.`);
}
