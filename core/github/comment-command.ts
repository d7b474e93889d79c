import { InputError } from '../errors.ts';
import { namesOfSuitesThat } from '../suites/registry.ts';
import { type Experiment, parseExperiment } from './custom-run-options.ts';

const MAX_COMMAND_LENGTH = 2000;
const USAGE = 'The commands are `run`, `time`, `cancel`, `approve` and `accept REASON`.';

export type CommentCommand =
  | { name: 'run'; experiment: Experiment | null }
  | { name: 'cancel' }
  | { name: 'approve'; sha: string }
  | { name: 'accept'; sha: string; reason: string };

/** The text after the first `/vklab` that begins a line, outside quotes and code fences. */
export function findCommand(comment: string): string | null {
  let fenced = false;
  for (const line of comment.split(/\r\n?|\n/).map((each) => each.trim())) {
    if (/^(```|~~~)/.test(line)) fenced = !fenced;
    if (!fenced && /^\/vklab(\s|$)/i.test(line)) return line.slice('/vklab'.length).trim();
  }
  return null;
}

/** A mistake is an InputError, written for the person who made it. */
export function parseCommand(line: string): CommentCommand {
  if (line.length > MAX_COMMAND_LENGTH) {
    throw new InputError(`A command is limited to ${MAX_COMMAND_LENGTH} characters.`);
  }
  const [word = ''] = line.split(/\s/, 1);
  const rest = line.slice(word.length).trim();
  switch (word.toLowerCase()) {
    case 'run':
      return { name: 'run', experiment: rest === '' ? null : parseExperiment(rest) };
    case 'time': {
      const suites = namesOfSuitesThat(({ kind }) => kind === 'performance');
      return { name: 'run', experiment: parseExperiment(rest, suites) };
    }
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

function parseAcceptance(text: string): CommentCommand {
  const sha = /^[0-9a-f]{40}\b/i.exec(text)?.[0] ?? '';
  const reason = text.slice(sha.length).trim();
  if (reason === '') throw new InputError('`accept` needs a reason, which stays on record.');
  return { name: 'accept', sha: sha.toLowerCase(), reason };
}
