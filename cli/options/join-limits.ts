import { type Command, InvalidArgumentError } from 'commander';
import { INVITE_LIMITS, type TokenRequest } from '../../core/protocol/token.ts';

/** Commander turns a null into an empty string, so the word stays until `joinLimitsOf`. */
const UNLIMITED = 'unlimited';
type Limit = number | typeof UNLIMITED;

export interface JoinLimitFlags {
  uses?: Limit;
  hours?: Limit;
}

export function addJoinLimitOptions(command: Command): Command {
  const { uses, hours } = INVITE_LIMITS;
  return command
    .option('--uses <n>', `how many agents a join token enrols (default: ${uses})`, limit)
    .option('--hours <n>', `how long a join token works (default: ${hours})`, limit);
}

function limit(text: string): Limit {
  if (text === UNLIMITED) return text;
  const number = Number(text);
  if (number > 0 && Number.isFinite(number)) return number;
  throw new InvalidArgumentError(`It must be a number above 0, or "${UNLIMITED}".`);
}

export function joinLimitsOf(flags: JoinLimitFlags): Pick<TokenRequest, 'uses' | 'hours'> {
  const { uses, hours } = flags;
  return { uses: uses === UNLIMITED ? null : uses, hours: hours === UNLIMITED ? null : hours };
}
